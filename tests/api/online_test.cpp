#include <cmath>
#include <limits>

#include <shoal/online_learner.hpp>
#include <shoal/simulation.hpp>

#include "tests/api/c_device.hpp"
#include "tests/api/support.hpp"
#include "vm/wire/bytes.hpp"

namespace shoal {
namespace {

using Share = OnlineOptions::Share;

/// The learner's mark and tag, and the header of a message from a device with a small id.
constexpr std::size_t learnerHeaderBytes = 21;

constexpr const char* aiming = R"(
hole aim() {
  observe side = mid() % 2
  choose x = 0 in -1..1
  reward chosen => -abs(chosen - 0.5)
}
aim() + 0 * sumHood(nbr(1)))";

constexpr const char* picking = R"(
hole aim() {
  observe side = if (mid() % 2 == 0) "évén" else "odd"
  action low = 0
  action high = 0.5
  reward chosen => 0.25 + chosen
}
aim())";

Program learnable(const char* source) { return Program::compile(source, {.learnedHoles = {"aim"}}); }

struct LearningDevice {
  LearningDevice(const Program& program, DeviceId id, const OnlineOptions& options)
      : device(program, id, {.epoch = 1}), learner(device, "aim", options) {}

  Bytes round(double time) {
    device.run(time);
    return copyOf(learner.update(device));
  }
  /// Runs from time 0 to its `count`-th message.
  Bytes message(int count) {
    for (int time = 0; time < 10'000; ++time) {
      if (Bytes sent = round(time); !sent.empty() && --count == 0) return sent;
    }
    throw Error("the learner sends too few messages");
  }

  Device device;
  OnlineLearner learner;
};

/// A sound checksum around a message that was changed. The learner's mark and tag take five bytes.
Bytes withNewChecksum(Bytes message) {
  std::ranges::copy(resealed({message.begin() + 5, message.end()}), message.begin() + 5);
  return message;
}

Bytes encodedNum(double num) {
  Bytes bytes;
  vm::ByteWriter(bytes).num(num);
  return bytes;
}

TEST_CASE("devices that a host joins learn what the simulator's do, to the bit") {
  for (const char* source : {aiming, picking}) {
    for (const Share share : {Share::Alone, Share::Average, Share::Leader}) {
      constexpr int rounds = 60;
      const Program program = learnable(source);
      const OnlineOptions options{.share = share, .explore = 0.3, .every = 5};
      sim::Simulation simulation(
          program, sim::parseScenario("network = { rows = 1, columns = 3 }\nrounds = { schedule = 'sync' }"), 2);
      simulation.learn("aim", options);
      simulation.runUntil(rounds);

      std::vector<LearningDevice> row;
      row.reserve(3);
      for (DeviceId id = 0; id < 3; ++id) row.emplace_back(program, id, options);
      const std::string first = row[2].learner.policy();
      for (int time = 0; time < rounds; ++time) {
        const std::vector<Bytes> sent{row[0].round(time), row[1].round(time), row[2].round(time)};
        for (const auto& [from, to] : {std::pair(0U, 1U), std::pair(1U, 0U), std::pair(1U, 2U), std::pair(2U, 1U)}) {
          row[to].device.receive(row[from].device.message(), time);
          if (!sent[from].empty()) CHECK(row[to].learner.receive(sent[from], time));
        }
      }
      for (std::size_t id = 0; id < 3; ++id) CHECK(row[id].learner.policy() == simulation.learnedPolicy(id));
      CHECK(row[2].learner.policy() != first);
      CHECK_FAULT(sim::Simulation{simulation}, "cannot be copied");
    }
  }
}

TEST_CASE("a message with a num that is not finite is dropped, and no other damage harms the learner") {
  const double infinity = std::numeric_limits<double>::infinity();
  for (const char* source : {aiming, picking}) {
    for (const Share share : {Share::Average, Share::Leader}) {
      const Program program = learnable(source);
      const OnlineOptions options{.share = share, .explore = 1};
      const Bytes sound = LearningDevice(program, 0, options).message(1);
      LearningDevice hearer(program, 1, options);
      // Only weights, values and experience are not whole nums, so the first long num after the header is one of them.
      const Bytes tenth = encodedNum(0.1);
      const auto isLongNum = [&](std::size_t at) {
        if (sound.at(at) != tenth.front()) return false;
        const double size = std::abs(vm::ByteReader(std::span(sound).subspan(at)).num());
        return size > 1e-6 && size < 1e3;
      };
      std::size_t first = learnerHeaderBytes;
      while (!isLongNum(first)) ++first;
      const auto with = [&](double num) {
        Bytes changed = copyOf(std::span(sound).first(first));
        for (const std::uint8_t byte : encodedNum(num)) changed.push_back(byte);
        for (const std::uint8_t byte : std::span(sound).subspan(first + tenth.size())) changed.push_back(byte);
        return withNewChecksum(changed);
      };
      for (const double num : {infinity, -infinity, std::nan("")}) {
        CHECK(hearer.learner.receive(with(num), 0).dropped == Drop::Corrupt);
      }
      CHECK(hearer.learner.receive(with(1.7e308), 0));
      CHECK(hearer.learner.receive(sound, 0).dropped == Drop::Replayed);

      // Each change comes under a new sequence number, and is followed by an update.
      LearningDevice victim(program, 1, {.share = share, .every = 1});
      for (std::size_t at = learnerHeaderBytes; at + vm::checksumBytes < sound.size(); at += 1 + at / 80) {
        Bytes changed = sound;
        changed[16] = static_cast<std::uint8_t>(at);
        changed[17] = static_cast<std::uint8_t>(at >> 8U);
        changed[at] ^= static_cast<std::uint8_t>(1U << (at % 8));
        victim.learner.receive(withNewChecksum(changed), static_cast<double>(at));
        victim.learner.receive(std::span(changed).first(at), static_cast<double>(at));
        victim.round(static_cast<double>(at));
        CHECK(std::abs(victim.device.result().asNum()) <= 1);
      }
      CHECK(victim.learner.restore(victim.learner.save()));
    }
  }
}

TEST_CASE("learners with other settings do not hear each other") {
  const Program program = learnable(aiming);
  const Bytes message = LearningDevice(program, 0, {}).message(1);
  CHECK(OnlineLearner::senderOf(message) == 0U);
  for (const OnlineOptions& other : {OnlineOptions{.share = Share::Leader}, OnlineOptions{.gamma = 0.5}}) {
    CHECK(LearningDevice(program, 1, other).learner.receive(message, 0).dropped == Drop::Foreign);
  }
  CHECK(LearningDevice(program, 1, {.explore = 0.5}).learner.receive(message, 0));
}

TEST_CASE("what is learned is restored, unless it started from another policy") {
  for (const char* source : {aiming, picking}) {
    const Program program = learnable(source);
    LearningDevice before(program, 0, {.explore = 0.5});
    before.message(10);
    LearningDevice after(program, 0, {});
    REQUIRE(after.learner.restore(before.learner.save()));
    CHECK(after.learner.save() == before.learner.save());
    CHECK(after.learner.updates() == 10);

    OnlineLearner other(after.device, "aim", Policy::parse(before.learner.policy()));
    CHECK_FALSE(other.restore(before.learner.save()));
    CHECK_FAULT(after.learner.restore(before.learner.save().substr(0, 200)), "JSON");
  }
}

TEST_CASE("a hole that devices cannot learn is refused with the reason") {
  Device plain(Program::compile(aiming), 0);
  CHECK_FAULT(OnlineLearner(plain, "aim"), "compiled without the reward");
  Device device(learnable("hole aim() { choose x = 0 in -1..1 }\naim()"), 0);
  CHECK_FAULT(OnlineLearner(device, "aim"), "has no reward");
  CHECK_FAULT(learnable("hole aim() { choose x = 0 in -1..1; reward _ => oracle(\"o\") }\naim()"), "reads an oracle");
  Device taught(learnable("hole aim() { choose x = 0 in -1..1; reward c => c; target oracle(\"o\") }\naim()"), 0);
  CHECK_FAULT(OnlineLearner(taught, "aim", OnlineOptions{.explore = 0}), "`explore` must be above 0");
  CHECK_NOTHROW(OnlineLearner(taught, "aim"));
}

TEST_CASE("the C API learns as the C++ API does") {
  const auto options = viaC::made(shoal_options_free, shoal_options_new);
  viaC::check(shoal_options_learn(options.get(), "aim"));
  const auto program = viaC::made(shoal_program_free, shoal_program_compile, aiming, nullptr, options.get());
  viaC::Device device(program.get(), 0, {.epoch = 1});
  const shoal_learning_config config{SHOAL_EXPLORE, 0.3};
  const auto learner =
      viaC::made(shoal_learner_free, shoal_learner_new, device.handle(), "aim", nullptr, SHOAL_AVERAGE, &config, 1U);

  const Program same = learnable(aiming);
  LearningDevice twin(same, 0, {.explore = 0.3});
  LearningDevice neighbour(same, 1, {});
  for (int time = 0; time < 50; ++time) {
    device.run(time);
    const void* bytes = nullptr;
    std::size_t size = 0;
    viaC::check(shoal_learner_update(learner.get(), device.handle(), &bytes, &size));
    CHECK(copyOf({static_cast<const std::uint8_t*>(bytes), size}) == twin.round(time));
    const Bytes heard = neighbour.round(time);
    twin.learner.receive(heard, time);
    CHECK(shoal_learner_receive(learner.get(), heard.data(), heard.size(), time) ==
          (heard.empty() ? SHOAL_ABSENT : SHOAL_OK));
  }
  const char* text = nullptr;
  viaC::check(shoal_learner_policy(learner.get(), &text));
  CHECK(text == twin.learner.policy());
  viaC::check(shoal_learner_save(learner.get(), &text));
  CHECK(shoal_learner_restore(learner.get(), text) == SHOAL_OK);
  CHECK(shoal_learner_restore(learner.get(), "{}") == SHOAL_FAULT);
  CHECK(shoal_learner_save(nullptr, &text) == SHOAL_MISUSE);
}

}  // namespace
}  // namespace shoal
