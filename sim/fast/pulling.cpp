// The short cut for devices that move. Nothing is posted: a round *pulls* its messages, by asking which sendings of the
// last period were in range of its device's trail.
//
// Only its own rounds steer a device, so at the start of a window each one's way is known up to its next round. A
// window therefore has three steps: file where every device sends, work out what each round will see, and run the
// rounds. The second needs no order, and the third only a causal one, so both can use threads.

#include <algorithm>
#include <numeric>

#include "sim/fast/reception.hpp"
#include "sim/fast/short_cuts.hpp"

namespace shoal::sim {
namespace {

/// A window costs a pass over all devices, however brief it is. About this many in a period use up the gain.
constexpr double mostWindowsInAPeriod = 12;
constexpr double mostSpareWindows = 64;
/// Each part has scratch space for every device.
constexpr std::size_t mostParts = 16;

template <class Vector>
class Pulling final : public Delivery {
  using Entry = Held<Vector>;
  using Turn = typename Reception<Vector>::Turn;
  static_assert(ShortCuts::longestHistory <= Entry::periods);

 public:
  Pulling(const Plan& plan, const ShortCuts& shortCuts, std::uint64_t seed)
      : devices_(plan.scenario.network.deviceCount()),
        tables_(shortCuts.history),
        reorders_(shortCuts.reorders),
        threads_(reorders_ ? threadsFor(devices_, shortCuts.threads) : 1),
        pool_(plan, threads_, shortCuts.lockstep ? vm::lockstepWidth : 1),
        records_(*plan.program, devices_ * tables_),
        sentAt_(devices_ * tables_, never),
        sharing_{threads_ == 1 ? 1 : std::min({std::size_t{2} * threads_, devices_ / smallestPart, mostParts}), &pool_},
        reception_(plan, seed, records_, tables_, sharing_.parts),
        waves_(sharing_.parts) {}

  void bind(std::size_t hole, const std::shared_ptr<vm::Decider>& decider) override {
    for (Worker& worker : pool_.workers()) worker.machine.bind(hole, decider);
  }

  void run(World& world, const Inputs& inputs, const Window& window) override {
    for (Worker& worker : pool_.workers()) worker.startWindow(world, window);
    const double share =
        static_cast<double>(window.until - window.from) / static_cast<double>(world.plan->clock.ticksPerPeriod());
    spareWindows_ = std::min(spareWindows_ + share * mostWindowsInAPeriod - 1, mostSpareWindows);
    reception_.prepare(world, window, sharing_, true);
    const std::size_t count = reception_.turns().size();
    reorders_ ? runInWaves(world, inputs, window.period) : runByTime(world, inputs, window.period);
    Statistics::ShortCuts& counted = pool_.workers().front().counted.shortCuts;
    counted.pulled += count;
    counted.reordered += reorders_ ? count : 0;
    if (world.plan->velocity != nullptr) steer(world);
    if (const std::optional<Failure>& failure = pool_.workers().front().failure) undoFrom(world, *failure);
    pool_.checkFailure();
  }

  void draft(World& world, const Inputs& inputs, const std::function<void(Vertex, vm::Round&)>& play) override {
    const Tick period = world.now / world.plan->clock.ticksPerPeriod();
    reception_.prepare(world, {period, 0, 1}, {}, false);
    Worker& worker = pool_.workers().front();
    for (const std::uint32_t number : byTime(world)) {
      gather(world, inputs, worker, number, world.now);
      play(reception_.turns()[number].vertex, worker.draft());
    }
  }

  void advance(World& world, double time) override { reception_.advance(world, time); }
  void forget(const World& world, Vertex vertex) override { reception_.forget(vertex, world.now); }

  const vm::Cell* record(const World& /*world*/, Vertex vertex) const override {
    return records_[reception_.sendingsOf(vertex)[1].row];
  }

  std::vector<Message> posted(const World& world, Vertex vertex) const override {
    const Device& device = world.devices[vertex];
    std::vector<Message> messages;
    if (!device.alive) return messages;
    for (const Entry& held : reception_.held(vertex)) {
      // A later record may have taken the row of one that has expired.
      if (sentAt_[held.row()] < device.firedAt) messages.push_back(open(world, held));
    }
    reception_.forEachHeardSince(world, vertex, [&](const Sending& sending, double range, Point vector) {
      messages.push_back({world.vertices[sending.index], sending.tick, range, vector, records_[sending.row]});
    });
    for (Message& message : messages) {
      // For a program that is loaded later, the vector now stands in for the one at sending.
      if (!hasVectors) message.vector = world.vector(vertex, message.from);
    }
    std::ranges::sort(messages, {}, &Message::sentAt);
    return messages;
  }

  Statistics statistics() const override { return pool_.statistics(); }
  bool isShortCut() const override { return true; }

  /// A device that crosses many ranges in a period must look at the sendings of a wide area.
  bool pays(const World& world) const override {
    constexpr std::size_t mostFast = 32;
    const Scenario& scenario = world.plan->scenario;
    const double limit = 2 * scenario.network.range.value_or(0) / scenario.rounds.period;
    std::size_t fast = 0;
    for (Vertex vertex = 0; vertex < devices_; ++vertex) {
      const Point velocity = world.topology.motion().leg(vertex).velocity;
      fast += static_cast<std::size_t>(dot(velocity, velocity) > limit * limit);
    }
    return fast <= mostFast && spareWindows_ > 0;
  }

  std::unique_ptr<Delivery> converted(const World& world, const RecordConverter& converter) const override {
    const std::optional<ShortCuts> shortCuts = shortCutsFor(*world.plan, {.threads = threads_});
    if (!shortCuts || world.program().uses.vectors != hasVectors) return deliverToInboxes(world, *this, converter);
    auto copy = std::make_unique<Pulling>(*world.plan, *shortCuts, world.seed);
    copy->spareWindows_ = spareWindows_;
    if (!converter) return copy;
    copy->sentAt_ = sentAt_;
    copy->reception_.goOnFrom(reception_);
    copy->records_.convertSent(records_, sentAt_, converter);
    return copy;
  }

 private:
  static constexpr bool hasVectors = !std::is_same_v<Vector, NoVector>;

  /// Threads run what they can within their parts, then across the borders between those, and one runs what is left.
  void runInWaves(World& world, const Inputs& inputs, Tick period) {
    const std::size_t count = reception_.turns().size();
    depths_.assign(count, Waves::unseen);
    const auto runStage = [&](std::size_t tasks, const auto& rangeOf, bool pulls = false) {
      pool_.run(tasks, [&](Worker& worker, std::size_t task) {
        const CausalOrder::Task range = rangeOf(task);
        waves_[task].order(
            reception_.rounds(), depths_, range.begin, range.end,
            [&](std::uint32_t end) { return pulls ? reception_.pull(world, task, end) : range.end; },
            [&](std::span<const std::uint32_t> numbers) { fire(world, inputs, worker, period, numbers); });
      });
    };
    runStage(sharing_.parts, [&](std::size_t part) { return sharing_.part(part, count); }, true);
    if (sharing_.parts == 1) return;
    const auto middle = [&](std::size_t part) { return Sharing{2 * sharing_.parts}.part(2 * part, count).end; };
    runStage(sharing_.parts - 1, [&](std::size_t part) { return CausalOrder::Task{middle(part), middle(part + 1)}; });
    runStage(1, [&](std::size_t /*part*/) { return Sharing().part(0, count); });
  }

  void runByTime(World& world, const Inputs& inputs, Tick period) {
    const std::size_t count = reception_.turns().size();
    reception_.pull(world, 0, static_cast<std::uint32_t>(count));
    // This worker runs each round as it comes, so all may count as one wave.
    depths_.assign(count, 0);
    fire(world, inputs, pool_.workers().front(), period, byTime(world));
  }

  /// The numbers of the window's rounds.
  std::vector<std::uint32_t> byTime(const World& world) const {
    std::vector<std::uint32_t> numbers(reception_.turns().size());
    std::iota(numbers.begin(), numbers.end(), 0);
    std::ranges::sort(numbers, {}, [&](std::uint32_t number) {
      const Device& device = world.devices[reception_.turns()[number].vertex];
      return std::pair<Tick, std::uint32_t>(device.phase, device.index + 0U);
    });
    return numbers;
  }

  void fire(World& world, const Inputs& inputs, Worker& worker, Tick period, std::span<const std::uint32_t> numbers) {
    const Tick start = period * world.plan->clock.ticksPerPeriod();
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if (constexpr std::size_t ahead = 4; i + 2 * ahead < numbers.size()) {
        prefetch(&reception_.turns()[numbers[i + 2 * ahead]], 1);
        const Turn& later = reception_.turns()[numbers[i + ahead]];
        prefetch(later.held, Reception<Vector>::usualCount);
        prefetch(&world.devices[later.vertex], 1);
        prefetch(records_[reception_.firstRow() + numbers[i + ahead]], 1);
      }
      const std::uint32_t number = numbers[i];
      if (i > 0 && depths_[number] != depths_[numbers[i - 1]]) worker.flush();
      const Vertex vertex = reception_.turns()[number].vertex;
      const Device& device = world.devices[vertex];
      const std::size_t row = reception_.firstRow() + number;
      sentAt_[row] = start + device.phase;
      // Rounds before a failed one go on, so that the failure reported is the first in time.
      if (worker.failure && worker.failure->precedes(sentAt_[row], device.index)) continue;
      gather(world, inputs, worker, number, sentAt_[row]);
      worker.begin(worker.draft(), world, inputs, vertex, period, device.phase);
      worker.submit(device, records_[row], records_.heap(row, worker.spareHeap));
    }
    worker.flush();
  }

  [[gnu::always_inline]] void gather(const World& world, const Inputs& inputs, Worker& worker, std::uint32_t number,
                                     Tick now) const {
    const Turn& turn = reception_.turns()[number];
    const std::span<const Entry> all(turn.held, turn.count);
    Gatherer gatherer(worker.draftArrays(), all.size(), worker.uses, world, inputs, now);
    const vm::Cell* cells = records_[0];
    const std::size_t width = records_.width();
    const bool needsSenders = worker.uses.ids || worker.uses.lags || worker.uses.neighbourOracles;
    if (!NeighbourFacts::areUsed(worker.uses)) {
      for (const Entry& held : all) {
        const vm::Cell* record = cells + held.row() * width;
        // The round runs only once its batch is full.
        prefetch(record, 1);
        gatherer.addWithoutFacts(record, held.range);
      }
    } else if (needsSenders) {
      for (const Entry& held : all) gatherer.add(open(world, held));
    } else {
      for (const Entry& held : all)
        gatherer.add({.range = held.range, .vector = vectorOf(held), .record = cells + held.row() * width});
    }
    gatherer.show(worker.draft().neighbours);
    worker.draft().previous = world.devices[turn.vertex].hasRecord() ? records_[turn.previousRow] : nullptr;
  }

  [[gnu::always_inline]] Message open(const World& world, const Entry& held) const {
    return {world.vertices[held.from], sentAt_[held.row()], held.range, vectorOf(held), records_[held.row()]};
  }

  [[gnu::always_inline]] static Point vectorOf(const Entry& held) {
    if constexpr (std::is_same_v<Vector, FlatVector>) return {held.vector.x, held.vector.y};
    if constexpr (std::is_same_v<Vector, Point>) return held.vector;
    return {};
  }

  /// No round of a window sees where another has steered, so this can wait until all have run.
  void steer(World& world) {
    std::optional<Failure>& failure = pool_.workers().front().failure;
    for (Vertex vertex = 0; vertex < devices_; ++vertex) {
      const Sending& sent = reception_.sendingsOf(vertex)[1];
      if (sent.tick < world.now || (failure && failure->precedes(sent.tick, sent.index + 1))) continue;
      try {
        steerBy(world, vertex, records_[sent.row], sent.time);
      } catch (const Error& error) {
        failure = {sent.tick, sent.index, error.diagnostic()};
      }
    }
  }

  /// A run that has failed may still be looked at. Its rounds from the failed one on leave the records before them.
  void undoFrom(const World& world, const Failure& failure) {
    const RecordConverter copy = recordCopier(world.program());
    for (const Turn& turn : reception_.turns()) {
      const auto& [earlier, later] = reception_.sendingsOf(turn.vertex);
      if (!failure.precedes(later.tick, later.index + 1)) continue;
      vm::Heap spare;
      records_.heap(later.row, spare).clear();
      std::fill_n(records_[later.row], records_.width(), vm::Cell{});
      if (earlier.tick == later.tick - world.plan->clock.ticksPerPeriod())
        records_.convert(later.row, records_[earlier.row], copy);
    }
  }

  std::size_t devices_;
  std::size_t tables_;
  bool reorders_;
  unsigned threads_;
  WorkerPool pool_;
  double spareWindows_ = mostSpareWindows;

  Records records_;  ///< This and `sentAt_` are by row.
  std::vector<Tick> sentAt_;
  Sharing sharing_;
  Reception<Vector> reception_;
  std::vector<Waves> waves_;           ///< One for each part.
  std::vector<std::uint32_t> depths_;  ///< By the round's number.
};

}  // namespace

std::unique_ptr<Delivery> deliverByPulling(const Plan& plan, const ShortCuts& shortCuts, std::uint64_t seed) {
  if (!plan.program->uses.vectors) return std::make_unique<Pulling<NoVector>>(plan, shortCuts, seed);
  if (plan.scenario.network.space.dimensions() == 2)
    return std::make_unique<Pulling<FlatVector>>(plan, shortCuts, seed);
  return std::make_unique<Pulling<Point>>(plan, shortCuts, seed);
}

}  // namespace shoal::sim
