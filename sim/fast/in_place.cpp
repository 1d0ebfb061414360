// While the links stay as they were, nothing need be sent. Each device keeps its last few records, and a round works
// out which of each neighbour's it would be holding: the newest that has arrived and was not lost.
//
// The records are in `ShortCuts::history` tables, which take turns. Under a periodic schedule, a table has the records
// of one period. Under `poisson`, each device's rounds alternate between two tables.

#include <algorithm>
#include <array>

#include "sim/fast/firing_list.hpp"
#include "sim/fast/short_cuts.hpp"
#include "sim/fast/steady_links.hpp"
#include "sim/fast/workers.hpp"
#include "sim/models/loss.hpp"

namespace shoal::sim {
namespace {

class InPlace final : public Delivery {
 public:
  /// `order` is null unless the short cuts reorder.
  InPlace(const Plan& plan, const ShortCuts& shortCuts, std::uint64_t seed, std::shared_ptr<const CausalOrder> order)
      : order_(std::move(order)),
        threads_(order_ && order_->stages.front().size() > 1 ? usableThreads(shortCuts.threads) : 1),
        pool_(plan, threads_, shortCuts.lockstep ? vm::lockstepWidth : 1),
        loss_(plan.loss ? 1 : plan.scenario.network.loss, seed),
        devices_(plan.scenario.network.deviceCount()),
        tables_(shortCuts.history),
        records_(*plan.program, devices_ * tables_),
        sentAt_(devices_ * tables_, never),
        hearsSince_(devices_, 0),
        latestTable_(devices_) {}

  void bind(std::size_t hole, const std::shared_ptr<vm::Decider>& decider) override {
    for (Worker& worker : pool_.workers()) worker.machine.bind(hole, decider);
  }

  void run(World& world, const Inputs& inputs, const Window& window) override {
    for (Worker& worker : pool_.workers()) worker.startWindow(world, window);
    const bool steady = turnTo(world, inputs, window);
    const std::uint64_t before = statistics().rounds;
    const bool reorders = order_ && !isBrief(world, window);
    if (reorders) {
      const bool whole = window.until - window.from == world.plan->clock.ticksPerPeriod();
      const auto work = [&](Worker& worker, CausalOrder::Task task) {
        if (steady && whole && !worker.failure) task.begin = runSteady(world, inputs, worker, window.period, task);
        runByVertex(world, inputs, worker, window, task, steady);
      };
      for (const CausalOrder::Stage& stage : order_->stages) {
        pool_.run(stage.size(), [&](Worker& worker, std::size_t task) { work(worker, stage[task]); });
      }
    } else {
      runByTime(world, inputs, pool_.workers().front(), window, steady);
    }
    const std::uint64_t rounds = statistics().rounds - before;
    Statistics::ShortCuts& counted = pool_.workers().front().counted.shortCuts;
    counted.inPlace += rounds;
    counted.reordered += reorders ? rounds : 0;
    counted.steady += steady ? rounds : 0;
    pool_.checkFailure();
  }

  void draft(World& world, const Inputs& inputs, const std::function<void(Vertex, vm::Round&)>& play) override {
    const Tick period = world.now / world.plan->clock.ticksPerPeriod();
    const bool steady = turnTo(world, inputs, {.period = period});
    Worker& worker = pool_.workers().front();
    for (const Vertex vertex : world.vertices) {
      if (!world.devices[vertex].alive) continue;
      steady ? gatherSteady(world, worker, vertex, period) : gatherPeriodic(world, inputs, worker, vertex, world.now);
      worker.draft().previous = world.devices[vertex].hasRecord() ? records_[firstRow_[1] + vertex] : nullptr;
      play(vertex, worker.draft());
    }
  }

  void forget(const World& world, Vertex vertex) override {
    hearsSince_[vertex] = world.now;
    disturbedAt_ = world.now;
  }

  const vm::Cell* record(const World& world, Vertex vertex) const override {
    const Device& device = world.devices[vertex];
    const auto turn = world.schedule.isPeriodic()
                          ? static_cast<std::size_t>(device.firedAt / world.plan->clock.ticksPerPeriod())
                          : latestTable_[vertex];
    return records_[turn % tables_ * devices_ + vertex];
  }

  std::vector<Message> posted(const World& world, Vertex vertex) const override {
    const FirstLinks& links = world.topology.firstLinks();
    std::vector<Message> messages;
    for (std::size_t link = links.start[vertex]; link < links.start[vertex + 1]; ++link) {
      const std::uint64_t key = loss_.linkKey(world.devices[links.to[link]].index, world.devices[vertex].index);
      for (std::size_t row = links.to[link]; row < sentAt_.size(); row += devices_) {
        if (sentAt_[row] >= oldestHeld(world, vertex, world.now) &&
            !loss_.onLink(world.firstLosses.get(), link)
                 .strikes(key, loss_.sendingKey(sentAt_[row] / world.plan->clock.ticksPerPeriod()))) {
          messages.push_back(messageOver(world, vertex, link, row, true));
        }
      }
    }
    std::ranges::sort(messages, {}, &Message::sentAt);
    return messages;
  }

  Statistics statistics() const override { return pool_.statistics(); }
  bool isShortCut() const override { return true; }

  std::unique_ptr<Delivery> converted(const World& world, const RecordConverter& converter) const override {
    const std::optional<ShortCuts> shortCuts = shortCutsFor(*world.plan, {.threads = threads_});
    if (!shortCuts || shortCuts->latestOnly) return deliverToInboxes(world, *this, converter);
    auto copy = std::make_unique<InPlace>(*world.plan, *shortCuts, world.seed, shortCuts->reorders ? order_ : nullptr);
    if (!converter) return copy;
    copy->sentAt_ = sentAt_;
    copy->hearsSince_ = hearsSince_;
    copy->latestTable_ = latestTable_;
    copy->disturbedAt_ = disturbedAt_;
    copy->records_.convertSent(records_, sentAt_, converter);
    return copy;
  }

 private:
  /// Returns whether the window is steady.
  bool turnTo(const World& world, const Inputs& inputs, const Window& window) {
    for (std::size_t age = 0; age < tables_; ++age) {
      firstRow_[age] = (static_cast<std::size_t>(window.period) + tables_ - age) % tables_ * devices_;
      sendingKeys_[age] = loss_.sendingKey(window.period - static_cast<Tick>(age));
    }
    const bool steady = SteadyLinks::serve(world, window, disturbedAt_);
    if (steady && !steady_.isPrepared()) {
      routes_ = std::vector<std::uint64_t>();
      steady_.prepare(world, inputs, records_);
    }
    if (!steady && world.schedule.isPeriodic() && routes_.empty()) prepareRoutes(world);
    return steady;
  }

  /// The causal order looks at every device, which is wasted on a window in which few fire, as between two events.
  static bool isBrief(const World& world, const Window& window) {
    if (world.plan->scenario.rounds.schedule == Rounds::Schedule::Sync) return window.from > 0;
    return window.until - window.from < world.plan->clock.ticksPerPeriod() / 64;
  }

  void runByTime(World& world, const Inputs& inputs, Worker& worker, const Window& window, bool steady) {
    const FirstLinks& links = world.topology.firstLinks();
    const std::span<const Firing> firings = firings_.within(window, world);
    for (std::size_t i = 0; i < firings.size() && !worker.failure; ++i) {
      // This order jumps all over the network, so waiting for memory would take longer than the rounds.
      if (constexpr std::size_t ahead = 4; i + 2 * ahead < firings.size()) {
        prefetch(&links.start[firings[i + 2 * ahead].vertex], 2);
        const Vertex soon = firings[i + ahead].vertex;
        prefetch(&world.devices[soon], 1);
        prefetch(links.to.data() + links.start[soon], 16);
        prefetch(links.lengths.data() + links.start[soon], 16);
      }
      fire(world, inputs, worker, firings[i].vertex, window.period, firings[i].offset, steady);
      // The next round may read this one's record. Only `gatherLatest` tests for that, and flushes by itself.
      if (world.schedule.isPeriodic()) worker.flush();
    }
    worker.flush();
  }

  void runByVertex(World& world, const Inputs& inputs, Worker& worker, const Window& window, CausalOrder::Task task,
                   bool steady) {
    const Tick start = window.period * world.plan->clock.ticksPerPeriod();
    for (Vertex vertex = task.begin; vertex < task.end; ++vertex) {
      const Device& device = world.devices[vertex];
      if (order_->startsWave[vertex] != 0) worker.flush();
      if (device.phase < window.from || device.phase >= window.until) continue;
      // Rounds before a failed one go on, so that the failure reported is the first in time.
      if (worker.failure && worker.failure->precedes(start + device.phase, device.index)) continue;
      fire(world, inputs, worker, vertex, window.period, device.phase, steady);
    }
    worker.flush();
  }

  /// `runByVertex` for a whole steady period, with all that is the same for every device taken out of the loop. Returns
  /// the vertex where it stopped, which is the task's end unless a round failed.
  Vertex runSteady(World& world, const Inputs& inputs, Worker& worker, Tick period, CausalOrder::Task task) {
    const Clock clock = world.plan->clock;
    const Tick start = period * clock.ticksPerPeriod();
    const FirstLinks& links = world.topology.firstLinks();
    const std::size_t* firstLink = links.start.data();
    const vm::Cell* const* linkedRecords = steady_.records(period);
    const vm::Cell* lengths = links.lengths.data();
    Tick* sentAt = &sentAt_[firstRow_[0]];
    const std::size_t width = records_.width();
    vm::Cell* next = records_[firstRow_[0] + task.begin];
    const vm::Cell* previous = records_[firstRow_[1] + task.begin];
    const vm::Uses uses = worker.uses;
    const bool readsMore = NeighbourFacts::areUsed(uses) || uses.position || uses.random || uses.heap ||
                           inputs.sensors.width() + inputs.oracles.width() > 0;
    const bool large = devices_ > 2000;
    const bool huge = devices_ > 20'000;
    const double deltaTime = clock.seconds(clock.ticksPerPeriod());
    const std::uint8_t* startsWave = order_->startsWave.data();
    vm::Heap* heap = &worker.spareHeap;

    Vertex vertex = task.begin;
    for (Device* device = &world.devices[vertex]; vertex < task.end;
         ++vertex, ++device, next += width, previous += width) {
      if (startsWave[vertex] != 0) worker.flush();
      if (worker.failure) break;
      const std::size_t first = firstLink[vertex];
      if (large) {
        // Links are read in order, and records anywhere within a few thousand vertices.
        prefetch(linkedRecords + first, 16, 256);
        prefetch(lengths + first, 16, 256);
        prefetch(device, 1, 32);
        prefetch(next, 1, 64 * width);
        if (huge) prefetch(previous, 1, 4096 * width);
      }
      vm::Round& round = worker.draft();
      const double time = clock.time(period, device->phase);
      round.begin({.id = device->id, .time = time, .sinceLast = deltaTime}, {}, [] { return Point(); });
      round.previous = previous;
      round.neighbours.count = firstLink[vertex + 1] - first;
      round.neighbours.records = linkedRecords + first;
      round.neighbours.ranges = lengths + first;
      if (readsMore) [[unlikely]] {
        worker.fill(round, world, inputs, vertex, time, deltaTime);
        steady_.facts().show(round.neighbours, first, uses);
        heap = &records_.heap(firstRow_[0] + vertex, worker.spareHeap);
        // Past the task's end, another thread may be at work.
        if (const Vertex soon = vertex + vm::lockstepWidth; uses.heap && soon < task.end) {
          records_.prefetchHeap(firstRow_[0] + soon);
          records_.prefetchHeap(firstRow_[1] + soon);
        }
      }
      sentAt[vertex] = device->firedAt = start + device->phase;
      ++device->rounds;
      worker.submit(*device, next, *heap);
    }
    worker.flush();
    return vertex;
  }

  void fire(World& world, const Inputs& inputs, Worker& worker, Vertex vertex, Tick period, Tick offset, bool steady) {
    const Device& device = world.devices[vertex];
    const bool periodic = world.schedule.isPeriodic();
    const std::size_t last = vertex + (periodic ? firstRow_[1] : latestTable_[vertex] * devices_);
    const std::size_t next = vertex + (periodic ? firstRow_[0] : (latestTable_[vertex] ^ 1U) * devices_);
    if (!device.alive) {
      if (periodic) skipTurn(last, next, worker);
      return;
    }
    const Tick now = period * world.plan->clock.ticksPerPeriod() + offset;
    if (steady) {
      gatherSteady(world, worker, vertex, period);
    } else if (periodic) {
      gatherPeriodic(world, inputs, worker, vertex, now);
    } else {
      gatherLatest(world, inputs, worker, vertex, now);
      latestTable_[vertex] ^= 1U;
    }
    worker.draft().previous = device.hasRecord() ? records_[last] : nullptr;
    worker.begin(worker.draft(), world, inputs, vertex, period, offset);
    sentAt_[next] = now;
    worker.submit(device, records_[next], records_.heap(next, worker.spareHeap));
  }

  /// Where messages can be lost, the tables reach back as far as any is retained. Elsewhere they do not, so a dead
  /// device's last message moves on from table to table.
  void skipTurn(std::size_t last, std::size_t next, Worker& worker) {
    if (loss_.isPossible()) sentAt_[next] = never;
    if (loss_.isPossible() || sentAt_[next] == sentAt_[last]) return;
    sentAt_[next] = sentAt_[last];
    vm::Heap& heap = records_.heap(next, worker.spareHeap);
    heap.clear();
    heap.copy({records_[last], records_.width()}, records_[next]);
  }

  [[gnu::always_inline]] void gatherSteady(const World& world, Worker& worker, Vertex vertex, Tick period) const {
    steady_.show(worker.draft().neighbours, world.topology.firstLinks(), vertex, period, worker.uses);
  }

  void gatherLatest(const World& world, const Inputs& inputs, Worker& worker, Vertex vertex, Tick now) const {
    const FirstLinks& links = world.topology.firstLinks();
    const std::size_t end = links.start[vertex + 1];
    const Tick oldest = oldestHeld(world, vertex, now);
    const bool withVectors = worker.uses.vectors;
    Tick newest = world.devices[vertex].firedAt;
    Gatherer gatherer(worker.draftArrays(), end - links.start[vertex], worker.uses, world, inputs, now);
    for (std::size_t link = links.start[vertex]; link < end; ++link) {
      const std::size_t row = latestTable_[links.to[link]] * devices_ + links.to[link];
      if (sentAt_[row] >= oldest) gatherer.add(messageOver(world, vertex, link, row, withVectors));
      newest = std::max(newest, sentAt_[row]);
    }
    gatherer.show(worker.draft().neighbours);
    worker.await(newest);
  }

  void gatherPeriodic(const World& world, const Inputs& inputs, Worker& worker, Vertex vertex, Tick now) const {
    const FirstLinks& links = world.topology.firstLinks();
    const std::size_t end = links.start[vertex + 1];
    const Tick oldest = oldestHeld(world, vertex, now);
    const bool withVectors = worker.uses.vectors;
    const Loss usual = loss_;
    const std::vector<double>* chances = world.firstLosses.get();
    Gatherer gatherer(worker.draftArrays(), end - links.start[vertex], worker.uses, world, inputs, now);
    for (std::size_t link = links.start[vertex]; link < end; ++link) {
      const std::uint64_t route = routes_[link];
      const Loss loss = usual.onLink(chances, link);
      for (std::size_t age = route & Loss::freeBits; age < tables_; ++age) {
        const std::size_t row = firstRow_[age] + links.to[link];
        if (loss.strikes(route, sendingKeys_[age]) || sentAt_[row] < oldest) [[unlikely]]
          continue;
        gatherer.add(messageOver(world, vertex, link, row, withVectors));
        break;
      }
    }
    gatherer.show(worker.draft().neighbours);
  }

  /// How many periods back the sender's newest message to have arrived was sent, when the receiver fires.
  std::size_t ageOver(const Plan& plan, const Device& sender, const Device& receiver) const {
    const Tick length = plan.clock.ticksPerPeriod();
    const Tick periods = (sender.phase + plan.transit - receiver.phase + length - 1) / length;
    return std::min(static_cast<std::size_t>(periods), tables_);
  }

  void prepareRoutes(const World& world) {
    const FirstLinks& links = world.topology.firstLinks();
    routes_.reserve(links.to.size());
    for (Vertex vertex = 0; vertex < devices_; ++vertex) {
      for (std::size_t link = links.start[vertex]; link < links.start[vertex + 1]; ++link) {
        const Device& sender = world.devices[links.to[link]];
        routes_.push_back(loss_.linkKey(sender.index, world.devices[vertex].index) |
                          ageOver(*world.plan, sender, world.devices[vertex]));
      }
    }
  }

  Tick oldestHeld(const World& world, Vertex vertex, Tick now) const {
    return std::max(now - world.plan->retain, hearsSince_[vertex] - world.plan->delay);
  }

  [[gnu::always_inline]] Message messageOver(const World& world, Vertex vertex, std::size_t link, std::size_t row,
                                             bool withVector) const {
    const FirstLinks& links = world.topology.firstLinks();
    Message message{
        .from = links.to[link], .sentAt = sentAt_[row], .range = links.lengths[link].num, .record = records_[row]};
    if (withVector) message.vector = world.vector(vertex, message.from);
    return message;
  }

  std::shared_ptr<const CausalOrder> order_;
  unsigned threads_;
  WorkerPool pool_;
  FiringList firings_;
  Loss loss_;
  std::size_t devices_;
  std::size_t tables_;
  Records records_;  ///< This and `sentAt_` are by row: table after table.
  std::vector<Tick> sentAt_;
  std::vector<Tick> hearsSince_;
  Tick disturbedAt_ = 0;  ///< When a device last started or stopped.

  std::vector<std::uint8_t> latestTable_;  ///< For `poisson`.

  // For a periodic schedule. The arrays are by age: for this period, the one before, and so on.
  std::array<std::size_t, ShortCuts::longestHistory> firstRow_{};
  std::array<std::uint64_t, ShortCuts::longestHistory> sendingKeys_{};
  std::vector<std::uint64_t> routes_;  ///< Each link's key for `Loss`, with `ageOver` in its free bits.

  SteadyLinks steady_;
};

}  // namespace

std::unique_ptr<Delivery> deliverInPlace(const Plan& plan, const ShortCuts& shortCuts, std::uint64_t seed,
                                         Layout& layout) {
  std::shared_ptr<CausalOrder> order;
  if (shortCuts.reorders) {
    // Several parts for each thread, in case some take longer.
    const unsigned threads = threadsFor(layout.size(), shortCuts.threads);
    const std::size_t parts = threads == 1 ? 1 : std::min(layout.size() / smallestPart, std::size_t{4} * threads);
    const Schedule schedule(plan.scenario.rounds.schedule, plan.clock, seed);
    order = std::make_shared<CausalOrder>(causalOrder(layout, schedule, parts));
    layout = layout.reordered(std::exchange(order->vertices, {}));
  }
  return std::make_unique<InPlace>(plan, shortCuts, seed, std::move(order));
}

}  // namespace shoal::sim
