#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "sim/core/delivery.hpp"
#include "sim/fast/held.hpp"
#include "sim/fast/pages.hpp"
#include "sim/fast/waves.hpp"

namespace shoal::sim {

/// Works out which messages the rounds of moving devices see, a window at a time. It knows a record only by its *row*.
/// The rows are in tables that take turns, each with the records of one period.
template <class Vector>
class Reception {
 public:
  using Entry = Held<Vector>;

  /// One of the window's rounds. Its *number* is the row of its record, less `firstRow()`.
  struct Turn {
    const Entry* held = nullptr;
    std::uint32_t count = 0;
    Vertex vertex = 0;
    std::uint32_t previousRow = 0;
  };
  /// So much of a list is worth loading ahead.
  static constexpr std::size_t usualCount = 20;

  /// The records must outlive it. It only asks the processor to load them.
  Reception(const Plan& plan, std::uint64_t seed, const Records& records, std::size_t tables, std::size_t parts)
      : records_(&records),
        tables_(tables),
        sendings_(plan.scenario.network.deviceCount()),
        receivers_(sendings_.size()) {
    while (parts_.size() < parts) parts_.emplace_back(plan, seed, sendings_.size());
  }

  /// Takes on the state of one for the same devices. It must not have prepared a window itself.
  void goOnFrom(const Reception& other) {
    period_ = other.period_;
    nextRow_ = other.nextRow_;
    firstRow_ = other.firstRow_;
    sendings_ = other.sendings_;
    receivers_ = other.receivers_;
    for (Part& part : parts_) part.held.startPeriod(period_);
    for (Receiver& receiver : receivers_) {
      // After a fresh start, the next period need not follow `period_`. An empty list would then outlast its page.
      if (receiver.page == nullptr) continue;
      const std::span<const Entry> list = receiver.all();
      Entry* copy = parts_.front().held.room(list.size());
      std::ranges::copy(list, copy);
      receiver.held = copy;
      receiver.page = parts_.front().held.keep(list.size());
    }
  }

  /// Brings each device that fires in the window up to its round, and numbers the rounds. Unless it is `inEarnest`, the
  /// devices have afterwards sent and heard nothing new, and there is nothing left to `pull`.
  void prepare(World& world, const Window& window, const Sharing& sharing, bool inEarnest) {
    if (period_ != window.period) {
      period_ = window.period;
      nextRow_ = static_cast<std::uint32_t>(static_cast<std::size_t>(period_) % tables_ * sendings_.size());
      for (Part& part : parts_) part.held.startPeriod(period_);
    }
    noteSendings(world, window, sharing);
    firstRow_ = nextRow_;
    grid_.build(sendings_, *world.plan, world.now, firstRow_, sharing);
    spareAntenna_.reset();
    turns_.resize(grid_.senders().size());
    rounds_.resize(turns_.size());
    for (std::size_t number = 0; number < sharing.parts; ++number) {
      Part& part = parts_[number];
      part.left = sharing.part(number, turns_.size());
      part.awaited.clear();
    }
    inEarnest_ = inEarnest;
    if (inEarnest) {
      nextRow_ += static_cast<std::uint32_t>(turns_.size());
      return;
    }
    for (std::size_t number = 0; number < sharing.parts; ++number) pull(world, number, parts_[number].left.end);
    for (const Turn& turn : turns_) sendings_[turn.vertex] = {Sending(), sendings_[turn.vertex][0]};
  }

  /// Makes the `turns` and `rounds` of one part of the sharing, up to `end` or a little further, and returns how far.
  std::uint32_t pull(const World& world, std::size_t partNumber, std::uint32_t end) {
    Part& part = parts_[partNumber];
    while (part.left.begin < end) pullBatch(world, part);
    return part.left.begin;
  }

  // Of the window that was last prepared, by number.
  std::span<const Turn> turns() const { return turns_; }
  std::span<const Waves::Round> rounds() const { return rounds_; }
  std::uint32_t firstRow() const { return firstRow_; }

  /// As `Delivery::advance`.
  void advance(World& world, double time) {
    // Rounding may put `time` just after the next tick, whose sendings then see the new leg.
    const double latest = world.plan->clock.time(world.now);
    world.topology.startAdvancingSingly();
    for (Vertex vertex = 0; vertex < sendings_.size(); ++vertex) advance(world, vertex, time, latest);
  }
  void forget(Vertex vertex, Tick now) { receivers_[vertex] = {.hearsSince = now}; }

  const LastSendings& sendingsOf(Vertex vertex) const { return sendings_[vertex]; }
  /// What the device's last round saw, and then what was in transit to it.
  std::span<const Entry> held(Vertex vertex) const { return receivers_[vertex].all(); }
  /// Between windows: visits each sending that has reached a live device since then, with its range and vector.
  void forEachHeardSince(const World& world, Vertex vertex, const auto& visit) const {
    if (!spareAntenna_) {
      // A window that has failed is still to come, and its sendings must get the rows that they had.
      grid_.build(sendings_, *world.plan, world.now, firstRow_, {});
      spareAntenna_.emplace(*world.plan, world.seed, true);
    }
    const Device& device = world.devices[vertex];
    Listening listening{.from = std::max(device.firedAt, receivers_[vertex].hearsSince),
                        .until = world.now,
                        .time = world.plan->clock.time(world.now)};
    setTrail(listening.trail, world, vertex, device.index, sendings_[vertex][1]);
    spareAntenna_->hear(grid_, {&listening, 1}, {});
    for (std::size_t i = 0; i < spareAntenna_->end(0); ++i)
      visit(spareAntenna_->sending(grid_, i), spareAntenna_->ranges()[i], spareAntenna_->vector(i));
  }

 private:
  /// What a device keeps from round to round, besides its sendings.
  struct alignas(64) Receiver {
    const Entry* held = nullptr;
    typename Pages<Entry>::Page* page = nullptr;  ///< That holds that list.
    std::uint32_t count = 0;
    std::uint32_t inTransit = 0;  ///< So many more follow in `held`.
    Tick hearsSince = 0;
    std::vector<PastLeg> pastLegs;

    std::span<const Entry> all() const { return {held, count + inTransit}; }
  };

  /// A band of the network. Its alignment keeps threads off each other's cache lines.
  struct alignas(128) Part {
    Part(const Plan& plan, std::uint64_t seed, std::size_t devices) : antenna(plan, seed), merger(devices) {}

    Antenna antenna;
    Merger<Vector> merger;
    Pages<Entry> held;

    // Of the window at hand.
    Pages<std::uint32_t> awaited;
    CausalOrder::Task left;  ///< The rounds still to be pulled.
    std::vector<Listening> batch;
  };

  void advance(World& world, Vertex vertex, double time, double latest) {
    world.topology.advance(vertex, time, [&](const Motion::Leg& leg, double until) {
      receivers_[vertex].pastLegs.push_back({leg, std::min(until, latest)});
    });
  }

  [[gnu::always_inline]] void setTrail(Trail& trail, const World& world, Vertex vertex, std::uint32_t index,
                                       const Sending& last) const {
    trail.past = receivers_[vertex].pastLegs;
    trail.present = &world.topology.motion().leg(vertex);
    trail.index = index;
    trail.first = &last;
  }

  void noteSendings(World& world, const Window& window, const Sharing& sharing) {
    const Clock clock = world.plan->clock;
    const Motion& motion = world.topology.motion();
    const auto fires = [window](const Device& device) {
      return device.alive && device.phase >= window.from && device.phase < window.until;
    };
    // Movers share their scratch space, so one thread makes all the bends.
    world.topology.startAdvancingSingly();
    const double end = clock.time(window.period, window.until);
    for (Vertex vertex = 0; vertex < sendings_.size(); ++vertex) {
      if (motion.nextBend(vertex) > end || !fires(world.devices[vertex])) continue;
      const double time = clock.time(window.period, world.devices[vertex].phase);
      advance(world, vertex, time, time);
    }
    sharing.forEachPart(sendings_.size(), [&](std::size_t /*part*/, CausalOrder::Task vertices) {
      for (Vertex vertex = vertices.begin; vertex < vertices.end; ++vertex) {
        const Device& device = world.devices[vertex];
        if (!fires(device)) continue;
        const double time = clock.time(window.period, device.phase);
        auto& [earlier, later] = sendings_[vertex];
        earlier = later;
        later = {motion.leg(vertex).at(time), time, window.period * clock.ticksPerPeriod() + device.phase,
                 device.index};
      }
    });
  }

  /// A message lasts one round less if its age is more than what `retain` has beyond whole periods.
  void describe(const World& world, std::span<const SendingGrid::Sender> senders, std::vector<Listening>& batch) const {
    const Tick longest = std::min(world.plan->clock.ticksPerPeriod(), world.plan->retain);
    const Tick remainder = world.plan->retain % world.plan->clock.ticksPerPeriod();
    batch.resize(senders.size());
    Listening* listening = batch.data();
    for (const auto [vertex, rank] : senders) {
      const Sending own = grid_.filed().later(rank);
      setTrail(listening->trail, world, vertex, own.index, sendings_[vertex][0]);
      listening->from = std::max(own.tick - longest, receivers_[vertex].hearsSince);
      listening->until = own.tick;
      listening->time = own.time;
      listening->young = own.tick - remainder;
      ++listening;
    }
  }

  /// Asks for what later rounds will read. One round at a time spreads the waits among the work.
  [[gnu::always_inline]] void prefetchAfter(const World& world, std::uint32_t number) const {
    const SendingGrid::Sender* senders = grid_.senders().data();
    const Vertex later = senders[number + 2 * Antenna::batchSize].vertex;
    prefetch(&receivers_[later], 1);
    prefetch(&world.topology.motion().leg(later), 2);
    prefetch(receivers_[senders[number + Antenna::batchSize / 2].vertex].held, usualCount);
    // Devices keep about the same numbers from period to period. So the messages that outlast their links lie near
    // this number in the older tables, and reading those in order is quicker than waiting for each.
    constexpr std::size_t widestStreamed = 8;
    constexpr std::size_t rowsAhead = 200;
    if (records_->width() > widestStreamed) return;
    const vm::Cell* row = (*records_)[number];
    const std::size_t tableCells = sendings_.size() * records_->width();
    for (std::size_t table = 0; table < tables_; ++table)
      prefetch(row, 1, table * tableCells + rowsAhead * records_->width());
  }

  void pullBatch(const World& world, Part& part) {
    const Tick period = period_;
    const Tick length = world.plan->clock.ticksPerPeriod();
    const SendingGrid::Sender* senders = grid_.senders().data();
    const std::uint32_t first = part.left.begin;
    const std::uint32_t end = part.left.begin = std::min<std::uint32_t>(first + Antenna::batchSize, part.left.end);
    describe(world, {senders + first, senders + end}, part.batch);
    const Tick kept = world.plan->retain / length;
    part.antenna.hear(grid_, part.batch, {markOf(period + kept), markOf(period + kept + 1)});

    const std::uint32_t firstRow = firstRow_;
    const std::size_t turns = turns_.size();
    const double stepsPerTick = Waves::steps / static_cast<double>(length + 1);
    for (std::uint32_t number = first; number < end; ++number) {
      if (number + 2 * Antenna::batchSize < part.left.end) prefetchAfter(world, number);
      const std::size_t listener = number - first;
      const auto [vertex, rank] = senders[number];
      Receiver& receiver = receivers_[vertex];
      const std::size_t heard = part.antenna.end(listener) - part.antenna.start(listener);
      std::uint32_t* awaited = part.awaited.room(heard + 1);
      std::uint32_t awaitedCount = 0;
      const auto onHeard = [&](SendingKey key) {
        const std::uint32_t other = rowIn(key) - firstRow;
        awaited[awaitedCount] = other;
        awaitedCount += static_cast<std::uint32_t>(other < turns);
      };
      const std::span<const Entry> before = receiver.all();
      Entry* list = part.held.room(before.size() + heard + 1);
      const std::uint32_t count = part.merger.merge(before.first(receiver.count), before.last(receiver.inTransit),
                                                    part.antenna, listener, list, period, onHeard);
      const auto inTransit =
          static_cast<std::uint32_t>(part.antenna.end(listener) - part.antenna.firstInTransit(listener));
      part.awaited.keep(awaitedCount);
      // Filled where they lie: copying one whose members have just been written stalls the processor.
      Turn& turn = turns_[number];
      turn.held = list;
      turn.count = count;
      turn.vertex = vertex;
      turn.previousRow = grid_.filed().earlier(rank).row;
      Waves::Round& round = rounds_[number];
      round.awaited = awaited;
      round.awaitedCount = awaitedCount;
      round.degree = static_cast<std::uint8_t>(std::min(count, Waves::mostDegree));
      round.step =
          static_cast<std::uint8_t>(static_cast<double>(part.batch[listener].until - period * length) * stepsPerTick);
      auto* page = part.held.keep(count + inTransit);
      if (!inEarnest_) continue;
      if (receiver.page != nullptr) part.held.drop(*receiver.page);
      receiver.held = list;
      receiver.page = page;
      receiver.count = count;
      receiver.inTransit = inTransit;
      receiver.pastLegs.clear();
    }
  }

  const Records* records_;
  std::size_t tables_;
  Tick period_ = -1;
  std::uint32_t nextRow_ = 0;
  // By vertex. Filing gives rows to sendings that are to come, so between windows it changes none.
  mutable std::vector<LastSendings> sendings_;
  std::vector<Receiver> receivers_;
  std::deque<Part> parts_;

  // Of the window at hand. Between windows, `forEachHeardSince` files the sendings again, and then has a
  // `spareAntenna_`.
  mutable SendingGrid grid_;
  mutable std::optional<Antenna> spareAntenna_;
  std::uint32_t firstRow_ = 0;
  bool inEarnest_ = false;
  std::vector<Turn> turns_;
  std::vector<Waves::Round> rounds_;
};

}  // namespace shoal::sim
