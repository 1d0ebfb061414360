#include "lang/specialise/arguments.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "io/columns.hpp"
#include "lang/specialise/records.hpp"

namespace shoal::lang {

std::vector<std::optional<Argument>> match(Cursor& at, std::string_view function, std::span<const Parameter> parameters,
                                           const Arguments& arguments) {
  at.charge(parameters.size() * (1 + arguments.size()) / 16);
  const auto refuse = [&](Span where, std::string_view fault, std::string hint = {}) {
    std::string names;
    for (const Parameter& parameter : parameters) {
      names += fmt::format("{}{}{}", names.empty() ? "" : ", ", parameter.name.empty() ? "_" : parameter.name,
                           parameter.optional ? " = …" : "");
    }
    if (hint.empty())
      hint = function.empty() ? fmt::format("it is ({}) => …", names) : fmt::format("it is {}({})", function, names);
    at.fail(Fault::WrongArguments, where,
            fmt::format("{} {}", function.empty() ? "the function" : fmt::format("`{}`", function), fault), {},
            std::move(hint));
  };
  const auto required = static_cast<std::size_t>(std::ranges::count(parameters, false, &Parameter::optional));
  std::vector<std::optional<Argument>> matched(parameters.size());
  if (required > 1 && arguments.size() == 1 && arguments[0].name.empty() &&
      (arguments[0].value.isNever() || arguments[0].value.components().size() == required)) {
    std::vector<std::string_view> names;
    for (const Parameter& parameter : parameters) names.push_back(parameter.name);
    checkPositions(at, arguments[0].value, names, arguments[0].span);
    Arguments components(required, {{}, arguments[0].span});
    for (std::size_t i = 0; i < arguments[0].value.components().size(); ++i) {
      components[i].value = arguments[0].value.components()[i];
    }
    return match(at, function, parameters, components);
  }
  std::size_t position = 0;
  for (const Argument& given : arguments) {
    if (given.name.empty()) {
      // A trailing block comes after the named arguments, and takes the first place that they left.
      while (position < matched.size() && matched[position]) ++position;
      if (position == matched.size()) {
        // Outside the user's file it is the function that was handed in which is wrong, and not the call.
        refuse(given.span.file == mainSource ? given.span : at.span,
               fmt::format("takes {}{}, but was given {}", required < matched.size() ? "at most " : "",
                           io::counted(matched.size(), "argument"), arguments.size()));
      }
      matched[position] = given;
      continue;
    }
    const auto named =
        static_cast<std::size_t>(std::ranges::find(parameters, given.name, &Parameter::name) - parameters.begin());
    if (named == matched.size()) {
      std::vector<std::string> names;
      for (const Parameter& parameter : parameters) names.emplace_back(parameter.name);
      std::string hint = didYouMean(given.name, names);
      if (hint.empty() && arguments.size() > std::max<std::size_t>(parameters.size(), 1) &&
          !arguments.end()[-2].name.empty()) {
        hint = fmt::format("a record needs brackets of its own, as in `f(({} = …, …))`", given.name);
      }
      refuse(given.span, fmt::format("has no parameter named `{}`", given.name), std::move(hint));
    }
    if (matched[named]) refuse(given.span, fmt::format("was given `{}` twice", given.name));
    matched[named] = given;
  }
  for (std::size_t i = 0; i < matched.size(); ++i) {
    if (matched[i] || parameters[i].optional) continue;
    refuse(at.span, fmt::format("needs {}, but was given {}", io::counted(required, "argument"),
                                arguments.size() < required ? std::to_string(arguments.size())
                                                            : fmt::format("none for `{}`", parameters[i].name)));
  }
  return matched;
}

Arguments matchBuiltin(Cursor& at, Builtin builtin, const Arguments& arguments) {
  std::vector<Parameter> parameters;
  for (std::string_view rest = info(builtin).parameters; !rest.empty();) {
    const std::size_t end = std::min(rest.find(", "), rest.size());
    const bool optional =
        info(builtin).has(trait::allOptional) || (info(builtin).has(trait::lastOptional) && end == rest.size());
    parameters.push_back({rest.substr(0, end), optional});
    rest.remove_prefix(std::min(end + 2, rest.size()));
  }
  if ((builtin == Builtin::Min || builtin == Builtin::Max) && arguments.size() == 1 &&
      arguments[0].value.kind() == Term::Kind::Leaf && arguments[0].value.hasField()) {
    at.fail(Fault::WrongArguments, at.span, fmt::format("`{}` needs 2 arguments, but was given 1", info(builtin).name),
            {},
            fmt::format("to reduce a field, use {0}Hood(…), or {0}HoodPlus(…) to leave the own entry out",
                        info(builtin).name));
  }
  Arguments ordered;
  for (std::optional<Argument>& given : match(at, info(builtin).name, parameters, arguments)) {
    if (given) ordered.push_back(std::move(*given));
  }
  return ordered;
}

Span resultSpan(const Argument& function) {
  const auto* lambda = function.expr == nullptr ? nullptr : std::get_if<ast::Lambda>(&function.expr->node);
  if (lambda == nullptr) return function.span;
  const auto* block = std::get_if<ast::Block>(&lambda->function->body->node);
  return block == nullptr || block->statements.empty() ? lambda->function->body->span : block->statements.back().span;
}

}  // namespace shoal::lang
