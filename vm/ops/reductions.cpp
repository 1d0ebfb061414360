#include <cmath>
#include <limits>

#include "vm/list_maths.hpp"
#include "vm/ops/operands.hpp"

namespace shoal::vm {
namespace {

const Instruction* count(const Instruction* ip, Register* r, Frame& f) {
  r[ip->as<Op::Count>().result].cell = {static_cast<double>(static_cast<std::int64_t>(f.scope.count))};
  return proceed(ip, r, f);
}

const Instruction* spread(const Instruction* ip, Register* r, Frame& f) {
  const auto op = ip->as<Op::Spread>();
  Cell* result = f.makeField();
  std::fill_n(result, f.scope.count, r[op.local].cell);
  r[op.result].field = result;
  return proceed(ip, r, f);
}

/// The least of `count` entries, which `one` gives; with `Flip`, the greatest. NaN loses to every num.
template <bool Flip>
[[gnu::always_inline]] inline double extreme(std::size_t count, auto one) {
  constexpr double worst = Flip ? -infinity : infinity;
  Pair low = both(worst);
  Pair high = low;
  std::size_t i = 0;
  for (; i + fieldBlock < count; i += fieldBlock) {
    low = better<Flip>(Pair{one(i), one(i + 1)}, low);
    high = better<Flip>(Pair{one(i + 2), one(i + 3)}, high);
  }
  // The last block repeats the last entry in place of the padding.
  const std::size_t last = count - 1;
  low = better<Flip>(Pair{one(i), one(std::min(i + 1, last))}, low);
  high = better<Flip>(Pair{one(std::min(i + 2, last)), one(last)}, high);
  low = better<Flip>(low, high);
  // Adding 0 turns -0 into 0, so that the order of the comparisons cannot show.
  const double best = better<Flip>(low[0], low[1]) + 0.0;
  if (best != worst) [[likely]]
    return best;
  for (i = 0; i < count; ++i) {
    if (one(i) == worst) return worst;
  }
  return std::numeric_limits<double>::quiet_NaN();
}

template <bool Flip>
struct Extreme {
  template <Mode A>
  static const Instruction* run(const Instruction* ip, Register* r, Frame& f) {
    const auto op = ip->as<Flip ? Op::Greatest : Op::Least>();
    const Operand<A> a(op.field, r, f);
    const auto one = [&](std::size_t i) { return a.one(i).num; };
    r[op.result].cell = f.scope.count == 0 ? r[op.ifEmpty].cell : Cell{extreme<Flip>(f.scope.count, one)};
    return proceed(ip, r, f);
  }
};

struct LeastSum {
  template <Mode A, Mode B>
  static const Instruction* run(const Instruction* ip, Register* r, Frame& f) {
    const auto op = ip->as<Op::LeastSum>();
    const Operand<A> a(op.a, r, f);
    const Operand<B> b(op.b, r, f);
    const auto one = [&](std::size_t i) { return a.one(i).num + b.one(i).num; };
    r[op.result].cell = f.scope.count == 0 ? r[op.ifEmpty].cell : Cell{extreme<false>(f.scope.count, one)};
    return proceed(ip, r, f);
  }
};

struct Sum {
  template <Mode A>
  static const Instruction* run(const Instruction* ip, Register* r, Frame& f) {
    const auto op = ip->as<Op::Sum>();
    const Operand<A> a(op.field, r, f);
    double sum = r[op.seed].cell.num;
    for (std::size_t i = 0; i < f.scope.count; ++i) sum += a.one(i).num;
    r[op.result].cell = {sum};
    return proceed(ip, r, f);
  }
};

[[gnu::noinline]] void sumLists(const Instruction* ip, Register* r, Frame& f) {
  const auto op = ip->as<Op::SumLists>();
  f.at = ip;
  const std::span<const Cell> others(r[op.field].field, f.scope.count);
  const double divisor = op.mean != 0 ? static_cast<double>(others.size() + op.withOwn) : 1;
  if (op.withOwn != 0) {
    r[op.result].cell = sumOfLists(r[op.own].cell, others, divisor, op.stride, f.scratch, f.meter);
  } else if (others.empty()) {
    // Over no entries, a sum is all zeros and a mean all NaN.
    r[op.result].cell = filledLike(r[op.own].cell, 0 / divisor, f.scratch, f.meter);
  } else {
    r[op.result].cell = sumOfLists(others.front(), others.subspan(1), divisor, op.stride, f.scratch, f.meter);
  }
}

struct Pick {
  template <Mode A>
  static const Instruction* run(const Instruction* ip, Register* r, Frame& f) {
    const auto op = ip->as<Op::Pick>();
    const auto index = static_cast<std::int64_t>(r[op.index].cell.num);
    r[op.result].cell = index < 0 ? r[op.orElse].cell : Operand<A>(op.field, r, f).one(static_cast<std::size_t>(index));
    return proceed(ip, r, f);
  }
};

/// For any number of keys, of any type.
template <bool Flip>
[[gnu::noinline]] std::int64_t bestIndex(const Instruction* ip, const Register* r, Frame& f) {
  if (f.scope.count == 0) return -1;
  f.at = ip;
  std::size_t best = 0;
  for (std::size_t i = 1; i < f.scope.count; ++i) {
    for (const Address key : f.operands(ip)) {
      const Cell* field = r[key.index].field;
      const auto order = compare(field[i], field[best], Flip ? NanOrder::First : NanOrder::Last, &f.meter);
      if (order == 0) continue;
      if (Flip ? order > 0 : order < 0) best = i;
      break;
    }
  }
  return static_cast<std::int64_t>(best);
}

/// For one or two keys, without a branch on the data. It gives -1 at a NaN, which may be a string or a collection.
template <bool Flip, std::size_t Keys>
std::int64_t quickBestIndex(const Instruction* ip, const Register* r, const Frame& f) {
  if (f.scope.count == 0) return -1;
  const std::span<const Address> keys = f.operands(ip);
  const Cell* first = r[keys[0].index].field;
  const Cell* second = r[keys[Keys - 1].index].field;
  const std::size_t last = f.scope.count - 1;
  const auto beats = [](Pair a, Pair b) -> Mask { return Flip ? a > b : a < b; };
  // One lane finds the best of the even entries, and the other of the odd. Both start from the first.
  Pair bestFirst = both(first[0].num);
  Pair bestSecond = both(second[0].num);
  Pair best = both(0);
  Pair index{0, 1};
  Mask unordered{};
  for (std::size_t i = 0; i <= last; i += 2, index += both(2)) {
    // The odd lane may repeat the last entry, under an index that then loses the tie.
    const std::size_t next = std::min(i + 1, last);
    const Pair a{first[i].num, first[next].num};
    Mask wins = beats(a, bestFirst);
    unordered |= isNan(a);
    if constexpr (Keys == 2) {
      const Pair b{second[i].num, second[next].num};
      wins |= Mask(a == bestFirst) & beats(b, bestSecond);
      unordered |= isNan(b);
      bestSecond = choose(wins, b, bestSecond);
    }
    bestFirst = better<Flip>(a, bestFirst);
    best = better<true>(nums(wins & bits(index)), best);
  }
  const auto swapped = [](Pair pair) { return Pair{pair[1], pair[0]}; };
  Mask losing = swapped(best) < best;
  if constexpr (Keys == 2)
    losing = beats(swapped(bestSecond), bestSecond) | (Mask(swapped(bestSecond) == bestSecond) & losing);
  losing = beats(swapped(bestFirst), bestFirst) | (Mask(swapped(bestFirst) == bestFirst) & losing);
  return any(unordered) ? -1 : static_cast<std::int64_t>(choose(losing, swapped(best), best)[0]);
}

template <bool Flip, std::size_t Keys>
const Instruction* argBest(const Instruction* ip, Register* r, Frame& f) {
  std::int64_t best = -1;
  if constexpr (Keys != 0) best = quickBestIndex<Flip, Keys>(ip, r, f);
  if (best < 0) best = bestIndex<Flip>(ip, r, f);
  r[f.results(ip)[0].index].cell = {static_cast<double>(best)};
  return proceed(ip, r, f);
}

template <bool Flip>
Handler argBestHandler(std::size_t keys) {
  if (keys == 1) return argBest<Flip, 1>;
  return keys == 2 ? argBest<Flip, 2> : argBest<Flip, 0>;
}

}  // namespace

Handler handlerFor(ReductionOp op, const Operation& operation, const Code& /*code*/) {
  switch (op) {
    case ReductionOp::Count: return count;
    case ReductionOp::Spread: return spread;
    case ReductionOp::Least: return forModes<Extreme<false>, 1>(operation);
    case ReductionOp::Greatest: return forModes<Extreme<true>, 1>(operation);
    case ReductionOp::LeastSum: return forModes<LeastSum, 2>(operation);
    case ReductionOp::Sum: return forModes<Sum, 1>(operation);
    case ReductionOp::SumLists: return thenProceed<sumLists>;
    case ReductionOp::ArgLeast: return argBestHandler<false>(operation.operands.size());
    case ReductionOp::ArgGreatest: return argBestHandler<true>(operation.operands.size());
    case ReductionOp::Pick: return forModes<Pick, 1>(operation);
  }
  return nullptr;
}

}  // namespace shoal::vm
