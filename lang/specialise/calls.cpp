#include "lang/specialise/calls.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/finally.hpp"
#include "lang/specialise/arguments.hpp"
#include "lang/specialise/checks.hpp"
#include "lang/specialise/conditionals.hpp"
#include "lang/specialise/evaluator.hpp"
#include "lang/specialise/holes.hpp"
#include "lang/specialise/records.hpp"

namespace shoal::lang {
namespace {

bool isParameter(const Argument& value) {
  const auto* name = value.expr == nullptr ? nullptr : std::get_if<ast::Name>(&value.expr->node);
  return name != nullptr && name->kind == ast::Name::Kind::Variable &&
         std::ranges::any_of(name->function->parameters,
                             [&](const ast::Parameter& parameter) { return parameter.pattern.name == name->text; });
}

bool namesSource(std::string_view name) {
  return name == "source" || name == "target" || name == "sink" || name == "leads";
}

}  // namespace

Term Calls::call(const Argument& function, const Arguments& arguments) {
  if (function.value.isNever()) return {};
  if (function.value.kind() != Term::Kind::Function) {
    const bool isCallee = function.span.begin == b_.span.begin;
    const bool hasBlock = !arguments.empty() && arguments.back().span.end == b_.span.end;
    std::string hint = isCallee ? "" : "name its parameters, as in `{ x => … }`";
    if (isCallee && isParameter(function)) {
      hint = fmt::format("give `{}` a function: a name with no brackets after it, such as `nbrRange`, or a lambda",
                         std::get<ast::Name>(function.expr->node).text);
    } else if (isCallee && hasBlock) {
      hint = "a block after a value is an argument, even on the next line: end the statement with `;` if it is not";
    }
    const std::string label = "expected function, found " + function.value.toString();
    if (isCallee) b_.fail(Fault::TypeMismatch, function.span, "only a function can be called", label, hint);
    b_.demand(Fault::TypeMismatch, function.span, "this", "a function", label, hint);
  }
  if (!b_.checksPastNever() && hasNever(arguments)) return {};
  return callOption(function.value.callable(), 0, arguments);
}

Term Calls::fromTopLevel(const Thunk& body) {
  std::vector<Activation*> outer = std::exchange(stack_, {});
  const Finally back([&] { stack_ = std::move(outer); });
  return body();
}

Term Calls::callOption(const Callable& callable, std::size_t first, const Arguments& arguments) {
  if (first + 1 == callable.options.size()) return callOne(callable.options[first], arguments);
  const Cursor::Nesting nesting(b_);
  const Leaf chosen{b_.local(Op::Equal, {callable.selector, b_.num(static_cast<double>(first))})};
  return conditional(
      b_, {Term::boolean(chosen), b_.span}, [&] { return callOne(callable.options[first], arguments); },
      [&] { return callOption(callable, first + 1, arguments); },
      {.what = "the results of the functions that this may call", .blame = b_.span, .guarded = true});
}

Term Calls::callOne(const Callee& callee, const Arguments& arguments) {
  if (callee.kind == Callee::Kind::Closure) return callClosure(callee, arguments);
  if (callee.kind == Callee::Kind::Host) return hasNever(arguments) ? Term() : callHost(callee.index, arguments);
  const auto builtin = static_cast<Builtin>(callee.index);
  return callBuiltin(builtin, matchBuiltin(b_, builtin, arguments));
}

Term Calls::callHost(std::uint32_t index, const Arguments& arguments) {
  const HostFunction& host = hostFunctions_[index];
  std::vector<std::string> typeNames;
  std::vector<Parameter> parameters;
  for (const Type& type : host.parameters) typeNames.push_back(type.toString());
  for (const std::string& name : typeNames) parameters.push_back({name});
  std::vector<Leaf> cells;
  std::size_t position = 0;
  for (const std::optional<Argument>& matched : match(b_, host.name, parameters, arguments)) {
    const Argument given = matched.value_or(Argument());
    const Type& wanted = host.parameters[position++];
    if (given.value.hasFunction() || join(wanted, given.value.type()) != wanted) {
      b_.fail(Fault::TypeMismatch, given.span,
              fmt::format("argument {} of the host function `{}` has the wrong type", position, host.name),
              fmt::format("expected {}, found {}", wanted.toString(), given.value.toString()),
              recordHint(wanted, given.value.type()));
    }
    for (const Leaf leaf : given.value.leaves()) cells.push_back(leaf);
  }
  hostCopies_.resize(hostFunctions_.size());
  if (!hostCopies_[index]) hostCopies_[index] = std::make_shared<const HostFunction>(host);
  vm::Primitive primitive(vm::Primitive::Kind::Host, {});
  primitive.host = hostCopies_[index];
  const std::vector<Leaf> results = b_.each(primitive, cells, host.result.width());
  std::size_t next = 0;
  return Term::assemble(host.result, [&] { return results[next++]; });
}

Term Calls::callClosure(const Callee& callee, const Arguments& arguments) {
  const ast::Function& function = *callee.function;
  std::vector<Parameter> parameters;
  for (const ast::Parameter& parameter : function.parameters) {
    parameters.push_back({parameter.pattern.name, parameter.defaultValue != nullptr});
  }
  const std::vector<std::optional<Argument>> matched = match(b_, function.name, parameters, arguments);

  Environment* inner = b_.newEnvironment(function, callee.environment);
  Environment* outer = evaluator_.switchTo(inner);
  const vm::SiteId callSite = b_.sites->add({b_.span, b_.caller, function.name.empty() ? Span() : function.signature});
  const Cursor::Call frame{&function, &matched, callSite, b_.call};
  b_.call = &frame;
  const Finally returned([&] { b_.call = frame.outer; });
  if (function.span.file == mainSource && !function.name.empty()) called_.insert(&function);
  const bool entersLibrary = b_.sites->sources()[function.span.file].inLibrary && !b_.sites->inLibrary(callSite);
  const vm::SiteId outerCaller = std::exchange(b_.caller, callSite);
  std::vector<Term> values;
  for (std::size_t i = 0; i < matched.size(); ++i) {
    const std::optional<Argument>& given = matched[i];
    values.push_back(given ? given->value : evaluator_.eval(*function.parameters[i].defaultValue));
    bindPattern(b_, *inner, function.parameters[i].pattern, values.back());
    if (entersLibrary && namesSource(parameters[i].name) && values.back().is(Type::Kind::Bool)) {
      sourceArguments_.emplace(callSite, values.back().leaf().own);
    }
  }
  b_.caller = outerCaller;
  evaluator_.switchTo(outer);
  return enter({.callee = callee, .site = callSite, .shapes = values}, values, inner);
}

Term Calls::runBody(Activation& activation, Environment* environment) {
  const ast::Function& function = *activation.callee.function;
  Environment* outer = evaluator_.switchTo(environment);
  const vm::SiteId outerCaller = std::exchange(b_.caller, activation.site);
  stack_.push_back(&activation);
  const Finally returned([&] { stack_.pop_back(); });
  Term value = function.kind == ast::Function::Kind::Hole ? holes_.call(*environment) : evaluator_.eval(*function.body);
  if (!function.name.empty()) b_.noteType(function.span, value);
  b_.caller = outerCaller;
  evaluator_.switchTo(outer);
  return value;
}

}  // namespace shoal::lang
