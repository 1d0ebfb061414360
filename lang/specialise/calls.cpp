#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "lang/specialise/specialiser.hpp"

namespace shoal::lang {
namespace {

std::optional<Builtin> delayingBuiltin(const ast::Expr& callee) {
  const auto* name = std::get_if<ast::Name>(&callee.node);
  if (name == nullptr || name->kind != ast::Name::Kind::Builtin) return std::nullopt;
  const auto builtin = static_cast<Builtin>(name->index);
  if (builtin != Builtin::Branch && builtin != Builtin::AlignedOn) return std::nullopt;
  return builtin;
}

/// As in `rep(0)(f)`, which other languages of this family allow.
bool isCurried(const ast::Call& call) {
  using enum Builtin;
  const auto* inner = std::get_if<ast::Call>(&call.callee->node);
  const auto* name = inner == nullptr ? nullptr : std::get_if<ast::Name>(&inner->callee->node);
  if (name == nullptr || name->kind != ast::Name::Kind::Builtin || inner->arguments.size() != 1) return false;
  // `mux(t)(x)` may be right, since one tuple can supply all the arguments, and `mux` can give a function.
  const auto builtin = static_cast<Builtin>(name->index);
  return builtin == Rep || builtin == Share || builtin == Branch || builtin == Foldhood || builtin == FoldhoodPlus;
}

bool hasNever(const Arguments& arguments) { return std::ranges::any_of(arguments, &Term::isNever, &Argument::value); }

bool isParameter(const Argument& value) {
  const auto* name = value.expr == nullptr ? nullptr : std::get_if<ast::Name>(&value.expr->node);
  return name != nullptr && name->kind == ast::Name::Kind::Variable &&
         std::ranges::any_of(name->function->parameters,
                             [&](const ast::Parameter& parameter) { return parameter.pattern.name == name->text; });
}

std::string plural(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

Term Specialiser::eval(const ast::Call& call, Span span) {
  if (isCurried(call)) {
    b_.fail(span, "all arguments stand in one pair of brackets, or in blocks after it", {},
            "write it as in `rep(0) { x => x + 1 }` or `foldhood(0, (a, b) => a + b) { e }`");
  }
  const std::optional<Builtin> delaying = delayingBuiltin(*call.callee);
  const Argument function = delaying ? Argument() : argument(*call.callee);
  Arguments arguments;
  for (const ast::Argument& written : call.arguments) {
    Term value = delaying ? Term::unit() : eval(*written.value);
    arguments.push_back({std::move(value), written.value->span, written.value.get(), written.name});
  }
  if (!delaying) return this->call(function, arguments);
  arguments = matchBuiltin(*delaying, arguments);
  if (delaying == Builtin::AlignedOn) return alignedOn(*arguments[0].expr, *arguments[1].expr);
  return evalIf(*arguments[0].expr, *arguments[1].expr, arguments[2].expr, span);
}

Term Specialiser::call(const Argument& function, const Arguments& arguments) {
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
    b_.fail(function.span, isCallee ? "only a function can be called" : "this must be a function",
            "expected function, found " + function.value.toString(), std::move(hint));
  }
  if (!onlyChecking_ && hasNever(arguments)) return {};
  return callOption(function.value.callable(), 0, arguments);
}

Term Specialiser::callOption(const Callable& callable, std::size_t first, const Arguments& arguments) {
  if (first + 1 == callable.options.size()) return callOne(callable.options[first], arguments);
  const Nesting nesting(*this);
  const Leaf chosen{b_.local(Op::Equal, {callable.selector, b_.num(static_cast<double>(first))})};
  return conditional(
      {Term::boolean(chosen), b_.span}, [&] { return callOne(callable.options[first], arguments); },
      [&] { return callOption(callable, first + 1, arguments); },
      {.what = "the results of the functions that this may call", .blame = b_.span, .guarded = true});
}

Term Specialiser::callOne(const Callee& callee, const Arguments& arguments) {
  if (callee.kind == Callee::Kind::Closure) return callClosure(callee, arguments);
  if (callee.kind == Callee::Kind::Host) return hasNever(arguments) ? Term() : callHost(callee.index, arguments);
  const auto builtin = static_cast<Builtin>(callee.index);
  const Arguments matched = matchBuiltin(builtin, arguments);
  return hasNever(matched) ? unreachedBuiltin(builtin, matched) : callBuiltin(builtin, matched);
}

/// The argument for each parameter. An empty `function` is a lambda.
std::vector<std::optional<Argument>> Specialiser::match(std::string_view function,
                                                        std::span<const Parameter> parameters,
                                                        const Arguments& arguments) {
  b_.charge(parameters.size() * (1 + arguments.size()) / 16);
  const auto refuse = [&](Span where, std::string_view fault, std::string hint = {}) {
    std::string names;
    for (const Parameter& parameter : parameters) {
      names += fmt::format("{}{}{}", names.empty() ? "" : ", ", parameter.name.empty() ? "_" : parameter.name,
                           parameter.optional ? " = …" : "");
    }
    if (hint.empty())
      hint = function.empty() ? fmt::format("it is ({}) => …", names) : fmt::format("it is {}({})", function, names);
    b_.fail(where, fmt::format("{} {}", function.empty() ? "the function" : fmt::format("`{}`", function), fault), {},
            std::move(hint));
  };
  const auto required = static_cast<std::size_t>(std::ranges::count(parameters, false, &Parameter::optional));
  std::vector<std::optional<Argument>> matched(parameters.size());
  if (required > 1 && arguments.size() == 1 && arguments[0].name.empty() &&
      (arguments[0].value.isNever() || arguments[0].value.components().size() == required)) {
    Arguments components(required, {{}, arguments[0].span});
    for (std::size_t i = 0; i < arguments[0].value.components().size(); ++i) {
      components[i].value = arguments[0].value.components()[i];
    }
    return match(function, parameters, components);
  }
  std::size_t position = 0;
  for (const Argument& given : arguments) {
    if (given.name.empty()) {
      // A trailing block comes after the named arguments, and takes the first place that they left.
      while (position < matched.size() && matched[position]) ++position;
      if (position == matched.size()) {
        refuse(given.span, fmt::format("takes {}{}, but was given {}", required < matched.size() ? "at most " : "",
                                       plural(matched.size(), "argument"), arguments.size()));
      }
      matched[position] = given;
      continue;
    }
    const auto named =
        static_cast<std::size_t>(std::ranges::find(parameters, given.name, &Parameter::name) - parameters.begin());
    if (named == matched.size()) {
      std::vector<std::string> names;
      for (const Parameter& parameter : parameters) names.emplace_back(parameter.name);
      const std::optional<std::string> nearest = nearestWord(given.name, names);
      refuse(given.span, fmt::format("has no parameter named `{}`", given.name),
             nearest ? fmt::format("did you mean `{}`?", *nearest) : "");
    }
    if (matched[named]) refuse(given.span, fmt::format("was given `{}` twice", given.name));
    matched[named] = given;
  }
  for (std::size_t i = 0; i < matched.size(); ++i) {
    if (matched[i] || parameters[i].optional) continue;
    refuse(b_.span, fmt::format("needs {}, but was given {}", plural(required, "argument"),
                                arguments.size() < required ? std::to_string(arguments.size())
                                                            : fmt::format("none for `{}`", parameters[i].name)));
  }
  return matched;
}

Arguments Specialiser::matchBuiltin(Builtin builtin, const Arguments& arguments) {
  std::vector<Parameter> parameters;
  for (std::string_view rest = info(builtin).parameters; !rest.empty();) {
    const std::size_t end = std::min(rest.find(", "), rest.size());
    parameters.push_back({rest.substr(0, end), builtin == Builtin::Sense && !parameters.empty()});
    rest.remove_prefix(std::min(end + 2, rest.size()));
  }
  if ((builtin == Builtin::Min || builtin == Builtin::Max) && arguments.size() == 1 &&
      arguments[0].value.kind() == Term::Kind::Leaf && arguments[0].value.hasField()) {
    b_.fail(b_.span, fmt::format("`{}` needs 2 arguments, but was given 1", info(builtin).name), {},
            fmt::format("to reduce a field, use {0}Hood(…), or {0}HoodPlus(…) to leave the own entry out",
                        info(builtin).name));
  }
  Arguments ordered;
  for (std::optional<Argument>& given : match(info(builtin).name, parameters, arguments)) {
    if (given) ordered.push_back(std::move(*given));
  }
  return ordered;
}

Term Specialiser::callHost(std::uint32_t index, const Arguments& arguments) {
  const HostFunction& host = options_.hostFunctions[index];
  std::vector<std::string> typeNames;
  std::vector<Parameter> parameters;
  for (const Type& type : host.parameters) typeNames.push_back(type.toString());
  for (const std::string& name : typeNames) parameters.push_back({name});
  std::vector<Leaf> cells;
  std::size_t position = 0;
  for (const std::optional<Argument>& matched : match(host.name, parameters, arguments)) {
    const Argument given = matched.value_or(Argument());
    const Type& wanted = host.parameters[position++];
    if (given.value.hasFunction() || join(wanted, given.value.type()) != wanted) {
      b_.fail(given.span, fmt::format("argument {} of the host function `{}` has the wrong type", position, host.name),
              fmt::format("expected {}, found {}", wanted.toString(), given.value.toString()));
    }
    for (const Leaf leaf : given.value.leaves()) cells.push_back(leaf);
  }
  hosts_.resize(options_.hostFunctions.size());
  if (!hosts_[index]) hosts_[index] = std::make_shared<const HostFunction>(host);
  vm::Primitive primitive(vm::Primitive::Kind::Host, {});
  primitive.host = hosts_[index];
  const std::vector<Leaf> results = b_.each(primitive, cells, host.result.width());
  std::size_t next = 0;
  return Term::assemble(host.result, [&] { return results[next++]; });
}

Environment* Specialiser::newEnvironment(const ast::Function& function, Environment* parent) {
  b_.charge(1 + function.slotCount / 2);
  return &environments_.emplace_back(
      Environment{&function, parent, std::vector<std::optional<Term>>(function.slotCount)});
}

Term Specialiser::callClosure(const Callee& callee, const Arguments& arguments) {
  const ast::Function& function = *callee.function;
  std::vector<Parameter> parameters;
  for (const ast::Parameter& parameter : function.parameters) {
    parameters.push_back({parameter.pattern.name, parameter.defaultValue != nullptr});
  }
  const std::vector<std::optional<Argument>> matched = match(function.name, parameters, arguments);

  Environment* outer = std::exchange(environment_, newEnvironment(function, callee.environment));
  const vm::SiteId callSite = b_.sites->add({b_.span, b_.caller, function.name.empty() ? Span() : function.span});
  const vm::SiteId outerCaller = std::exchange(b_.caller, callSite);
  std::vector<Term> values;
  for (std::size_t i = 0; i < matched.size(); ++i) {
    const std::optional<Argument>& given = matched[i];
    values.push_back(given ? given->value : eval(*function.parameters[i].defaultValue));
    bind(function.parameters[i].pattern, values.back());
  }
  b_.caller = outerCaller;
  Environment* inner = std::exchange(environment_, outer);
  return enter({.callee = callee, .site = callSite, .shapes = values}, values, inner);
}

Span Specialiser::resultSpan(const Argument& function) {
  const auto* lambda = function.expr == nullptr ? nullptr : std::get_if<ast::Lambda>(&function.expr->node);
  if (lambda == nullptr) return function.span;
  const auto* block = std::get_if<ast::Block>(&lambda->function->body->node);
  return block == nullptr || block->statements.empty() ? lambda->function->body->span : block->statements.back().span;
}

Term Specialiser::runBody(Activation& activation, Environment* environment) {
  const ast::Function& function = *activation.callee.function;
  Environment* outer = std::exchange(environment_, environment);
  const vm::SiteId outerCaller = std::exchange(b_.caller, activation.site);
  calls_.push_back(&activation);
  Term value = function.kind == ast::Function::Kind::Hole ? runHole(function) : eval(*function.body);
  calls_.pop_back();
  b_.caller = outerCaller;
  environment_ = outer;
  return value;
}

}  // namespace shoal::lang
