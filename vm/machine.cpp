#include "vm/machine.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include <fmt/format.h>

#include <shoal/diagnostic_code.hpp>

#include "base/prefetch.hpp"
#include "vm/frame.hpp"
#include "vm/wire/largest_place.hpp"
#include "vm/wire/message.hpp"

namespace shoal::vm {
namespace {

std::string inBytes(std::size_t bytes) {
  constexpr std::size_t mebibyte = std::size_t{1} << 20U;
  return bytes > 0 && bytes % mebibyte == 0 ? fmt::format("{} MiB", bytes / mebibyte) : fmt::format("{} bytes", bytes);
}

/// Turns the exception in flight into an error at the instruction that threw it.
[[noreturn, gnu::cold]] void explain(const Frame& f) {
  Failure failure;
  try {
    throw;
  } catch (const Failure& thrown) {
    failure = thrown;
  } catch (const HeapExhausted&) {
    failure = {fmt::format("the device needs more memory than the limit of {}", inBytes(f.limits.memoryBytes)),
               "look for a string or collection that is huge, or that grows in every round"};
  } catch (const StepsExhausted&) {
    failure = {fmt::format("the round takes more steps than the limit of {}", fmt::group_digits(f.limits.steps)),
               "spread the work over several rounds"};
  } catch (const std::bad_alloc&) {
    failure = {"the machine has run out of memory"};
  }
  const auto index = static_cast<std::size_t>(f.at - f.code->instructions.data());
  Diagnostic diagnostic =
      f.program->sites->blame(failure.site.value_or(f.code->details[index].site), std::move(failure.message));
  diagnostic.hint = std::move(failure.hint);
  diagnostic.code = DiagnosticCode::RoundFailed;
  throw Error(std::move(diagnostic));
}

void setInputs(Register* r, const Round& round) {
  const auto at = [r](Input input) -> Register& { return r[static_cast<std::size_t>(input)]; };
  at(Input::Id).cell = {round.id};
  at(Input::Time).cell = {round.time};
  at(Input::DeltaTime).cell = {round.deltaTime};
  at(Input::X).cell = {round.x};
  at(Input::Y).cell = {round.y};
  at(Input::Z).cell = {round.z};
  at(Input::Ids).field = round.neighbours.ids;
  at(Input::Ranges).field = round.neighbours.ranges;
  at(Input::Lags).field = round.neighbours.lags;
  at(Input::VectorsX).field = round.neighbours.vectorsX;
  at(Input::VectorsY).field = round.neighbours.vectorsY;
  at(Input::VectorsZ).field = round.neighbours.vectorsZ;
}

void execute(Frame& f) {
  Register* r = f.registers.data();
  for (const Instruction* ip = f.code->instructions.data(); ip != nullptr;) ip = ip->handler(ip, r, f);
}

/// Runs a round with the checks of limits and with learning, which are left out where `Frame::skipsChecks`.
[[gnu::noinline]] void executeInFull(Frame& f) {
  const bool usesHeap = f.program->uses.heap;
  f.meter.left = f.limits.steps;
  f.keysDroppedNow = 0;
  f.tablesMatch = false;
  for (const std::size_t hole : f.program->trainedHoles) f.experience[hole].clear();
  if (f.recordBytes() > f.limits.memoryBytes) throw HeapExhausted{};
  f.meter.charge(f.code->cost.steps);
  if (usesHeap) f.heap->clear(f.allowance);
  execute(f);
  if (f.hasHalted) return;
  const std::size_t kept = usesHeap ? f.heap->usedBytes() : 0;
  if (kept + f.scratch.usedBytes() > f.allowance) throw HeapExhausted{};
  if (!f.messageSurelyFits(kept)) {
    if (const std::size_t size = messageSize(*f.program, f.record); size > f.limits.messageBytes) {
      throw Failure{
          fmt::format("the message takes {} bytes, more than the limit of {}", size, inBytes(f.limits.messageBytes)),
          "this sends the most; send less through nbr, share, exchange and spawn", largestSender(*f.program, f.record)};
    }
  }
  f.droppedKeys += f.keysDroppedNow;
  for (const std::size_t hole : f.program->trainedHoles) handOverExperience(f, hole);
}

}  // namespace

Machine::Machine(std::shared_ptr<const Program> program, const Limits& limits) : frame_(std::make_unique<Frame>()) {
  Frame& f = *frame_;
  f.program = std::move(program);
  f.code = f.program->code.get();
  f.registers.resize(f.code->registers.size());
  for (std::size_t i = 0; i < f.registers.size(); ++i) f.registers[i].cell = f.code->registers[i];
  f.arguments.resize(f.code->longestList);
  for (const Hole& hole : f.program->holes) f.deciders.push_back(hole.shipped);
  f.experience.resize(f.program->holes.size());
  f.components.resize(2 * f.code->longestList);
  setLimits(limits);
}

Machine::Machine(Machine&& other) noexcept = default;
Machine& Machine::operator=(Machine&& other) noexcept = default;
Machine::~Machine() = default;

void Machine::run(const Round& round, Cell* next, Heap& heap) {
  Frame& f = *frame_;
  f.scope = {round.neighbours.count, round.neighbours.records, round.previous, next};
  f.round = &round;
  f.record = next;
  f.heap = &heap;
  f.at = &f.code->instructions.back();
  f.callDepth = 0;
  f.draws = {};
  setInputs(f.registers.data(), round);
  if (f.code->clearsRecord) std::fill_n(next, f.program->recordWidth(), Cell{});
  try {
    f.startRound();
    if (f.skipsChecks) {
      execute(f);
    } else {
      executeInFull(f);
    }
  } catch (...) {
    explain(f);
  }
}

void Machine::bind(std::size_t hole, std::shared_ptr<Decider> decider) {
  frame_->deciders.at(hole) = std::move(decider);
}

const std::shared_ptr<Decider>& Machine::decider(std::size_t hole) const { return frame_->deciders.at(hole); }

void Machine::timeSteps(double period) { frame_->stepPeriod = period; }

void Machine::haltAfter(std::optional<std::size_t> hole) { frame_->lastHole = hole; }

bool Machine::takeHalted() { return std::exchange(frame_->hasHalted, false); }

void Machine::setLimits(const Limits& limits) {
  Frame& f = *frame_;
  f.limits = limits;
  f.allowance = limits.memoryBytes - std::min(limits.memoryBytes, f.recordBytes());
  f.stepsAfterRoot = limits.steps - std::min<std::uint64_t>(limits.steps, f.code->cost.steps);
  f.skipsChecks = !f.program->uses.heap && f.program->trainedHoles.empty() && f.allowance > 0 && f.stepsAfterRoot > 0 &&
                  f.messageSurelyFits(0);
  f.resetScratch();
}

void Machine::prefetch() const { shoal::prefetch(frame_.get(), 1); }

std::uint64_t Machine::droppedKeys() const { return frame_->droppedKeys; }
LockstepCounts Machine::lockstepCounts() const { return frame_->lockstepCounts; }

}  // namespace shoal::vm
