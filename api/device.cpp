#include <shoal/device.hpp>

#include <type_traits>
#include <utility>

#include <fmt/core.h>

#include "api/lookup.hpp"
#include "api/parts.hpp"
#include "vm/convert.hpp"

namespace shoal {
namespace {

/// Asks a host's callback: a `DecisionCallback` for a hole with actions, or else a `CorrectionCallback`.
template <typename Callback>
class CallbackDecider final : public vm::Decider {
 public:
  CallbackDecider(const vm::Hole& hole, Callback callback)
      : hole_(hole), callback_(std::move(callback)), observed_(hole.observations.size()) {
    if (!callback_) throw Error("a hole cannot be bound to an empty callback");
  }

  vm::Choice choose(const vm::Question& question) override {
    for (std::size_t i = 0; i < observed_.size(); ++i) {
      observed_[i] = vm::load(&question.observations[i], hole_.observations[i].type);
    }
    const Decision decision{question.device, question.neighbour, observed_, question.defaults};
    if constexpr (std::is_same_v<Callback, CorrectionCallback>) {
      callback_(decision, question.corrections);
      return {};
    } else {
      const std::size_t action = callback_(decision);
      if (action >= hole_.actions.size()) {
        throw Error(fmt::format("the callback chose action {}, but those of `{}` are numbered 0 to {}", action,
                                hole_.name, hole_.actions.size() - 1));
      }
      return {.action = static_cast<std::uint32_t>(action)};
    }
  }

 private:
  const vm::Hole& hole_;
  Callback callback_;
  std::vector<Value> observed_;
};

}  // namespace

std::optional<DeviceId> senderOf(std::span<const std::uint8_t> message) {
  const vm::OpenedMessage opened = vm::openMessage(message);
  if (opened.state != vm::OpenedMessage::State::ThisVersion) return std::nullopt;
  return opened.header.sender;
}

Device::Device(Program program, DeviceId id, const DeviceOptions& options) {
  const std::shared_ptr<const vm::Program> compiled = program.compiled();
  parts_ = std::make_unique<Parts>(Parts{std::move(program), *compiled, vm::Device(compiled, id, options)});
}

Device::Device(Device&& other) noexcept = default;
Device& Device::operator=(Device&& other) noexcept = default;
Device::~Device() = default;

DeviceId Device::id() const { return parts_->device.state().id; }
const Program& Device::program() const { return parts_->program; }

void Device::setSensor(std::string_view name, const Value& value) {
  const Type& type = api::lookUp(program().info().sensors, "the program has no sensor", name);
  const auto fitted = conform(value, type);
  if (!fitted) {
    const auto given = value.type();
    throw Error(fmt::format("the sensor `{}` has the type {}, but was given {}", printable(name), type.toString(),
                            given ? "a " + given->toString() : "values of several types"));
  }
  if (const vm::Port* port = findPort(parts_->compiled.sensors, name)) parts_->device.setSensor(*port, &*fitted);
}

void Device::clearSensor(std::string_view name) {
  api::lookUp(program().info().sensors, "the program has no sensor", name);
  if (const vm::Port* port = findPort(parts_->compiled.sensors, name)) parts_->device.setSensor(*port, nullptr);
}

void Device::setPosition(double x, double y, double z) { parts_->device.setPosition(x, y, z); }
void Device::setLimits(const Limits& limits) { parts_->device.setLimits(limits); }

Receipt Device::receive(std::span<const std::uint8_t> bytes, double time, const Link& link) {
  return parts_->device.receive(bytes, time, link);
}

void Device::run(double time) { parts_->device.run(time); }
void Device::run(double time, double due) { parts_->device.run(time, due); }
double Device::nextRound() const { return parts_->device.nextRound(); }
bool Device::wakesOnChange() const { return parts_->device.wakesOnChange(); }
bool Device::shouldSend() const { return parts_->device.state().sends; }
std::span<const std::uint8_t> Device::message() const { return parts_->device.message(); }

Value Device::result() const {
  if (rounds() == 0) throw Error("a device has no result before its first round");
  return parts_->compiled.result(parts_->device.record());
}

std::optional<Value> Device::output(std::string_view name) const {
  api::lookUp(program().info().outputs, "the program has no output", name);
  return findPort(parts_->compiled.outputs, name)->load(parts_->device.record());
}

std::map<std::string, Value> Device::outputs() const {
  std::map<std::string, Value> values;
  for (const vm::Port& port : parts_->compiled.outputs) {
    if (auto value = port.load(parts_->device.record())) values.emplace(port.name, std::move(*value));
  }
  return values;
}

void Device::bind(std::string_view hole, std::string_view action) {
  const std::size_t index = api::holeIndex(program(), hole);
  const std::uint32_t number = api::actionIndex(parts_->compiled.holes[index], action);
  parts_->device.bind(index, std::make_shared<vm::FixedAction>(number));
}

void Device::bind(std::string_view hole, DecisionCallback callback) {
  const std::size_t index = api::holeIndex(program(), hole);
  const vm::Hole& found = parts_->compiled.holes[index];
  if (found.continuous) {
    throw Error(fmt::format("the hole `{}` has no actions, since it is continuous", found.name), {},
                "use `bindCorrections`, or in C `shoal_device_bind_corrections`");
  }
  parts_->device.bind(index, std::make_shared<CallbackDecider<DecisionCallback>>(found, std::move(callback)));
}

void Device::bindCorrections(std::string_view hole, CorrectionCallback callback) {
  const std::size_t index = api::holeIndex(program(), hole);
  const vm::Hole& found = parts_->compiled.holes[index];
  if (!found.continuous) {
    throw Error(fmt::format("the hole `{}` has actions, and so no default to correct", found.name), {},
                "use `bind`, or in C `shoal_device_bind_callback`");
  }
  parts_->device.bind(index, std::make_shared<CallbackDecider<CorrectionCallback>>(found, std::move(callback)));
}

void Device::unbind(std::string_view hole) {
  const std::size_t index = api::holeIndex(program(), hole);
  parts_->device.bind(index, parts_->compiled.holes[index].shipped);
}

std::vector<std::uint8_t> Device::snapshot() const { return parts_->device.snapshot(); }
void Device::restore(std::span<const std::uint8_t> snapshot) {
  parts_->device.restore(snapshot, [this] { return parts_->program.compileAsRelease1(); });
}
void Device::inherit(const Device& earlier) { parts_->device.inherit(earlier.parts_->device); }

std::uint64_t Device::rounds() const { return parts_->device.state().rounds; }
double Device::time() const { return parts_->device.state().time; }
std::vector<DeviceId> Device::neighbours() const { return parts_->device.state().inbox.ids(); }
std::uint64_t Device::dropped(Drop cause) const { return parts_->device.dropped(cause); }
std::uint64_t Device::droppedKeys() const { return parts_->device.droppedKeys(); }

}  // namespace shoal
