// Where every message reaches a fixed set of neighbours at once, the message that a device holds from another is that
// device's latest record. So nothing need be sent.

#include <algorithm>

#include "sim/engine/delivery.hpp"

namespace shoal::sim {
namespace {

class InPlace final : public Delivery {
 public:
  InPlace(const vm::Program& program, std::size_t devices, bool allAtOnce)
      : allAtOnce_(allAtOnce),
        records_(program, devices),
        staged_(program, allAtOnce ? devices : 0),
        sentAt_(devices, never),
        hearsSince_(devices, 0) {}

  void run(World& world, const Inputs& inputs, Crew& crew, const Window& window) override {
    if (allAtOnce_ && window.from > 0) return;
    const bool steady = isSteady(world, window);
    if (steady && steady_.records.empty()) prepareSteady(world, inputs);

    if (world.stages.empty()) {
      Worker& worker = crew.workers().front();
      for (const auto [offset, slot] : world.schedule.firings(window, world.slots)) {
        fire(world, inputs, worker, slot, window.period, offset, steady);
        if (worker.failure) return;
      }
    }
    for (const CausalOrder::Stage& stage : world.stages) {
      crew.run(stage, [&](Worker& worker, CausalOrder::Task task) {
        const Tick start = window.period * world.plan->clock.ticksPerPeriod();
        for (Slot slot = task.begin; slot < task.end; ++slot) {
          const Device& device = world.devices[slot];
          if (device.phase < window.from || device.phase >= window.until) continue;
          // Rounds before a failed one go on, so that the failure reported is the first in time.
          if (worker.failure && worker.failure->precedes(start + device.phase, device.index)) continue;
          fire(world, inputs, worker, slot, window.period, device.phase, steady);
        }
      });
    }
    if (allAtOnce_) publishStaged(world, crew);
  }

  void forget(const World& world, Slot slot) override {
    hearsSince_[slot] = world.now;
    disturbedAt_ = world.now;
  }

  const vm::Cell* record(Slot slot) const override { return records_[slot]; }

  std::vector<Heard> heard(const World& world, Slot slot) const override {
    const FirstLinks& links = world.topology.firstLinks();
    std::vector<Heard> result;
    for (std::size_t link = links.start[slot]; link < links.start[slot + 1]; ++link) {
      const Heard message = heardOver(world, slot, link, true);
      if (message.sentAt >= oldestHeld(world, slot, world.now)) result.push_back(message);
    }
    return result;
  }

  std::unique_ptr<Delivery> converted(const vm::Program& program, const RecordConverter& converter) const override {
    auto copy = std::make_unique<InPlace>(program, sentAt_.size(), allAtOnce_);
    copy->sentAt_ = sentAt_;
    copy->hearsSince_ = hearsSince_;
    copy->disturbedAt_ = disturbedAt_;
    for (Slot slot = 0; slot < sentAt_.size(); ++slot) {
      if (sentAt_[slot] != never) copy->records_.convert(slot, records_[slot], converter);
    }
    return copy;
  }

 private:
  Tick oldestHeld(const World& world, Slot slot, Tick now) const {
    return std::max(now - world.plan->retain, hearsSince_[slot]);
  }

  Heard heardOver(const World& world, Slot slot, std::size_t link, bool withVector) const {
    const FirstLinks& links = world.topology.firstLinks();
    const Slot from = links.to[link];
    Heard message{.from = from, .sentAt = sentAt_[from], .range = links.lengths[link].num, .record = records_[from]};
    if (withVector) {
      const Point here = world.position(slot);
      const Point there = world.position(from);
      message.vector = {there.x - here.x, there.y - here.y};
    }
    return message;
  }

  /// Whether every device hears every neighbour, just as it did a period ago.
  bool isSteady(const World& world, const Window& window) const {
    const Tick period = world.plan->clock.ticksPerPeriod();
    return world.schedule.isPeriodic() && world.dead == 0 && world.plan->retain >= period &&
           window.period * period + window.from >= disturbedAt_ + period;
  }

  /// In a steady network, a device's neighbours look the same in every round.
  void prepareSteady(const World& world, const Inputs& inputs) {
    const FirstLinks& links = world.topology.firstLinks();
    const vm::Uses uses = world.program().uses;
    steady_.resize(links.to.size(), uses, false);
    for (Slot slot = 0; slot < world.devices.size(); ++slot) {
      const Tick phase = world.devices[slot].phase;
      for (std::size_t link = links.start[slot]; link < links.start[slot + 1]; ++link) {
        Heard message = heardOver(world, slot, link, uses.vectors);
        message.sentAt = world.devices[message.from].phase;
        message.sentAt -= message.sentAt < phase ? 0 : world.plan->clock.ticksPerPeriod();
        steady_.set(link, message, phase, uses, world, inputs);
      }
    }
  }

  void gather(const World& world, const Inputs& inputs, Worker& worker, Slot slot, Tick now) const {
    const FirstLinks& links = world.topology.firstLinks();
    const std::size_t first = links.start[slot];
    const std::size_t end = links.start[slot + 1];
    const Tick oldest = oldestHeld(world, slot, now);
    worker.reserve(end - first);
    std::size_t count = 0;
    for (std::size_t link = first; link < end; ++link) {
      const Heard message = heardOver(world, slot, link, worker.uses.vectors);
      if (message.sentAt >= oldest) worker.gather(count++, message, now, world, inputs);
    }
    worker.showGathered(count);
  }

  [[gnu::always_inline]] void fire(World& world, const Inputs& inputs, Worker& worker, Slot slot, Tick period,
                                   Tick offset, bool steady) {
    const Device& device = world.devices[slot];
    if (!device.alive) return;
    const Tick now = period * world.plan->clock.ticksPerPeriod() + offset;
    if (steady) {
      const FirstLinks& links = world.topology.firstLinks();
      const std::size_t first = links.start[slot];
      steady_.show(worker.round.neighbours, first, links.start[slot + 1] - first, worker.uses);
      worker.round.neighbours.ranges = links.lengths.data() + first;
    } else {
      gather(world, inputs, worker, slot, now);
    }

    // A record never moves, so that the steady arrays can point at it. Its old contents move out of the way instead.
    Records& target = allAtOnce_ ? staged_ : records_;
    vm::Heap& heap = target.heap(slot, worker.spareHeap);
    const vm::Cell* previous = records_[slot];
    if (!allAtOnce_) {
      for (std::size_t i = 0; i < records_.width(); ++i) worker.previous[i] = previous[i];
      previous = worker.previous.data();
      if (worker.uses.heap) heap.swap(worker.spareHeap);
      sentAt_[slot] = now;
    }
    worker.round.previous = device.hasRecord() ? previous : nullptr;
    worker.begin(world, inputs, slot, period, offset);
    try {
      worker.machine.run(worker.round, target[slot], heap);
    } catch (const Error& error) {
      worker.fail(error, device);
    }
  }

  void publishStaged(const World& world, Crew& crew) {
    const CausalOrder::Stage all{{0, static_cast<Slot>(world.devices.size())}};
    crew.run(world.stages.empty() ? all : world.stages.front(), [&](Worker& worker, CausalOrder::Task task) {
      if (world.dead == 0) {
        std::copy(staged_[task.begin], staged_[task.end], records_[task.begin]);
      }
      for (Slot slot = task.begin; slot < task.end; ++slot) {
        if (!world.devices[slot].alive) continue;
        if (world.dead > 0) std::copy_n(staged_[slot], staged_.width(), records_[slot]);
        if (worker.uses.heap) records_.heap(slot, worker.spareHeap).swap(staged_.heap(slot, worker.spareHeap));
        sentAt_[slot] = world.devices[slot].firedAt;
      }
    });
  }

  bool allAtOnce_;
  Records records_;
  Records staged_;  ///< Where all fire at once, the new records wait here until all have.
  std::vector<Tick> sentAt_;
  std::vector<Tick> hearsSince_;
  Tick disturbedAt_ = 0;    ///< When a device last started or stopped.
  NeighbourArrays steady_;  ///< By link.
};

}  // namespace

std::unique_ptr<Delivery> deliverInPlace(const World& world) {
  return std::make_unique<InPlace>(world.program(), world.devices.size(),
                                   world.plan->scenario.rounds.schedule == Rounds::Schedule::Sync);
}

}  // namespace shoal::sim
