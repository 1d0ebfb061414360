// Records, messages and the round's inputs.

#include "vm/lockstep/rows.hpp"

namespace shoal::vm::lockstep {
namespace {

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
  for (std::size_t lane = 0; lane < l.size; ++lane) {
    Heap& heap = *l.heaps[lane];
    const std::size_t count = l.counts[lane];
    const Heap::Items list = heap.makeItems(count);
    for (std::size_t i = 0; i < count; ++i) list.cells[i] = heap.copy(field[i].lanes[lane]);
    l.next[lane][line.immediate] = list.value;
  }
  return &line + 1;
}

std::span<const Cell> earlierList(const Line& line, const Lockstep& l, std::size_t lane) {
  return l.previous[lane] != nullptr ? l.previous[lane][line.immediate].items() : std::span<const Cell>();
}

const Line* findEarlier(const Line& line, Lockstep& l) {
  for (std::size_t lane = 0; lane < lockstepWidth; ++lane) {
    const std::span<const Cell> earlier = earlierList(line, l, lane);
    std::size_t place = 0;
    for (std::size_t i = 0, rows = l.rows; i < rows; ++i) {
      const double id = line.operands[0][i].lanes[lane].num;
      if (i < earlier.size() && earlier[i].num == id) place = i;
      while (place < earlier.size() && earlier[place].num < id) ++place;
      line.result[i].lanes[lane] = place < earlier.size() && earlier[place].num == id ? whole(place) : Cell{-1};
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

template <const Cell* Round::* Row>
const Line* readPort(const Line& line, Lockstep& l) {
  fill(*line.result, [&](std::size_t lane) { return (l.rounds[lane]->*Row)[line.immediate]; });
  return &line + 1;
}

const Line* require(const Line& line, Lockstep& l) {
  const std::uint32_t slot = l.frame.program->sensors[line.immediate].slot;
  const auto present = [slot](const Round* round) { return round->sensors[slot].isTrue(); };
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
    return index < 0 ? line.operands[2]->lanes[lane] : l.records[lane][index][line.immediate];
  });
  return &line + 1;
}

const Line* loadInput(const Line& line, Lockstep& l) {
  constexpr std::array locals{&Round::id, &Round::time, &Round::deltaTime, &Round::x, &Round::y};
  constexpr std::array fields{&Neighbours::ids, &Neighbours::ranges, &Neighbours::lags, &Neighbours::vectorsX,
                              &Neighbours::vectorsY};
  if (line.immediate < locals.size()) {
    fill(*line.result,
         [&, member = locals[line.immediate]](std::size_t lane) { return Cell{l.rounds[lane]->*member}; });
  } else {
    Lanes<const Cell*> cells;
    std::ranges::transform(
        l.rounds, cells.begin(),
        [member = fields[line.immediate - locals.size()]](const Round* round) { return round->neighbours.*member; });
    fillField(line.result, l, [&](std::size_t lane, std::size_t i) { return cells[lane][i]; });
  }
  return &line + 1;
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
    case Op::Sense: return readPort<&Round::sensors>;
    case Op::Oracle: return readPort<&Round::oracles>;
    case Op::Require: return require;
    default: return nullptr;
  }
  // clang-format on
}

}  // namespace shoal::vm::lockstep
