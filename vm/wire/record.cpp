#include "vm/wire/record.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <string>

#include "vm/convert.hpp"
#include "vm/order.hpp"

namespace shoal::vm {
namespace {

using Kind = Type::Kind;

bool includes(Places places, const Place& place) { return place.sent || places == Places::All; }

/// An element with no cells of its own, such as `()`, still takes a cell and a byte.
bool isPadded(const Type& collection) {
  return std::ranges::all_of(collection.parts(), [](const Type& part) { return part.width() == 0; });
}

/// Calls `visit(leaf, i)` for each part of the type that is not a tuple, where i is the index of its cell.
template <typename Visit>
void forEachLeaf(const Type& type, std::size_t first, const Visit& visit) {
  if (type.kind() != Kind::Tuple) {
    visit(type, first);
    return;
  }
  for (const Type& part : type.parts()) {
    forEachLeaf(part, first, visit);
    first += part.width();
  }
}

void writeCollection(ByteWriter& out, const Type& type, std::span<const Cell> items) {
  const std::size_t step = stride(type);
  const bool padded = isPadded(type);
  out.varint(items.size() / step);
  for (std::size_t start = 0; start < items.size(); start += step) {
    if (padded) out.byte(0);
    const Cell* cells = &items[start];
    for (const Type& part : type.parts()) {
      writeValue(out, part, cells);
      cells += part.width();
    }
  }
}

class RecordWriter {
 public:
  RecordWriter(ByteWriter& out, const Program& program, Places places)
      : out_(out), program_(program), places_(places) {}

  void scope(std::span<const Place> places, const Cell* record, std::size_t depth) {
    if (depth > maxScopeDepth) {
      throw Error("the scopes of this round nest more than " + std::to_string(maxScopeDepth) +
                  " deep, which is the limit for a message");
    }
    for (const Place& place : places) {
      if (!includes(places_, place)) continue;
      switch (place.kind) {
        case Place::Kind::Local:
          place.type.kind() == Kind::Num ? out_.num(record[place.slot].num)
                                         : writeValue(out_, place.type, record + place.slot);
          break;
        case Place::Kind::PerNeighbour: perNeighbour(place, record); break;
        case Place::Kind::Keyed: keyed(place, place.records(record), depth); break;
        case Place::Kind::Branch: {
          const std::size_t arm = place.arm(record);
          out_.varint(arm);
          if (arm != 0) scope(place.arms[arm - 1], record, depth + 1);
          break;
        }
      }
    }
  }

 private:
  void perNeighbour(const Place& place, const Cell* record) {
    const auto ids = place.ids(record);
    out_.varint(ids.size());
    DeviceId next = 0;
    for (const Cell cell : ids) {
      const auto id = static_cast<DeviceId>(cell.num);
      out_.varint(id - next);
      next = id + 1;
    }
    if (places_ == Places::All) writeValue(out_, place.type, record + place.ownSlot());
    forEachLeaf(place.type, place.listsSlot(), [&](const Type& leaf, std::size_t slot) {
      if (leaf.kind() == Kind::Never) return;
      for (const Cell& entry : record[slot].items()) writeValue(out_, leaf, &entry);
    });
  }

  void keyed(const Place& place, std::span<const Cell> records, std::size_t depth) {
    const RecordLayout& layout = program_.layouts[place.record];
    out_.varint(records.size() / layout.width);
    for (std::size_t start = 0; start < records.size(); start += layout.width) {
      writeValue(out_, place.type, &records[start]);
      scope(layout.places, &records[start], depth + 1);
    }
  }

  ByteWriter& out_;
  const Program& program_;
  Places places_;
};

class ValueReader {
 public:
  ValueReader(ByteReader& in, Heap& heap) : in_(in), heap_(heap) {}

  /// In the key of a scope, -0 is 0.
  void value(const Type& type, Cell* cells, bool inKey = false) {
    switch (type.kind()) {
      case Kind::Never: throw Malformed{};
      case Kind::Num: *cells = {inKey ? in_.num() + 0.0 : in_.num()}; break;
      case Kind::Bool: *cells = Cell::of(in_.upTo(1) == 1); break;
      case Kind::String: *cells = heap_.makeText(in_.text()); break;
      case Kind::Tuple: parts(type, cells, inKey); break;
      case Kind::List:
      case Kind::Map: *cells = collection(type, inKey); break;
    }
  }

  /// A count may not pass the bytes that are left, or a short message could ask for much work. Each element takes at
  /// least a byte, except the one scope whose key is `()`.
  std::size_t count() {
    const std::uint64_t value = in_.varint();
    expectWellFormed(value <= in_.rest().size() + 1);
    return static_cast<std::size_t>(value);
  }

  Heap::Items allocate(std::size_t count, std::size_t step) {
    if (count == 0) return {};
    if (count > std::numeric_limits<std::uint32_t>::max() / step) throw HeapExhausted{};
    return heap_.makeItems(count * step);
  }

  static void expectRising(const Cell* key, std::size_t step, const Type& type) {
    expectWellFormed(compare(key - step, key, type.width()) < 0);
  }

 private:
  void parts(const Type& type, Cell* cells, bool inKey) {
    for (const Type& part : type.parts()) {
      value(part, cells, inKey);
      cells += part.width();
    }
  }

  Cell collection(const Type& type, bool inKey) {
    const std::size_t size = count();
    const std::size_t step = stride(type);
    const bool padded = isPadded(type);
    const Heap::Items items = allocate(size, step);
    for (std::size_t i = 0; i < size; ++i) {
      Cell* cells = items.cells + (i * step);
      if (padded) *cells = {static_cast<double>(in_.upTo(0))};
      parts(type, cells, inKey);
      if (i > 0 && type.kind() == Kind::Map) expectRising(cells, step, type.parts().front());
    }
    return items.value;
  }

  ByteReader& in_;
  Heap& heap_;
};

class RecordReader {
 public:
  RecordReader(ByteReader& in, const Program& program, Places places, Heap& heap, bool hasGaps)
      : in_(in), values_(in, heap), program_(program), places_(places), hasGaps_(hasGaps) {}

  /// The record must be zeroed.
  void scope(const std::vector<Place>& places, Cell* record, std::size_t depth) {
    expectWellFormed(depth <= maxScopeDepth);
    for (const Place& place : places) {
      if (!includes(places_, place)) continue;
      Cell* cells = record + place.slot;
      if (hasGaps_ && in_.upTo(1) == 0) {
        leaveUnset(place, record);
        continue;
      }
      switch (place.kind) {
        case Place::Kind::Local:
          // Most places hold one num, which is not worth a walk of its type.
          if (place.type.kind() == Kind::Num) {
            *cells = {in_.num()};
          } else {
            values_.value(place.type, cells);
          }
          break;
        case Place::Kind::PerNeighbour: perNeighbour(place, record); break;
        case Place::Kind::Keyed: *cells = keyed(place, depth); break;
        case Place::Kind::Branch: {
          const auto arm = static_cast<std::size_t>(in_.upTo(place.arms.size()));
          *cells = {static_cast<double>(arm)};
          if (arm != 0) scope(place.arms[arm - 1], record, depth + 1);
          break;
        }
      }
    }
  }

 private:
  static void leaveUnset(const Place& place, Cell* record) {
    if (place.kind != Place::Kind::Local && place.kind != Place::Kind::PerNeighbour) return;
    const std::uint32_t own = place.kind == Place::Kind::Local ? place.slot : place.ownSlot();
    std::fill_n(record + own, place.type.width(), Cell::unset());
  }

  void perNeighbour(const Place& place, Cell* record) {
    const std::size_t count = values_.count();
    const Heap::Items ids = values_.allocate(count, 1);
    DeviceId next = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const DeviceId id = next + in_.upTo(maxDeviceId);
      expectWellFormed(id <= maxDeviceId);
      ids.cells[i] = {static_cast<double>(id)};
      next = id + 1;
    }
    record[place.slot] = ids.value;
    if (places_ == Places::All) values_.value(place.type, record + place.ownSlot());
    if (count == 0) return;
    forEachLeaf(place.type, place.listsSlot(), [&](const Type& leaf, std::size_t slot) {
      const Heap::Items entries = values_.allocate(count, 1);
      for (std::size_t i = 0; i < count; ++i) values_.value(leaf, entries.cells + i);
      record[slot] = entries.value;
    });
  }

  Cell keyed(const Place& place, std::size_t depth) {
    const RecordLayout& layout = program_.layouts[place.record];
    const std::size_t count = values_.count();
    const Heap::Items records = values_.allocate(count, layout.width);
    for (std::size_t i = 0; i < count; ++i) {
      Cell* record = records.cells + (i * layout.width);
      std::fill_n(record, layout.width, Cell{});
      values_.value(place.type, record, true);
      if (i > 0) ValueReader::expectRising(record, layout.width, place.type);
      scope(layout.places, record, depth + 1);
    }
    return records.value;
  }

  ByteReader& in_;
  ValueReader values_;
  const Program& program_;
  Places places_;
  bool hasGaps_;
};

class Describer {
 public:
  Describer(ByteWriter& out, const Program& program, Places places) : out_(out), program_(program), places_(places) {}

  /// Layouts are numbered as they are met, so the order in which the compiler made them does not matter.
  void layout(std::uint32_t index) {
    const auto [entry, isNew] = numbers_.try_emplace(index, numbers_.size());
    out_.varint(entry->second);
    if (isNew) scope(program_.layouts[index].places);
  }

 private:
  void scope(const std::vector<Place>& places) {
    for (const Place& place : places) {
      if (!includes(places_, place)) continue;
      switch (place.kind) {
        case Place::Kind::Local: typed(place.sent ? 'V' : 'v', place); break;
        case Place::Kind::PerNeighbour: typed(place.sent ? 'E' : 'e', place); break;
        case Place::Kind::Keyed:
          typed('K', place);
          layout(place.record);
          break;
        case Place::Kind::Branch:
          out_.byte('B');
          out_.varint(place.arms.size());
          for (const auto& arm : place.arms) scope(arm);
          break;
      }
    }
    out_.byte('.');
  }

  void typed(std::uint8_t letter, const Place& place) {
    out_.byte(letter);
    describeType(out_, place.type);
  }

  ByteWriter& out_;
  const Program& program_;
  Places places_;
  std::map<std::uint32_t, std::size_t> numbers_;
};

}  // namespace

void writeValue(ByteWriter& out, const Type& type, const Cell* cells) {
  switch (type.kind()) {
    case Kind::Never: break;
    case Kind::Num: out.num(cells->num); break;
    case Kind::Bool: out.byte(cells->isTrue() ? 1 : 0); break;
    case Kind::String: out.text(cells->text()); break;
    case Kind::Tuple:
      forEachLeaf(type, 0, [&](const Type& leaf, std::size_t i) { writeValue(out, leaf, cells + i); });
      break;
    case Kind::List:
    case Kind::Map: writeCollection(out, type, cells->items()); break;
  }
}

void writeRecord(ByteWriter& out, const Program& program, Places places, const Cell* record) {
  RecordWriter(out, program, places).scope(program.layouts.front().places, record, 0);
}

void writePlace(ByteWriter& out, const Program& program, Places places, const Place& place, const Cell* record) {
  RecordWriter(out, program, places).scope({&place, 1}, record, 0);
}

void readValue(ByteReader& in, const Type& type, Cell* cells, Heap& heap) { ValueReader(in, heap).value(type, cells); }

void readRecord(ByteReader& in, const Program& program, Places places, Cell* record, Heap& heap) {
  std::fill_n(record, program.recordWidth(), Cell{});
  RecordReader(in, program, places, heap, false).scope(program.layouts.front().places, record, 0);
}

void readRecordWithGaps(ByteReader& in, const Program& program, Places places, Cell* record, Heap& heap) {
  std::fill_n(record, program.recordWidth(), Cell{});
  RecordReader(in, program, places, heap, true).scope(program.layouts.front().places, record, 0);
}

void describeType(ByteWriter& out, const Type& type) {
  switch (type.kind()) {
    case Kind::Never: out.byte('!'); break;
    case Kind::Num: out.byte('n'); break;
    case Kind::Bool: out.byte('b'); break;
    case Kind::String: out.byte('s'); break;
    case Kind::List: out.byte('l'); break;
    case Kind::Map: out.byte('m'); break;
    case Kind::Tuple:
      out.byte('t');
      out.varint(type.parts().size());
      break;
  }
  for (const Type& part : type.parts()) describeType(out, part);
}

void describeRecord(ByteWriter& out, const Program& program, Places places) {
  Describer(out, program, places).layout(0);
}

}  // namespace shoal::vm
