#include "lang/specialise/cursor.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include "lang/specialise/term.hpp"

namespace shoal::lang {
namespace {

constexpr std::size_t maxSteps = 5'000'000;
constexpr std::size_t maxTypeDepth = 32;
constexpr std::size_t maxTypeComponents = 1024;
constexpr std::size_t maxCompilerNesting = 2000;
/// An ordinary thread has 8 MiB. Counting levels does not protect it alone: a level that goes through a loop such as
/// `map` takes several times the stack of a plain call, and a build without optimisation takes more again.
constexpr std::uintptr_t maxStackBytes = std::uintptr_t{7} << 20U;

std::uintptr_t stackPosition() { return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)); }

}  // namespace

Cursor::Nesting::Nesting(Cursor& cursor) : cursor_(cursor) {
  if (cursor.nesting_ == maxCompilerNesting) {
    cursor.fail(Fault::LimitExceeded, cursor.span,
                "calls and the expressions in them are nested deeper than the limit of 2,000", {},
                "check that no function calls itself with a new function each time");
  }
  if (stackPosition() + maxStackBytes < cursor.stackStart_) {
    cursor.fail(Fault::LimitExceeded, cursor.span,
                "expanding these nested calls takes more stack than the limit of 7 MiB", {},
                "nest fewer calls of functions that take functions, such as map and rep");
  }
  ++cursor.nesting_;
}

Cursor::Cursor(std::shared_ptr<const Sources> sources, Span start)
    : span(start), sites(std::make_shared<Sites>(std::move(sources))), stackStart_(stackPosition()) {
  site();  // Site 0 stands for the program as a whole.
}

void Cursor::fail(Cause cause, Span where, std::string message, std::string label, std::string hint,
                  std::vector<Diagnostic::Note> notes) {
  span = where;
  Diagnostic diagnostic = sites->blame(site(), std::move(message));
  diagnostic.label = std::move(label);
  diagnostic.hint = std::move(hint);
  const Source& source = sites->sources()[where.file];
  if (source.inLibrary)
    std::erase_if(notes, [](const Diagnostic::Note& note) { return note.location.file.starts_with("stdlib/"); });
  diagnostic.notes.insert(diagnostic.notes.begin(), notes.begin(), notes.end());
  blameArgument(cause.code, diagnostic);
  throw errorOf(std::move(cause), std::move(diagnostic));
}

void Cursor::demand(Fault fault, Span where, std::string_view subject, std::string_view wanted, std::string label,
                    std::string hint) {
  const Culprit culprit = findCulprit(where);
  if (culprit.argument != nullptr && !culprit.isCalled) subject = culprit.parameter;
  fail(fault, where, fmt::format("{} must be {}", subject, wanted), std::move(label), std::move(hint));
}

Diagnostic::Note Cursor::note(vm::SiteId site, std::string message) const {
  return {std::move(message),
          sites->locate(innermost(site, {span.file, 0, std::numeric_limits<std::uint32_t>::max()}))};
}

Span Cursor::innermost(vm::SiteId site, Span within) const {
  for (; site != noSite; site = (*sites)[site].caller) {
    if (encloses(within, (*sites)[site].span)) return (*sites)[site].span;
  }
  return span;
}

void Cursor::warn(Diagnostic warning) {
  constexpr std::size_t mostWarnings = 100;
  const auto repeats = [&](const Diagnostic& known) {
    return known.code == warning.code && samePlace(known.location, warning.location);
  };
  if (warnings.size() < mostWarnings && std::ranges::none_of(warnings, repeats)) warnings.push_back(std::move(warning));
}

void Cursor::noteType(Span code, const Term& value) const {
  constexpr std::size_t mostTypes = 200'000;
  if (types == nullptr || code.file != mainSource || value.isNever() || types->size() >= mostTypes) return;
  types->push_back({code, value.staticType()});
}

void Cursor::leaveSteps(std::size_t steps) { steps_ = maxSteps - steps; }

void Cursor::charge(std::size_t steps) {
  steps_ += steps;
  if (steps_ <= maxSteps) return;
  fail(Fault::LimitExceeded, span, "specialising the program takes more than the limit of 5,000,000 steps", {},
       "every call is expanded where it stands, so calls that each make several calls multiply; use fold or recursion");
}

void Cursor::checkSize(const Type& type) {
  if (type.depth() > maxTypeDepth) {
    fail(Fault::LimitExceeded, span,
         fmt::format("this value's type is nested deeper than the limit of {}", maxTypeDepth), {},
         "a value that is put inside itself in each round or call has no type");
  }
  if (type.components() > maxTypeComponents) {
    fail(Fault::LimitExceeded, span, "this value's type has more components than the limit of 1,024", {},
         "use a list for many values");
  }
}

}  // namespace shoal::lang
