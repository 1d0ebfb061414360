// A round's record is also its message. It stays in a pool for as long as its device or an inbox refers to it.

#include <algorithm>
#include <cmath>
#include <span>
#include <type_traits>
#include <unordered_map>

#include <fmt/format.h>

#include "sim/engine/delivery.hpp"

namespace shoal::sim {
namespace {

using MessageNumber = std::uint32_t;
constexpr MessageNumber noMessage = ~0U;

/// One message on its way to one device, or held by it. Inboxes are fast only while they fit in the cache, so letters
/// have a vector only for a program that reads it.
struct ShortLetter {
  Slot from = 0;
  MessageNumber message = 0;
  double range = 0;
};

struct LetterWithVector : ShortLetter {
  Point vector;
};

struct Envelope {
  Tick sentAt = 0;
  std::uint32_t references = 0;
};

std::unique_ptr<Delivery> makeInboxes(const World& world, const Delivery* before, const RecordConverter& converter);

template <class Letter>
class Inboxes final : public Delivery {
 public:
  Inboxes(const World& world, const Delivery* before, const RecordConverter& converter)
      : inboxes_(world.devices.size()), records_(world.program(), 0), placeOfSender_(world.devices.size()) {
    if (before == nullptr) return;
    std::unordered_map<const vm::Cell*, MessageNumber> copies;
    const auto refer = [&](const vm::Cell* record, Tick sentAt) {
      const auto [entry, isNew] = copies.try_emplace(record);
      if (isNew) {
        entry->second = allocate(sentAt);
        records_.convert(entry->second, record, converter);
      }
      ++envelopes_[entry->second].references;
      return entry->second;
    };
    for (Slot slot = 0; slot < inboxes_.size(); ++slot) {
      const Device& device = world.devices[slot];
      Inbox& inbox = inboxes_[slot];
      if (device.hasRecord()) inbox.own = refer(before->record(world, slot), device.firedAt);
      for (const Heard& heard : before->posted(world, slot)) {
        inbox.letters.push_back(write(heard.from, refer(heard.record, heard.sentAt), heard.range, heard.vector));
      }
    }
  }

  void run(World& world, const Inputs& inputs, Crew& crew, const Window& window) override {
    Worker& worker = crew.workers().front();
    const std::span<const Firing> firings = world.schedule.firings(window, world.slots);
    for (std::size_t i = 0; i < firings.size(); ++i) {
      // This order jumps all over the network, so waiting for memory would take longer than the rounds.
      if (i + 4 < firings.size()) {
        prefetch(&inboxes_[firings[i + 4].slot], 1);
        prefetch(&world.devices[firings[i + 4].slot], 1);
        const std::vector<Letter>& soon = inboxes_[firings[i + 2].slot].letters;
        prefetch(soon.data(), soon.size());
        for (const Letter& letter : inboxes_[firings[i + 1].slot].letters) {
          prefetch(&envelopes_[letter.message], 1);
          prefetch(records_[letter.message], 1);
        }
      }
      try {
        fire(world, inputs, worker, firings[i].slot, window.period, firings[i].offset);
      } catch (const Error& error) {
        worker.fail(error, world.devices[firings[i].slot]);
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

  const vm::Cell* record(const World& /*world*/, Slot slot) const override { return records_[inboxes_[slot].own]; }

  std::vector<Heard> posted(const World& world, Slot slot) const override {
    std::vector<Heard> messages;
    for (const Letter& letter : inboxes_[slot].letters) {
      messages.push_back(open(letter));
      // For a program that is loaded later, the vector now stands in for the one at sending.
      if (!hasVectors) messages.back().vector = difference(world.position(letter.from), world.position(slot));
    }
    std::ranges::sort(messages, {}, &Heard::sentAt);
    return messages;
  }

  std::unique_ptr<Delivery> converted(const World& world, const RecordConverter& converter) const override {
    return makeInboxes(world, this, converter);
  }

 private:
  static constexpr bool hasVectors = std::is_same_v<Letter, LetterWithVector>;

  /// The first `held` letters are by rising id, one for each sender. The others came later or are still in transit, in
  /// the order of sending: senders only append, and the owner sorts when it fires and has the inbox in its cache
  /// anyway.
  struct Inbox {
    std::vector<Letter> letters;
    std::uint32_t held = 0;
    MessageNumber own = noMessage;  ///< The owner's latest record.
  };

  static Letter write(Slot from, MessageNumber message, double range, Point vector) {
    Letter letter;
    letter.from = from;
    letter.message = message;
    letter.range = range;
    if constexpr (hasVectors) letter.vector = vector;
    return letter;
  }

  Tick sentAt(const Letter& letter) const { return envelopes_[letter.message].sentAt; }

  Heard open(const Letter& letter) const {
    Heard heard{
        .from = letter.from, .sentAt = sentAt(letter), .range = letter.range, .record = records_[letter.message]};
    if constexpr (hasVectors) heard.vector = letter.vector;
    return heard;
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
    const double time = world.plan->clock.time(period, offset);
    world.topology.motion().advance(time);
    const std::span<const Contact> contacts = world.topology.contacts(slot, time);
    for (const Contact& contact : contacts) prefetch(&inboxes_[contact.to], 1);
    receive(world, inbox, now);
    for (const Contact& contact : contacts) {
      const std::vector<Letter>& letters = inboxes_[contact.to].letters;
      prefetch(letters.data(), 1, letters.size());
    }
    Gatherer gatherer(worker, inbox.held, world, inputs, now);
    for (std::size_t i = 0; i < inbox.held; ++i) gatherer.add(open(inbox.letters[i]));
    gatherer.show();

    worker.round.previous = inbox.own != noMessage ? records_[inbox.own] : nullptr;
    worker.begin(world, inputs, slot, period, offset);
    worker.machine.run(worker.round, records_[message], records_.heap(message, worker.spareHeap));

    if (inbox.own != noMessage) release(inbox.own);
    inbox.own = message;
    envelopes_[message].references = 1;
    if (world.plan->velocity != nullptr) steer(world, slot, time);
    if (world.plan->delay <= world.plan->retain) send(world, slot, period, contacts);
  }

  /// Brings the held letters up to date.
  void receive(const World& world, Inbox& inbox, Tick now) {
    std::vector<Letter>& letters = inbox.letters;
    const std::uint32_t known = inbox.held;
    for (std::uint32_t i = 0; i < known; ++i) placeOfSender_[letters[i].from] = i;

    std::uint32_t held = known;
    std::size_t next = known;
    for (const Tick newest = now - world.plan->transit; next < letters.size() && sentAt(letters[next]) <= newest;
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
    const vm::Cell* output = record(world, slot) + world.plan->velocity->slot;
    const Point velocity = output[0].isTrue() ? Point{output[1].num, output[2].num} : Point{};
    if (!std::isfinite(squaredDistance(velocity, {}))) {
      throw Error(fmt::format("the output `velocity` is ({}, {}), which is no finite speed", velocity.x, velocity.y),
                  world.plan->scenario.mobility.location);
    }
    world.topology.motion().steer(slot, velocity, time);
  }

  void send(const World& world, Slot slot, Tick period, std::span<const Contact> contacts) {
    const Device& sender = world.devices[slot];
    const MessageNumber message = inboxes_[slot].own;
    const Loss loss(world);
    const std::uint64_t sending = loss.sendingKey(world.schedule.isPeriodic() ? period : sender.firedAt);
    for (const Contact& contact : contacts) {
      if (loss.isPossible() && loss.strikes(loss.linkKey(sender, world.devices[contact.to]), sending)) continue;
      inboxes_[contact.to].letters.push_back(write(slot, message, contact.length, contact.vector));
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

std::unique_ptr<Delivery> makeInboxes(const World& world, const Delivery* before, const RecordConverter& converter) {
  if (world.program().uses.vectors) return std::make_unique<Inboxes<LetterWithVector>>(world, before, converter);
  return std::make_unique<Inboxes<ShortLetter>>(world, before, converter);
}

}  // namespace

std::unique_ptr<Delivery> deliverToInboxes(const World& world, const Delivery* before) {
  return makeInboxes(world, before, recordCopier(world.program()));
}

}  // namespace shoal::sim
