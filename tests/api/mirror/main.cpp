// usage: shoal_mirror PROGRAM SCENARIO [POLICY | HOLE=ACTION]...
//
// Runs a program in the simulator, and beside it on devices of the public API that exchange only bytes. The simulator
// stands in for the world: it says when each device fires, what it senses, and which messages reach it. Every result
// and output of every round must have the same bits, and the devices must agree on when rounds are due and which
// of them send. Each device has a twin behind the C API, whose snapshots must have the same bytes. Then it does all
// that again, with each device replaced by a restored snapshot of itself before each round, and with the C++ devices
// running an image that holds the bindings. It prints how many rounds one pass compared.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <shoal/shoal.hpp>
#include <shoal/simulator.hpp>

#include "sim/simulation.hpp"
#include "tests/api/c_device.hpp"
#include "vm/wire/message.hpp"

namespace shoal {
namespace {

/// In periods: half a tick.
constexpr double instant = 0x1p-35;
/// In periods. No device fires twice in so short a time.
constexpr double glance = 0x1p-8;

struct Bindings {
  std::map<std::string, Policy> policies;      ///< By their files.
  std::map<std::string, std::string> actions;  ///< By their holes.

  HoleBindings byHole() const {
    HoleBindings all;
    for (const auto& [file, policy] : policies) {
      for (const std::string& hole : policy.holes()) all.insert_or_assign(hole, policy);
    }
    for (const auto& [hole, action] : actions) all.insert_or_assign(hole, action);
    return all;
  }

  /// To a simulation or a device.
  void applyTo(auto& target) const {
    for (const auto& binding : byHole()) {
      std::visit([&](const auto& choice) { target.bind(binding.first, choice); }, binding.second);
    }
  }
};

bool sameBits(const Value& a, const Value& b) {
  if (a != b) return false;
  switch (a.kind()) {
    case Type::Kind::Num:
      return std::isnan(a.asNum()) ||
             std::bit_cast<std::uint64_t>(a.asNum()) == std::bit_cast<std::uint64_t>(b.asNum());
    case Type::Kind::Bool:
    case Type::Kind::String: return true;
    default: return std::ranges::equal(a.items(), b.items(), sameBits);
  }
}

Value summary(const Value& result, const std::map<std::string, Value>& outputs) {
  return Value::tuple({result, Value::map({outputs.begin(), outputs.end()})});
}

sim::Simulation simulate(const sim::CompiledScenario& compiled, const Bindings& bindings) {
  sim::Simulation simulation(compiled);
  bindings.applyTo(simulation);
  return simulation;
}

std::set<double> firingTimes(sim::Simulation simulation) {
  const sim::Scenario& scenario = simulation.scenario();
  std::set<double> times;
  for (double time = 0; time < scenario.duration;) {
    time = std::min(time + (glance * scenario.rounds.period), scenario.duration);
    simulation.runUntil(time);
    for (std::size_t i = 0; i < simulation.deviceCount(); ++i) {
      if (simulation.device(i).record != nullptr) times.insert(simulation.device(i).firedAt);
    }
  }
  return times;
}

class Mirror {
 public:
  Mirror(Program program, const shoal_program* cProgram, const sim::CompiledScenario& compiled, Bindings bindings,
         bool throughSnapshots)
      : program_(std::move(program)),
        cProgram_(cProgram),
        scenario_(compiled.scenario()),
        bindings_(std::move(bindings)),
        throughSnapshots_(throughSnapshots),
        world_(simulate(compiled, bindings_)) {
    for (std::size_t i = 0; i < world_.deviceCount(); ++i) {
      devices_.push_back(boot(world_.device(i).id));
      twins_.push_back(bootTwin(world_.device(i).id));
    }
  }

  /// Returns how many rounds it compared.
  std::uint64_t run() {
    for (const double time : firingTimes(world_)) {
      // What has arrived just before may be replaced by what is sent now, and what arrives now shows only just after.
      const double margin = instant * scenario_.rounds.period;
      if (time > 0) catchUp(time - margin, time);
      catchUp(time + margin, time);
      for (std::size_t i = 0; i < devices_.size(); ++i) {
        const sim::DeviceState state = world_.device(i);
        positions_[{state.id, time}] = {state.x, state.y};
        if (state.record != nullptr && state.firedAt == time) {
          fire(i, state);
        } else if (state.alive) {
          checkAsleep(devices_[i], time);
        }
      }
    }
    if (compared_ != world_.statistics().rounds) throw Error("the simulator ran rounds that the mirror missed");
    return compared_;
  }

 private:
  DeviceOptions options() const {
    const sim::Rounds& rounds = scenario_.rounds;
    return {.seed = scenario_.seed,
            .retain = rounds.retain,
            .epoch = boots_,
            .period = rounds.period,
            .heartbeat = rounds.heartbeat,
            .sendsOnlyChanges = rounds.sendsOnlyChanges,
            .reactive = rounds.schedule == sim::Rounds::Schedule::Reactive};
  }

  /// Devices are given a message's time of sending, so one that it wakes is due earlier than it can have arrived.
  void checkAsleep(const Device& device, double time) const {
    if (device.rounds() == 0 || device.nextRound() + scenario_.network.delay > time - 8 * instant) return;
    throw Error("device " + std::to_string(device.id()) + " was due before time " + std::to_string(time));
  }

  Device boot(DeviceId id) {
    ++boots_;
    Device device(program_, id, options());
    if (!throughSnapshots_) bindings_.applyTo(device);
    return device;
  }

  /// The twin of the device that was booted last.
  viaC::Device bootTwin(DeviceId id) const {
    viaC::Device twin(cProgram_, id, options());
    for (const auto& [file, policy] : bindings_.policies) {
      for (const std::string& hole : policy.holes()) twin.bindPolicy(hole, file);
    }
    for (const auto& [hole, action] : bindings_.actions) twin.bindAction(hole, action);
    return twin;
  }

  void catchUp(double until, double time) {
    world_.runUntil(until);
    for (; events_ < world_.appliedEvents().size(); ++events_) {
      const sim::AppliedEvent& applied = world_.appliedEvents()[events_];
      if (!scenario_.events[applied.index].alive) continue;
      for (const DeviceId id : applied.devices) {
        devices_[world_.find(id).value()] = boot(id);
        twins_[world_.find(id).value()] = bootTwin(id);
      }
    }
    for (std::size_t i = 0; i < devices_.size(); ++i) {
      for (const sim::Retained& heard : world_.retained(i)) {
        if (heard.sentAt < time && heard.sentAt + scenario_.network.delay <= time)
          deliver(heard, devices_[i], twins_[i]);
      }
    }
  }

  /// A message comes again and again while it is retained, so the device must also know a replay.
  void deliver(const sim::Retained& heard, Device& device, viaC::Device& twin) {
    const sim::Point from = positions_.at({heard.from, heard.sentAt});
    const sim::Point to = positions_.at({device.id(), heard.sentAt});
    const std::vector<std::uint8_t>& message = sent_.at({heard.from, heard.sentAt});
    const Link link{heard.range, from.x - to.x, from.y - to.y};
    twin.receive(message, heard.sentAt, link);
    const Receipt receipt = device.receive(message, heard.sentAt, link);
    if (!receipt && receipt.dropped != Drop::Replayed) {
      throw Error(std::string("a message was dropped as ") + toString(receipt.dropped.value()));
    }
  }

  void fire(std::size_t index, const sim::DeviceState& state) {
    Device& device = devices_[index];
    viaC::Device& twin = twins_[index];
    device.setPosition(state.x, state.y);
    twin.setPosition(state.x, state.y);
    for (const auto& [name, value] : world_.sensors(index)) {
      if (!program_.info().sensors.contains(name)) continue;
      device.setSensor(name, value);
      twin.setSensor(name, value);
    }
    if (throughSnapshots_) {
      const auto snapshot = device.snapshot();
      device = boot(state.id);
      device.restore(snapshot);
    }
    // Given times of sending, a device cannot see that a message expired while the next was on its way.
    const bool mayMissDeparture = scenario_.network.delay > 0 && device.wakesOnChange();
    const bool wasDue =
        (device.nextRound() <= state.firedAt || mayMissDeparture) && twin.nextRound() == device.nextRound();
    device.run(state.firedAt);
    twin.run(state.firedAt);
    sent_[{state.id, state.firedAt}].assign(device.message().begin(), device.message().end());

    const sim::Sample::Device truth = world_.sampleDevice(index);
    const Value wanted = summary(truth.result.value(), {truth.outputs.begin(), truth.outputs.end()});
    const Value found = summary(device.result(), device.outputs());
    const std::string where = "device " + std::to_string(state.id) + " at time " + std::to_string(state.firedAt) +
                              (throughSnapshots_ ? ", through snapshots" : "");
    if (!sameBits(wanted, found))
      throw Error(where + ": expected " + wanted.toString() + ", found " + found.toString());
    if (!wasDue) throw Error(where + ": the round was not due");
    const bool sent = world_.pace(index).value_or(sim::DevicePace{}).sent;
    if (device.shouldSend() != sent || twin.shouldSend() != sent)
      throw Error(where + ": they differ on whether to send");
    const float lifetime = vm::openMessage(device.message()).header.lifetime;
    if (device.message().size() != vm::messageSize(world_.program(), state.record, state.id, lifetime)) {
      throw Error(where + ": the message does not have the size that the simulator gives");
    }
    // A restored device has a later epoch than its twin.
    if (!throughSnapshots_ && twin.snapshot() != device.snapshot()) throw Error(where + ": the C API differs");
    ++compared_;
  }

  using Firing = std::pair<DeviceId, double>;

  Program program_;
  const shoal_program* cProgram_;
  const sim::Scenario& scenario_;
  Bindings bindings_;
  bool throughSnapshots_;
  sim::Simulation world_;
  std::vector<Device> devices_;
  std::vector<viaC::Device> twins_;
  std::map<Firing, std::vector<std::uint8_t>> sent_;
  std::map<Firing, sim::Point> positions_;
  std::uint64_t boots_ = 0;
  std::size_t events_ = 0;
  std::uint64_t compared_ = 0;
};

void compare(const std::vector<std::string>& arguments) {
  const sim::Scenario scenario = sim::loadScenario(arguments.at(2));
  const sim::CompiledScenario compiled(
      scenario, api::compile(lang::readSource(arguments[1]), sim::compileOptions(scenario)).program);

  const Program program = Program::compileFile(arguments[1], sim::optionsFor(scenario));
  const auto cProgram = viaC::compile(lang::readSource(arguments[1]).text, sim::optionsFor(scenario));

  Bindings bindings;
  for (const std::string& given : std::span(arguments).subspan(3)) {
    if (const std::size_t sign = given.find('='); sign != std::string::npos) {
      bindings.actions.emplace(given.substr(0, sign), given.substr(sign + 1));
    } else {
      bindings.policies.emplace(given, Policy::load(given));
    }
  }
  Mirror(program, cProgram.get(), compiled, bindings, false).run();
  const Program loaded = Program::load(makeImage(program, bindings.byHole()));
  std::puts(std::to_string(Mirror(loaded, cProgram.get(), compiled, bindings, true).run()).c_str());
}

}  // namespace
}  // namespace shoal

int main(int argc, char** argv) try { shoal::compare({argv, argv + argc}); } catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
