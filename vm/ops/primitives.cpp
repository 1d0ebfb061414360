#include <algorithm>
#include <array>

#include "vm/frame.hpp"

namespace shoal::vm {
namespace {

/// Runs a primitive where no entry needs its result: a failure then gives zeros.
[[gnu::cold]] void runUnneeded(const Primitive& primitive, std::span<const Cell> arguments, std::span<Cell> results,
                               Frame& f) {
  std::ranges::fill(results, Cell{});
  if (primitive.kind == Primitive::Kind::Host) return;
  try {
    primitive.run(arguments, results.data(), f.arena, f.meter);
  } catch (const Failure&) {
    return;
  } catch (const HeapExhausted&) {
    return;
  }
}

[[gnu::noinline]] void primitiveOnce(const Instruction* ip, Register* r, Frame& f) {
  f.at = ip;
  const Primitive& primitive = f.code->primitives[ip->words[3]];
  const std::span<const Listed> operands = f.operands(ip);
  const std::span<const Listed> results = f.results(ip);
  Cell* arguments = f.arguments.data();
  Cell* values = arguments + operands.size();
  for (std::size_t k = 0; k < operands.size(); ++k) arguments[k] = r[operands[k].index].cell;
  if (f.scope.ownActive || (ip->words[4] == 0 && f.scope.count > 0)) [[likely]] {
    primitive.run({arguments, operands.size()}, values, f.arena, f.meter);
  } else {
    runUnneeded(primitive, {arguments, operands.size()}, {values, results.size()}, f);
  }
  for (std::size_t k = 0; k < results.size(); ++k) r[results[k].index].cell = values[k];
}

/// `primitiveOnce` for one result and a few operands.
template <std::size_t Operands>
const Instruction* smallPrimitive(const Instruction* ip, Register* r, Frame& f) {
  if (!f.scope.ownActive) [[unlikely]]
    return thenProceed<primitiveOnce>(ip, r, f);
  f.at = ip;
  const Listed* listed = f.code->lists.data() + ip->words[0];
  Cell* arguments = f.arguments.data();
  for (std::size_t k = 0; k < Operands; ++k) arguments[k] = r[listed[k + 1].index].cell;
  f.code->primitives[ip->words[3]].run({arguments, Operands}, &r[listed[0].index].cell, f.arena, f.meter);
  return proceed(ip, r, f);
}

/// `sort` and `distinct` leave a set as it is.
const Instruction* unlessSet(const Instruction* ip, Register* r, Frame& f) {
  const Listed* listed = f.code->lists.data() + ip->words[0];
  const Cell list = r[listed[1].index].cell;
  if (!list.isObject() || list.object()->isSet == 0) return smallPrimitive<1>(ip, r, f);
  r[listed[0].index].cell = list;
  return proceed(ip, r, f);
}

/// How a loop builds a collection: nearly always there is room.
const Instruction* appendCells(const Instruction* ip, Register* r, Frame& f) {
  const Listed* listed = f.code->lists.data() + ip->words[0];
  const Cell start = r[listed[1].index].cell;
  const std::uint32_t count = ip->words[2] - 1;
  if (!f.scope.ownActive || !start.isObject() || start.object()->spare < count) [[unlikely]] {
    return thenProceed<primitiveOnce>(ip, r, f);
  }
  f.at = ip;
  const Heap::Items longer = f.arena.extend(*start.object(), count);
  for (std::uint32_t k = 0; k < count; ++k) longer.cells[k] = r[listed[k + 2].index].cell;
  r[listed[0].index].cell = longer.value;
  return proceed(ip, r, f);
}

[[gnu::noinline]] void primitiveForEach(const Instruction* ip, Register* r, Frame& f) {
  f.at = ip;
  const Primitive& primitive = f.code->primitives[ip->words[3]];
  const std::span<const Listed> operands = f.operands(ip);
  const std::span<const Listed> results = f.results(ip);
  Cell* arguments = f.arguments.data();
  Cell* values = arguments + operands.size();
  f.meter.charge(f.scope.count);
  for (const Listed result : results) r[result.index].pointer = f.makeField();
  for (std::size_t i = 0; i < f.scope.count; ++i) {
    for (std::size_t k = 0; k < operands.size(); ++k) arguments[k] = entry(r, operands[k], i);
    primitive.run({arguments, operands.size()}, values, f.arena, f.meter);
    for (std::size_t k = 0; k < results.size(); ++k) static_cast<Cell*>(r[results[k].index].pointer)[i] = values[k];
  }
}

}  // namespace

Handler primitiveHandler(const Detail& detail, const Instruction& instruction, const Code& code) {
  if (detail.op != Op::Primitive) return detail.op == Op::PrimitiveEach ? thenProceed<primitiveForEach> : nullptr;
  const Primitive& primitive = code.primitives[instruction.words[3]];
  if (primitive.kind == Primitive::Kind::Sort || primitive.kind == Primitive::Kind::Distinct) return unlessSet;
  if (primitive.kind == Primitive::Kind::Append) return appendCells;
  constexpr std::array<Handler, 4> small{smallPrimitive<0>, smallPrimitive<1>, smallPrimitive<2>, smallPrimitive<3>};
  const bool isSmall = instruction.words[1] == 1 && instruction.words[2] < small.size();
  return isSmall ? small.at(instruction.words[2]) : thenProceed<primitiveOnce>;
}

}  // namespace shoal::vm
