
#include <utility>

#include "vm/ops/functions.hpp"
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

const Instruction* selectField(const Instruction* ip, Register* r, Frame& f) {
  r[ip->words[0]] = r[ip->words[r[ip->words[1]].cell.isTrue() ? 2 : 3]];
  return proceed(ip, r, f);
}

}  // namespace

Handler entrywiseHandler(const Detail& detail) {
  if (detail.op == Op::Select && detail.modes == std::array{Mode::Local, Mode::Field, Mode::Field}) return selectField;
  if (detail.op == Op::Item) return forModes<Narrow<itemOf, true>, 2, false>(detail);
  const auto wide = [&]<auto Function, std::size_t Count>() { return forModes<Wide<Function>, Count>(detail); };
  const auto single = [&]<auto Function, std::size_t Count>() {
    return forModes<Narrow<Function>, Count, false>(detail);
  };
  const auto handler = forArithmetic<Handler>(detail.op, wide);
  return handler != nullptr ? handler : forFunction<Handler>(detail.op, single);
}

}  // namespace shoal::vm
