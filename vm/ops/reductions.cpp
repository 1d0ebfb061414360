#include <cmath>
#include <limits>

#include "vm/ops/operands.hpp"

namespace shoal::vm {
namespace {

const Instruction* count(const Instruction* ip, Register* r, Frame& f) {
  r[ip->words[0]].cell = {static_cast<double>(static_cast<std::int64_t>(f.scope.count))};
  return proceed(ip, r, f);
}

const Instruction* spread(const Instruction* ip, Register* r, Frame& f) {
  Cell* result = f.makeField();
  std::fill_n(result, f.scope.count, r[ip->words[1]].cell);
  r[ip->words[0]].field = result;
  return proceed(ip, r, f);
}

/// The least of `count` entries, which `two` gives in pairs; with `Flip`, the greatest. NaN loses to every num.
template <bool Flip>
[[gnu::always_inline]] inline double extreme(std::size_t count, auto two) {
  constexpr double worst = Flip ? -infinity : infinity;
  Pair low = both(worst);
  Pair high = low;
  for (std::size_t i = 0; i < count; i += fieldBlock) {
    low = better<Flip>(two(i), low);
    high = better<Flip>(two(i + 2), high);
  }
  low = better<Flip>(low, high);
  // Adding 0 turns -0 into 0, so that the order of the comparisons cannot show.
  const double best = better<Flip>(low[0], low[1]) + 0.0;
  if (best != worst) [[likely]]
    return best;
  for (std::size_t i = 0; i < count; ++i) {
    if (two(i)[0] == worst) return worst;
  }
  return std::numeric_limits<double>::quiet_NaN();
}

template <bool Flip>
struct Extreme {
  template <Mode A>
  static const Instruction* run(const Instruction* ip, Register* r, Frame& f) {
    const Operand<A> a(ip->words[1], r, f);
    const auto two = [&](std::size_t i) { return a.twoWithin(i); };
    r[ip->words[0]].cell = f.scope.count == 0 ? r[ip->words[2]].cell : Cell{extreme<Flip>(f.scope.count, two)};
    return proceed(ip, r, f);
  }
};

struct LeastSum {
  template <Mode A, Mode B>
  static const Instruction* run(const Instruction* ip, Register* r, Frame& f) {
    const Operand<A> a(ip->words[1], r, f);
    const Operand<B> b(ip->words[2], r, f);
    const auto two = [&](std::size_t i) { return a.twoWithin(i) + b.twoWithin(i); };
    r[ip->words[0]].cell = f.scope.count == 0 ? r[ip->words[3]].cell : Cell{extreme<false>(f.scope.count, two)};
    return proceed(ip, r, f);
  }
};

struct Sum {
  template <Mode A>
  static const Instruction* run(const Instruction* ip, Register* r, Frame& f) {
    const Operand<A> a(ip->words[1], r, f);
    double sum = r[ip->words[2]].cell.num;
    for (std::size_t i = 0; i < f.scope.count; ++i) sum += a.one(i).num;
    r[ip->words[0]].cell = {sum};
    return proceed(ip, r, f);
  }
};

struct Pick {
  template <Mode A>
  static const Instruction* run(const Instruction* ip, Register* r, Frame& f) {
    const auto index = static_cast<std::int64_t>(r[ip->words[2]].cell.num);
    r[ip->words[0]].cell =
        index < 0 ? r[ip->words[3]].cell : Operand<A>(ip->words[1], r, f).one(static_cast<std::size_t>(index));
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
    for (const Listed key : f.operands(ip)) {
      const Cell* field = r[key.index].field;
      const auto order = compare(field[i], field[best], Flip ? NanOrder::First : NanOrder::Last, &f.meter);
      if (order == 0) continue;
      if (Flip ? order > 0 : order < 0) best = i;
      break;
    }
  }
  return static_cast<std::int64_t>(best);
}

/// For one or two keys, without a branch on the data. It gives up, with -1, if it meets a NaN, as objects are too.
template <bool Flip, std::size_t Keys>
std::int64_t quickBestIndex(const Instruction* ip, const Register* r, const Frame& f) {
  if (f.scope.count == 0) return -1;
  const std::span<const Listed> keys = f.operands(ip);
  const Cell* first = r[keys[0].index].field;
  const Cell* second = r[keys[Keys - 1].index].field;
  const auto beats = [](Pair a, Pair b) { return Flip ? a > b : a < b; };
  Pair bestFirst = both(first[0].num);
  Pair bestSecond = both(second[0].num);
  Pair best = both(0);
  Pair index = both(0);
  Mask unordered{};
  for (std::size_t i = 0; i < f.scope.count; ++i, index += both(1)) {
    const Pair a = both(first[i].num);
    Mask wins = beats(a, bestFirst);
    unordered |= isNan(a);
    if constexpr (Keys == 2) {
      const Pair b = both(second[i].num);
      wins |= (a == bestFirst) & beats(b, bestSecond);
      unordered |= isNan(b);
      bestSecond = choose(wins, b, bestSecond);
    }
    bestFirst = beats(a, bestFirst) ? a : bestFirst;
    best = choose(wins, index, best);
  }
  return unordered[0] != 0 ? -1 : static_cast<std::int64_t>(best[0]);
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
Handler argBestHandler(std::uint32_t keys) {
  if (keys == 1) return argBest<Flip, 1>;
  return keys == 2 ? argBest<Flip, 2> : argBest<Flip, 0>;
}

}  // namespace

Handler reductionHandler(const Detail& detail, const Instruction& instruction) {
  // clang-format off
  switch (detail.op) {
    case Op::Count: return count;
    case Op::Spread: return spread;
    case Op::Least: return forModes<Extreme<false>, 1>(detail);
    case Op::Greatest: return forModes<Extreme<true>, 1>(detail);
    case Op::LeastSum: return forModes<LeastSum, 2>(detail);
    case Op::Sum: return forModes<Sum, 1>(detail);
    case Op::ArgLeast: return argBestHandler<false>(instruction.words[2]);
    case Op::ArgGreatest: return argBestHandler<true>(instruction.words[2]);
    case Op::Pick: return forModes<Pick, 1>(detail);
    default: return nullptr;
  }
  // clang-format on
}

}  // namespace shoal::vm
