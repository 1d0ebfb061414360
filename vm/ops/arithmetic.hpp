#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>

#include "vm/cell.hpp"
#include "vm/op.hpp"

// The instructions that every processor can do on two nums at once. Masks keep branches on data out of their loops.
namespace shoal::vm {

using Pair = double __attribute__((vector_size(16)));
using Mask = std::int64_t __attribute__((vector_size(16)));

inline Pair both(double value) { return Pair{value, value}; }
inline Mask bits(Pair pair) { return std::bit_cast<Mask>(pair); }
inline Pair nums(Mask mask) { return std::bit_cast<Pair>(mask); }
inline Pair truth(Mask mask) { return nums(mask & bits(both(1))); }
inline Pair choose(Mask mask, Pair a, Pair b) { return nums((mask & bits(a)) | (~mask & bits(b))); }
inline Mask isNan(Pair a) { return a != a; }  // NOLINT(misc-redundant-expression)
inline void put(Cell* to, Pair pair) { std::memcpy(static_cast<void*>(to), &pair, sizeof pair); }
inline Pair pairAt(const Cell* cells) {
  Pair pair;
  std::memcpy(&pair, cells, sizeof pair);
  return pair;
}

inline constexpr double infinity = std::numeric_limits<double>::infinity();

inline Mask before(Pair a, Pair b) { return ~(a >= b) & ~isNan(a); }
inline Mask after(Pair a, Pair b) { return ~(a <= b) & ~isNan(a); }

inline Pair negate(Pair a) { return -a; }
inline Pair invert(Pair a) { return both(1) - a; }
inline Pair magnitude(Pair a) { return nums(bits(a) & ~bits(both(-0.0))); }
inline Pair isFinite(Pair a) { return truth(magnitude(a) < both(infinity)); }
inline Pair notANumber(Pair a) { return truth(isNan(a)); }
inline Pair add(Pair a, Pair b) { return a + b; }
inline Pair subtract(Pair a, Pair b) { return a - b; }
inline Pair multiply(Pair a, Pair b) { return a * b; }
inline Pair divide(Pair a, Pair b) { return a / b; }
inline Pair least(Pair a, Pair b) { return choose(before(b, a), b, a); }
inline Pair greatest(Pair a, Pair b) { return choose(after(b, a), b, a); }
inline Pair equal(Pair a, Pair b) { return truth(a == b); }
inline Pair notEqual(Pair a, Pair b) { return truth(a != b); }
inline Pair less(Pair a, Pair b) { return truth(a < b); }
inline Pair lessEqual(Pair a, Pair b) { return truth(a <= b); }
inline Pair isBefore(Pair a, Pair b) { return truth(before(a, b)); }
inline Pair isAfter(Pair a, Pair b) { return truth(after(a, b)); }
inline Pair same(Pair a, Pair b) { return truth((a == b) | (isNan(a) & isNan(b))); }
inline Pair conjoin(Pair a, Pair b) { return nums(bits(a) & bits(b)); }
inline Pair disjoin(Pair a, Pair b) { return nums(bits(a) | bits(b)); }
inline Pair either(Pair condition, Pair a, Pair b) { return choose(condition != both(0), a, b); }

/// Adding and taking away 2^52 leaves the nearest whole number; from there on, every num is whole.
inline Pair roundDown(Pair a) {
  const Mask sign = bits(a) & bits(both(-0.0));
  const Pair shift = nums(bits(both(0x1p52)) | sign);
  const Pair nearest = a + shift - shift;
  return choose(magnitude(a) < both(0x1p52), nums(bits(nearest - truth(nearest > a)) | sign), a);
}
inline Pair roundUp(Pair a) { return -roundDown(-a); }

/// `a` where it is the lesser, or with `Flip` the greater; else `b`, so a NaN in `a` is passed over.
template <bool Flip>
auto better(auto a, auto b) {
  if constexpr (Flip) {
    return a > b ? a : b;
  } else {
    return a < b ? a : b;
  }
}

/// What `make<function, number of operands>()` gives for such an instruction, or null for any other.
template <typename Result>
Result forArithmetic(Op op, const auto& make) {
  // clang-format off
  switch (op) {
    case Op::Negate: return make.template operator()<negate, 1>();
    case Op::Not: return make.template operator()<invert, 1>();
    case Op::Abs: return make.template operator()<magnitude, 1>();
    case Op::IsFinite: return make.template operator()<isFinite, 1>();
    case Op::IsNaN: return make.template operator()<notANumber, 1>();
    case Op::Add: return make.template operator()<add, 2>();
    case Op::Subtract: return make.template operator()<subtract, 2>();
    case Op::Multiply: return make.template operator()<multiply, 2>();
    case Op::Divide: return make.template operator()<divide, 2>();
    case Op::Min: return make.template operator()<least, 2>();
    case Op::Max: return make.template operator()<greatest, 2>();
    case Op::Equal: return make.template operator()<equal, 2>();
    case Op::NotEqual: return make.template operator()<notEqual, 2>();
    case Op::Less: return make.template operator()<less, 2>();
    case Op::LessEqual: return make.template operator()<lessEqual, 2>();
    case Op::Before: return make.template operator()<isBefore, 2>();
    case Op::After: return make.template operator()<isAfter, 2>();
    case Op::Same: return make.template operator()<same, 2>();
    case Op::And: return make.template operator()<conjoin, 2>();
    case Op::Or: return make.template operator()<disjoin, 2>();
    case Op::Select: return make.template operator()<either, 3>();
    case Op::Floor: return make.template operator()<roundDown, 1>();
    case Op::Ceil: return make.template operator()<roundUp, 1>();
    default: return nullptr;
  }
  // clang-format on
}

}  // namespace shoal::vm
