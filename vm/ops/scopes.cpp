#include <algorithm>
#include <functional>
#include <string_view>
#include <utility>

#include "vm/ops/operands.hpp"
#include "vm/random.hpp"

namespace shoal::vm {
namespace {

void push(Frame& f) { f.scope.outer = f.make(f.scope); }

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
  push(f);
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
  push(f);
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

/// A walk along records that are sorted by key.
struct Cursor {
  const Cell* at = nullptr;
  const Cell* end = nullptr;

  Cursor(const Cell* record, std::uint32_t slot) {
    if (record == nullptr) return;
    const std::span<const Cell> cells = record[slot].items();
    at = cells.data();
    end = at + cells.size();
  }

  /// The record with this key, if there is one. Keys must rise from call to call.
  const Cell* seek(const Cell* key, std::size_t keyWidth, std::size_t width) {
    // Devices mostly run the same keys, so the next record is mostly the one.
    if (keyWidth == 1 && at != end && at->num == key->num) [[likely]]
      return std::exchange(at, at + width);
    for (; at != end; at += width) {
      const auto order = compare(at, key, keyWidth);
      if (order == 0) return std::exchange(at, at + width);
      if (order > 0) break;
    }
    return nullptr;
  }
};

struct Table {
  Cell* row;
  std::size_t width;
  Cursor previous;
  Cursor* neighbours;
};

const Instruction* openTable(const Instruction* ip, Register* r, Frame& f) {
  f.at = ip;
  const std::uint32_t slot = ip->words[2];
  const std::size_t width = f.program->layouts[ip->words[3]].width;
  const std::size_t cells = static_cast<std::size_t>(r[ip->words[1]].cell.num) * width;
  const Heap::Items rows = f.heap->makeItems(cells);
  std::fill_n(rows.cells, cells, Cell{});
  f.scope.next[slot] = rows.value;
  auto* cursors = f.makeArray<Cursor>(f.scope.count);
  for (std::size_t i = 0; i < f.scope.count; ++i) new (cursors + i) Cursor(f.scope.records[i], slot);
  r[ip->words[0]].pointer = f.make(Table{rows.cells, width, Cursor(f.scope.previous, slot), cursors});
  return proceed(ip, r, f);
}

/// Gives equal keys equal bits. The cells and what they point to must belong to the caller.
void canonicalise(Cell* cells, std::size_t count) {
  for (Cell* cell = cells; cell != cells + count; ++cell) {
    if (!cell->isObject()) {
      *cell = Cell::checked(cell->num + 0.0);
    } else if (cell->object()->isText == 0) {
      canonicalise(static_cast<Cell*>(cell->object()->data), cell->object()->size);
    }
  }
}

std::uint64_t hash(std::uint64_t seed, std::span<const Cell> cells) {
  for (const Cell cell : cells) {
    if (!cell.isObject()) {
      seed = mix(seed, cell.bits());
    } else if (cell.object()->isText != 0) {
      seed = mix(seed, std::hash<std::string_view>()(cell.text()));
    } else {
      seed = hash(mix(seed, cell.object()->size), cell.items());
    }
  }
  return seed;
}

const Instruction* enterKey(const Instruction* ip, Register* r, Frame& f) {
  f.at = ip;
  const std::span<const Listed> operands = f.operands(ip);
  Table& table = *static_cast<Table*>(r[operands[0].index].pointer);
  const std::size_t keyWidth = operands.size() - 1;
  const std::size_t width = table.width;
  Cell* key = std::exchange(table.row, table.row + width);
  for (std::size_t k = 0; k < keyWidth; ++k) key[k] = f.heap->copy(r[operands[k + 1].index].cell);
  canonicalise(key, keyWidth);

  push(f);
  Scope& scope = f.scope;
  auto* records = f.makeArray<const Cell*>(scope.count);
  auto* picks = f.makeArray<std::uint32_t>(scope.count);
  std::size_t kept = 0;
  for (std::size_t i = 0, count = scope.count; i < count; ++i) {
    records[kept] = table.neighbours[i].seek(key, keyWidth, width);
    picks[kept] = static_cast<std::uint32_t>(i);
    kept += records[kept] != nullptr ? 1 : 0;
  }
  scope.count = kept;
  scope.records = records;
  scope.picks = picks;
  scope.previous = table.previous.seek(key, keyWidth, width);
  scope.next = key;
  if (f.program->trainedHole) scope.place = hash(mix(scope.place, ip->words[0]), {key, keyWidth});
  return proceed(ip, r, f);
}

/// The keys of one `spawn`, as pointers to their cells. A record's spread flag follows its key.
class KeySet {
 public:
  KeySet(Frame& f, std::size_t keyWidth, std::size_t width) : f_(f), keyWidth_(keyWidth), width_(width) {}

  void startFrom(std::span<const Cell> list) {
    const std::size_t stride = std::max<std::size_t>(keyWidth_, 1);
    keys_ = {f_.makeArray<const Cell*>(list.size() / stride), list.size() / stride};
    f_.meter.charge(keys_.size() * std::bit_width(keys_.size()));
    for (std::size_t i = 0; i < keys_.size(); ++i) keys_[i] = &list[i * stride];
    std::ranges::sort(keys_, [this](const Cell* a, const Cell* b) { return order(a, b) < 0; });
    const auto repeats = std::ranges::unique(keys_, [this](const Cell* a, const Cell* b) { return order(a, b) == 0; });
    keys_ = keys_.first(keys_.size() - repeats.size());
    own_ = keys_;
  }

  void addSpreading(Cursor records) {
    const std::size_t count = static_cast<std::size_t>(records.end - records.at) / width_;
    f_.meter.charge((count + keys_.size()) / fieldBlock);
    if (holdsAll(records)) return;
    auto* merged = f_.makeArray<const Cell*>(keys_.size() + count);
    const Cell** to = merged;
    auto known = keys_.begin();
    for (const Cell* row = records.at; row != records.end; row += width_) {
      if (!row[keyWidth_].isTrue()) continue;
      while (known != keys_.end() && order(*known, row) < 0) *to++ = *known++;
      if (known == keys_.end() || order(*known, row) != 0) *to++ = row;
    }
    keys_ = {merged, std::copy(known, keys_.end(), to)};
  }

  /// Keeps the device's own keys first, then the least of the others.
  void limit(std::size_t most) {
    if (keys_.size() <= most) return;
    std::size_t ownLeft = std::min(own_.size(), most);
    std::size_t othersLeft = most - ownLeft;
    auto* kept = f_.makeArray<const Cell*>(most);
    const Cell** to = kept;
    auto own = own_.begin();
    for (const Cell* key : keys_) {
      const bool isOwn = own != own_.end() && *own == key;
      own += isOwn ? 1 : 0;
      if (std::size_t& left = isOwn ? ownLeft : othersLeft; left > 0) {
        --left;
        *to++ = key;
      }
    }
    f_.keysDroppedNow += keys_.size() - most;
    keys_ = {kept, most};
  }

  Cell toList() const {
    const std::size_t stride = std::max<std::size_t>(keyWidth_, 1);
    const Heap::Items list = f_.arena.makeItems(keys_.size() * stride);
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      list.cells[i * stride] = {};
      for (std::size_t k = 0; k < keyWidth_; ++k) {
        const Cell cell = keys_[i][k];
        list.cells[i * stride + k] = cell.isObject() ? cell : Cell{cell.num + 0.0};
      }
    }
    return list.value;
  }

 private:
  std::partial_ordering order(const Cell* a, const Cell* b) const {
    return compare(a, b, keyWidth_, NanOrder::Last, &f_.meter);
  }

  /// The usual case, once processes have spread: a neighbour runs just the keys that are known.
  bool holdsAll(Cursor records) const {
    if (keyWidth_ != 1 || static_cast<std::size_t>(records.end - records.at) != keys_.size() * width_) return false;
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      if (keys_[i]->num != records.at[i * width_].num) return false;
    }
    return true;
  }

  Frame& f_;
  std::size_t keyWidth_;
  std::size_t width_;
  std::span<const Cell*> keys_;
  std::span<const Cell*> own_;
};

const Instruction* spawnKeys(const Instruction* ip, Register* r, Frame& f) {
  f.at = ip;
  const std::uint32_t slot = ip->words[2];
  const RecordLayout& layout = f.program->layouts[ip->words[3]];
  KeySet keys(f, layout.places.front().slot, layout.width);
  keys.startFrom(r[ip->words[1]].cell.items());
  keys.addSpreading(Cursor(f.scope.previous, slot));
  for (std::size_t i = 0; i < f.scope.count; ++i) keys.addSpreading(Cursor(f.scope.records[i], slot));
  keys.limit(f.limits.spawnKeys);
  r[ip->words[0]].cell = keys.toList();
  return ip + 1;
}

}  // namespace

Handler scopeHandler(const Detail& detail) {
  // clang-format off
  switch (detail.op) {
    case Op::Restrict: return restrict;
    case Op::EnterArm: return enterArm;
    case Op::OpenTable: return openTable;
    case Op::EnterKey: return enterKey;
    case Op::SpawnKeys: return spawnKeys;
    case Op::EnterMask: return enterMask;
    case Op::Leave: return leave;
    case Op::Allocate: return allocate;
    case Op::Scatter: return forModes<Scatter, 2, false>(detail);
    default: return nullptr;
  }
  // clang-format on
}

}  // namespace shoal::vm
