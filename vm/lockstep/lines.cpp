#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

#include "vm/lockstep/lockstep.hpp"
#include "vm/ops/arithmetic.hpp"

namespace shoal::vm {
namespace {

constexpr std::size_t pairCount = lockstepWidth / 2;
/// A row, in the processor's registers.
using Pairs = std::array<Pair, pairCount>;

/// Calls `body` with the first lane of each pair. It is unrolled, so that `Pairs` stay in registers.
[[gnu::always_inline]] inline void eachPair(const auto& body) {
  [&]<std::size_t... K>(std::index_sequence<K...>) { (body(2 * K), ...); }(std::make_index_sequence<pairCount>());
}

Pair at(const Row& row, std::size_t lane) { return pairAt(&row.lanes[lane]); }
void set(Row& row, std::size_t lane, Pair pair) { put(&row.lanes[lane], pair); }

/// Fills a row with what `cell` gives for each lane.
[[gnu::always_inline]] inline void fill(Row& row, const auto& cell) {
  eachPair([&](std::size_t lane) { set(row, lane, Pair{cell(lane).num, cell(lane + 1).num}); });
}

/// Fills a field with what `cell` gives for each lane and neighbour.
[[gnu::always_inline]] inline void fillField(Row* field, const Lockstep& l, const auto& cell) {
  const std::size_t rows = l.rows;
  if (l.countsEqual) {
    for (std::size_t i = 0; i < rows; ++i) fill(field[i], [&](std::size_t lane) { return cell(lane, i); });
    return;
  }
  for (std::size_t i = 0; i < rows; ++i) {
    fill(field[i], [&](std::size_t lane) { return cell(lane, std::min(i, l.counts[lane] - 1)); });
  }
}

bool any(Mask mask) { return (mask[0] | mask[1]) != 0; }
Cell whole(std::size_t count) { return {static_cast<double>(static_cast<std::int64_t>(count))}; }
std::int64_t indexIn(const Row& row, std::size_t lane) { return static_cast<std::int64_t>(row.lanes[lane].num); }

Pair identity(Pair a) { return a; }

template <auto Function, bool OnFields, std::size_t... At>
const Line* arithmetic(const Line& line, Lockstep& l) {
  std::array operands = line.operands;
  const std::array strides = line.strides;
  for (Row& result : std::span(line.result, OnFields ? l.rows : 1)) {
    eachPair([&](std::size_t lane) { set(result, lane, Function(at(*operands[At], lane)...)); });
    ((operands[At] += strides[At]), ...);
  }
  return &line + 1;
}

template <auto Function, std::size_t... At>
LineHandler arithmeticHandler(bool onFields, std::index_sequence<At...> /*operands*/) {
  return onFields ? arithmetic<Function, true, At...> : arithmetic<Function, false, At...>;
}

const Line* count(const Line& line, Lockstep& l) {
  fill(*line.result, [&](std::size_t lane) { return whole(l.counts[lane]); });
  return &line + 1;
}

const Line* delegated(const Line& line, Lockstep& l) {
  l.delegate(line);
  return &line + 1;
}

template <bool Flip, bool OfSum>
const Line* extreme(const Line& line, Lockstep& l) {
  const Pair worst = both(Flip ? -infinity : infinity);
  const auto entry = [a = line.operands[0], b = line.operands[1], strides = line.strides](std::size_t i,
                                                                                          std::size_t lane) {
    return OfSum ? at(a[i * strides[0]], lane) + at(b[i * strides[1]], lane) : at(a[i], lane);
  };
  Pairs best;
  best.fill(worst);
  for (std::size_t i = 0; i < l.rows; ++i) {
    eachPair([&](std::size_t lane) { best[lane / 2] = better<Flip>(entry(i, lane), best[lane / 2]); });
  }
  Mask doubtful{};
  eachPair([&](std::size_t lane) {
    set(*line.result, lane, best[lane / 2] + both(0));
    doubtful |= isNan(entry(0, lane));
  });
  if (!any(doubtful)) [[likely]]
    return &line + 1;
  for (std::size_t lane = 0; lane < lockstepWidth; lane += 2) {
    Mask allNan = ~Mask{};
    for (std::size_t i = 0; i < l.rows; ++i) allNan &= isNan(entry(i, lane));
    set(*line.result, lane, choose(allNan, both(std::numeric_limits<double>::quiet_NaN()), at(*line.result, lane)));
  }
  return &line + 1;
}

const Line* sum(const Line& line, Lockstep& l) {
  const Row* field = line.operands[0];
  Pairs total;
  eachPair([&](std::size_t lane) { total[lane / 2] = at(*line.operands[1], lane); });
  if (l.countsEqual) {
    for (std::size_t i = 0; i < l.rows; ++i) eachPair([&](std::size_t lane) { total[lane / 2] += at(field[i], lane); });
  } else {
    Row counts;
    fill(counts, [&](std::size_t lane) { return whole(l.counts[lane]); });
    for (std::size_t i = 0; i < l.rows; ++i) {
      const Pair index = both(whole(i).num);
      // Adding -0 changes no num.
      eachPair([&](std::size_t lane) {
        total[lane / 2] += choose(index < at(counts, lane), at(field[i], lane), both(-0.0));
      });
    }
  }
  eachPair([&](std::size_t lane) { set(*line.result, lane, total[lane / 2]); });
  return &line + 1;
}

/// For keys that are nums. NaN, as objects are too, is left to the general form.
template <bool Flip, std::size_t Keys>
const Line* argBest(const Line& line, Lockstep& l) {
  Mask unordered{};
  for (std::size_t lane = 0; lane < lockstepWidth; lane += 2) {
    std::array<Pair, Keys> best;
    for (std::size_t k = 0; k < Keys; ++k) best[k] = at(*line.operands[k], lane);
    Pair bestIndex{};
    Pair index{};
    for (std::size_t i = 0; i < l.rows; ++i, index += both(1)) {
      Mask wins{};
#pragma GCC unroll 3
      for (std::size_t fromLast = 0; fromLast < Keys; ++fromLast) {
        const std::size_t k = Keys - 1 - fromLast;
        const Pair key = at(line.operands[k][i], lane);
        wins = (Flip ? key > best[k] : key < best[k]) | (wins & (key == best[k]));
        unordered |= isNan(key);
      }
      best[0] = better<Flip>(at(line.operands[0][i], lane), best[0]);
#pragma GCC unroll 3
      for (std::size_t k = 1; k < Keys; ++k) best[k] = choose(wins, at(line.operands[k][i], lane), best[k]);
      bestIndex = better<true>(nums(wins & bits(index)), bestIndex);
    }
    set(*line.result, lane, bestIndex);
  }
  return any(unordered) ? delegated(line, l) : &line + 1;
}

template <bool Flip>
LineHandler argBestHandler(std::uint32_t keys) {
  constexpr std::array<LineHandler, 4> handlers{delegated, argBest<Flip, 1>, argBest<Flip, 2>, argBest<Flip, 3>};
  return handlers.at(keys < handlers.size() ? keys : 0);
}

const Line* pick(const Line& line, Lockstep& /*l*/) {
  fill(*line.result, [&](std::size_t lane) {
    const std::int64_t index = indexIn(*line.operands[1], lane);
    return (index < 0 ? *line.operands[2] : line.operands[0][index]).lanes[lane];
  });
  return &line + 1;
}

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

const Line* storeAny(const Line& line, Lockstep& l) {
  return std::ranges::any_of(line.operands[0]->lanes, &Cell::isObject) ? delegated(line, l) : store(line, l);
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

const Line* enterArm(const Line& line, Lockstep& l) {
  const auto& [slot, number, narrows] = std::tie(line.source->words[0], line.source->words[1], line.source->words[2]);
  const auto arm = static_cast<double>(number);
  l.outerPrevious.push_back(l.previous);
  for (std::size_t lane = 0; lane < lockstepWidth; ++lane) {
    l.next[lane][slot] = {arm};
    if (l.previous[lane] != nullptr && l.previous[lane][slot].num != arm) l.previous[lane] = nullptr;
    for (std::size_t i = 0; narrows != 0 && i < l.counts[lane]; ++i) {
      if (l.records[lane][i][slot].num != arm) return nullptr;
    }
  }
  return &line + 1;
}

const Line* leave(const Line& line, Lockstep& l) {
  l.previous = l.outerPrevious.back();
  l.outerPrevious.pop_back();
  return &line + 1;
}

const Line* jump(const Line& line, Lockstep& l) { return &l.lines[line.immediate]; }

/// Goes on where `holds` in all lanes, and jumps where it does in none.
[[gnu::always_inline]] inline const Line* branch(const Line& line, Lockstep& l, const auto& holds) {
  Mask some{};
  Mask notAll{};
  eachPair([&](std::size_t lane) {
    some |= holds(lane);
    notAll |= ~holds(lane);
  });
  if (!any(some)) return jump(line, l);
  return any(notAll) ? nullptr : &line + 1;
}

const Line* jumpUnless(const Line& line, Lockstep& l) {
  return branch(line, l, [&](std::size_t lane) { return at(*line.operands[0], lane) != both(0); });
}

const Line* loopTest(const Line& line, Lockstep& l) {
  return branch(line, l, [&](std::size_t lane) { return at(*line.operands[0], lane) < at(*line.operands[1], lane); });
}

const Line* loopBack(const Line& line, Lockstep& l) {
  Row& index = *l.rowsOf(line.source->words[0]);
  index.lanes.fill({index.lanes[0].num + 1});
  l.frame.scope.count = l.rows;
  l.frame.charge({line.source->words[2], line.source->words[3]});
  return branch(line, l, [&](std::size_t lane) { return at(index, lane) >= at(*line.operands[1], lane); });
}

const Line* giveUp(const Line& /*line*/, Lockstep& /*l*/) { return nullptr; }

const Line* halt(const Line& /*line*/, Lockstep& l) {
  l.finished = true;
  return nullptr;
}

}  // namespace

const Line* gatherRows(const Line& line, Lockstep& l) {
  const Lanes<const Cell* const*> records = l.records;
  fillField(line.result, l,
            [&, slot = line.immediate](std::size_t lane, std::size_t i) { return records[lane][i][slot]; });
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

LineHandler lineHandler(const Detail& detail, const Instruction& instruction) {
  const bool onFields = detail.modes != std::array<Mode, 3>{};
  const auto make = [&]<auto Function, std::size_t Count>() {
    return arithmeticHandler<Function>(onFields, std::make_index_sequence<Count>());
  };
  if (const auto handler = forArithmetic<LineHandler>(detail.op, make)) return handler;
  // clang-format off
  switch (detail.op) {
    case Op::Copy: return make.operator()<identity, 1>();
    case Op::Spread: case Op::Restrict: return arithmetic<identity, true, 0>;
    case Op::Count: return count;
    case Op::Least: return extreme<false, false>;
    case Op::Greatest: return extreme<true, false>;
    case Op::LeastSum: return extreme<false, true>;
    case Op::Sum: return sum;
    case Op::ArgLeast: return argBestHandler<false>(instruction.words[2]);
    case Op::ArgGreatest: return argBestHandler<true>(instruction.words[2]);
    case Op::Pick: return pick;
    case Op::Load: return load;
    case Op::Gather: return gatherRows;
    case Op::Store: return store;
    case Op::StoreObject: case Op::Output: return storeAny;
    case Op::Sense: return readPort<&Round::sensors>;
    case Op::Oracle: return readPort<&Round::oracles>;
    case Op::Require: return require;
    case Op::EnterArm: return enterArm;
    case Op::Leave: return leave;
    case Op::Jump: return jump;
    case Op::JumpUnless: return jumpUnless;
    case Op::LoopTest: return loopTest;
    case Op::LoopBack: return loopBack;
    case Op::Halt: return halt;
    case Op::OpenTable: case Op::EnterKey: case Op::SpawnKeys: case Op::EnterMask: case Op::Allocate: case Op::Scatter:
    case Op::Call: case Op::Return: return giveUp;
    default: return delegated;
  }
  // clang-format on
}

}  // namespace shoal::vm
