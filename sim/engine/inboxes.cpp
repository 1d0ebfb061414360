// A round's record is also its message. It stays in a pool for as long as its device or an inbox refers to it.

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include <fmt/format.h>

#include "sim/engine/delivery.hpp"
#include "sim/network/randomness.hpp"

namespace shoal::sim {
namespace {

using MessageNumber = std::uint32_t;
constexpr MessageNumber noMessage = ~0U;

/// One message on its way to one device, or held by it.
struct Letter {
  Slot from = 0;
  MessageNumber message = 0;
  double range = 0;
  Point vector;
};

/// The first `held` letters are by rising id, one for each sender. The others came later or are still in transit, in
/// the order of sending: senders only append, and the owner sorts when it fires and has the inbox in its cache anyway.
struct Inbox {
  std::vector<Letter> letters;
  std::uint32_t held = 0;
  MessageNumber own = noMessage;  ///< The owner's latest record.
};

struct Envelope {
  Tick sentAt = 0;
  std::uint32_t references = 0;
};

class Inboxes final : public Delivery {
 public:
  Inboxes(const vm::Program& program, std::size_t devices)
      : inboxes_(devices), records_(program, 0), placeOfSender_(devices) {}

  void takeOver(const World& world, const Delivery& before) {
    const RecordConverter copy = recordCopier(world.program());
    std::vector<MessageNumber> latest(inboxes_.size(), noMessage);
    const auto refer = [&](Slot from, const vm::Cell* record, Tick sentAt) {
      if (latest[from] == noMessage) {
        latest[from] = allocate(sentAt);
        records_.convert(latest[from], record, copy);
      }
      ++envelopes_[latest[from]].references;
      return latest[from];
    };
    for (Slot slot = 0; slot < inboxes_.size(); ++slot) {
      const Device& device = world.devices[slot];
      if (!device.alive) continue;
      Inbox& inbox = inboxes_[slot];
      if (device.hasRecord()) inbox.own = refer(slot, before.record(slot), device.firedAt);
      for (const Heard& heard : before.heard(world, slot)) {
        inbox.letters.push_back({heard.from, refer(heard.from, heard.record, heard.sentAt), heard.range, heard.vector});
        ++inbox.held;
      }
    }
  }

  void run(World& world, const Inputs& inputs, Crew& crew, const Window& window) override {
    Worker& worker = crew.workers().front();
    for (const auto [offset, slot] : world.schedule.firings(window, world.slots)) {
      try {
        fire(world, inputs, worker, slot, window.period, offset);
      } catch (const Error& error) {
        worker.fail(error, world.devices[slot]);
        return;
      }
    }
  }

  void forget(const World& world, Slot slot) override {
    Inbox& inbox = inboxes_[slot];
    if (inbox.own != noMessage) release(inbox.own);
    inbox.own = noMessage;
    discardArrived(world, inbox, world.now);
  }

  const vm::Cell* record(Slot slot) const override { return records_[inboxes_[slot].own]; }

  std::vector<Heard> heard(const World& world, Slot slot) const override {
    std::map<std::uint32_t, Heard> byIndex;
    for (const Letter& letter : inboxes_[slot].letters) {
      if (sentAt(letter) >= world.now - world.plan->retain && sentAt(letter) <= newestArrived(world, world.now)) {
        byIndex[world.devices[letter.from].index] = open(letter);
      }
    }
    std::vector<Heard> result;
    result.reserve(byIndex.size());
    for (const auto& [index, message] : byIndex) result.push_back(message);
    return result;
  }

  std::unique_ptr<Delivery> converted(const vm::Program& program, const RecordConverter& converter) const override {
    auto copy = std::make_unique<Inboxes>(program, inboxes_.size());
    copy->inboxes_ = inboxes_;
    copy->envelopes_ = envelopes_;
    copy->unused_ = unused_;
    copy->records_.resize(envelopes_.size());
    for (MessageNumber message = 0; message < envelopes_.size(); ++message) {
      if (envelopes_[message].references > 0) copy->records_.convert(message, records_[message], converter);
    }
    return copy;
  }

 private:
  Tick sentAt(const Letter& letter) const { return envelopes_[letter.message].sentAt; }

  /// The latest time of sending that a round can see. It never sees its own tick, which is what `sync` asks for.
  static Tick newestArrived(const World& world, Tick now) { return now - std::max<Tick>(world.plan->delay, 1); }

  Heard open(const Letter& letter) const {
    return {letter.from, sentAt(letter), letter.range, letter.vector, records_[letter.message]};
  }

  MessageNumber allocate(Tick now) {
    if (unused_.empty()) {
      unused_.push_back(static_cast<MessageNumber>(envelopes_.size()));
      envelopes_.emplace_back();
      records_.resize(envelopes_.size());
    }
    const MessageNumber message = unused_.back();
    unused_.pop_back();
    envelopes_[message].sentAt = now;
    return message;
  }

  void release(MessageNumber message) {
    if (--envelopes_[message].references == 0) unused_.push_back(message);
  }

  void discardArrived(const World& world, Inbox& inbox, Tick now) {
    inbox.held = 0;
    std::erase_if(inbox.letters, [&](const Letter& letter) {
      const bool arrived = sentAt(letter) + world.plan->delay < now;
      if (arrived) release(letter.message);
      return arrived;
    });
  }

  void fire(World& world, const Inputs& inputs, Worker& worker, Slot slot, Tick period, Tick offset) {
    const Tick now = period * world.plan->clock.ticksPerPeriod() + offset;
    Inbox& inbox = inboxes_[slot];
    if (!world.devices[slot].alive) {
      discardArrived(world, inbox, now);
      return;
    }
    const MessageNumber message = allocate(now);
    receive(world, inbox, now);
    worker.reserve(inbox.held);
    for (std::size_t i = 0; i < inbox.held; ++i) worker.gather(i, open(inbox.letters[i]), now, world, inputs);
    worker.showGathered(inbox.held);

    if (world.topology.motion().isMobile()) world.topology.motion().advance(world.plan->clock.time(period, offset));
    worker.round.previous = inbox.own != noMessage ? records_[inbox.own] : nullptr;
    worker.begin(world, inputs, slot, period, offset);
    worker.machine.run(worker.round, records_[message], records_.heap(message, worker.spareHeap));

    if (inbox.own != noMessage) release(inbox.own);
    inbox.own = message;
    envelopes_[message].references = 1;
    if (world.plan->velocity != nullptr) steer(world, slot, worker.round.time);
    if (world.plan->delay <= world.plan->retain) send(world, slot, worker.round.time);
  }

  /// Brings the held letters up to date.
  void receive(const World& world, Inbox& inbox, Tick now) {
    std::vector<Letter>& letters = inbox.letters;
    const std::uint32_t known = inbox.held;
    for (std::uint32_t i = 0; i < known; ++i) placeOfSender_[letters[i].from] = i;

    std::uint32_t held = known;
    std::size_t next = known;
    for (const Tick newest = newestArrived(world, now); next < letters.size() && sentAt(letters[next]) <= newest;
         ++next) {
      const Letter letter = letters[next];
      std::uint32_t& place = placeOfSender_[letter.from];
      if (place < held && letters[place].from == letter.from) {
        release(letters[place].message);
      } else {
        place = held++;
      }
      letters[place] = letter;
    }
    if (held > known) sortNewSenders(world, std::span(letters).first(held), known);

    const Tick oldest = now - world.plan->retain;
    inbox.held = 0;
    for (std::uint32_t i = 0; i < held; ++i) {
      if (sentAt(letters[i]) >= oldest) {
        letters[inbox.held++] = letters[i];
      } else {
        release(letters[i].message);
      }
    }
    letters.erase(letters.begin() + inbox.held, letters.begin() + static_cast<std::ptrdiff_t>(next));
  }

  static void sortNewSenders(const World& world, std::span<Letter> letters, std::size_t sorted) {
    const auto index = [&](const Letter& letter) -> std::uint32_t { return world.devices[letter.from].index; };
    if (constexpr std::size_t few = 8; letters.size() - sorted > few) {
      std::ranges::sort(letters, {}, index);
      return;
    }
    for (std::size_t i = sorted; i < letters.size(); ++i) {
      const Letter letter = letters[i];
      std::size_t place = i;
      for (; place > 0 && index(letters[place - 1]) > index(letter); --place) letters[place] = letters[place - 1];
      letters[place] = letter;
    }
  }

  void steer(World& world, Slot slot, double time) const {
    const vm::Cell* output = record(slot) + world.plan->velocity->slot;
    const Point velocity = output[0].isTrue() ? Point{output[1].num, output[2].num} : Point{};
    if (!std::isfinite(squaredDistance(velocity, {}))) {
      throw Error(fmt::format("the output `velocity` is ({}, {}), which is no finite speed", velocity.x, velocity.y),
                  world.plan->scenario.mobility.location);
    }
    world.topology.motion().steer(slot, velocity, time);
  }

  void send(World& world, Slot slot, double time) {
    const Device& sender = world.devices[slot];
    const MessageNumber message = inboxes_[slot].own;
    const double loss = world.plan->scenario.network.loss;
    const std::uint64_t key = vm::mix(vm::mix(streamKey(world.seed, Purpose::Loss), sender.index), sender.rounds);
    for (const Contact& contact : world.topology.contacts(slot, time)) {
      if (loss > 0 && vm::uniform(vm::mix(key, world.devices[contact.to].index)) < loss) continue;
      inboxes_[contact.to].letters.push_back({slot, message, contact.length, contact.vector});
      ++envelopes_[message].references;
    }
  }

  std::vector<Inbox> inboxes_;
  Records records_;  ///< This and `envelopes_` are by message.
  std::vector<Envelope> envelopes_;
  std::vector<MessageNumber> unused_;
  /// Where each sender's letter is in the inbox at hand. Entries for other inboxes are left lying, and are checked.
  std::vector<std::uint32_t> placeOfSender_;
};

}  // namespace

std::unique_ptr<Delivery> deliverToInboxes(const World& world, const Delivery* before) {
  auto inboxes = std::make_unique<Inboxes>(world.program(), world.devices.size());
  if (before != nullptr) inboxes->takeOver(world, *before);
  return inboxes;
}

}  // namespace shoal::sim
