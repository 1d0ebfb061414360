#include <utility>

#include "lang/specialise/specialiser.hpp"

// An element of `[]`, or an oracle that no scenario declares, is `Never`, and so is what needs its value. Such code
// does not run, but the faults in it that hold for every type are still reported.
namespace shoal::lang {

/// Keeps only the effects of `body`.
void Specialiser::checkUnreached(const Thunk& body) {
  const std::size_t layoutCount = b_.layouts.size();
  const bool outer = std::exchange(onlyChecking_, true);
  b_.effects.add(b_.build(body, 0).effects);
  onlyChecking_ = outer;
  b_.layouts.resize(layoutCount);
}

/// A call of a built-in, one of whose arguments is `Never`.
Term Specialiser::unreachedBuiltin(Builtin builtin, const Arguments& arguments) {
  using enum Builtin;
  if (builtin == Nbr || builtin == Share || builtin == Exchange || builtin == Spawn) markAggregate(true);
  if (builtin == Rep || (builtin >= MinHood && builtin <= MaxHoodPlusBy)) markAggregate(false);
  if (builtin == Mux) {
    expect(arguments[0], Type::Kind::Bool, "the condition of `mux`");
    commonShape(arguments[1].value, arguments[2].value, {"the values of `mux`", arguments[2].span});
  }
  if (builtin == Rep || builtin == Share || builtin == Exchange || builtin == Spawn) call(arguments[1], {{}});
  return {};
}

}  // namespace shoal::lang
