#include "lang/names/unknown_names.hpp"

#include <algorithm>
#include <iterator>
#include <ranges>

#include <fmt/core.h>

#include "base/text.hpp"
#include "lang/names/foreign_names.hpp"
#include "lang/names/well_formed.hpp"

namespace shoal::lang {
namespace {

/// A val of this name in a block around the use. As the use does not see it, it is not complete yet.
const ast::Pattern* laterVal(const UnknownUse& use) {
  const ast::Pattern* found = nullptr;
  for (const ast::Block* block : use.blocks | std::views::reverse) {
    for (const ast::Statement& statement : block->statements) {
      forEachName(statement.pattern, [&](const ast::Pattern& pattern) {
        if (found == nullptr && pattern.name == use.name) found = &pattern;
      });
    }
  }
  return found;
}

bool namesChoice(const UnknownUse& use) {
  const ast::Function* hole = use.statement->function.get();
  if (hole == nullptr || hole->kind != ast::Function::Kind::Hole) return false;
  const ast::Statement* choose = findLine(*hole, ast::Statement::Kind::Choose);
  return choose != nullptr && choose->pattern.name == use.name;
}

/// In `Double.PositiveInfinity` it is the member that says what was meant. `after` is the text after the name.
std::string_view foreignHintAt(std::string_view name, std::string_view after) {
  const std::string_view own = foreignNameHint(name);
  if (own.empty() || name.front() < 'A' || name.front() > 'Z' || !after.starts_with('.')) return own;
  const std::string_view member = foreignNameHint(after.substr(1, after.find_first_of(" \t\r\n()[]{},;.", 1) - 1));
  return member.empty() ? own : member;
}

/// Whether `written` may be a slip for `known`, a name of the library or a built-in that is spelt much like it. If not,
/// it is more likely another function, as `sinh` and `log2` are.
bool mayBeSlipFor(std::string_view written, std::string_view known) {
  const std::string a = lowerCase(written);
  const std::string b = lowerCase(known);
  if (std::ranges::is_permutation(a, b)) return true;
  // Short words are too close together: `mod`, `mid`, `min`.
  if (a.size() <= 3) return a.size() == 3 && b.starts_with(a) && b.size() == 4;
  const auto [inA, inB] = std::ranges::mismatch(a, b);
  if (inB == b.end())
    return a.size() == b.size() + 1 && (b.size() > 3 || a.back() == b.back()) && written.back() >= 'a';
  if (a.ends_with(b)) return a.size() == b.size() + 1 && a[0] == a[1];
  // What is left once both ends agree is a slip only if it is short, and not a word of its own, such as `Max` for
  // `Min`.
  const auto start = static_cast<std::size_t>(inA - a.begin());
  std::size_t sharedEnd = 0;
  while (start + sharedEnd < std::min(a.size(), b.size()) && a.rbegin()[sharedEnd] == b.rbegin()[sharedEnd])
    ++sharedEnd;
  const std::string_view ours = std::string_view(b).substr(start, b.size() - start - sharedEnd);
  const std::string_view theirs = std::string_view(a).substr(start, a.size() - start - sharedEnd);
  if (ours.size() <= 1 && theirs.size() <= 1) return b.size() > 4 || ours.size() != theirs.size();
  if (std::max(ours.size(), theirs.size()) <= 3) return theirs.empty();
  // Two slips that are far apart leave nearly the same letters.
  std::string unmatched(ours);
  const auto extra = std::ranges::count_if(theirs, [&](char letter) {
    const std::size_t at = unmatched.find(letter);
    if (at != std::string::npos) unmatched.erase(at, 1);
    return at == std::string::npos;
  });
  return static_cast<std::size_t>(extra) + unmatched.size() <= (ours.size() > 5 ? 3U : 2U);
}

std::string spellingHint(const UnknownUse& use, const OuterNames& outer) {
  std::vector<std::string> candidates = use.ownNames;
  std::ranges::copy_if(outer.all(), std::back_inserter(candidates),
                       [&](const std::string& known) { return mayBeSlipFor(use.name, known); });
  candidates.insert(candidates.end(), {"true", "false", "infinity"});
  return didYouMean(use.name, candidates);
}

}  // namespace

Diagnosis diagnose(const UnknownUse& use, const Sources& sources, const OuterNames& outer) {
  const std::string_view name = use.name;
  Diagnosis result{.error = {.message = fmt::format("unknown name `{}`", name), .location = sources.locate(use.span)},
                   .meant = nearestWord(name, use.ownNames).value_or("")};
  Diagnostic& error = result.error;
  const std::string_view after = std::string_view(sources[use.span.file].text).substr(use.span.end);
  const std::string_view foreign = foreignHintAt(name, after);
  // Many functions of related languages, such as `count`, are likely names for a value too.
  const bool isCalled = after.starts_with('(') || after.starts_with(" (") || after.starts_with('.');
  const bool isSurelyForeign = !foreign.empty() && (isCalled || name == "_" || lowerCase(name) != name);
  if (namesChoice(use)) {
    error.hint = "only the reward sees what is chosen; the previous round's choice is `lastAction()`";
  } else if (const ast::Pattern* later = laterVal(use)) {
    const bool inItself = later->span.begin < use.span.begin;
    error.notes.push_back({.message = inItself ? "it is still being defined" : "it is defined further down",
                           .location = sources.locate(later->span)});
    error.hint = inItself ? "for the previous round's value use `rep`; for a recursive function use `def`"
                          : "a val is seen only below itself, so move it up";
    result.meant = name;
  } else if (after.starts_with("<-") || after.starts_with(" <-")) {
    error.hint =
        fmt::format("there is no `<-`: the state is a lambda's parameter, as in `rep(0) {{ {0} => {0} + 1 }}`", name);
    result.isForeign = true;
  } else if (use.lacksParameter && !isSurelyForeign) {
    error.hint = fmt::format("a block names its parameter, as in `{{ {} => … }}`", name);
  } else if (auto note = outer.whyHidden(name)) {
    error.notes.push_back(*std::move(note));
  } else if (isSurelyForeign || (!foreign.empty() && result.meant.empty())) {
    error.hint = foreign;
    result.isForeign = true;
  } else {
    error.hint = spellingHint(use, outer);
  }
  return result;
}

}  // namespace shoal::lang
