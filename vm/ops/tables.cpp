#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "base/random.hpp"
#include "vm/cell_hash.hpp"
#include "vm/frame.hpp"
#include "vm/ops/prefetch.hpp"
#include "vm/ops/table.hpp"

// Keyed scopes. Each has a record in a table that is sorted by key, so aligning them is a merge.
namespace shoal::vm {
namespace {

const Instruction* openTable(const Instruction* ip, Register* r, Frame& f) {
  const auto op = ip->as<Op::OpenTable>();
  f.at = ip;
  const std::uint32_t slot = op.slot;
  const std::size_t width = f.program->layouts[op.layout].width;
  const std::size_t cells = static_cast<std::size_t>(r[op.count].cell.num) * width;
  const Heap::Items rows = f.heap->makeItems(cells);
  std::fill_n(rows.cells, cells, Cell{});
  f.scope.next[slot] = rows.value;
  Table table{rows.cells, width, Cursor(f.scope.previous, slot), f.makeArray<Cursor>(f.scope.count), nullptr};
  for (std::size_t i = 0; i < f.scope.count; ++i) new (table.neighbours + i) Cursor(f.scope.records[i], slot);
  if (std::exchange(f.tablesMatch, false)) table.matching = f.makeArray<const Cell*>(f.scope.count);
  r[op.result].pointer = f.make(table);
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

const Instruction* enterKey(const Instruction* ip, Register* r, Frame& f) {
  f.at = ip;
  const std::span<const Address> operands = f.operands(ip);
  Table& table = *static_cast<Table*>(r[operands[0].index].pointer);
  const std::size_t keyWidth = operands.size() - 1;
  const std::size_t width = table.width;
  Cell* key = std::exchange(table.row, table.row + width);
  for (std::size_t k = 0; k < keyWidth; ++k) key[k] = f.heap->copy(r[operands[k + 1].index].cell);
  if (table.matching == nullptr) canonicalise(key, keyWidth);

  f.pushScope();
  Scope& scope = f.scope;
  if (table.matching != nullptr) {
    for (std::size_t i = 0, count = scope.count; i < count; ++i) table.matching[i] = table.neighbours[i].take(width);
    scope.records = table.matching;
  } else {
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
  }
  scope.previous = table.previous.seek(key, keyWidth, width);
  scope.next = key;
  // No two instructions have one `listStart`, so it tells this keyed scope from the others.
  if (!f.program->trainedHoles.empty())
    scope.path = mixCells(mix(scope.path, ip->as<Op::EnterKey>().listStart), {key, keyWidth});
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
    const Heap::Items list = f_.scratch.makeItems(keys_.size() * stride);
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

  Frame& f_;
  std::size_t keyWidth_;
  std::size_t width_;
  std::span<const Cell*> keys_;
  std::span<const Cell*> own_;
};

/// The usual case, once processes have spread: keys are nums, and all around run and spread the same as before.
/// Gives the list of those keys, or else the empty list.
Cell settledKeys(Frame& f, std::span<const Cell> listed, std::uint32_t slot, std::size_t width) {
  const Cursor before(f.scope.previous, slot);
  const std::size_t count = static_cast<std::size_t>(before.end - before.at) / width;
  if (count == 0 || count > f.limits.spawnKeys) return {};
  f.meter.charge(count * (1 + f.scope.count / fieldBlock) + listed.size());
  for (std::size_t i = 0; i < f.scope.count; ++i) prefetchItems(f.scope.records[i][slot], cellsInLine);
  const Heap::Items keys = f.scratch.makeItems(count);
  for (std::size_t k = 0; k < count; ++k) {
    keys.cells[k] = before.at[k * width];
    if (std::isnan(keys.cells[k].num) || !before.at[k * width + 1].isTrue()) return {};
  }
  for (const Cell key : listed) {
    const Cell* found = std::ranges::lower_bound(keys.cells, keys.cells + count, key.num, {}, &Cell::num);
    if (found == keys.cells + count || found->num != key.num) return {};
  }
  for (std::size_t i = 0; i < f.scope.count; ++i) {
    const std::span<const Cell> theirs = f.scope.records[i][slot].items();
    if (theirs.size() != count * width) return {};
    // Waiting for the tables takes longer than comparing them, so a later one is fetched meanwhile.
    const Cell later = f.scope.records[std::min(i + 2, f.scope.count - 1)][slot];
    std::uint64_t difference = 0;
    const Cell* record = theirs.data();
    const Cell* key = keys.cells;
    const auto compareNext = [&] {
      difference |= record->bits() ^ key++->bits();
      record += width;
    };
    for (std::size_t ahead = cellsInLine, left = count / 4; left > 0; --left, ahead += 4 * width) {
      prefetchCell(later, ahead);
      prefetchCell(later, ahead + 2 * width);
#pragma GCC unroll 4
      for (int k = 0; k < 4; ++k) compareNext();
    }
    while (key != keys.cells + count) compareNext();
    if (difference != 0) return {};
  }
  return keys.value;
}

const Instruction* spawnKeys(const Instruction* ip, Register* r, Frame& f) {
  const auto op = ip->as<Op::SpawnKeys>();
  f.at = ip;
  const std::uint32_t slot = op.slot;
  const RecordLayout& layout = f.program->layouts[op.layout];
  const std::size_t keyWidth = layout.places.front().slot;
  const std::span<const Cell> listed = r[op.keys].cell.items();
  r[op.result].cell = keyWidth == 1 ? settledKeys(f, listed, slot, layout.width) : Cell{};
  f.tablesMatch = r[op.result].cell.isObject();
  if (f.tablesMatch) return ip + 1;
  KeySet keys(f, keyWidth, layout.width);
  keys.startFrom(listed);
  keys.addSpreading(Cursor(f.scope.previous, slot));
  for (std::size_t i = 0; i < f.scope.count; ++i) keys.addSpreading(Cursor(f.scope.records[i], slot));
  keys.limit(f.limits.spawnKeys);
  r[op.result].cell = keys.toList();
  return ip + 1;
}

}  // namespace

Handler handlerFor(TableOp op, const Operation& /*operation*/, const Code& /*code*/) {
  switch (op) {
    case TableOp::OpenTable: return openTable;
    case TableOp::EnterKey: return enterKey;
    case TableOp::SpawnKeys: return spawnKeys;
  }
  return nullptr;
}

}  // namespace shoal::vm
