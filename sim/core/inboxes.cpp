// The plain engine's rounds. A device takes the messages that have reached its inbox, runs, and posts its new record to
// the inboxes of the devices in range. That record is kept once, in a pool, for as long as anything refers to it.

#include <algorithm>
#include <span>
#include <unordered_map>
#include <utility>

#include "sim/core/mail.hpp"
#include "sim/core/program_runner.hpp"
#include "sim/core/radio.hpp"
#include "sim/core/round_queue.hpp"
#include "sim/fast/latest_messages.hpp"
#include "sim/models/loss.hpp"

namespace shoal::sim {
namespace {

template <class Entry>
class Inboxes final : public Delivery, Mail<Entry> {
  using Mail<Entry>::inboxes_, Mail<Entry>::pool_;
  using Mail<Entry>::afterPosting, Mail<Entry>::discardArrived, Mail<Entry>::listen, Mail<Entry>::receive,
      Mail<Entry>::receiveAsleep;
  using Mail<Entry>::hasVectors, Mail<Entry>::isLarge, Mail<Entry>::open, Mail<Entry>::post,
      Mail<Entry>::prefetchNextRounds;
  using Inbox = sim::Inbox<Entry>;
  using Header = MessagePool::Header;

 public:
  explicit Inboxes(const World& world, bool latestOnly = false)
      : Mail<Entry>(world),
        runner_(*world.plan),
        programs_(programRunnerFor(*world.plan, runner_.machine)),
        radio_(Radio::of(world)),
        loss_(radio_ ? 0 : world.plan->scenario.network.loss, world.seed),
        queue_(world.now, world.plan->clock.ticksPerTurn()),
        lastSent_(world.plan->pacer.rules().sendsOnlyChanges ? world.devices.size() : 0) {
    if (latestOnly) latest_.emplace(world.devices.size());
    for (std::uint32_t index = 0; index < world.vertices.size() && !world.pacing; ++index) {
      queue_.push({world.schedule.firstFrom(index, world.now), index, world.vertices[index]});
    }
  }

  Inboxes(const World& world, const Delivery& before, const RecordConverter& converter) : Inboxes(world) {
    if (!converter) return;
    std::unordered_map<const vm::Cell*, MessageNumber> copies;
    const auto refer = [&](const vm::Cell* record, Tick sentAt, float lifetime = 0) {
      const auto [entry, isNew] = copies.try_emplace(record);
      if (isNew) {
        entry->second = pool_.allocate(sentAt);
        pool_.records.convert(entry->second, record, converter);
      }
      Header& header = pool_.headers[entry->second];
      ++header.references;
      header.lifetime = std::max(header.lifetime, lifetime);
      return entry->second;
    };
    for (Vertex vertex = 0; vertex < inboxes_.size(); ++vertex) {
      const Device& device = world.devices[vertex];
      Inbox& inbox = inboxes_[vertex];
      if (device.hasRecord()) inbox.own = refer(before.record(world, vertex), device.firedAt);
      for (const Message& message : before.posted(world, vertex)) {
        post(vertex, world.devices[message.from].index, refer(message.record, message.sentAt, message.lifetime),
             message.range, message.vector);
      }
    }
    // These come last, since their times of sending are known only where an inbox has them too.
    for (Vertex vertex = 0; vertex < lastSent_.size(); ++vertex) {
      if (const vm::Cell* sent = before.lastSent(vertex)) lastSent_[vertex] = refer(sent, 0);
    }
  }

  void bind(std::size_t hole, const std::shared_ptr<vm::Decider>& decider) override { programs_->bind(hole, decider); }

  void run(World& world, const Inputs& inputs, const Window& window) override {
    const Tick start = window.period * world.plan->clock.ticksPerPeriod();
    if (window.from == 0 && !world.pacing) runner_.budget.startPeriod();
    if (world.now == 0 && runner_.preview != nullptr && runner_.preview->knowsNeighbours) sendBlanks(world);
    if (world.pacing) return runPaced(world, inputs, window.period, start + window.until);
    while (const DueRound* next = queue_.popBefore(start + window.until)) {
      const auto [now, index, vertex] = *next;
      if (isLarge()) prefetchNextRounds(world, queue_);
      if (world.devices[vertex].alive) {
        fire(world, inputs, vertex, window.period, now - start);
      } else {
        discardArrived(world, inboxes_[vertex], now);
      }
      queue_.push({world.schedule.after(index, now), index, vertex});
    }
  }

  void draft(World& world, const Inputs& inputs, const std::function<void(Vertex, vm::Round&)>& play) override {
    const Tick now = world.now;
    world.topology.advance(world.plan->clock.time(now));
    for (const Vertex vertex : world.vertices) {
      if (!world.devices[vertex].alive || (world.pacing && world.pacing->isExhausted(vertex, now))) continue;
      if (world.pacing && world.pacing->takeDeparture(vertex, now)) receiveAsleep(world, vertex, now);
      if (world.pacing && world.pacing->isTimeToSense(vertex, now)) {
        world.pacing->sense(world, vertex, now, runner_.sensedAt(world, inputs, vertex, world.plan->clock.time(now)));
      }
      if (world.pacing && !world.pacing->isDue(vertex, now)) continue;
      if (latest_) {
        gatherLatest(world, inputs, vertex, now);
      } else {
        receive(world, inboxes_[vertex], now);
        gather(world, inputs, inboxes_[vertex], now);
      }
      round_.previous = pool_.recordOrNull(inboxes_[vertex].own);
      play(vertex, round_);
    }
  }

  void forget(const World& world, Vertex vertex) override { forgetAt(world, vertex, world.now); }

  const vm::Cell* record(const World& /*world*/, Vertex vertex) const override {
    return pool_.records[inboxes_[vertex].own];
  }

  const vm::Cell* lastSent(Vertex vertex) const override {
    return lastSent_.empty() ? nullptr : pool_.recordOrNull(lastSent_[vertex]);
  }

  std::vector<Message> posted(const World& world, Vertex vertex) const override {
    std::vector<Message> messages;
    if (latest_)
      latest_->forEachHeld(world, pool_, vertex, world.now, [&](const Message& held) { messages.push_back(held); });
    for (const Entry& entry : inboxes_[vertex].entries) messages.push_back(open(world, entry));
    for (Message& message : messages) {
      // For a program that is loaded later, the vector now stands in for the one at sending.
      if (!hasVectors) message.vector = world.vector(vertex, message.from);
    }
    std::ranges::sort(messages, {}, &Message::sentAt);
    return messages;
  }

  Statistics statistics() const override {
    Statistics all = runner_.statistics();
    all.droppedKeys = programs_->droppedKeys();
    return all;
  }
  bool isShortCut() const override { return latest_.has_value(); }

  std::unique_ptr<Delivery> converted(const World& world, const RecordConverter& converter) const override {
    return deliverToInboxes(world, *this, converter);
  }

 private:
  void forgetAt(const World& world, Vertex vertex, Tick now) {
    Inbox& inbox = inboxes_[vertex];
    if (world.pacing) runner_.budget.remove(pool_.records.heap(inbox.own, runner_.spareHeap));
    pool_.release(std::exchange(inbox.own, noMessage));
    if (!lastSent_.empty()) pool_.release(std::exchange(lastSent_[vertex], noMessage));
    discardArrived(world, inbox, now);
    if (latest_) latest_->forget(vertex, now);
  }

  [[gnu::always_inline]] void prefetchAppointments(const World& world, const Inputs& inputs) const {
    const RoundQueue& queue = world.pacing->queue();
    if (const DueRound* later = queue.peek(3)) {
      prefetch(static_cast<const char*>(world.pacing->stateOf(later->vertex)), 128);
      prefetch(inputs.sensors[later->vertex], 1);
      prefetch(&world.devices[later->vertex], 1);
      prefetch(&inboxes_[later->vertex], 1);
    }
    latest_ ? latest_->prefetchFor(world, pool_, queue) : prefetchNextRounds(world, queue);
  }

  void runPaced(World& world, const Inputs& inputs, Tick period, Tick end) {
    Pacing& pacing = *world.pacing;
    const Clock& clock = world.plan->clock;
    while (const DueRound* next = pacing.nextBefore(world, end)) {
      const auto [now, index, vertex] = *next;
      if (isLarge()) prefetchAppointments(world, inputs);
      if (world.devices[vertex].alive && pacing.isExhausted(vertex, now)) {
        world.topology.advance(clock.time(now));
        world.setAlive(vertex, false, now, clock.time(now));
        forgetAt(world, vertex, now);
      }
      if (pacing.takeDeparture(vertex, now)) receiveAsleep(world, vertex, now);
      if (pacing.isTimeToSense(vertex, now)) {
        pacing.sense(world, vertex, now, runner_.sensedAt(world, inputs, vertex, clock.time(now)));
      }
      if (pacing.isDue(vertex, now)) fire(world, inputs, vertex, period, now - period * clock.ticksPerPeriod());
      pacing.renew(world, vertex, now);
    }
  }

  void fire(World& world, const Inputs& inputs, Vertex vertex, Tick period, Tick offset) {
    const Tick now = period * world.plan->clock.ticksPerPeriod() + offset;
    const double time = world.plan->clock.time(period, offset);
    Inbox& inbox = inboxes_[vertex];
    const MessageNumber message = pool_.allocate(now);  // First, since the records may move.
    std::span<const Contact> contacts;
    if (latest_) {
      gatherLatest(world, inputs, vertex, now);
    } else {
      contacts = collect(world, inputs, vertex, now, time);
    }
    round_.previous = pool_.recordOrNull(inbox.own);
    runner_.begin(round_, world, inputs, vertex, period, offset);
    if (runner_.sensing) runner_.sensing->apply(world, round_, world.devices[vertex]);
    if (runner_.preview != nullptr) runner_.preview->beforeRound(round_);
    evaluate(world, vertex, message);
    pool_.headers[message].references = 1;
    const bool sends = !world.pacing || pace(world, vertex, message, now);
    pool_.release(std::exchange(inbox.own, message));

    if (world.plan->velocity != nullptr) steerBy(world, vertex, pool_.records[message], time);
    const bool oncePerPeriod = world.schedule.isPeriodic() && !(world.pacing && world.plan->leavesSchedule());
    if (sends && latest_) return latest_->send(world, pool_, vertex, message);
    if (sends && world.plan->sendsMessages()) send(world, vertex, message, oncePerPeriod ? period : now, contacts);
  }

  /// Gives the round its neighbours' messages, and returns the links on which it will send.
  [[gnu::always_inline]] std::span<const Contact> collect(World& world, const Inputs& inputs, Vertex vertex, Tick now,
                                                          double time) {
    Inbox& inbox = inboxes_[vertex];
    if (isLarge()) {
      for (const Entry& entry : inbox.entries) {
        prefetch(&pool_.headers[entry.message], 1);
        prefetch(pool_.records[entry.message], 1);
      }
    }
    world.topology.advance(time);
    const std::span<const Contact> contacts =
        radio_ ? radio_->contacts(world, vertex, time, hasVectors) : world.topology.contacts(vertex, time, hasVectors);
    if (isLarge()) {
      for (const Contact& contact : contacts) {
        prefetch(&inboxes_[contact.to], 1);
        if (loss_.isPossible()) prefetch(&world.devices[contact.to], 1);
      }
    }
    receive(world, inbox, now);
    if (isLarge()) {
      for (const Contact& contact : contacts) {
        prefetch(inboxes_[contact.to].entries.data(), 1, inboxes_[contact.to].entries.size());
      }
    }

    gather(world, inputs, inbox, now);
    return contacts;
  }

  void gatherLatest(const World& world, const Inputs& inputs, Vertex vertex, Tick now) {
    const std::vector<std::size_t>& firstLink = world.topology.firstLinks().start;
    Gatherer gatherer(arrays_, firstLink[vertex + 1] - firstLink[vertex], runner_.uses, world, inputs, now);
    if (NeighbourFacts::areUsed(runner_.uses)) {
      latest_->forEachHeld(world, pool_, vertex, now, [&](const Message& held) { gatherer.add(held); });
    } else {
      latest_->forEachHeld(world, pool_, vertex, now,
                           [&](const Message& held) { gatherer.addWithoutFacts(held.record, held.range); });
    }
    gatherer.show(round_.neighbours);
    ++runner_.counted.shortCuts.inPlace;
  }

  void gather(const World& world, const Inputs& inputs, const Inbox& inbox, Tick now) {
    Gatherer gatherer(arrays_, inbox.held, runner_.uses, world, inputs, now);
    const bool withFacts = NeighbourFacts::areUsed(runner_.uses);
    for (const Entry& entry : std::span(inbox.entries).first(inbox.held)) {
      gatherer.add(withFacts ? open(world, entry)
                             : Message{.range = entry.range, .record = pool_.records[entry.message]});
    }
    gatherer.show(round_.neighbours);
  }

  void evaluate(World& world, Vertex vertex, MessageNumber message) {
    vm::Heap& heap = pool_.records.heap(message, runner_.spareHeap);
    ++runner_.counted.rounds;
    try {
      programs_->run(world, vertex, round_, pool_.records[message], heap);
    } catch (const Error& error) {
      throw Error(onDevice(error.diagnostic(), world.devices[vertex], round_.time));
    }
    if (!runner_.uses.heap) return;
    runner_.budget.add(heap);
    if (runner_.budget.isExceeded()) throw Error(runner_.budget.fault());
  }

  void sendBlanks(World& world) {
    for (Vertex vertex = 0; vertex < inboxes_.size(); ++vertex) {
      send(world, vertex, pool_.allocate(-world.plan->clock.ticksPerPeriod()), 0,
           world.topology.contacts(vertex, 0, hasVectors));
    }
  }

  /// Decides what follows from the round that made `message`, and returns whether that is to be sent.
  bool pace(World& world, Vertex vertex, MessageNumber message, Tick now) {
    const MessageNumber previous = inboxes_[vertex].own;
    const vm::PaceDecision decision = world.pacing->afterRound(world, vertex, now,
                                                               {.time = round_.time,
                                                                .period = runner_.periodOf(world, vertex, round_.time),
                                                                .record = pool_.records[message],
                                                                .previous = round_.previous,
                                                                .lastSent = lastSent(vertex)});
    runner_.budget.remove(pool_.records.heap(previous, runner_.spareHeap));
    pool_.headers[message].lifetime = decision.lifetime;
    if (decision.sends && !lastSent_.empty()) {
      ++pool_.headers[message].references;
      pool_.release(std::exchange(lastSent_[vertex], message));
    }
    if (decision.wakesOnChange) listen(world, vertex, 0, now);
    if (decision.wakesOnChange && runner_.sensesDrift()) {
      world.pacing->watchSensors(vertex, runner_.sensedBy(world, vertex, round_));
    }
    return decision.sends;
  }

  /// `when` is as for `Loss::sendingKey`.
  void send(World& world, Vertex vertex, MessageNumber message, Tick when, std::span<const Contact> contacts) {
    if (radio_) contacts = radio_->transmit(world, vertex, round_.time, when, contacts);
    const std::uint32_t sender = world.devices[vertex].index;
    const Loss loss = loss_;
    const std::uint64_t sending = loss.sendingKey(when);
    const bool isPaced = world.pacing.has_value();
    std::uint32_t copies = 0;
    for (const Contact& contact : contacts) {
      if (loss.isPossible() && loss.strikes(loss.linkKey(sender, world.devices[contact.to].index), sending)) continue;
      post(contact.to, sender, message, contact.length, contact.vector);
      ++copies;
      if (isPaced) afterPosting(world, contact.to, pool_.headers[message].sentAt);
    }
    pool_.headers[message].references += copies;
  }

  Runner runner_;
  std::unique_ptr<ProgramRunner> programs_;
  std::unique_ptr<Radio> radio_;  ///< If there is one, it decides the losses too.
  Loss loss_;
  /// Every device's next round, unless the world has a `Pacing`. A dead one's only empties its inbox.
  RoundQueue queue_;
  vm::Round round_;
  NeighbourArrays arrays_;
  std::optional<LatestMessages> latest_;  ///< If there is one, the inboxes stay empty.
  std::vector<MessageNumber> lastSent_;   ///< By vertex, if devices send only changes.
};

std::unique_ptr<Delivery> makeInboxes(const World& world, const auto&... more) {
  if (!world.program().uses.vectors) return std::make_unique<Inboxes<ShortEntry>>(world, more...);
  if (world.topology.space().dimensions() == 2)
    return std::make_unique<Inboxes<EntryWithVector<FlatVector>>>(world, more...);
  return std::make_unique<Inboxes<EntryWithVector<Point>>>(world, more...);
}

}  // namespace

std::unique_ptr<Delivery> deliverToInboxes(const World& world, bool latestOnly) {
  return makeInboxes(world, latestOnly);
}

std::unique_ptr<Delivery> deliverToInboxes(const World& world, const Delivery& before,
                                           const RecordConverter& converter) {
  return makeInboxes(world, before, converter);
}

Footprint footprintOfInboxes(const Plan& plan) {
  const Scenario& scenario = plan.scenario;
  const double delay = plan.sendsMessages() ? std::min(scenario.network.delay, scenario.duration) : 0;
  const double messages = 3 + delay / scenario.rounds.period;
  return {.deviceBytes = messages * (Records::bytesOfOne(*plan.program) + 32), .linkBytes = 32 + 64 * messages};
}

}  // namespace shoal::sim
