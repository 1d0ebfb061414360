#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "vm/heap.hpp"
#include "vm/layout.hpp"
#include "vm/op.hpp"
#include "vm/primitive.hpp"

namespace shoal::vm {

inline constexpr std::size_t maxCallDepth = 256;

/// The compiler knows which member each register holds.
union Register {
  Cell cell;
  const Cell* field;
  void* pointer;

  Register() : cell() {}
};

/// The registers that the machine fills before each round.
enum class Input : std::uint8_t { Id, Time, DeltaTime, X, Y, Ids, Ranges, Lags, VectorsX, VectorsY };
inline constexpr std::uint32_t inputCount = 10;

struct Frame;
struct Instruction;

/// Runs one instruction, and goes on to the next by a tail call, or returns it. Null ends the round.
using Handler = const Instruction* (*)(const Instruction*, Register*, Frame&);

struct Instruction {
  Handler handler = nullptr;
  std::array<std::uint32_t, 6> words{};
};

/// What is known of an instruction beyond what running it needs.
struct Detail {
  Op op = Op::Halt;
  std::array<Mode, 3> modes{};  ///< Of the first operands.
  SiteId site = 0;
};

/// A register in the results or operands of an instruction that takes a list.
struct Listed {
  std::uint32_t index = 0;
  bool isField = false;
};

/// What some instructions cost, to be charged against the limit on steps.
struct Cost {
  std::uint32_t steps = 0;
  std::uint32_t stepsPerBlock = 0;  ///< For each `fieldBlock` neighbours.
};

/// A recursive function. All others are expanded at their calls.
struct Function {
  std::uint32_t entry = 0;
  std::uint32_t firstRegister = 0;  ///< Its parameters come first. A call saves all its registers.
  std::uint32_t registerCount = 0;
  Cost cost;
};

struct Code {
  std::vector<Instruction> instructions;
  std::vector<Detail> details;
  std::vector<Listed> lists;
  std::vector<Primitive> primitives;
  std::vector<Function> functions;
  /// Every register as it starts: the inputs, then constants and zeros.
  std::vector<Cell> registers;
  std::vector<bool> isConstant;
  std::vector<bool> isField;
  std::array<bool, inputCount> readsInput{};
  Heap constants;
  Cost cost;
  std::size_t longestList = 0;  ///< Of results and operands together.
  bool clearsRecord = false;    ///< Not every round writes every cell.

  /// Gives each instruction its handler.
  void link();
};

/// The result of an entrywise instruction on local operands.
Cell evaluate(Op op, std::span<const Cell> operands, std::uint32_t immediate);

}  // namespace shoal::vm
