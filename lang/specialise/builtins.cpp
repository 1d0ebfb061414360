#include "lang/specialise/calls.hpp"

#include <algorithm>
#include <array>
#include <numbers>

#include "lang/specialise/checks.hpp"
#include "lang/specialise/collections.hpp"
#include "lang/specialise/conditionals.hpp"
#include "lang/specialise/evaluator.hpp"
#include "lang/specialise/holes.hpp"
#include "lang/specialise/hoods.hpp"
#include "lang/specialise/loops.hpp"
#include "lang/specialise/operators.hpp"
#include "lang/specialise/pace.hpp"
#include "lang/specialise/ports.hpp"
#include "lang/specialise/scopes.hpp"
#include "lang/specialise/state.hpp"
#include "lang/specialise/vectors.hpp"

namespace shoal::lang {
namespace {

using vm::Input;

Term input(Input which) { return Term::num({ir::Unit::input(which)}); }

Term inSpace(const Ports& ports, const Term& x, const Term& y, const Term& z) {
  return ports.dimensions() == 3 ? Term::tuple({x, y, z}) : Term::tuple({x, y});
}

Term position(const Ports& ports) { return inSpace(ports, input(Input::X), input(Input::Y), input(Input::Z)); }

Term spaceVector(Builder& b, const Ports& ports, const Arguments& a) {
  for (const Argument& component : a) expect(b, component, Type::Kind::Num, "a component of `vector`");
  return inSpace(ports, a[0].value, a[1].value, a[2].value);
}

Term linkField(Input own, Input others) { return Term::num({ir::Unit::input(own), ir::Unit::input(others)}); }
/// The own entry is 0.
Term linkField(Builder& b, Input others) { return Term::num({b.num(0), ir::Unit::input(others)}); }
Term linkVectors(Builder& b, const Ports& ports) {
  return inSpace(ports, linkField(b, Input::VectorsX), linkField(b, Input::VectorsY), linkField(b, Input::VectorsZ));
}

/// Rewards and targets draw from a stream of their own, so that training does not change what the program draws.
Term drawRandom(Builder& b, bool forTraining) {
  b.effects.add({.acts = b.site()});
  return Term::num({b.local(Op::Random, {}, {forTraining ? 1U : 0U})});
}

/// By the transform of Box and Muller.
Term drawGaussian(Builder& b, const Arguments& given, bool forTraining) {
  for (const Argument& value : given) expect(b, value, Type::Kind::Num, "the argument of `gaussian`");
  const Leaf aboveZero = b.each(Op::Subtract, {{b.num(1)}, drawRandom(b, forTraining).leaf()});
  const Leaf radius = b.each(Op::Sqrt, {b.each(Op::Multiply, {{b.num(-2)}, b.each(Op::Log, {aboveZero})})});
  const Leaf angle = b.each(Op::Multiply, {{b.num(2 * std::numbers::pi)}, drawRandom(b, forTraining).leaf()});
  Leaf drawn = b.each(Op::Multiply, {radius, b.each(Op::Cos, {angle})});
  const bool hasMean = !given.empty() && given.front().name != "deviation";
  if (given.size() > (hasMean ? 1U : 0U)) drawn = b.each(Op::Multiply, {given.back().value.leaf(), drawn});
  return Term::num(hasMean ? b.each(Op::Add, {given.front().value.leaf(), drawn}) : drawn);
}

/// A value for a parameter that takes one type only, or whose type the result's does not rest on; otherwise `Never`.
Term standIn(Builder& b, Builtin builtin, std::size_t parameter) {
  using enum Builtin;
  constexpr std::array ofNums{Abs, Floor, Ceil, Round, Sqrt, Pow,   Exp,      Log,   Sin,   Cos,
                              Tan, Tanh,  Asin, Acos,  Atan, Atan2, IsFinite, IsNaN, Range, ToString};
  constexpr std::array ofBools{Mux, AnyHood, AllHood, CountHood, AnyHoodPlus, AllHoodPlus, CountHoodPlus};
  if (std::ranges::count(ofNums, builtin) > 0) return Term::num({b.num(0)});
  if (std::ranges::count(ofBools, builtin) > 0 && parameter == 0) return Term::boolean({b.num(0)});
  return builtin == Size ? b.constant(std::string(), Type::string()) : Term();
}

/// Replaces each argument that is `Never` by a stand-in, so that the call, and the code after it, can be checked.
Arguments withStandIns(Builder& b, Builtin builtin, Arguments arguments) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].value.isNever()) arguments[i].value = standIn(b, builtin, i);
  }
  return arguments;
}

/// Checks what can be checked of a call that has a `Never` argument.
Term unreachedBuiltin(Builder& b, Calls& calls, Builtin builtin, const Arguments& a) {
  if (builtin == Builtin::Mux) checkMux(b, a);
  if (b.hasUnknowns && !info(builtin).has(trait::aggregate)) {
    if (info(builtin).has(trait::lambdaLast)) calls.call(a.back(), {{}});
    if (builtin == Builtin::Fold) calls.call(a.back(), {{}, {}});
  }
  if (info(builtin).has(trait::aggregate | trait::lambdaLast)) calls.call(a.back(), {{}});
  return {};
}

}  // namespace

// Not inlined, so that its large frame is not on the stack for each nested call of a closure.
[[gnu::noinline]] Term Calls::callBuiltin(Builtin builtin, const Arguments& a) {
  // The names that the table's expansions use.
  Builder& b = b_;
  Calls& calls = *this;
  Evaluator& evaluator = evaluator_;
  Ports& ports = ports_;
  Holes& holes = holes_;
  const std::string_view name = info(builtin).name;

  if (info(builtin).has(trait::aggregate)) b.markAggregate(info(builtin).has(trait::aligns));
  if (hasNever(a)) {
    const Arguments filled = b.hasUnknowns ? withStandIns(b, builtin, a) : a;
    return hasNever(filled) ? unreachedBuiltin(b, calls, builtin, a) : callBuiltin(builtin, filled);
  }
  switch (builtin) {
#define BUILTIN(Id, spelling, parameters, traits, expansion, summary) \
  case Builtin::Id: return expansion;
#include "lang/names/builtins.def"
  }
  return {};
}

}  // namespace shoal::lang
