#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lang/names/name_index.hpp"

namespace shoal::lang {

/// The names that a file defines itself, as they are seen at one point of a walk through it.
class OwnNames {
 public:
  struct Binding {
    std::string_view name;
    Meaning meaning;
    const ast::Pattern* unusedVal = nullptr;  ///< Set for a `val`, until it is used.
    ast::Statement* holeLine = nullptr;       ///< The line that defines it, if that stands directly in a hole.
    bool isHoleParameter = false;
  };

  /// It hides any earlier binding of its name.
  void bind(const Binding& binding);
  std::size_t count() const { return bindings_.size(); }
  /// Ends a scope, which began when there were `count` bindings.
  void unbindDownTo(std::size_t count);

  bool has(std::string_view name) const;
  /// Finds a name, which then counts as used. Null if the file has none here.
  const Binding* use(std::string_view name);
  /// The innermost come first.
  std::vector<std::string> all() const;

  /// The vals whose scopes have ended without a use, in the order of the text.
  std::vector<const ast::Pattern*> unused() const;

 private:
  std::vector<Binding> bindings_;
  /// For each name, its indexes in `bindings_`; the last hides the others.
  std::unordered_map<std::string_view, std::vector<std::size_t>> visible_;
  std::vector<const ast::Pattern*> unused_;
};

}  // namespace shoal::lang
