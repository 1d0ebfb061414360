#include "lang/specialise/checks.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "lang/specialise/records.hpp"

namespace shoal::lang {
namespace {

std::string conversionHint(const Term& found, Type::Kind wanted) {
  if (found.kind() == Term::Kind::Function) return forgottenCallHint;
  if (found.is(Type::Kind::Num) && wanted == Type::Kind::Bool) return "compare it, as in `x != 0`";
  if (found.is(Type::Kind::Bool) && wanted == Type::Kind::Num) return "choose a num, as in `mux(b) { 1 } { 0 }`";
  if (found.type().names().size() == 1 && wanted == Type::Kind::Bool)
    return "`(name = value)` is a record; to compare, use `==`";
  if (!found.components().empty())
    return fmt::format("take one component, as in `t.{}`", found.type().componentName(0));
  return {};
}

}  // namespace

void expect(Cursor& at, const Argument& value, Type::Kind kind, std::string_view what) {
  if (value.value.isNever() || value.value.is(kind)) return;
  constexpr auto names = std::to_array<std::string_view>({"nothing", "num", "bool", "string", "tuple", "list", "map"});
  const std::string_view wanted = names.at(static_cast<std::size_t>(kind));
  at.demand(Fault::TypeMismatch, value.span, what, fmt::format("a {}", wanted),
            fmt::format("expected {}, found {}", wanted, value.value.toString()), conversionHint(value.value, kind));
}

void expectData(Cursor& at, const Argument& value, std::string_view use) {
  if (!value.value.hasFunction()) return;
  at.fail(Fault::FunctionNotAllowed, value.span, fmt::format("a function cannot {}", use),
          "found " + value.value.toString(), forgottenCallHint);
}

void expectLocal(Cursor& at, const Argument& value, std::string_view what, std::string hint) {
  if (!value.value.hasField()) return;
  at.demand(Fault::FieldNotAllowed, value.span, what, "local, not a field",
            "expected a local value, found " + value.value.toString(),
            hint.empty() ? "reduce the field, as with minHoodPlus(…) or sumHood(…), or take its own entry with self(…)"
                         : std::move(hint));
}

Term commonShape(Cursor& at, const Term& a, const Term& b, std::string_view what, Span blame) {
  std::optional<Term> shape = joinShapes(a, b);
  if (!shape) {
    at.fail(Fault::TypeMismatch, blame, fmt::format("{} must have one type", what),
            fmt::format("expected {}, found {}", a.toString(), b.toString()), recordHint(a.type(), b.type()));
  }
  at.checkSize(shape->type());
  return std::move(*shape);
}

Type commonType(Cursor& at, const Type& sofar, const Argument& value, std::string_view what) {
  expectData(at, value, "be stored in a collection");
  std::optional<Type> type = join(sofar, value.value.type());
  if (!type) {
    at.fail(Fault::TypeMismatch, value.span, fmt::format("{} must have one type", what),
            fmt::format("expected {}, found {}", sofar.toString(), value.value.toString()),
            recordHint(sofar, value.value.type()));
  }
  return std::move(*type);
}

void checkActionNames(Cursor& at, const ast::Expr& target, std::string_view hole,
                      std::span<const std::string> actions) {
  if (const auto* branch = std::get_if<ast::If>(&target.node)) {
    checkActionNames(at, *branch->then, hole, actions);
    if (branch->otherwise) checkActionNames(at, *branch->otherwise, hole, actions);
  }
  const auto* name = std::get_if<ast::String>(&target.node);
  if (name == nullptr || std::ranges::count(actions, name->value) > 0) return;
  at.fail(Fault::BadHole, target.span,
          fmt::format("the target \"{}\" is not an action of the hole `{}`", name->value, hole), {},
          fmt::format("its actions are {}", fmt::join(actions, ", ")));
}

void bindPattern(Cursor& at, Environment& environment, const ast::Pattern& pattern, const Term& value) {
  at.noteType(pattern.span, value);
  if (pattern.kind == ast::Pattern::Kind::Name) environment.variables[pattern.variable] = value;
  if (pattern.kind != ast::Pattern::Kind::Tuple) return;
  if (!value.isNever() && !pattern.labels.empty()) {
    for (std::size_t i = 0; i < pattern.parts.size(); ++i) {
      bindPattern(at, environment, pattern.parts[i], value.components()[findComponent(at, value, pattern.labels[i])]);
    }
    return;
  }
  if (!value.isNever() && (value.kind() != Term::Kind::Tuple || value.components().size() != pattern.parts.size())) {
    at.fail(Fault::TypeMismatch, pattern.span, "this pattern does not fit its value",
            fmt::format("expected a tuple of {}, found {}", pattern.parts.size(), value.toString()));
  }
  if (!value.type().names().empty()) {
    std::vector<std::string_view> names;
    for (const ast::Pattern& part : pattern.parts) names.emplace_back(part.name);
    checkPositions(at, value, names, pattern.span);
  }
  for (std::size_t i = 0; i < pattern.parts.size(); ++i) {
    bindPattern(at, environment, pattern.parts[i], value.isNever() ? value : value.components()[i]);
  }
}

}  // namespace shoal::lang
