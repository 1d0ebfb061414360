#include "policy/image.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/file_marks.hpp"
#include "base/text.hpp"
#include "policy/table_decider.hpp"
#include "policy/wide_network.hpp"
#include "vm/image/program.hpp"

namespace shoal::vm {

template <>
struct Stored<policy::Activation::Kind> {
  static constexpr std::string_view what = "activation";
  static constexpr auto& names = policy::Activation::names;
};

template <>
struct Stored<policy::Activation> {
  static auto members(auto& activation) { return std::tie(activation.kind, activation.slope); }
};

template <>
struct Stored<policy::Encoding> {
  static auto members(auto& it) { return std::tie(it.centre, it.scale, it.values, it.isString, it.limit); }
};

template <>
struct Stored<policy::Policy::State> {
  static auto members(auto& state) { return std::tie(state.observed, state.action, state.values, state.visits); }
};

/// Its name, observations and actions are the hole's, and its network follows.
template <>
struct Stored<policy::Policy> {
  static auto members(auto& it) {
    return std::tie(it.continuous, it.params, it.period, it.training, it.isVersion1, it.states);
  }
};

}  // namespace shoal::vm

namespace shoal::policy {
namespace {

using vm::expectWellFormed;

constexpr std::uint64_t imageVersion = 1;

/// What a hole is bound to.
constexpr std::array<std::string_view, 3> bindingKinds{"action", "table", "network"};

void storeBinding(vm::ImageWriter& out, const Image::Binding& binding) {
  if (!binding.policy) {
    out.text("action");
    out.write(binding.action);
    return;
  }
  const std::optional<Network>& network = binding.policy->network;
  out.text(network ? "network" : "table");
  out.write(*binding.policy);
  if (!network) return;
  out.write(network->encodings, network->outputScales, network->perceptron.hidden());
  for (const Perceptron::Layer& layer : network->perceptron.layers) out.write(layer.activation);
  for (const double weight : network->perceptron.weights) out.num(weight);
}

bool isPositiveNum(double num) { return num > 0 && std::isfinite(num); }

Network networkIn(vm::ImageReader& in, const Policy& policy) {
  auto encodings = in.next<std::vector<Encoding>>();
  auto scales = in.next<std::vector<double>>();
  const auto hidden = in.next<std::vector<std::size_t>>();
  const auto fits = [](const Encoding& input, const vm::Hole::Observation& observation) {
    return input.isString == (observation.type == Type::string()) && std::isfinite(input.centre) &&
           isPositiveNum(input.scale) && (input.limit == 0 || isPositiveNum(input.limit));
  };
  expectWellFormed(std::ranges::equal(encodings, policy.observations, fits) && inputCount(encodings) <= maxLayerWidth);
  expectWellFormed(scales.size() == policy.outputCount() && scales.size() <= maxLayerWidth &&
                   std::ranges::all_of(scales, isPositiveNum));
  expectWellFormed(hidden.size() <= maxHiddenLayers &&
                   std::ranges::all_of(hidden, [](std::size_t units) { return units > 0 && units <= maxLayerWidth; }));
  Perceptron perceptron(inputCount(encodings), hidden, scales.size());
  for (Perceptron::Layer& layer : perceptron.layers) {
    in.read(layer.activation);
    expectWellFormed(std::isfinite(layer.activation.slope));
  }
  for (double& weight : perceptron.weights) expectWellFormed(std::isfinite(weight = in.num()));
  return {std::move(encodings), std::move(perceptron), std::move(scales)};
}

void checkStates(const Policy& policy) {
  const std::size_t actions = policy.actions.size();
  const auto fits = [](const Value& observed, const vm::Hole::Observation& observation) {
    return observed.kind() == observation.type.kind();
  };
  for (const Policy::State& state : policy.states) {
    expectWellFormed(state.action < actions && std::ranges::equal(state.observed, policy.observations, fits));
    expectWellFormed((state.values.empty() || state.values.size() == actions) &&
                     (state.visits.empty() || state.visits.size() == actions));
  }
}

/// Also binds the hole.
Image::Binding bindingIn(vm::ImageReader& in, vm::Hole& hole) {
  const std::string_view kind = bindingKinds.at(in.oneOf(bindingKinds, "model"));
  if (kind == "action") {
    const std::uint32_t action = in.index(std::max<std::size_t>(hole.actions.size(), 1));
    hole.shipped = std::make_shared<vm::FixedAction>(action);
    return {.action = action};
  }
  const auto policy = std::make_shared<Policy>(blankPolicy(hole));
  policy->continuous.reset();
  in.read(*policy);
  expectWellFormed(policy->continuous.has_value() == hole.continuous.has_value());
  if (policy->continuous && hole.continuous) {
    vm::checkBounds(policy->continuous->low, policy->continuous->high);
    expectWellFormed(kind == "network" && policy->outputCount() == hole.continuous->low.size());
  }
  expectWellFormed(isPositiveNum(policy->period.value_or(1)));
  expectWellFormed(policy->states.size() <= (kind == "table" ? maxPolicyStates : 0));
  checkStates(*policy);
  if (kind == "table") {
    hole.shipped = std::make_shared<TableDecider>(*policy);
  } else {
    // The decider shares the weights, of which a small device has no room for a second copy.
    const Network& network = policy->network.emplace(networkIn(in, *policy));
    hole.shipped = makeWideDecider(std::shared_ptr<const Network>(policy, &network));
  }
#ifdef SHOAL_RUNTIME_ONLY
  // These serve only to learn from the policy, or to write it again.
  policy->params.clear();
  policy->training.clear();
  policy->states = std::vector<Policy::State>();
#endif
  return {policy};
}

Image imageIn(vm::ImageReader& in, std::span<const HostFunction> functions) {
  const auto program = std::make_shared<vm::Program>(vm::readProgram(in, functions));
  Image image{program};
  in.read(image.unreadSensors);
  for (std::size_t left = in.count(); left > 0; --left) {
    const std::size_t hole = in.index(program->holes.size());
    expectWellFormed(image.bindings.emplace(hole, bindingIn(in, program->holes[hole])).second);
  }
  expectWellFormed(in.rest().empty());
  return image;
}

void checkImageSize(std::size_t bytes) {
  if (bytes > maxImageBytes) throw Error("the image is larger than the limit of " + bytesText(maxImageBytes));
}

Image openImage(std::span<const std::uint8_t> bytes, std::span<const HostFunction> functions) {
  constexpr const char* remake = "make it with `shoal compile`, and copy it as binary data";
  if (!startsAsImage(bytes)) throw Error("this is not the image of a program", {}, remake);
  checkImageSize(bytes.size());
  const auto content = vm::stripChecksum(bytes);
  if (!content) throw Error("the image is cut short or damaged: its checksum is wrong", {}, remake);
  vm::ImageReader in(*content);
  try {
    in.take(imageMark.size());
    const std::uint64_t version = in.varint();
    expectWellFormed(version > 0);
    if (version > imageVersion) vm::refuseUnknown("format", std::to_string(version));
    return imageIn(in, functions);
  } catch (const vm::Malformed&) {
    throw Error("the image is not well formed, at or before byte " + std::to_string(content->size() - in.rest().size()),
                {}, remake);
  }
}

}  // namespace

bool startsAsImage(std::span<const std::uint8_t> bytes) {
  return bytes.size() >= imageMark.size() && std::ranges::equal(bytes.first(imageMark.size()), imageMark);
}

std::vector<std::uint8_t> encodeImage(const Image& image) {
  std::vector<std::uint8_t> bytes(imageMark.begin(), imageMark.end());
  vm::ImageWriter out(bytes);
  out.varint(imageVersion);
  vm::writeProgram(out, *image.program);
  out.write(image.unreadSensors, image.bindings.size());
  for (const auto& [hole, binding] : image.bindings) {
    out.write(hole);
    storeBinding(out, binding);
  }
  vm::appendChecksum(bytes);
  checkImageSize(bytes.size());
  return bytes;
}

Image decodeImage(std::span<const std::uint8_t> bytes, std::span<const HostFunction> functions,
                  const std::string& file) try {
  return openImage(bytes, functions);
} catch (const Error& error) {
  throw Error(error.diagnostic().message, {file}, error.diagnostic().hint);
}

}  // namespace shoal::policy
