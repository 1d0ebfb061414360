#include <cmath>
#include <utility>

#include "vm/ops/operands.hpp"

namespace shoal::vm {
namespace {

/// An instruction that the processor does on several entries at once.
template <auto Function>
struct Wide {
  template <Mode... Modes>
  static const Instruction* run(const Instruction* ip, Register* r, Frame& f) {
    return apply<Modes...>(ip, r, f, std::make_index_sequence<sizeof...(Modes)>());
  }

  template <Mode... Modes, std::size_t... At>
  [[gnu::always_inline]] static const Instruction* apply(const Instruction* ip, Register* r, Frame& f,
                                                         std::index_sequence<At...> /*positions*/) {
    if constexpr (((Modes == Mode::Local) && ...)) {
      r[ip->words[0]].cell = {Function(Pair{r[ip->words[At + 1]].cell.num, 0}...)[0]};
    } else {
      Cell* result = f.makeField();
      fill(result, f.scope.count, Operand<Modes>(ip->words[At + 1], r, f)...);
      r[ip->words[0]].field = result;
    }
    return proceed(ip, r, f);
  }

  [[gnu::always_inline]] static void fill(Cell* result, std::size_t count, auto... operands) {
    for (std::size_t i = 0; i < count; i += fieldBlock) {
      put(result + i, Function(operands.two(i)...));
      put(result + i + 2, Function(operands.two(i + 2)...));
    }
  }
};

/// An instruction that takes one entry at a time. `Function` gets the operands, then the immediate if it has one.
template <auto Function, bool HasImmediate = false>
struct Narrow {
  template <Mode... Modes>
  static const Instruction* run(const Instruction* ip, Register* r, Frame& f) {
    return apply<Modes...>(ip, r, f, std::make_index_sequence<sizeof...(Modes)>());
  }

  template <Mode... Modes, std::size_t... At>
  [[gnu::always_inline]] static const Instruction* apply(const Instruction* ip, Register* r, Frame& f,
                                                         std::index_sequence<At...> /*positions*/) {
    const auto compute = [&](std::size_t i) -> Cell {
      if constexpr (HasImmediate) {
        return Function(Operand<Modes>(ip->words[At + 1], r, f).one(i)..., ip->words[sizeof...(At) + 1]);
      } else {
        return Function(Operand<Modes>(ip->words[At + 1], r, f).one(i)...);
      }
    };
    if constexpr (((Modes == Mode::Local) && ...)) {
      r[ip->words[0]].cell = compute(0);
    } else {
      Cell* result = f.makeField();
      for (std::size_t i = 0; i < f.scope.count; ++i) result[i] = compute(i);
      r[ip->words[0]].field = result;
    }
    return proceed(ip, r, f);
  }
};

template <double (*Function)(double)>
Cell maths(Cell a) {
  return {Function(a.num)};
}

Cell power(Cell a, Cell b) { return {std::pow(a.num, b.num)}; }
Cell angle(Cell y, Cell x) { return {std::atan2(y.num, x.num)}; }

Cell modulo(Cell a, Cell b) {
  const double remainder = std::fmod(a.num, b.num);
  if (remainder == 0) return {0};
  return {(remainder < 0) != (b.num < 0) ? remainder + b.num : remainder};
}

Cell length(Cell a) { return {a.isObject() ? static_cast<double>(a.object()->size) : 0}; }

Cell item(Cell collection, Cell position, std::uint32_t offset) {
  const std::span<const Cell> cells = collection.items();
  const auto at = static_cast<std::size_t>(static_cast<std::int64_t>(position.num));
  return at < cells.size() ? cells[at + offset] : Cell{};
}

const Instruction* selectField(const Instruction* ip, Register* r, Frame& f) {
  r[ip->words[0]] = r[ip->words[r[ip->words[1]].cell.isTrue() ? 2 : 3]];
  return proceed(ip, r, f);
}

template <auto Function, std::size_t Count>
Handler narrow(const Detail& detail) {
  return forModes<Narrow<Function>, Count, false>(detail);
}

}  // namespace

Handler entrywiseHandler(const Detail& detail) {
  if (detail.op == Op::Select && detail.modes == std::array{Mode::Local, Mode::Field, Mode::Field}) return selectField;
  // clang-format off
  switch (detail.op) {
    case Op::Round: return narrow<maths<std::round>, 1>(detail);
    case Op::Sqrt: return narrow<maths<std::sqrt>, 1>(detail);
    case Op::Length: return narrow<length, 1>(detail);
    case Op::Item: return forModes<Narrow<item, true>, 2, false>(detail);
    case Op::Exp: return narrow<maths<std::exp>, 1>(detail);
    case Op::Log: return narrow<maths<std::log>, 1>(detail);
    case Op::Sin: return narrow<maths<std::sin>, 1>(detail);
    case Op::Cos: return narrow<maths<std::cos>, 1>(detail);
    case Op::Tan: return narrow<maths<std::tan>, 1>(detail);
    case Op::Modulo: return narrow<modulo, 2>(detail);
    case Op::Pow: return narrow<power, 2>(detail);
    case Op::Atan2: return narrow<angle, 2>(detail);
    default: return forArithmetic<Handler>(detail.op, [&]<auto Function, std::size_t Count>() { return forModes<Wide<Function>, Count>(detail); });
  }
  // clang-format on
}

}  // namespace shoal::vm
