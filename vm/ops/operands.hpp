#pragma once

#include <algorithm>
#include <cstdint>

#include "vm/frame.hpp"
#include "vm/ops/arithmetic.hpp"

// An instruction's operand, read one or two entries at a time whatever its mode.
namespace shoal::vm {

template <Mode>
class Operand;

template <>
class Operand<Mode::Local> {
 public:
  Operand(std::uint32_t word, const Register* r, const Frame& /*f*/) : value_(r[word].cell) {}
  Cell one(std::size_t /*i*/) const { return value_; }
  Pair two(std::size_t /*i*/) const { return both(value_.num); }

 private:
  Cell value_;
};

template <>
class Operand<Mode::Field> {
 public:
  Operand(std::uint32_t word, const Register* r, const Frame& /*f*/) : cells_(r[word].field) {}
  Cell one(std::size_t i) const { return cells_[i]; }
  /// May read the padding.
  Pair two(std::size_t i) const { return pairAt(cells_ + i); }

 private:
  const Cell* cells_;
};

template <>
class Operand<Mode::Message> {
 public:
  Operand(std::uint32_t word, const Register* /*r*/, const Frame& f)
      : records_(f.scope.records), slot_(word), last_(f.scope.count - 1) {}
  Cell one(std::size_t i) const { return records_[i][slot_]; }
  /// Repeats the last entry in place of the padding.
  Pair two(std::size_t i) const { return Pair{one(std::min(i, last_)).num, one(std::min(i + 1, last_)).num}; }

 private:
  const Cell* const* records_;
  std::size_t slot_;
  std::size_t last_;
};

/// `Handlers::run<modes…>` for the modes of an instruction's first `Count` operands.
template <typename Handlers, std::size_t Count, bool Messages = true, Mode... Chosen>
Handler forModes(const Operation& operation) {
  if constexpr (sizeof...(Chosen) == Count) {
    return &Handlers::template run<Chosen...>;
  } else {
    const Mode mode = operation.operands[sizeof...(Chosen)].mode;
    if constexpr (Messages) {
      if (mode == Mode::Message) return forModes<Handlers, Count, Messages, Chosen..., Mode::Message>(operation);
    }
    if (mode == Mode::Field) return forModes<Handlers, Count, Messages, Chosen..., Mode::Field>(operation);
    return forModes<Handlers, Count, Messages, Chosen..., Mode::Local>(operation);
  }
}

}  // namespace shoal::vm
