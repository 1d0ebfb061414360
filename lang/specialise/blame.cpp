#include <algorithm>

#include <fmt/format.h>

#include "lang/specialise/cursor.hpp"
#include "lang/specialise/term.hpp"

// Traces a fault inside the library, or inside an import, back to the argument that the user gave.
namespace shoal::lang {
namespace {

/// The parameter that `code` is, or is a call of.
std::optional<std::size_t> parameterIn(std::string_view code, const ast::Function& function) {
  for (std::size_t i = 0; i < function.parameters.size(); ++i) {
    const std::string& name = function.parameters[i].pattern.name;
    if (name.empty() || !code.starts_with(name)) continue;
    if (code.size() == name.size() || code[name.size()] == '(') return i;
  }
  return std::nullopt;
}

std::string typesGiven(const Cursor::Call& call) {
  std::vector<std::string> given;
  for (std::size_t i = 0; i < call.arguments->size(); ++i) {
    const std::optional<Argument>& argument = (*call.arguments)[i];
    const std::string& name = call.function->parameters[i].pattern.name;
    if (!argument || argument->value.isNever() || name.empty()) continue;
    given.push_back(fmt::format("{}: {}", name, argument->value.toString()));
  }
  return fmt::format("{}", fmt::join(given, ", "));
}

/// Whether the value is a function that needs arguments, and so is not one whose `()` was forgotten.
bool needsArguments(const Term& value) {
  if (value.kind() != Term::Kind::Function) return false;
  const ast::Function* function = value.callable().options.front().function;
  return function != nullptr && !function->parameters.empty() && !function->parameters.front().defaultValue;
}

}  // namespace

Cursor::Culprit Cursor::findCulprit(Span where) const {
  if (where.file == mainSource) return {};
  const Sources& sources = sites->sources();
  Culprit culprit;
  for (const Call* at = call; at != nullptr && at->function->span.file != mainSource; at = at->outer) {
    const ast::Function& function = *at->function;
    const Span whole{function.span.file, function.span.begin, function.body->span.end};
    const auto index = encloses(whole, where) ? parameterIn(sources.text(where), function) : std::nullopt;
    culprit.argument = index && (*at->arguments)[*index] ? &*(*at->arguments)[*index] : nullptr;
    if (culprit.argument != nullptr) {
      const std::string& name = function.parameters[*index].pattern.name;
      culprit.isCalled = culprit.isCalled || sources.text(where) != name;
      culprit.parameter = fmt::format("`{}`", name);
      if (culprit.innerParameter.empty()) culprit.innerParameter = culprit.parameter;
      where = culprit.argument->span;
    }
    if ((*sites)[at->site].span.file != mainSource) continue;
    culprit.call = at;
    return culprit;
  }
  return {};
}

void Cursor::blameArgument(Fault fault, Diagnostic& diagnostic) const {
  const auto [at, given, name, innerName, isCalled] = findCulprit(span);
  if (at == nullptr) return;
  if (const std::string types = typesGiven(*at); !types.empty()) {
    diagnostic.notes.insert(diagnostic.notes.begin(), {"it is given " + types, {}});
  }
  if (given == nullptr) return;
  // A hint may quote the faulty code, which the user knows by another name.
  const std::size_t mention = diagnostic.hint.find(innerName);
  if (mention != std::string::npos) diagnostic.hint.replace(mention, innerName.size(), name);
  // In some related languages, blocks take the gradient itself. To compare that with 0 would compile, but mean
  // something else.
  if (fault == Fault::TypeMismatch && innerName == "`source`" && !isCalled && given->value.is(Type::Kind::Num) &&
      sites->sources()[span.file].inLibrary) {
    diagnostic.hint = "give the bool that is true at the sources, and not a distance from them";
  }
  // The blocks of related languages have our names, but often another order of parameters.
  if ((fault == Fault::FunctionNotAllowed || fault == Fault::WrongArguments) && at->function->parameters.size() > 1 &&
      given->name.empty() && needsArguments(given->value)) {
    diagnostic.hint = "check the order of the arguments, and this function's parameters; arguments can be named";
  }
  diagnostic.notes.insert(diagnostic.notes.begin(), {fmt::format("the fault is in the use of this argument, {}", name),
                                                     sites->locate(given->span)});
}

}  // namespace shoal::lang
