#include <algorithm>

#include <fmt/core.h>

#include "vm/frame.hpp"

namespace shoal::vm {

/// A point in the arena that a loop or a call frees back to.
struct Watermark {
  Heap::Mark mark;
  std::size_t compactAt;  ///< In bytes of the arena.
};

/// A recursive call in progress. The caller's registers are saved beside it.
struct Activation {
  Watermark watermark;
  const Instruction* call;
  Activation* caller;
  Register* saved;
};

namespace {

Watermark watermark(const Frame& f, std::size_t live = 0) {
  const std::size_t used = f.arena.usedBytes();
  const std::size_t slack = std::min(tolerableGarbage + live, (f.allowance - used) / 2);
  return {f.arena.mark(), used + slack};
}

void moveTo(Heap& heap, std::size_t count, Register& value, bool isField) {
  if (isField) {
    Cell* field = heap.allocate(count);
    heap.copy({value.field, count}, field);
    value.field = field;
  } else {
    value.cell = heap.copy(value.cell);
  }
}

/// Frees all since `mark` but the registers listed. Gives the bytes that they take.
std::size_t keepOnly(Frame& f, Heap::Mark mark, Register* r, std::span<const Listed> values) {
  f.survivors.clear(f.allowance);
  for (const Listed value : values) moveTo(f.survivors, f.scope.count, r[value.index], value.isField);
  const std::size_t live = f.survivors.usedBytes();
  f.meter.charge(live / 64);
  f.arena.release(mark);
  for (const Listed value : values) moveTo(f.arena, f.scope.count, r[value.index], value.isField);
  return live;
}

const Instruction* copy(const Instruction* ip, Register* r, Frame& f) {
  r[ip->words[0]] = r[ip->words[1]];
  return proceed(ip, r, f);
}

const Instruction* jump(const Instruction* ip, Register* /*r*/, Frame& f) { return f.instruction(ip->words[0]); }

const Instruction* jumpUnless(const Instruction* ip, Register* r, Frame& f) {
  return r[ip->words[0]].cell.isTrue() ? proceed(ip, r, f) : f.instruction(ip->words[1]);
}

const Instruction* loopTest(const Instruction* ip, Register* r, Frame& f) {
  return r[ip->words[0]].cell.num < r[ip->words[1]].cell.num ? proceed(ip, r, f) : f.instruction(ip->words[2]);
}

const Instruction* loopBack(const Instruction* ip, Register* r, Frame& f) {
  f.at = ip;
  f.charge({ip->words[2], ip->words[3]});
  const double index = r[ip->words[0]].cell.num += 1;
  return index < r[ip->words[1]].cell.num ? f.instruction(ip->words[4]) : ip + 1;
}

[[gnu::noinline]] void mark(const Instruction* ip, Register* r, Frame& f) {
  auto* point = f.makeArray<Watermark>(1);
  r[ip->words[0]].pointer = new (point) Watermark(watermark(f));
}

const Instruction* compact(const Instruction* ip, Register* r, Frame& f) {
  const std::span<const Listed> operands = f.operands(ip);
  Watermark& point = *static_cast<Watermark*>(r[operands[0].index].pointer);
  if (operands.size() == 1) {
    f.arena.release(point.mark);
  } else if (f.arena.usedBytes() > point.compactAt) [[unlikely]] {
    f.at = ip;
    const std::size_t live = keepOnly(f, point.mark, r, operands.subspan(1));
    point.compactAt = watermark(f, 2 * live).compactAt;
  }
  return proceed(ip, r, f);
}

const Instruction* call(const Instruction* ip, Register* r, Frame& f) {
  if (!f.scope.ownActive && f.scope.count == 0) {
    // No entry needs this call, and the own entry's arguments may be such that it would never end.
    for (const Listed result : f.results(ip)) r[result.index] = {};
    return ip + 1;
  }
  f.at = ip;
  f.callDepth += ip->words[4];
  if (f.callDepth > maxCallDepth) {
    throw Failure{fmt::format("calls are nested deeper than the limit of {}", maxCallDepth),
                  "check that the recursion ends; for long repetition use fold"};
  }
  const Function& function = f.code->functions[ip->words[3]];
  f.charge(function.cost);
  const std::span<const Listed> arguments = f.operands(ip);
  const Watermark point = watermark(f);
  Register* own = r + function.firstRegister;
  auto* saved = f.makeArray<Register>(function.registerCount + arguments.size());
  Register* passed = std::uninitialized_copy_n(own, function.registerCount, saved);
  for (std::size_t i = 0; i < arguments.size(); ++i) new (passed + i) Register(r[arguments[i].index]);
  std::copy_n(passed, arguments.size(), own);
  f.activation = f.make(Activation{point, ip, f.activation, saved});
  return f.instruction(function.entry);
}

const Instruction* finishCall(const Instruction* ip, Register* r, Frame& f) {
  const Activation activation = *f.activation;
  const Function& function = f.code->functions[activation.call->words[3]];
  const std::span<const Listed> values = f.operands(ip);
  const std::span<const Listed> results = f.results(activation.call);
  auto* returned = f.makeArray<Register>(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) new (returned + i) Register(r[values[i].index]);
  std::copy_n(activation.saved, function.registerCount, r + function.firstRegister);
  for (std::size_t i = 0; i < values.size(); ++i) r[results[i].index] = returned[i];
  f.activation = activation.caller;
  f.callDepth -= activation.call->words[4];
  if (ip->words[3] == 0) {
    f.arena.release(activation.watermark.mark);
  } else if (f.arena.usedBytes() > activation.watermark.compactAt) {
    keepOnly(f, activation.watermark.mark, r, results);
  }
  return activation.call + 1;
}

const Instruction* yield(const Instruction* ip, Register* /*r*/, Frame& /*f*/) { return ip + 1; }
const Instruction* halt(const Instruction* /*ip*/, Register* /*r*/, Frame& /*f*/) { return nullptr; }

}  // namespace

Handler controlHandler(const Detail& detail) {
  // clang-format off
  switch (detail.op) {
    case Op::Copy: return copy;
    case Op::Jump: return jump;
    case Op::JumpUnless: return jumpUnless;
    case Op::LoopTest: return loopTest;
    case Op::LoopBack: return loopBack;
    case Op::Mark: return thenProceed<mark>;
    case Op::Compact: return compact;
    case Op::Call: return call;
    case Op::Return: return finishCall;
    case Op::Yield: return yield;
    case Op::Halt: return halt;
    default: return nullptr;
  }
  // clang-format on
}

}  // namespace shoal::vm
