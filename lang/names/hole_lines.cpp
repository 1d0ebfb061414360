#include "lang/names/hole_lines.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace shoal::lang {

void HoleLines::beginLine(ast::Statement& line) {
  using Kind = ast::Statement::Kind;
  user_ = line.kind == Kind::Val || line.kind == Kind::Def ? &line : nullptr;
  used_ = &usedByLine_[&line];
  if (line.kind == Kind::Observe) constants_.readsDevice(line, line.span);
}

void HoleLines::beginRange(const ast::Statement& choose) {
  user_ = &choose;
  used_ = &usedByRange_;
}

void HoleLines::endHole(ast::Statement* choose) {
  user_ = nullptr;
  used_ = nullptr;
  if (choose != nullptr) markNeeded({choose}, &ast::Statement::feedsDefault);
  markNeeded(std::exchange(usedByRange_, {}), &ast::Statement::feedsRange);
}

void HoleLines::noteUse(const OwnNames::Binding& binding, Span use) {
  if (used_ != nullptr && binding.holeLine != nullptr) used_->push_back(binding.holeLine);
  if (user_ == nullptr) return;
  if (binding.holeLine != nullptr) constants_.uses(*user_, *binding.holeLine, use);
  if (binding.isHoleParameter) constants_.readsDevice(*user_, use);
}

void HoleLines::markNeeded(Lines pending, bool ast::Statement::* flag) {
  while (!pending.empty()) {
    ast::Statement* line = pending.back();
    pending.pop_back();
    if (!std::exchange(line->*flag, true)) std::ranges::copy(usedByLine_[line], std::back_inserter(pending));
  }
}

}  // namespace shoal::lang
