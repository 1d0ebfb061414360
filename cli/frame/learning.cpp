#include "cli/frame/learning.hpp"

#include <algorithm>
#include <utility>

#include "api/lookup.hpp"
#include "io/files.hpp"
#include "io/usage.hpp"
#include "policy/binding.hpp"

namespace shoal::cli {
namespace {

double parseFraction(const std::string& text) {
  const double num = io::parseFinite(text);
  if (num <= 0 || num > 1) throw io::UsageError("expected a num above 0 and at most 1");
  return num;
}

}  // namespace

void LearningFlags::declare(Options& options) {
  options.add("--learn", "HOLE", "Go on learning this hole on each device, from the policy that it is bound to",
              into(hole));
  const auto add = [&](const char* name, const char* value, const char* help, Options::Reader read) {
    options.add(name, value, help, [this, name, read = std::move(read)](const std::string& text) {
      companion_ = name;
      read(text);
    });
  };
  add("--share", "WAY", "How devices learn: alone, average (the default) or leader", [this](const std::string& text) {
    const std::vector<std::string> ways{"alone", "average", "leader"};
    std::string way;
    choiceInto(way, ways)(text);
    online.share = static_cast<OnlineOptions::Share>(std::ranges::find(ways, way) - ways.begin());
  });
  add("--explore", "BOUND",
      "The chance of a random action, or the part of its range that a choice may stray (default: 0.1)",
      [this](const std::string& text) { online.explore = parseFraction(text); });
  add("--learn-rate", "RATE",
      "The size of a step (default: 0.1 for a table; for a network 0.003, 0.01 or 0.001, by --share)",
      [this](const std::string& text) { online.rate = parseFraction(text); });
  add("--learn-gamma", "GAMMA", "The discount of later rewards (default: the policy's, or 0.9)",
      [this](const std::string& text) {
        const double gamma = io::parseFinite(text);
        if (gamma < 0 || gamma >= 1) throw io::UsageError("expected a num that is at least 0 and below 1");
        online.gamma = gamma;
      });
  add("--learn-every", "SECONDS", "The time between a device's updates (default: 10 periods)",
      positiveInto(online.every));
  add("--save-policy", "FILE", "Write what has been learned as a policy file", into(policyFile));
}

void LearningFlags::check() const {
  if (hole.empty() && !companion_.empty()) throw io::UsageError(companion_ + " needs --learn");
}

void SimulatedLearning::prepare(std::vector<std::string>& learnedHoles) const {
  check();
  if (!hole.empty()) learnedHoles = {hole};
  if (!policyFile.empty()) io::checkWritable(policyFile);
}

void SimulatedLearning::start(sim::Simulation& simulation, const vm::Program& program,
                              std::span<const tools::Binding> bindings) const {
  const Policy* first = nullptr;
  for (const tools::Binding& binding : bindings) {
    if (hole.empty() || binding.hole != api::holeIndex(program, hole)) {
      simulation.bind(binding.hole, binding.decider);
    } else if (binding.policy) {
      first = &*binding.policy;
    } else {
      policy::refuseToLearnFrom(binding.choice, hole);
    }
  }
  if (!hole.empty()) simulation.learn(hole, online, first);
}

void SimulatedLearning::savePolicy(const sim::Simulation& simulation) const {
  if (policyFile.empty()) return;
  std::size_t index = 0;
  while (index < simulation.deviceCount() && !simulation.device(index).alive) ++index;
  io::writeFile(policyFile, simulation.learnedPolicy(index < simulation.deviceCount() ? index : 0));
}

}  // namespace shoal::cli
