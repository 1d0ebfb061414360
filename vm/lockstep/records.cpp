// Records, messages and the round's inputs.

#include "vm/lockstep/rows.hpp"

namespace shoal::vm::lockstep {
namespace {

/// It never meets `Cell::unset()`: the machines that run an update's releases do not use lockstep.
const Line* load(const Line& line, Lockstep& l) {
  fill(*line.result, [&](std::size_t lane) {
    return l.previous[lane] != nullptr ? l.previous[lane][line.immediate] : line.operands[0]->lanes[lane];
  });
  return &line + 1;
}

const Line* store(const Line& line, Lockstep& l) {
  const Row& value = *line.operands[0];
  eachPair([&, slot = line.immediate](std::size_t lane) {
    l.next[lane][slot] = value.lanes[lane];
    l.next[lane + 1][slot] = value.lanes[lane + 1];
  });
  return &line + 1;
}

const Line* storeObject(const Line& line, Lockstep& l) {
  for (std::size_t lane = 0; lane < l.size; ++lane) {
    l.next[lane][line.immediate] = l.heaps[lane]->copy(line.operands[0]->lanes[lane]);
  }
  return &line + 1;
}

const Line* storeEach(const Line& line, Lockstep& l) {
  const Row* field = line.operands[0];
  Mask mayPoint{};
  for (const Row& row : std::span(field, l.rows)) eachPair([&](std::size_t lane) { mayPoint |= isNan(at(row, lane)); });
  const bool onlyNums = !any(mayPoint);
  for (std::size_t lane = 0; lane < l.size; ++lane) {
    Heap& heap = *l.heaps[lane];
    const std::size_t count = l.counts[lane];
    const Heap::Items list = heap.makeItems(count);
    for (std::size_t i = 0; i < count; ++i) list.cells[i] = field[i].lanes[lane];
    if (!onlyNums) heap.copy({list.cells, count}, list.cells);
    l.next[lane][line.immediate] = list.value;
  }
  return &line + 1;
}

std::span<const Cell> earlierList(const Line& line, const Lockstep& l, std::size_t lane) {
  return l.previous[lane] != nullptr ? l.previous[lane][line.immediate].items() : std::span<const Cell>();
}

/// Whether every lane has just the neighbours that it had, as it mostly does.
bool keepsNeighbours(const Line& line, const Lockstep& l) {
  const Row* ids = line.operands[0];
  std::uint64_t difference = 0;
  for (std::size_t lane = 0; lane < l.size; ++lane) {
    const std::span<const Cell> earlier = earlierList(line, l, lane);
    if (earlier.size() != l.counts[lane]) return false;
    for (std::size_t i = 0; i < earlier.size(); ++i) difference |= earlier[i].bits() ^ ids[i].lanes[lane].bits();
  }
  return difference == 0;
}

const Line* findEarlier(const Line& line, Lockstep& l) {
  if (keepsNeighbours(line, l)) {
    fillField(line.result, l, [](std::size_t /*lane*/, std::size_t i) { return whole(i); });
    return &line + 1;
  }
  for (std::size_t lane = 0; lane < lockstepWidth; ++lane) {
    const std::span<const Cell> earlier = earlierList(line, l, lane);
    std::size_t found = 0;
    for (std::size_t i = 0, rows = l.rows; i < rows; ++i) {
      const double id = line.operands[0][i].lanes[lane].num;
      while (found < earlier.size() && earlier[found].num < id) ++found;
      line.result[i].lanes[lane] = found < earlier.size() && earlier[found].num == id ? whole(found) : Cell{-1};
    }
  }
  return &line + 1;
}

const Line* loadEach(const Line& line, Lockstep& l) {
  Lanes<const Cell*> earlier;
  for (std::size_t lane = 0; lane < lockstepWidth; ++lane) earlier[lane] = earlierList(line, l, lane).data();
  const Row* indexes = line.operands[0];
  const Row* init = line.operands[1];
  const std::array strides = line.strides;
  for (std::size_t i = 0, rows = l.rows; i < rows; ++i) {
    fill(line.result[i], [&](std::size_t lane) {
      const std::int64_t index = indexIn(indexes[i * strides[0]], lane);
      return index < 0 ? init[i * strides[1]].lanes[lane] : earlier[lane][index];
    });
  }
  return &line + 1;
}

const Line* sense(const Line& line, Lockstep& l) {
  fill(*line.result, [&](std::size_t lane) { return l.rounds[lane]->sensors[line.immediate]; });
  return &line + 1;
}

const Line* require(const Line& line, Lockstep& l) {
  const Port& sensor = l.frame.program->sensors[line.immediate];
  const auto present = [&](const Round* round) { return sensor.isSet(round->sensors); };
  return std::ranges::all_of(l.rounds, present) ? &line + 1 : nullptr;
}

}  // namespace

const Line* gatherRows(const Line& line, Lockstep& l) {
  const Lanes<const Cell* const*> records = l.records;
  fillField(line.result, l,
            [&, slot = line.immediate](std::size_t lane, std::size_t i) { return records[lane][i][slot]; });
  return &line + 1;
}

const Line* gatherTwo(const Line& line, Lockstep& l) {
  const Lanes<const Cell* const*> records = l.records;
  const auto gather = [&, first = line.result, second = line.secondResult, slot = line.immediate](const auto& entry) {
    for (std::size_t i = 0, rows = l.rows; i < rows; ++i) {
      eachPair([&](std::size_t lane) {
        const Pair a = pairAt(records[lane][entry(lane, i)] + slot);
        const Pair b = pairAt(records[lane + 1][entry(lane + 1, i)] + slot);
        set(first[i], lane, Pair{a[0], b[0]});
        set(second[i], lane, Pair{a[1], b[1]});
      });
    }
  };
  if (l.countsEqual) {
    gather([](std::size_t /*lane*/, std::size_t i) { return i; });
  } else {
    gather([&](std::size_t lane, std::size_t i) { return std::min(i, l.counts[lane] - 1); });
  }
  return &line + 1;
}

const Line* pickFromMessages(const Line& line, Lockstep& l) {
  fill(*line.result, [&](std::size_t lane) {
    const std::int64_t index = indexIn(*line.operands[1], lane);
    return index < 0 ? line.operands[2]->lanes[lane] : l.message(lane, static_cast<std::size_t>(index))[line.immediate];
  });
  return &line + 1;
}

const Line* loadInput(const Line& line, Lockstep& l) {
  const auto local = [&](double Round::* member) {
    fill(*line.result, [&](std::size_t lane) { return Cell{l.rounds[lane]->*member}; });
    return &line + 1;
  };
  const auto field = [&](const Cell* Neighbours::* member) {
    Lanes<const Cell*> cells;
    std::ranges::transform(l.rounds, cells.begin(), [member](const Round* round) { return round->neighbours.*member; });
    fillField(line.result, l, [&](std::size_t lane, std::size_t i) { return cells[lane][i]; });
    return &line + 1;
  };
  switch (static_cast<Input>(line.immediate)) {
    case Input::Id: return local(&Round::id);
    case Input::Time: return local(&Round::time);
    case Input::DeltaTime: return local(&Round::deltaTime);
    case Input::X: return local(&Round::x);
    case Input::Y: return local(&Round::y);
    case Input::Z: return local(&Round::z);
    case Input::Ids: return field(&Neighbours::ids);
    case Input::Ranges: return field(&Neighbours::ranges);
    case Input::Lags: return field(&Neighbours::lags);
    case Input::VectorsX: return field(&Neighbours::vectorsX);
    case Input::VectorsY: return field(&Neighbours::vectorsY);
    case Input::VectorsZ: return field(&Neighbours::vectorsZ);
    default: return nullptr;
  }
}

LineHandler recordLine(Op op) {
  // clang-format off
  switch (op) {
    case Op::Load: return load;
    case Op::Gather: return gatherRows;
    case Op::Store: return store;
    case Op::StoreObject: case Op::Output: return storeObject;
    case Op::StoreEach: return storeEach;
    case Op::FindEarlier: return findEarlier;
    case Op::LoadEach: return loadEach;
    case Op::Sense: return sense;
    case Op::Require: return require;
    case Op::FindOwn: case Op::GatherEach: case Op::Random: return delegated;
    default: return nullptr;
  }
  // clang-format on
}

}  // namespace shoal::vm::lockstep
