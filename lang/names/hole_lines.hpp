#pragma once

#include <unordered_map>
#include <vector>

#include "lang/names/constants.hpp"
#include "lang/names/own_names.hpp"

namespace shoal::lang {

/// Follows what each line of a hole uses. That tells which lines the default and the bounds of a `choose` need, and
/// whether those bounds are constant.
class HoleLines {
 public:
  explicit HoleLines(Constants& constants) : constants_(constants) {}

  /// The uses from now on are this line's. For a `choose`, they are its default's.
  void beginLine(ast::Statement& line);
  /// The uses from now on are those of the bounds of this `choose`.
  void beginRange(const ast::Statement& choose);
  /// Sets `feedsDefault` and `feedsRange`. `choose` is null for a hole that has none.
  void endHole(ast::Statement* choose);

  /// Outside a hole it does nothing.
  void noteUse(const OwnNames::Binding& binding, Span use);
  /// The present line, if it matters whether that is constant; else null. A `choose` stands for its bounds.
  const ast::Statement* user() const { return user_; }

 private:
  using Lines = std::vector<ast::Statement*>;

  void markNeeded(Lines pending, bool ast::Statement::* flag);

  Constants& constants_;
  const ast::Statement* user_ = nullptr;
  Lines* used_ = nullptr;  ///< Collects the lines that the present one names.
  std::unordered_map<const ast::Statement*, Lines> usedByLine_;
  Lines usedByRange_;
};

}  // namespace shoal::lang
