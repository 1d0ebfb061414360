#include "learn/advice.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace shoal::learn {
namespace {

/// Past these, an observation is almost surely a raw measurement, and a table is too large to fill.
constexpr std::uint32_t manyValues = 200;
constexpr std::uint32_t manyStates = 100'000;
/// A smaller table is not to blame if it is rarely visited.
constexpr std::uint32_t fewStates = 50;

struct Variety {
  std::size_t observation = 0;
  std::uint32_t values = 0;
};

Variety mostVaried(const StateIndex& states) {
  Variety most;
  for (std::size_t observation = 0; observation < states[0].size(); ++observation) {
    StateIndex values(1);
    for (std::uint32_t state = 0; state < states.size(); ++state) {
      const Observations value = states[state].subspan(observation, 1);
      if (values.find(value) == StateIndex::none) values.add(value);
    }
    if (values.size() > most.values) most = {observation, values.size()};
  }
  return most;
}

/// Whether most states were not even met often enough to try each action.
bool isMostlyUntried(const Table& table) {
  std::uint32_t untried = 0;
  for (std::uint32_t state = 0; state < table.size(); ++state) {
    std::uint64_t visits = 0;
    for (const Table::Entry& entry : table.row(state)) visits += entry.visits;
    if (visits < table.actionCount()) ++untried;
  }
  return untried > table.size() / 2;
}

}  // namespace

void Advisor::watch(const Table& table) {
  if (table.size() >= 2 * checkedStates_) checkStates(table, false);
  if (table.full() && !warnedOfLimit_) {
    warnedOfLimit_ = true;
    warn(fmt::format("the table has reached the limit of {} states", maxPolicyStates),
         "any further state takes the default action, and is not learned");
  }
}

void Advisor::checkStates(const Table& table, bool atEnd) {
  checkedStates_ = table.size();
  if (warnedOfStates_ || table.size() <= fewStates) return;
  const auto [observation, values] = mostVaried(table.index());
  warnedOfStates_ = values > manyValues || table.size() > manyStates || (atEnd && isMostlyUntried(table));
  if (!warnedOfStates_) return;
  warn(fmt::format("the hole `{}` has too many states to learn: {} so far, and the observation `{}` alone has {} values",
                   hole_->name, table.size(), hole_->observations[observation].name, values),
       "observe fewer or coarser values, as with `bucket(x, low, high, n)`");
}

void Advisor::conclude(const Table& table, const Spread& signal) {
  checkStates(table, true);
  if (table.size() == 0) {
    warn(fmt::format("the hole `{}` never made a decision, so nothing was learned", hole_->name),
         "check that the program reaches it, and that its `when` is sometimes true");
  } else if (signal.low < signal.high) {
    return;
  } else if (experiment_->learner.algorithm == LearnerSettings::Algorithm::CrossEntropy) {
    warn(fmt::format("the score `{}` never varies among the candidates, so nothing was learned",
                     experiment_->score.metric),
         "make the metric depend on what the hole returns");
  } else {
    warn(fmt::format("the reward of `{}` never varies: it was always {}, so nothing was learned", hole_->name,
                     Value(signal.low).toString()),
         "make the reward depend on what the hole returns");
  }
}

void Advisor::warn(std::string message, std::string hint) const {
  monitor_->warn({.severity = Diagnostic::Severity::Warning,
                  .message = std::move(message),
                  .location = experiment_->holeOrigin,
                  .hint = std::move(hint)});
}

}  // namespace shoal::learn
