#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <shoal/type.hpp>

#include "lang/outline.hpp"
#include "lang/specialise/sites.hpp"
#include "lang/syntax/faults.hpp"

namespace shoal::lang {

class Term;
struct Argument;

/// Where in the source the specialiser is, and how much it has done. It reports faults there, and enforces the limits.
class Cursor {
 public:
  /// Counts one level of the specialiser's own recursion, so that no program overflows its stack.
  class Nesting {
   public:
    explicit Nesting(Cursor& cursor);
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --cursor_.nesting_; }

   private:
    Cursor& cursor_;
  };

  /// A call that is being expanded.
  struct Call {
    const ast::Function* function;
    const std::vector<std::optional<Argument>>* arguments;  ///< For each parameter.
    vm::SiteId site;
    const Call* outer;
  };

  Cursor(std::shared_ptr<const Sources> sources, Span start);

  vm::SiteId site() { return sites->add({span, caller}); }
  /// Throws an error at `where`. The calls that led there follow `notes`.
  [[noreturn]] void fail(Cause cause, Span where, std::string message, std::string label = {}, std::string hint = {},
                         std::vector<Diagnostic::Note> notes = {});
  /// The same for a value that breaks a rule: "`subject` must be `wanted`". If the value is an argument that the user
  /// gave to the library or to an import, the parameter's name is the subject, since the user wrote none of that code.
  [[noreturn]] void demand(Fault fault, Span where, std::string_view subject, std::string_view wanted,
                           std::string label, std::string hint);
  /// The innermost span inside `within` that leads to `site`, or else the current one.
  Span innermost(vm::SiteId site, Span within) const;
  /// A note on the innermost span of the current file that leads to `site`.
  Diagnostic::Note note(vm::SiteId site, std::string message) const;

  /// Keeps one warning for each place, and only so many.
  void warn(Diagnostic warning);
  /// Tells an editor, if one listens, the type of some code in the main file.
  void noteType(Span code, const Term& value) const;

  /// Counts work against the limit on specialisation.
  void charge(std::size_t steps);
  /// For a walk that is given up quietly if it is long.
  void leaveSteps(std::size_t steps);
  std::size_t steps() const { return steps_; }
  void checkSize(const Type& type);
  /// For a walk that runs in the middle of another, on the same stack.
  void nestWithin(const Cursor& outer) { stackStart_ = outer.stackStart_; }

  Span span;
  vm::SiteId caller = noSite;  ///< The call that is being expanded.
  const Call* call = nullptr;  ///< The same call, with its arguments.
  std::shared_ptr<Sites> sites;
  std::vector<Diagnostic> warnings;
  std::vector<TypedSpan>* types = nullptr;

 private:
  /// The user's call that led to a fault outside the main file.
  struct Culprit {
    const Call* call = nullptr;          ///< Null if there is none.
    const Argument* argument = nullptr;  ///< The one that the fault comes from, or null.
    std::string parameter;               ///< That argument's name in this call, in backquotes.
    std::string innerParameter;          ///< Its name where the fault is.
    bool isCalled = false;               ///< The fault is in what the argument gives, and not in the argument itself.
  };

  Culprit findCulprit(Span where) const;
  /// Adds notes on the argument that the fault comes from, and on the types of all.
  void blameArgument(Fault fault, Diagnostic& diagnostic) const;

  std::size_t steps_ = 0;
  std::size_t nesting_ = 0;
  std::uintptr_t stackStart_;
};

}  // namespace shoal::lang
