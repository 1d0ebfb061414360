#include "lang/syntax/recovery.hpp"

#include <utility>

namespace shoal::lang {
namespace {

/// How far the token is indented, if it is the first of its line.
std::optional<std::size_t> indentOf(const Tokens& tokens, std::size_t at) {
  if (!tokens.isWritten(at)) return std::nullopt;
  const std::string_view before = tokens.sources->text({tokens.file, 0, tokens.extents[at].begin});
  const std::size_t last = before.find_last_not_of(" \t");
  if (last != before.npos && before[last] != '\n' && before[last] != '\r') return std::nullopt;
  return before.size() - (last + 1);
}

/// The indentation of the line on which the statement around the token starts.
std::size_t statementIndent(const Tokens& tokens, std::size_t at) {
  using enum Token;
  for (std::size_t depth = 0;; --at) {
    if (isCloser(tokens.kind(at))) ++depth;
    if (isOpener(tokens.kind(at)) && depth > 0) --depth;
    const Token previous = tokens.kind(at - 1);
    const bool starts = isSeparator(previous) || previous == End || previous == OpenBrace || previous == Arrow;
    const auto indent = depth == 0 && starts ? indentOf(tokens, at) : std::nullopt;
    if (indent || at == 0) return indent.value_or(0);
  }
}

bool startsDefinition(Token token) {
  using enum Token;
  return token == Val || token == Def || token == Hole || token == Param || token == Import;
}

/// The first token after `opener` that, by its indentation, is no longer inside the bracket.
std::optional<std::size_t> firstOutside(const Tokens& tokens, std::size_t opener) {
  const std::size_t outer = statementIndent(tokens, opener);
  for (std::size_t at = opener + 1; at < tokens.kinds.size(); ++at) {
    const Token token = tokens.kind(at);
    if (const auto indent = indentOf(tokens, at)) {
      if (*indent < outer || (*indent == outer && !isCloser(token) && !carriesOnLine(token))) return at;
      if (startsDefinition(token) && tokens.kind(opener) != Token::OpenBrace) return at;
    }
    if (isOpener(token) && tokens.extents[at].closer != 0) at = tokens.extents[at].closer;
  }
  return std::nullopt;
}

/// The token after the statement. Lines that are indented further belong to it.
std::size_t endOfStatement(const Tokens& tokens, std::size_t first) {
  const std::size_t own = statementIndent(tokens, first);
  const auto isDeeper = [&](std::size_t at) { return indentOf(tokens, at).value_or(0) > own; };
  for (std::size_t at = first;; ++at) {
    const Token token = tokens.kind(at);
    if (token == Token::End || token == Token::CloseBrace) return at;
    if (at > first && isSeparator(token) && !isDeeper(at + 1)) return at;
    // After a line that breaks off at an operator or at `=`, no `Newline` comes.
    const bool isHoleLine = token >= Token::Observe && token <= Token::Reward && isName(tokens.kind(at + 1));
    if (at > first && (startsDefinition(token) || isHoleLine) && indentOf(tokens, at) && !isDeeper(at)) return at;
    if (isOpener(token)) at = tokens.extents[at].closer;
  }
}

/// The names on the left of `val x =`, `let (a, b) =`, `val x: Int =` or `x =`. After `val`, the `=` may be missing.
ast::Pattern namesDefined(const Tokens& tokens, std::size_t first, std::size_t end) {
  ast::Pattern names{.kind = ast::Pattern::Kind::Tuple, .span = tokens.span(first)};
  const bool hasKeyword = startsDefinition(tokens.kind(first)) || isName(tokens.kind(first + 1)) ||
                          tokens.kind(first + 1) == Token::OpenParen;
  const std::size_t start = first + (hasKeyword ? 1 : 0);
  for (std::size_t at = start; at < end; ++at) {
    if (at < tokens.extents[start].closer && tokens.kind(at + 1) == Token::Assign) at += 2;  // As in `(cost = c)`.
    const Token token = tokens.kind(at);
    if (token == Token::Assign || token == Token::Colon) return names;
    if (token != Token::Comma && token != Token::OpenParen && token != Token::CloseParen && !isName(token)) break;
    if (isName(token) && tokens.text(at) != "_") {
      names.parts.push_back({.span = tokens.span(at), .name = std::string(tokens.text(at))});
    }
  }
  if (!startsDefinition(tokens.kind(first)) && tokens.kind(first) != Token::Observe) names.parts.clear();
  return names;
}

/// The `Tuple` of the names among these tokens, which keeps the vals that they name from seeming unused.
ast::ExprPtr namesMentioned(const Tokens& tokens, std::size_t first, std::size_t end, Span span) {
  ast::Tuple names;
  for (std::size_t at = first; at < end; ++at) {
    if (!isName(tokens.kind(at)) || tokens.kind(at - 1) == Token::Dot) continue;
    auto& name = names.components.emplace_back(std::make_unique<ast::Expr>());
    name->span = tokens.span(at);
    name->node = ast::Name{.text = std::string(tokens.text(at))};
  }
  return std::make_unique<ast::Expr>(ast::Expr{span, std::move(names)});
}

/// The token that names a function in `def f`, in another language's `fun f(`, or in `f(x) =`.
std::optional<std::size_t> functionDefined(const Tokens& tokens, std::size_t first) {
  const Token token = tokens.kind(first);
  const std::string_view word = tokens.text(first);
  if (isName(token) && tokens.kind(first + 1) == Token::OpenParen &&
      tokens.extents[first].end == tokens.extents[first + 1].begin) {
    return tokens.kind(tokens.extents[first + 1].closer + 1) == Token::Assign ? std::optional(first) : std::nullopt;
  }
  const bool isKeyword = word == "fun" || word == "fn" || word == "func" || word == "function" || token == Token::Val;
  const bool defines =
      token == Token::Def || token == Token::Hole || (isKeyword && tokens.kind(first + 2) == Token::OpenParen);
  return defines && isName(tokens.kind(first + 1)) ? std::optional(first + 1) : std::nullopt;
}

}  // namespace

std::optional<MissingCloser> findMissingCloser(const Tokens& tokens, std::size_t opener) {
  const std::optional<std::size_t> outside = firstOutside(tokens, opener);
  std::optional<MissingCloser> found;
  if (outside) found = MissingCloser{opener, *outside};
  std::size_t earliest = outside.value_or(tokens.kinds.size());
  for (std::size_t at = opener + 1; at < earliest; ++at) {
    const std::size_t closer = tokens.extents[at].closer;
    if (tokens.kind(at) != tokens.kind(opener) || closer == 0 || closer >= earliest) continue;
    const std::optional<std::size_t> indent = indentOf(tokens, closer);
    if (!indent || *indent >= statementIndent(tokens, at)) continue;
    found = MissingCloser{at, firstOutside(tokens, at).value_or(closer)};
    earliest = closer;
  }
  return found;
}

void joinLinesAboveStrayBrace(Tokens& tokens) {
  const std::size_t stray = tokens.kinds.size() - 1;
  const std::optional<std::size_t> own = indentOf(tokens, stray);
  if (!own) return;
  std::size_t head = stray;
  bool indented = false;
  for (std::size_t depth = 0; head > 0;) {
    const Token token = tokens.kind(--head);
    if (isOpener(token)) --depth;
    const std::optional<std::size_t> indent = depth == 0 ? indentOf(tokens, head) : std::nullopt;
    if (indent && *indent <= *own) break;
    indented = indented || indent;
    if (isCloser(token)) ++depth;
  }
  for (std::size_t at = head + 1; indented && at < stray; ++at) {
    const Token token = tokens.kind(at);
    if (token == Token::Newline || token == Token::OpenBrace || token == Token::CloseBrace) {
      tokens.kinds[at] = static_cast<char>(Token::Faulty);
    }
  }
}

SkippedStatement skipStatement(const Tokens& tokens, std::size_t first, ast::Statement partial, bool atTopLevel) {
  using Kind = ast::Statement::Kind;
  const std::size_t end = endOfStatement(tokens, first);
  SkippedStatement skipped{.next = end};
  while (isSeparator(tokens.kind(skipped.next))) ++skipped.next;
  for (std::size_t at = first; at < end; ++at) {
    skipped.explained = skipped.explained || tokens.kind(at) == Token::Faulty;
    if (tokens.kind(at) == Token::OpenBrace) at = tokens.extents[at].closer;
  }

  ast::Statement& statement = skipped.statement;
  statement.faulty = true;
  statement.span = {tokens.file, tokens.extents[first].begin, tokens.extents[end - 1].end};
  if (tokens.kind(first) == Token::Import) {
    statement.kind = Kind::Import;
  } else if (const std::optional<std::size_t> name = functionDefined(tokens, first)) {
    statement.kind = Kind::Def;
    const bool hasSignature = partial.function && partial.function->signature.end != 0;
    statement.function = hasSignature ? std::move(partial.function) : std::make_unique<ast::Function>();
    ast::Function& function = *statement.function;
    function.kind = ast::Function::Kind::Def;
    function.name = tokens.text(*name);
    function.span = tokens.span(*name);
    if (!hasSignature) function.signature = function.span;
    const std::size_t body = hasSignature ? tokens.extents[*name + 1].closer : *name + 1;
    function.body = namesMentioned(tokens, body, end, {tokens.file, function.signature.end, statement.span.end});
    function.faulty = true;
  } else {
    statement.kind = Kind::Val;
    statement.pattern = namesDefined(tokens, first, end);
    std::size_t rest = first;
    while (!statement.pattern.parts.empty() && tokens.extents[rest].begin < statement.pattern.parts.back().span.end)
      ++rest;
    if (rest == first + 1) rest = first;  // `x = 2` was meant to change an `x` that is there.
    statement.value = namesMentioned(tokens, rest, end, statement.span);
    if (statement.pattern.parts.size() == 1) {
      statement.pattern = ast::Pattern(statement.pattern.parts.front());
      if (atTopLevel && tokens.kind(first) == Token::Param) statement.kind = Kind::Param;
    }
  }
  return skipped;
}

}  // namespace shoal::lang
