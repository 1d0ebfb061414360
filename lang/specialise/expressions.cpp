#include <iterator>
#include <numbers>
#include <utility>

#include <fmt/core.h>

#include "lang/specialise/specialiser.hpp"

namespace shoal::lang {
namespace {

/// Room for the deepest calls, each inside several expressions, in the stack of an ordinary thread.
constexpr std::size_t maxCompilerNesting = 2000;

std::string conversionHint(const Term& found, Type::Kind wanted) {
  if (found.kind() == Term::Kind::Function) return "call the function: write () and any arguments after it";
  if (found.is(Type::Kind::Num) && wanted == Type::Kind::Bool) return "compare it, as in `x != 0`";
  if (found.is(Type::Kind::Bool) && wanted == Type::Kind::Num) return "choose a num, as in `mux(b) { 1 } { 0 }`";
  if (found.kind() == Term::Kind::Tuple && !found.components().empty()) return "take one component, as in `t._1`";
  return {};
}

}  // namespace

Specialiser::Nesting::Nesting(Specialiser& owner) : owner_(owner) {
  if (owner.nesting_ == maxCompilerNesting) {
    owner.b_.fail(owner.b_.span, "calls and the expressions in them are nested deeper than the limit of 2,000", {},
                  "check that no function calls itself with a new function each time");
  }
  ++owner.nesting_;
}

Term Specialiser::eval(const ast::Expr& expr) {
  const Span outer = std::exchange(b_.span, expr.span);
  const Nesting nesting(*this);
  b_.charge(1);
  Term value = std::visit([&](const auto& node) { return eval(node, expr.span); }, expr.node);
  if (value.hasField() && b_.effects.readsField == noSite) b_.effects.readsField = b_.site();
  b_.span = outer;
  return value;
}

Term Specialiser::eval(const ast::Number& number, Span /*span*/) { return Term::num({b_.num(number.value)}); }

Term Specialiser::eval(const ast::Boolean& boolean, Span /*span*/) {
  return Term::boolean({b_.num(boolean.value ? 1 : 0)});
}

Term Specialiser::eval(const ast::String& string, Span /*span*/) {
  b_.charge(string.value.size() / 16);
  return b_.constant(string.value, Type::string());
}

Term Specialiser::eval(const ast::Name& name, Span span) {
  switch (name.kind) {
    case ast::Name::Kind::Variable: return variable(*find(name.function), name, span);
    case ast::Name::Kind::Function:
      return Term(Callee{.function = name.function, .environment = find(name.function->parent)});
    case ast::Name::Kind::Ambient: return sense(name.text, nullptr, span);
    case ast::Name::Kind::Host: return Term(Callee{.kind = Callee::Kind::Host, .index = name.index});
    default:
      if (static_cast<Builtin>(name.index) == Builtin::Pi) return Term::num({b_.num(std::numbers::pi)});
      return Term(Callee{.kind = Callee::Kind::Builtin, .index = name.index});
  }
}

Environment* Specialiser::find(const ast::Function* function) {
  if (function->kind == ast::Function::Kind::File) return files_[function];
  Environment* holder = environment_;
  while (holder->function != function) holder = holder->parent;
  return holder;
}

Term Specialiser::variable(Environment& holder, const ast::Name& name, Span span) {
  if (holder.ifTrue != nullptr) {
    const Nesting nesting(*this);
    return conditional(
        {Term::boolean({holder.condition}), span}, [&] { return variable(*holder.ifTrue, name, span); },
        [&] { return variable(*holder.ifFalse, name, span); },
        {.what = "the values that this function may have captured", .blame = span, .guarded = true});
  }
  const std::optional<Term>& value = holder.slots[name.index];
  return value ? *value : constantVariable(*holder.function, name, span);
}

Term Specialiser::eval(const ast::Lambda& lambda, Span /*span*/) {
  return Term(Callee{.function = lambda.function.get(), .environment = environment_});
}

Term Specialiser::tuple(std::vector<Term> components) {
  Term value = Term::tuple(std::move(components));
  b_.checkSize(value.type());
  b_.charge(value.type().components() / 8);
  return value;
}

Term Specialiser::eval(const ast::Tuple& tuple, Span /*span*/) {
  std::vector<Term> components;
  components.reserve(tuple.components.size());
  for (const ast::ExprPtr& component : tuple.components) components.push_back(eval(*component));
  return this->tuple(std::move(components));
}

Term Specialiser::eval(const ast::Component& component, Span span) {
  Term value = eval(*component.tuple);
  if (value.isNever()) return value;
  if (value.kind() != Term::Kind::Tuple) {
    b_.fail(span, "only a tuple has components", "expected a tuple, found " + value.toString(),
            value.is(Type::Kind::List) ? fmt::format("index a list with [{}]", component.number - 1) : "");
  }
  if (component.number < 1 || component.number > value.components().size()) {
    b_.fail(span, fmt::format("the tuple {} has no component {}", value.toString(), component.number), {},
            value.components().empty() ? "" : fmt::format("its components are ._1 to ._{}", value.components().size()));
  }
  return value.components()[component.number - 1];
}

Term Specialiser::eval(const ast::Block& block, Span /*span*/) {
  for (const ast::Statement& statement : block.statements) {
    const bool isLast = &statement == &block.statements.back();
    Term value = execute(statement, isLast);
    if (isLast && statement.kind == ast::Statement::Kind::Expression) return value;
  }
  return Term::unit();
}

Term Specialiser::execute(const ast::Statement& statement, bool isLast) {
  if (!statement.value) return Term::unit();
  if (statement.constant) constantsInProgress_.insert(&statement);
  Term value = statement.kind == ast::Statement::Kind::Param ? param(statement) : eval(*statement.value);
  if (statement.constant) constantsInProgress_.erase(&statement);
  if (statement.kind != ast::Statement::Kind::Expression) {
    bind(statement.pattern, value);
  } else if (!isLast && !value.isNever() && !sameShape(value, Term::unit())) {
    b_.fail(statement.value->span, "this value is not used", "expected (), found " + value.toString(),
            "only the last expression is the value: name this one with `val`, or end its line with the operator that "
            "joins it to the next");
  }
  return value;
}

void Specialiser::bind(const ast::Pattern& pattern, const Term& value) {
  if (pattern.kind == ast::Pattern::Kind::Name) environment_->slots[pattern.slot] = value;
  if (pattern.kind != ast::Pattern::Kind::Tuple) return;
  if (!value.isNever() && (value.kind() != Term::Kind::Tuple || value.components().size() != pattern.parts.size())) {
    b_.fail(pattern.span, "this pattern does not fit its value",
            fmt::format("expected a tuple of {}, found {}", pattern.parts.size(), value.toString()));
  }
  for (std::size_t i = 0; i < pattern.parts.size(); ++i) {
    bind(pattern.parts[i], value.isNever() ? value : value.components()[i]);
  }
}

void Specialiser::expect(const Argument& value, Type::Kind kind, std::string_view what) {
  if (value.value.isNever() || value.value.is(kind)) return;
  constexpr auto names = std::to_array<std::string_view>({"nothing", "num", "bool", "string", "tuple", "list", "map"});
  const std::string_view wanted = names.at(static_cast<std::size_t>(kind));
  b_.fail(value.span, fmt::format("{} must be a {}", what, wanted),
          fmt::format("expected {}, found {}", wanted, value.value.toString()), conversionHint(value.value, kind));
}

void Specialiser::expectData(const Argument& value, std::string_view use) {
  if (!value.value.hasFunction()) return;
  b_.fail(value.span, fmt::format("a function cannot {}", use), "found " + value.value.toString(),
          "call the function: write () and any arguments after it");
}

void Specialiser::expectLocal(const Argument& value, std::string_view what, std::string hint) {
  if (!value.value.hasField()) return;
  b_.fail(value.span, fmt::format("{} must be local, not a field", what),
          "expected a local value, found " + value.value.toString(),
          hint.empty() ? "reduce the field, as with minHoodPlus(…) or sumHood(…), or take its own entry with self(…)"
                       : std::move(hint));
}

}  // namespace shoal::lang
