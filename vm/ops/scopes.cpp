#include <algorithm>

#include "vm/ops/operands.hpp"

namespace shoal::vm {
namespace {

/// Keeps the neighbours for which `keep` holds, without a branch on it.
void narrow(Frame& f, std::size_t first, auto keep) {
  Scope& scope = f.scope;
  auto* records = f.makeArray<const Cell*>(scope.count);
  auto* picks = f.makeArray<std::uint32_t>(scope.count);
  std::size_t kept = 0;
  for (std::size_t i = 0, count = scope.count; i < count; ++i) {
    records[kept] = scope.records[i];
    picks[kept] = static_cast<std::uint32_t>(i);
    kept += i < first || keep(i) ? 1 : 0;
  }
  scope.count = kept;
  scope.records = records;
  scope.picks = picks;
}

const Instruction* enterArm(const Instruction* ip, Register* r, Frame& f) {
  f.pushScope();
  Scope& scope = f.scope;
  const std::uint32_t slot = ip->words[0];
  const auto arm = static_cast<double>(ip->words[1]);
  scope.next[slot] = {arm};
  if (scope.previous != nullptr && scope.previous[slot].num != arm) scope.previous = nullptr;
  if (ip->words[2] != 0) {
    const auto present = [records = scope.records, slot, arm](std::size_t i) { return records[i][slot].num == arm; };
    std::size_t first = 0;
    while (first < scope.count && present(first)) ++first;
    if (first < scope.count) narrow(f, first, present);
  }
  return proceed(ip, r, f);
}

const Instruction* enterMask(const Instruction* ip, Register* r, Frame& f) {
  const auto wanted = static_cast<double>(ip->words[2]);
  const bool own = r[ip->words[0]].cell.num == wanted;
  f.pushScope();
  narrow(f, 0, [mask = r[ip->words[1]].field, wanted](std::size_t i) { return mask[i].num == wanted; });
  if (f.scope.count == 0 && !own) {
    f.scope = *f.scope.outer;
    return f.instruction(ip->words[3]);
  }
  f.scope.ownActive = f.scope.ownActive && own;
  return proceed(ip, r, f);
}

const Instruction* leave(const Instruction* ip, Register* r, Frame& f) {
  f.scope = *f.scope.outer;
  return proceed(ip, r, f);
}

const Instruction* allocate(const Instruction* ip, Register* r, Frame& f) {
  Cell* field = f.makeField();
  // An arm that cannot finish leaves its entries unwritten, and they must not look like pointers.
  std::fill_n(field, f.scope.count, Cell{});
  r[ip->words[0]].pointer = field;
  return proceed(ip, r, f);
}

struct Scatter {
  template <Mode /*Outer*/, Mode Value>
  static const Instruction* run(const Instruction* ip, Register* r, Frame& f) {
    auto* outer = static_cast<Cell*>(r[ip->words[0]].pointer);
    const Operand<Value> value(ip->words[1], r, f);
    for (std::size_t i = 0; i < f.scope.count; ++i) outer[f.scope.picks[i]] = value.one(i);
    return proceed(ip, r, f);
  }
};

/// Neighbourhoods only ever narrow, so the one that a field was made in is known by its size.
const Instruction* restrict(const Instruction* ip, Register* r, Frame& f) {
  const auto origin = static_cast<std::size_t>(static_cast<std::int64_t>(r[ip->words[2]].cell.num));
  const Cell* field = r[ip->words[1]].field;
  if (const std::size_t count = f.scope.count; count != origin) {
    Cell* result = f.makeField();
    const std::uint32_t* indexes = nullptr;
    for (const Scope* scope = &f.scope; scope->count != origin; scope = scope->outer) {
      if (scope->count == scope->outer->count) continue;
      if (indexes == nullptr) {
        indexes = scope->picks;
        continue;
      }
      auto* composed = f.makeArray<std::uint32_t>(count);
      for (std::size_t i = 0; i < count; ++i) composed[i] = scope->picks[indexes[i]];
      indexes = composed;
    }
    for (std::size_t i = 0; i < count; ++i) result[i] = field[indexes[i]];
    field = result;
  }
  r[ip->words[0]].field = field;
  return proceed(ip, r, f);
}

}  // namespace

Handler scopeHandler(const Detail& detail) {
  // clang-format off
  switch (detail.op) {
    case Op::Restrict: return restrict;
    case Op::EnterArm: return enterArm;
    case Op::EnterMask: return enterMask;
    case Op::Leave: return leave;
    case Op::Allocate: return allocate;
    case Op::Scatter: return forModes<Scatter, 2, false>(detail);
    default: return nullptr;
  }
  // clang-format on
}

}  // namespace shoal::vm
