#include <shoal/policy.hpp>

#include <fmt/core.h>

#include <utility>

#include "api/lookup.hpp"
#include "api/parts.hpp"
#include "io/files.hpp"
#include "policy/policy.hpp"
#include "vm/convert.hpp"

namespace shoal {

struct Policy::Contents {
  Contents(std::string_view json, std::string fileName)
      : name(std::move(fileName)),
        policies(policy::parsePolicies(json, name)),
        deciders(policy::makeDeciders(policies)) {}

  std::size_t indexOf(std::string_view hole) const {
    std::vector<std::string> known;
    for (const policy::Policy& one : policies) {
      if (one.hole == hole) return known.size();
      known.push_back(one.hole);
    }
    api::failUnknown("the policy is for no hole", hole, known);
  }

  std::string name;
  std::vector<policy::Policy> policies;
  std::vector<std::shared_ptr<vm::Decider>> deciders;
};

Policy::Policy(std::shared_ptr<const Contents> contents) : contents_(std::move(contents)) {}

Policy Policy::parse(std::string_view json, const std::string& name) {
  return Policy(std::make_shared<Contents>(json, name));
}

Policy Policy::load(const std::string& path) {
  return parse(io::readText(path, policy::maxPolicyBytes, "policy"), path);
}

const std::string& Policy::hole() const { return contents_->policies.front().hole; }

std::vector<std::string> Policy::holes() const {
  std::vector<std::string> names;
  names.reserve(contents_->policies.size());
  for (const policy::Policy& one : contents_->policies) names.push_back(one.hole);
  return names;
}

std::vector<Diagnostic> Policy::check(const Program& program, std::string_view hole,
                                      std::optional<double> period) const {
  const vm::Program& compiled = *program.compiled();
  const vm::Hole& found = compiled.holes[api::holeIndex(program, hole)];
  return policy::changesSinceTraining(policy::policyFor(found, contents_->policies, contents_->name), found, compiled,
                                      period, contents_->name);
}

HoleInfo Policy::info(std::string_view hole) const {
  const policy::Policy& one = contents_->policies[contents_->indexOf(hole)];
  HoleInfo info = api::describeHole({.observations = one.observations,
                                     .actions = one.actions,
                                     .continuous = one.continuous,
                                     .perNeighbour = one.perNeighbour});
  // A policy file keeps the names of a record, but no other type of a choice.
  if (info.continuous && info.continuous->type.names().empty()) {
    const std::size_t width = one.outputCount();
    info.continuous->type = width == 1 ? Type::num() : Type::tuple(std::vector(width, Type::num()));
  }
  return info;
}

std::vector<double> Policy::evaluate(std::string_view hole, std::span<const Value> observations) const {
  const std::size_t index = contents_->indexOf(hole);
  const policy::Policy& one = contents_->policies[index];
  if (observations.size() != one.observations.size()) {
    throw Error(
        fmt::format("the number of observations must be {}, but is {}", one.observations.size(), observations.size()));
  }
  vm::Heap strings;
  std::vector<vm::Cell> cells(observations.size());
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const auto& [name, type] = one.observations[i];
    if (observations[i].kind() != type.kind()) {
      throw Error(printable(fmt::format("the observation `{}` must be a {}, but is {}", name, type.toString(),
                                        observations[i].toString())));
    }
    vm::store(observations[i], type, &cells[i], strings);
    cells[i] = vm::asObserved(cells[i]);
  }
  std::vector<double> outputs(one.outputCount());
  if (one.network) {
    one.network->evaluate(cells, outputs.data());
  } else {
    outputs[contents_->deciders[index]->choose({.observations = cells}).action] = 1;
  }
  return outputs;
}

std::shared_ptr<vm::Decider> Policy::deciderFor(const vm::Hole& hole) const {
  const policy::Policy& found = policy::policyFor(hole, contents_->policies, contents_->name);
  return contents_->deciders[static_cast<std::size_t>(&found - contents_->policies.data())];
}

std::shared_ptr<const policy::Policy> api::policyFor(const Policy& file, const vm::Hole& hole) {
  return {file.contents(), &policy::policyFor(hole, file.contents()->policies, file.contents()->name)};
}

void Device::bind(std::string_view hole, const Policy& policy) {
  const std::size_t index = api::holeIndex(program(), hole);
  parts_->device.bind(index, policy.deciderFor(parts_->compiled.holes[index]));
}

}  // namespace shoal
