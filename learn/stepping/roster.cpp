#include "learn/stepping/roster.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>

#include "learn/stepping/trial.hpp"

namespace shoal::learn {

Roster::Roster(vm::Hole hole, const ObservationColumns& columns, Location origin)
    : hole_(std::move(hole)),
      columns_(&columns),
      origin_(std::move(origin)),
      width_(columns.width()),
      components_(hole_.continuous ? hole_.continuous->low.size() : 0),
      realRow_(width_) {}

void Roster::growTo(std::size_t count) {
  if (count <= slots()) return;
  for (auto* flags : {&agents_.present, &agents_.decides, &agents_.terminated, &agents_.truncated})
    flags->resize(count);
  agents_.devices.resize(count);
  agents_.neighbours.resize(hole_.perNeighbour ? count : 0);
  agents_.observations.resize(count * width_);
  agents_.finalObservations.resize(count * width_);
  agents_.defaults.resize(count * components_);
  agents_.rewards.resize(count);
}

void Roster::clear() {
  for (std::size_t slot = 0; slot < slots(); ++slot) empty(slot);
  heard_.clear();
  sleeping_.clear();
  fault_.reset();
  unforeseen_.reset();
}

void Roster::beginStep(const double* actions) {
  std::ranges::fill(agents_.rewards, 0);
  std::ranges::fill(agents_.terminated, 0);
  std::ranges::fill(agents_.truncated, 0);
  actions_ = actions;
  asked_ = 0;
  passedOver_.clear();
}

void Roster::endStep(const sim::Simulation& simulation) {
  // A second call of the hole is unforeseen too, but `learn` has then given the better reason.
  if (unforeseen_) fail(unrehearsedError(hole_.name, *unforeseen_, origin_));
  while (asked_ < heard_.size()) passedOver_.push_back(heard_[asked_++]);
  for (const Agent& agent : passedOver_) {
    // The messages of those that ran before it may have emptied its battery.
    if (simulation.device(agent.index).alive) fail(unrehearsedError(hole_.name, agent.device, origin_));
  }
  if (fault_) throw Error(*fault_);
}

void Roster::rewardScore(double score) {
  if (heard_.empty() && sleeping_.empty()) return;
  if (!std::isfinite(score)) {
    throw Error("a reward must be finite, but it is the score, and that of a period is " + Value(score).toString(),
                origin_, "bound the metric, as in `min(abs(result - ideal), 200)`");
  }
  for (std::size_t slot = 0; slot < slots(); ++slot) agents_.rewards[slot] = agents_.present[slot] != 0 ? 0 - score : 0;
}

void Roster::beginRehearsal(std::size_t devices) {
  actions_ = nullptr;
  if (sleeping_.empty()) {
    std::swap(before_, heard_);
  } else {
    before_.clear();
    std::ranges::merge(heard_, sleeping_, std::back_inserter(before_), {}, &Agent::key, &Agent::key);
  }
  heard_.clear();
  sleeping_.clear();
  roundStart_ = 0;
  attendances_.assign(devices, Attendance::NoRound);
  if (!hole_.perNeighbour) growTo(devices);
}

void Roster::endRound(std::size_t index, bool isFirst, bool reachedHole) {
  for (; roundStart_ < heard_.size(); ++roundStart_) heard_[roundStart_].index = static_cast<std::uint32_t>(index);
  attendances_[index] = isFirst       ? Attendance::Restarted
                        : reachedHole ? Attendance::ReachedHole
                                      : Attendance::MissedHole;
}

vm::Choice Roster::choose(const vm::Question& question) {
  if (actions_ == nullptr) {
    hear(question);
    return {};
  }
  if (!isAsHeard(question)) [[unlikely]] {
    if (!unforeseen_) unforeseen_ = question.device;
    return {.state = noSlot};
  }
  const std::uint32_t slot = heard_[asked_++].slot;
  if (components_ == 0) return {.action = static_cast<std::uint32_t>(actions_[slot]), .state = slot};
  std::copy_n(actions_ + slot * components_, components_, question.corrections.begin());
  return {.state = slot};
}

void Roster::hear(const vm::Question& question) {
  const std::size_t start = heard_.size() * (width_ + components_);
  if (rows_.size() < start + width_ + components_) rows_.resize(2 * (start + width_ + components_));
  Agent& agent = heard_.emplace_back();
  agent.device = question.device;
  agent.neighbour = question.neighbour.value_or(0);
  agent.decides = question.open;
  const std::size_t unknown = columns_->write(question.observations, rows_.data() + start);
  for (std::size_t k = 0; k < components_; ++k) rows_[start + width_ + k] = question.defaults[k];
  if (unknown < question.observations.size() && !unknownString_) [[unlikely]] {
    unknownString_.emplace(hole_.observations[unknown].name, question.observations[unknown].text());
  }
}

bool Roster::isAsHeard(const vm::Question& question) {
  while (asked_ < heard_.size() && heard_[asked_].device < question.device) passedOver_.push_back(heard_[asked_++]);
  if (asked_ == heard_.size()) return false;
  if (heard_[asked_].key() != std::pair(question.device, question.neighbour.value_or(0))) return false;
  columns_->write(question.observations, realRow_.data());
  const auto sameBits = [](double a, double b) {
    return std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b);
  };
  return std::equal(realRow_.begin(), realRow_.end(), rows_.data() + asked_ * (width_ + components_), sameBits);
}

void Roster::learn(DeviceId device, bool /*firstRound*/, std::span<const vm::Step> steps,
                   std::span<const std::uint64_t> reached) {
  if (reached.size() > 1) [[unlikely]]
    fail(reachedTwiceError(hole_.name, device, origin_));
  for (const vm::Step& step : steps) {
    if (step.choice.state == noSlot) continue;
    if (std::isfinite(step.reward)) [[likely]] {
      agents_.rewards[step.choice.state] = step.reward;
    } else if (step.open && hole_.hasReward) {
      fail(Error(
          fmt::format("a reward must be finite, but that of device {} is {}", device, Value(step.reward).toString()),
          origin_, "bound it, as in `-min(abs(o - oracle(\"ideal\")), 100)`"));
    }
  }
}

void Roster::fail(const Error& error) {
  if (!fault_) fault_ = error.diagnostic();
}

void Roster::endRehearsal(const sim::Simulation& simulation) {
  auto next = heard_.begin();
  for (const Agent& agent : before_) {
    while (next != heard_.end() && next->key() < agent.key()) ++next;
    const Attendance attendance = attendances_[agent.index];
    if (attendance != Attendance::Restarted && next != heard_.end() && next->key() == agent.key()) [[likely]] {
      next->slot = agent.slot;
    } else if (attendance == Attendance::NoRound && simulation.device(agent.index).record != nullptr) {
      sleeping_.push_back(agent);
      agents_.decides[agent.slot] = 0;
    } else {
      end(agent, attendance == Attendance::MissedHole);
    }
  }
  const double* row = rows_.data();
  for (Agent& agent : heard_) {
    if (agent.slot == noSlot) agent.slot = slotFor(agent);
    show(agent, row);
    row += width_ + components_;
  }
}

void Roster::endEpisode() {
  for (std::size_t slot = 0; slot < slots(); ++slot) {
    if (agents_.terminated[slot] == 0 && agents_.truncated[slot] == 0) {
      std::copy_n(agents_.observations.data() + slot * width_, width_,
                  agents_.finalObservations.data() + slot * width_);
    }
  }
  std::ranges::fill(agents_.terminated, 0);
  std::ranges::fill(agents_.truncated, 1);
  clear();
}

void Roster::end(const Agent& agent, bool isTerminated) {
  (isTerminated ? agents_.terminated : agents_.truncated)[agent.slot] = 1;
  const std::size_t start = agent.slot * width_;
  std::copy_n(agents_.observations.data() + start, width_, agents_.finalObservations.data() + start);
  empty(agent.slot);
}

void Roster::empty(std::size_t slot) {
  agents_.present[slot] = 0;
  agents_.decides[slot] = 0;
  agents_.devices[slot] = 0;
  if (hole_.perNeighbour) agents_.neighbours[slot] = 0;
  std::fill_n(agents_.observations.data() + slot * width_, width_, 0);
  std::fill_n(agents_.defaults.data() + slot * components_, components_, 0);
  firstFree_ = std::min(firstFree_, slot);
}

std::uint32_t Roster::slotFor(const Agent& agent) {
  std::size_t slot = agent.index;
  if (hole_.perNeighbour) {
    while (firstFree_ < slots() && agents_.present[firstFree_] != 0) ++firstFree_;
    slot = firstFree_;
    growTo(slot + 1);
    agents_.neighbours[slot] = agent.neighbour;
  }
  agents_.present[slot] = 1;
  agents_.devices[slot] = agent.device;
  return static_cast<std::uint32_t>(slot);
}

/// A row has only a few nums, so these loops are faster than calls of `memcpy`.
void Roster::show(const Agent& agent, const double* row) {
  agents_.decides[agent.slot] = agent.decides ? 1 : 0;
  for (std::size_t k = 0; k < width_; ++k) agents_.observations[agent.slot * width_ + k] = row[k];
  for (std::size_t k = 0; k < components_; ++k) agents_.defaults[agent.slot * components_ + k] = row[width_ + k];
}

}  // namespace shoal::learn
