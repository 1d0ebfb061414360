#include "sim/core/release_runner.hpp"

#include <algorithm>

#include "sim/core/runner.hpp"
#include "vm/wire/message.hpp"
#include "vm/wire/migration.hpp"

namespace shoal::sim {

ReleaseRunner::ReleaseRunner(const Releases& releases) : releases_(releases) {
  for (std::size_t receiver = 0; receiver < releases.all.size(); ++receiver) {
    machines_.emplace_back(releases.all[receiver].program);
    std::vector<Hearing>& row = hearings_.emplace_back();
    for (std::size_t sender = 0; sender < releases.all.size(); ++sender) {
      const vm::MessageChange change = vm::compareMessages(programOf(sender), programOf(receiver));
      const bool isOutdated = sender < receiver && change != vm::MessageChange::None;
      row.push_back({messageFingerprint(programOf(sender)) == messageFingerprint(programOf(receiver)) && !isOutdated,
                     sender < receiver && change != vm::MessageChange::NewValues});
    }
  }
}

std::uint64_t ReleaseRunner::droppedKeys() const {
  std::uint64_t keys = 0;
  for (const vm::Machine& machine : machines_) keys += machine.droppedKeys();
  return keys;
}

void ReleaseRunner::run(World& world, Vertex vertex, const vm::Round& round, vm::Cell* next, vm::Heap& heap) {
  Rollout::Holder& holder = world.rollout.holders[vertex];
  api::UpdateState& state = holder.state;
  scratch_.clear();
  if (round.previous == nullptr) holder.hasFallback = false;
  for (const vm::Cell* message : std::span(round.neighbours.records, round.neighbours.count)) {
    for (const vm::Cell offer : std::span(message + releases_.offersSlot, 3)) {
      holder.offer(static_cast<std::uint32_t>(offer.num));
    }
  }
  if (state.hasCandidate()) beginTrial(holder, round.previous);

  try {
    runRelease(state.running(), round, carriedTo(state.running(), round.previous), next, heap);
    if (state.countRound()) holder.fallback = std::vector<std::uint8_t>();
  } catch (const Error& error) {
    if (!state.isOnTrial()) throw;
    Rollout::Failures& failures = world.rollout.failures[static_cast<std::uint32_t>(state.running())];
    if (failures.devices++ == 0) failures.first = onDevice(error.diagnostic(), world.devices[vertex], round.time);
    state.refuse(state.running());
    runRelease(state.settled(), round, fallbackOf(holder), next, heap);
  }
  const std::set<std::uint64_t>& refused = state.standing().refused;
  next[releases_.offersSlot] = {static_cast<double>(state.settled())};
  next[releases_.offersSlot + 1] = {static_cast<double>(holder.latest)};
  next[releases_.offersSlot + 2] = {static_cast<double>(refused.empty() ? 0 : *refused.rbegin())};
}

void ReleaseRunner::beginTrial(Rollout::Holder& holder, const vm::Cell* previous) const {
  if (!holder.state.isOnTrial() && previous != nullptr) {
    const Releases::Release& settled = releases_.all[holder.state.settled()];
    holder.fallback.clear();
    vm::ByteWriter out(holder.fallback);
    writeRecord(out, *settled.program, vm::Places::All, previous + settled.slot);
    holder.hasFallback = true;
  }
  holder.state.beginTrial(releases_.all[holder.latest].trialRounds);
}

/// The device's previous record in the layout of this release, or null if it has none.
const vm::Cell* ReleaseRunner::carriedTo(std::size_t release, const vm::Cell* previous) {
  if (previous == nullptr) return nullptr;
  const std::size_t before = releases_.ranIn(previous);
  const vm::Cell* own = previous + releases_.all[before].slot;
  if (before == release) return own;
  vm::Cell* carried = scratch_.allocate(programOf(release).recordWidth());
  carryRecord(programOf(before), own, programOf(release), vm::Places::All, carried, scratch_);
  return carried;
}

/// The device's record from before its trial, or null if it has restarted since.
const vm::Cell* ReleaseRunner::fallbackOf(const Rollout::Holder& holder) {
  if (!holder.hasFallback) return nullptr;
  const vm::Program& settled = programOf(holder.state.settled());
  vm::Cell* restored = scratch_.allocate(settled.recordWidth());
  vm::ByteReader in(holder.fallback);
  readRecord(in, settled, vm::Places::All, restored, scratch_);
  return restored;
}

void ReleaseRunner::runRelease(std::size_t release, const vm::Round& round, const vm::Cell* previous, vm::Cell* next,
                               vm::Heap& heap) {
  const vm::Program& program = programOf(release);
  sensors_.resize(program.sensorWidth);
  for (const vm::Port& port : program.sensors) {
    std::copy_n(round.sensors + findPort(releases_.shown->sensors, port.name)->slot, port.width(),
                &sensors_[port.slot]);
  }
  vm::Round own = round;
  own.sensors = sensors_.data();
  own.previous = previous;
  own.neighbours = heardBy(release, round);
  // The other releases' cells must point at nothing, since records are copied whole.
  std::fill_n(next, releases_.shown->recordWidth(), vm::Cell{});
  heap.clear();
  machines_[release].run(own, next + releases_.all[release].slot, heap);
  show(release, next);
}

vm::Neighbours ReleaseRunner::heardBy(std::size_t release, const vm::Round& round) {
  using vm::Neighbours;
  static constexpr std::array parts{&Neighbours::ids,      &Neighbours::ranges,   &Neighbours::lags,
                                    &Neighbours::vectorsX, &Neighbours::vectorsY, &Neighbours::vectorsZ};
  const Neighbours& all = round.neighbours;
  records_.resize(all.count + vm::fieldBlock);
  for (std::vector<vm::Cell>& column : columns_) column.resize(all.count + vm::fieldBlock);
  Neighbours heard{.records = records_.data()};
  for (std::size_t at = 0; at < all.count; ++at) {
    const vm::Cell* message = translated(release, all.records[at], round.previous);
    if (message == nullptr) continue;
    for (std::size_t part = 0; part < parts.size(); ++part) {
      if (const vm::Cell* column = all.*parts[part]) columns_[part][heard.count] = column[at];
    }
    records_[heard.count++] = message;
  }
  for (std::size_t part = 0; part < parts.size(); ++part) heard.*parts[part] = columns_[part].data();
  return heard;
}

/// The message in the layout of this release, or null if the device does not hear it. `previous` is the device's own.
const vm::Cell* ReleaseRunner::translated(std::size_t release, const vm::Cell* message, const vm::Cell* previous) {
  const std::size_t sender = releases_.ranIn(message);
  const vm::Cell* sent = message + releases_.all[sender].slot;
  if (sender == release) return sent;
  const Hearing hearing = hearings_[release][sender];
  const bool isInherited = hearing.inherits && previous != nullptr && releases_.ranIn(previous) == sender;
  if (!isInherited && !hearing.decodes) return nullptr;
  vm::Cell* record = scratch_.allocate(programOf(release).recordWidth());
  if (isInherited) {
    carryRecord(programOf(sender), sent, programOf(release), vm::Places::Sent, record, scratch_);
    return record;
  }
  bytes_.clear();
  vm::ByteWriter out(bytes_);
  writeRecord(out, programOf(sender), vm::Places::Sent, sent);
  decodeBody(programOf(release), bytes_, record, scratch_);
  return record;
}

void ReleaseRunner::show(std::size_t release, vm::Cell* record) const {
  const vm::Program& program = programOf(release);
  const vm::Program& shown = *releases_.shown;
  const vm::Cell* own = record + releases_.all[release].slot;
  record[releases_.branchSlot] = {static_cast<double>(release + 1)};
  std::copy_n(program.resultCells(own), program.resultType.width(), record + shown.resultSlot);
  for (const vm::Port& port : program.outputs) {
    std::copy_n(own + port.slot, port.width(), record + findPort(shown.outputs, port.name)->slot);
  }
  if (program.uses.nextRound || program.uses.send) {
    std::copy_n(own + program.paceSlot, vm::PaceCells::count, record + shown.paceSlot);
  }
  if (const vm::Port* number = releases_.number) {
    number->mark(record, true);
    *number->cells(record) = {static_cast<double>(release)};
  }
}

}  // namespace shoal::sim
