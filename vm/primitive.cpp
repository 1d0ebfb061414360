#include "vm/primitive.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <new>
#include <utility>

#include <fmt/core.h>

#include "base/literal.hpp"
#include "vm/convert.hpp"
#include "vm/host_values.hpp"
#include "vm/list_maths.hpp"

namespace shoal::vm {
namespace {

using Cells = std::span<const Cell>;
using Rows = std::span<const Cell*>;

/// One call of a primitive.
class Call {
 public:
  Call(const Primitive& primitive, Cells arguments, Heap& heap, Meter& meter)
      : primitive_(primitive), arguments_(arguments), stride_(primitive.stride), heap_(heap), meter_(meter) {}

  Cell makeList() { return copyOf(arguments_); }
  Cell append() { return appended(arguments_[0], arguments_.subspan(1)); }

  Cell join() {
    if (!arguments_[0].isObject()) return arguments_[1];
    if (primitive_.type.kind() != Type::Kind::String) return appended(arguments_[0], arguments_[1].items());
    const std::string_view text = arguments_[1].text();
    return appended(arguments_[0], text.data(), text.size(), true);
  }

  Cell compareTwo() const {
    const auto order = compare(arguments_[0], arguments_[1], primitive_.order, &meter_);
    if (order == std::partial_ordering::unordered) return {std::numeric_limits<double>::quiet_NaN()};
    return {Cell::of(order > 0).num - Cell::of(order < 0).num};
  }

  Cell find() const {
    if (primitive_.type.kind() == Type::Kind::Map) {
      const auto [position, found] = locate();
      return {found ? static_cast<double>(position) : -1};
    }
    const double index = arguments_[1].num;
    const double position = index * static_cast<double>(stride_);
    return {index >= 0 && position < static_cast<double>(items().size()) && index == std::floor(index) ? position : -1};
  }

  Cell demand() {
    const Cell position = find();
    if (position.num >= 0) return position;
    if (primitive_.type.kind() == Type::Kind::Map) {
      constexpr std::size_t shown = 80;
      const std::string key = meteredValue(arguments_.subspan(1), primitive_.type.parts()[0], meter_).toString();
      throw Failure{fmt::format("the map has no key {}", key.size() > shown ? key.substr(0, shown) + "…" : key),
                    "get(map, key, orElse) never fails"};
    }
    throw Failure{fmt::format("the list has no index {}: its size is {}", numLiteral(arguments_[1].num),
                              items().size() / stride_),
                  "indexes are whole and start at 0; get(list, index, orElse) never fails"};
  }

  Cell search() const {
    const Cells cells = items();
    meter_.charge(cells.size() / cellsPerStep);
    for (std::size_t at = 0; at < cells.size(); at += stride_) {
      if (order(&cells[at], arguments_.data() + 1, arguments_.size() - 1) == 0) return {static_cast<double>(at)};
    }
    return {-1};
  }

  Cell put() {
    const auto [position, found] = locate();
    if (position == items().size()) return append();
    return spliced(position, found ? stride_ : 0, arguments_.subspan(1));
  }

  Cell remove() {
    const auto [position, found] = locate();
    return found ? spliced(position, stride_, {}) : arguments_[0];
  }

  Cell keys() { return column(0, primitive_.keyWidth); }
  Cell values() { return column(primitive_.keyWidth, primitive_.type.parts()[1].width()); }

  /// The list of `width` cells from `offset` in each entry.
  Cell column(std::size_t offset, std::size_t width) {
    const Cells cells = items();
    const std::size_t step = std::max<std::size_t>(width, 1);
    const Heap::Items result = make(cells.size() / stride_ * step);
    Cell* to = result.cells;
    for (std::size_t at = 0; at < cells.size(); at += stride_, to += step) {
      *to = {};
      for (std::size_t k = 0; k < width; ++k) to[k] = cells[at + offset + k];
    }
    return result.value;
  }

  Cell range() {
    const double from = arguments_[0].num;
    const double to = arguments_[1].num;
    if (!(from < to)) return {};
    const double length = std::ceil(to - from);
    if (!(length < static_cast<double>(std::numeric_limits<std::uint32_t>::max()))) throw HeapExhausted{};
    auto size = static_cast<std::size_t>(length);
    if (from + static_cast<double>(size - 1) >= to) --size;
    const Heap::Items result = make(size);
    for (std::size_t i = 0; i < size; ++i) result.cells[i] = {from + static_cast<double>(i)};
    return result.value;
  }

  Cell take() { return slice(items().first(clampedCells())); }
  Cell drop() { return slice(items().subspan(clampedCells())); }

  Cell sort() {
    const Cells cells = items();
    if (risesStrictly()) return asSet();
    if (stride_ > 1) return fromRows(sortedRows(cells, stride_));
    if (holdsOnlyNums()) return sortedBy([](Cell a, Cell b) { return a.num < b.num; });
    return sortedBy([this](Cell a, Cell b) { return compare(a, b, NanOrder::Last, &meter_) < 0; });
  }

  Cell distinct() {
    if (items().empty() || arguments_[0].object()->isSet != 0) return arguments_[0];
    if (const Cell set = stride_ == 1 ? sortedAsSet() : Cell{}; set.isObject()) return set;
    Rows rows = withoutRepeats(sortedRows(items(), stride_), stride_);
    if (!std::ranges::is_sorted(rows)) std::ranges::sort(rows);
    return fromRows(rows);
  }

  /// Of two entries with one key, the later stays.
  Cell makeMap() {
    Rows rows = sortedRows(arguments_, primitive_.keyWidth);
    std::ranges::reverse(rows);
    rows = withoutRepeats(rows, primitive_.keyWidth);
    std::ranges::reverse(rows);
    return fromRows(rows);
  }

  Cell zip() {
    const std::array widths{std::size_t{primitive_.keyWidth}, primitive_.type.parts()[1].width()};
    const auto step = [&](std::size_t side) { return std::max<std::size_t>(widths[side], 1); };
    const std::size_t count = std::min(items().size() / step(0), arguments_[1].items().size() / step(1));
    const Heap::Items result = make(count * stride_);
    for (std::size_t i = 0; i < count; ++i) {
      Cell* to = result.cells + i * stride_;
      *to = {};
      for (const std::size_t side : {0U, 1U})
        to = std::copy_n(&arguments_[side].items()[i * step(side)], widths[side], to);
    }
    return result.value;
  }

  Cell sortKeys() { return fromRows(sortedRows(items(), primitive_.keyWidth)); }

  Cell merge() {
    Cells a = items();
    Cells b = arguments_[1].items();
    if (a.empty() || b.empty()) return arguments_[a.empty() ? 1 : 0];
    const Heap::Items result = make(a.size() + b.size());
    meter_.charge((a.size() + b.size()) / stride_);
    Cell* to = result.cells;
    while (!a.empty() && !b.empty()) {
      const auto side = order(a.data(), b.data(), primitive_.keyWidth);
      to = std::copy_n((side < 0 ? a : b).data(), stride_, to);
      if (side <= 0) a = a.subspan(stride_);
      if (side >= 0) b = b.subspan(stride_);
    }
    to = std::ranges::copy(a.empty() ? b : a, to).out;
    result.value.object()->size = static_cast<std::uint32_t>(to - result.cells);
    return result.value;
  }

 private:
  Cells items() const { return arguments_[0].items(); }

  std::partial_ordering order(const Cell* a, const Cell* b, std::size_t width) const {
    return compare(a, b, width, NanOrder::Last, &meter_);
  }

  Heap::Items make(std::size_t cells) {
    const Heap::Items result = heap_.makeItems(cells);
    meter_.charge(cells / cellsPerStep);
    return result;
  }

  Cell copyOf(Cells cells) {
    const Heap::Items result = make(cells.size());
    std::ranges::copy(cells, result.cells);
    return result.value;
  }

  Cell slice(Cells cells) { return cells.size() == items().size() ? arguments_[0] : copyOf(cells); }

  Cell appended(Cell start, Cells cells) { return appended(start, cells.data(), cells.size(), false); }

  Cell appended(Cell start, const void* data, std::size_t size, bool isText) {
    const bool copies = start.isObject() && start.object()->spare < size;
    meter_.charge((size + (copies ? start.object()->size : 0)) / cellsPerStep / (isText ? sizeof(Cell) : 1));
    return heap_.append(start, data, size, isText);
  }

  /// The collection with `removed` cells at `position` replaced by `inserted`.
  Cell spliced(std::size_t position, std::size_t removed, Cells inserted) {
    const Cells cells = items();
    const Heap::Items result = make(cells.size() - removed + inserted.size());
    Cell* to = std::ranges::copy(cells.first(position), result.cells).out;
    std::ranges::copy(cells.subspan(position + removed), std::ranges::copy(inserted, to).out);
    return result.value;
  }

  /// Where the key in the arguments is, or belongs, among the map's cells.
  std::pair<std::size_t, bool> locate() const {
    const Cells cells = items();
    std::size_t low = 0;
    std::size_t high = cells.size() / stride_;
    while (low < high) {
      const std::size_t middle = (low + high) / 2;
      const auto side = order(&cells[middle * stride_], arguments_.data() + 1, primitive_.keyWidth);
      if (side == 0) return {middle * stride_, true};
      if (side < 0) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return {low * stride_, false};
  }

  std::size_t clampedCells() const {
    const double count = arguments_[1].num;
    const std::size_t size = items().size() / stride_;
    return count > 0 ? static_cast<std::size_t>(std::min(count, static_cast<double>(size))) * stride_ : 0;
  }

  void chargeSorting(std::size_t count) { meter_.charge(count * std::bit_width(count) / 2); }

  /// Whether no cell is a NaN or an object, so that the processor's own comparison can sort them.
  bool holdsOnlyNums() const {
    return std::ranges::none_of(items(), [](Cell cell) { return std::isnan(cell.num); });
  }

  /// For elements of one cell.
  Cell sortedBy(const auto& precedes) {
    const Cells cells = items();
    const Heap::Items result = make(cells.size());
    const auto secondRun = std::is_sorted_until(cells.begin(), cells.end(), precedes);
    if (std::is_sorted(secondRun, cells.end(), precedes)) {
      // Programs unite two sets by joining them, so two sorted runs are common, and merging those is quicker.
      std::merge(cells.begin(), secondRun, secondRun, cells.end(), result.cells, precedes);
    } else {
      chargeSorting(cells.size());
      std::ranges::copy(cells, result.cells);
      std::sort(result.cells, result.cells + cells.size(), precedes);
    }
    return result.value;
  }

  /// A quick test for a list of nums or bools that is a set already.
  bool risesStrictly() const {
    const Cells cells = items();
    if (cells.empty() || arguments_[0].object()->isSet != 0) return true;
    meter_.charge(cells.size() / cellsPerStep);
    const auto falls = [](Cell a, Cell b) { return !(a.num < b.num); };
    return stride_ == 1 && !std::isnan(cells[0].num) && std::ranges::adjacent_find(cells, falls) == cells.end();
  }

  /// A list of sorted nums without its repeats, or else nothing. It does not branch on the data, since a wrong guess of
  /// the processor's costs more than a pass over a short list.
  Cell sortedAsSet() {
    const Cells cells = items();
    meter_.charge(cells.size() / cellsPerStep);
    std::size_t inOrder = std::isnan(cells[0].num) ? 0 : 1;
    std::size_t rises = inOrder;
    for (std::size_t i = 1; i < cells.size(); ++i) {
      inOrder += static_cast<std::size_t>(cells[i - 1].num <= cells[i].num);
      rises += static_cast<std::size_t>(cells[i - 1].num < cells[i].num);
    }
    if (inOrder < cells.size()) return {};
    if (rises == cells.size()) return asSet();
    const Heap::Items set = make(rises + 1);  // A repeat at the end is written one cell past the set.
    set.cells[0] = cells[0];
    for (std::size_t i = 1, kept = 1; i < cells.size(); ++i) {
      set.cells[kept] = cells[i];
      kept += static_cast<std::size_t>(cells[i - 1].num < cells[i].num);
    }
    set.value.object()->size = static_cast<std::uint32_t>(rises);
    set.value.object()->isSet = 1;
    return set.value;
  }

  /// Marks a list as a set. Another thread may be reading the list, so the mark goes on a new header.
  Cell asSet() {
    const Cell list = arguments_[0];
    if (!list.isObject() || list.object()->isSet != 0) return list;
    return Cell::of(new (heap_.allocate(sizeof(Object) / sizeof(Cell)))
                        Object{list.object()->data, list.object()->size, 0, 0, 1});
  }

  /// The rows of `cells`, by their first `width` cells and then by position.
  Rows sortedRows(Cells cells, std::size_t width) {
    const Rows rows(reinterpret_cast<const Cell**>(heap_.allocate(cells.size() / stride_)), cells.size() / stride_);
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = &cells[i * stride_];
    const auto before = [&](const Cell* a, const Cell* b) {
      const auto side = order(a, b, width);
      return side != 0 ? side < 0 : a < b;
    };
    meter_.charge(rows.size());
    if (!std::ranges::is_sorted(rows, before)) {
      chargeSorting(rows.size());
      std::ranges::sort(rows, before);
    }
    return rows;
  }

  Rows withoutRepeats(Rows rows, std::size_t width) const {
    const auto same = [&](const Cell* a, const Cell* b) { return order(a, b, width) == 0; };
    return rows.first(rows.size() - std::ranges::unique(rows, same).size());
  }

  Cell fromRows(Rows rows) {
    const Heap::Items result = make(rows.size() * stride_);
    Cell* to = result.cells;
    for (const Cell* row : rows) {
      for (std::size_t k = 0; k < stride_; ++k) *to++ = row[k];
    }
    return result.value;
  }

  const Primitive& primitive_;
  Cells arguments_;
  std::size_t stride_;
  Heap& heap_;
  Meter& meter_;
};

template <auto Method>
void give(const Primitive& primitive, Cells arguments, Cell* results, Heap& heap, Meter& meter) {
  *results = (Call(primitive, arguments, heap, meter).*Method)();
}

std::pair<std::string_view, Primitive::Body> nameAndBody(Primitive::Kind kind) {
  switch (kind) {
    case Primitive::Kind::MakeList: return {"makeList", &give<&Call::makeList>};
    case Primitive::Kind::MakeMap: return {"makeMap", &give<&Call::makeMap>};
    case Primitive::Kind::Append: return {"append", &give<&Call::append>};
    case Primitive::Kind::Join: return {"join", &give<&Call::join>};
    case Primitive::Kind::Compare: return {"compare", &give<&Call::compareTwo>};
    case Primitive::Kind::Find: return {"find", &give<&Call::find>};
    case Primitive::Kind::Demand: return {"demand", &give<&Call::demand>};
    case Primitive::Kind::Search: return {"search", &give<&Call::search>};
    case Primitive::Kind::Put: return {"put", &give<&Call::put>};
    case Primitive::Kind::Remove: return {"remove", &give<&Call::remove>};
    case Primitive::Kind::Keys: return {"keys", &give<&Call::keys>};
    case Primitive::Kind::Values: return {"values", &give<&Call::values>};
    case Primitive::Kind::Range: return {"range", &give<&Call::range>};
    case Primitive::Kind::Take: return {"take", &give<&Call::take>};
    case Primitive::Kind::Drop: return {"drop", &give<&Call::drop>};
    case Primitive::Kind::Sort: return {"sort", &give<&Call::sort>};
    case Primitive::Kind::Distinct: return {"distinct", &give<&Call::distinct>};
    case Primitive::Kind::Zip: return {"zip", &give<&Call::zip>};
    case Primitive::Kind::SortKeys: return {"sortKeys", &give<&Call::sortKeys>};
    case Primitive::Kind::Merge: return {"merge", &give<&Call::merge>};
    case Primitive::Kind::AddLists: return {"addLists", &addLists};
    case Primitive::Kind::SubtractLists: return {"subtractLists", &subtractLists};
    case Primitive::Kind::MultiplyList: return {"multiplyList", &multiplyList};
    case Primitive::Kind::DivideList: return {"divideList", &divideList};
    case Primitive::Kind::DotLists: return {"dotLists", &dotLists};
    case Primitive::Kind::ToString: return {"toString", &writeLiteral};
    case Primitive::Kind::Host: return {"host", &callHost};
  }
  return {};
}

}  // namespace

Primitive::Primitive(Kind kind, Type type) : kind(kind), type(std::move(type)), body(nameAndBody(kind).second) {
  if (this->type.kind() != Type::Kind::List && this->type.kind() != Type::Kind::Map) return;
  stride = static_cast<std::uint32_t>(vm::stride(this->type));
  keyWidth = static_cast<std::uint32_t>(this->type.parts()[0].width());
}

std::string_view Primitive::name() const {
  return kind == Kind::Host ? std::string_view(host->name) : nameAndBody(kind).first;
}

}  // namespace shoal::vm
