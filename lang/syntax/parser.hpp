#pragma once

#include <cstdint>
#include <memory>

#include "lang/syntax/ast.hpp"
#include "lang/syntax/faults.hpp"
#include "lang/syntax/tokens.hpp"

namespace shoal::lang {

/// A syntax error that more text could mend: the input ends in an open bracket or comment, or in mid-statement.
class IncompleteInput : public Error {
 public:
  explicit IncompleteInput(const Error& error) : Error(error) {}
};

/// The tree of one of the `sources`, with no name resolved. Throws `IncompleteInput`, or else `shoal::Error`.
/// With `faults`, a statement that does not parse becomes a `faulty` one.
std::unique_ptr<ast::Function> parse(const Sources& sources, std::uint32_t file, Faults* faults = nullptr);
/// The same, for a caller that keeps the tokens.
std::unique_ptr<ast::Function> parse(const Tokens& tokens, Faults* faults);

}  // namespace shoal::lang
