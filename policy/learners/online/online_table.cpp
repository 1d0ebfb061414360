#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>

#include "io/files.hpp"
#include "policy/learners/action_values.hpp"
#include "policy/learners/descent.hpp"
#include "policy/learners/online/model.hpp"
#include "policy/learners/trajectories.hpp"

namespace shoal::policy {
namespace {

/// Whether a policy file could hold the text as it is.
bool isStorableText(const std::string& text) try { return io::decodeText(text, {}) == text; } catch (const Error&) {
  return false;
}

/// The return of an ordinary decision, as far as one device has seen. A table that has no returns to start from learns
/// each value as a difference from this (Naik et al., Reward Centering, 2024). Otherwise all values would drift from 0
/// to their level, those of rare actions would lag behind, and the lag would choose the action.
class OrdinaryReturn {
 public:
  void add(double reward, double discount) {
    ++count_;
    reward_ += reward / count_ - reward_ / count_;
    discount_ += (discount - discount_) / count_;
  }
  double value() const { return reward_ / (1 - discount_); }

 private:
  double count_ = 0;
  double reward_ = 0;
  double discount_ = 0;
};

/// A state's key is its observations: a num or a bool as itself, and a string as its size and then its bytes. A part
/// has each action's value, and then for each a 1 if it was tried. An untried action has two zeros, so the ratio of two
/// means is the mean over those who know. A row of experience is a key, an action, and an estimate of its return.
class OnlineTable final : public OnlineModel {
 public:
  OnlineTable(Policy start, const LearnerSettings& settings, std::size_t mostNums)
      : blank_(std::move(start)), table_(blank_, 0), settings_(settings), mostNums_(mostNums) {
    if (hasCentredValues(blank_)) level_.emplace();
    blank_.states.clear();
    for (std::uint32_t state = 0; state < table_.size(); ++state) nums_ += numsOf(table_.index()[state]);
  }

  vm::Choice choose(const vm::Question& question) override {
    if (!question.open) return {.state = table_.index().find(question.observations)};
    const std::uint32_t state = enter(question.observations);
    const bool explores = state != StateIndex::none && random_.uniform() < settings_.epsilon;
    return {explores ? static_cast<std::uint32_t>(random_.below(table_.actionCount())) : table_.bestTried(state),
            state};
  }

  void learn(DeviceId device, bool firstRound, std::span<const vm::Step> steps,
             std::span<const std::uint64_t> reached) override {
    const auto onStep = [&](const Decision* previous, const vm::Step& step) {
      if (previous != nullptr) {
        const std::uint32_t next = step.choice.state;
        const Table::Entry& best = table_.row(next)[table_.bestTried(next)];
        // No reward follows a state in which the hole has never been open.
        const bool goesOn = step.open || best.visits > 0;
        note(*previous, goesOn ? discountOver(settings_.gamma, step.elapsed) : 0, best.value);
      }
      const Decision decision = step.open ? Decision{step.choice, step.reward} : Decision{};
      if (settings_.gamma > 0) return decision;
      note(decision);
      return Decision{};
    };
    trajectories_.extend({device, firstRound, steps, reached}, onStep, [this](const Decision& last) { note(last); });
  }

  void exploreWith(std::uint64_t key) override { random_ = RandomStream(key); }
  std::vector<Nums> takeExperience() override { return std::exchange(experience_, {}); }

  void improve(std::span<const Nums> experience, std::uint64_t /*key*/) override {
    // Until a value has had a few visits it is their mean, so that where it started does not count.
    LearnerSettings averaging = settings_;
    averaging.alpha.reset();
    for (const Nums& row : experience) {
      const std::uint32_t state = enter(std::span(row).first(row.size() - 2));
      if (state == StateIndex::none) continue;
      Table::Entry& entry = table_.at({static_cast<std::uint32_t>(row[row.size() - 2]), state});
      const Table::Entry before = entry;
      const bool isYoung = static_cast<double>(entry.visits + 1) * settings_.alpha.value_or(0) < 1;
      updateValue(entry, row.back(), isYoung ? averaging : settings_);
      if (!std::isfinite(entry.value)) entry = before;
    }
  }

  std::vector<ModelPart> parts() const override {
    std::vector<ModelPart> parts(table_.size());
    for (std::uint32_t state = 0; state < table_.size(); ++state) {
      ModelPart& part = parts[state];
      part.key = keyOf(table_.index()[state]);
      for (const Table::Entry& entry : table_.row(state)) part.values.push_back(entry.visits > 0 ? entry.value : 0);
      for (const Table::Entry& entry : table_.row(state)) part.values.push_back(entry.visits > 0 ? 1 : 0);
    }
    return parts;
  }

  void adopt(std::span<const ModelPart> parts) override {
    for (const ModelPart& part : parts) {
      const std::uint32_t state = isSound(part) ? enter(part.key) : StateIndex::none;
      for (std::uint32_t action = 0; state != StateIndex::none && action < table_.actionCount(); ++action) {
        const double tried = part.values[table_.actionCount() + action];
        if (tried <= 0 || !std::isfinite(part.values[action] / tried)) continue;
        Table::Entry& entry = table_.at({action, state});
        entry = {part.values[action] / tried, std::max<std::uint64_t>(entry.visits, 1)};
      }
    }
  }

  bool isSound(std::span<const double> row) const override {
    vm::Heap strings;
    return row.size() >= 2 && std::isfinite(row.back()) && isWholeBelow(row[row.size() - 2], table_.actionCount()) &&
           observationsOf(row.first(row.size() - 2), strings);
  }

  bool isSound(const ModelPart& part) const override {
    vm::Heap strings;
    return part.values.size() == std::size_t{2} * table_.actionCount() && allFinite(part.values) &&
           observationsOf(part.key, strings);
  }

  LearnedModel learned() const override {
    LearnedModel learned{blank_};
    learned.policy.states = table_.states();
    std::erase_if(learned.policy.states, [](const Policy::State& state) { return state.visits[state.action] == 0; });
    return learned;
  }

 private:
  struct Decision {
    vm::Choice choice{.state = StateIndex::none};
    double reward = 0;
  };

  /// `next` is the value of the state that followed, if one did.
  void note(const Decision& decision, double discount = 0, double next = 0) {
    if (decision.choice.state == StateIndex::none) return;
    if (level_) level_->add(decision.reward, discount);
    const double target = decision.reward + discount * next - (level_ ? (1 - discount) * level_->value() : 0);
    if (!std::isfinite(target) || experience_.size() == mostSamplesInUpdate) return;
    Nums& row = experience_.emplace_back(keyOf(table_.index()[decision.choice.state]));
    row.insert(row.end(), {static_cast<double>(decision.choice.action), target});
  }

  Nums keyOf(Observations observations) const {
    Nums key;
    for (const vm::Cell observation : observations) {
      const std::string_view text = observation.text();
      key.push_back(observation.isObject() ? static_cast<double>(text.size()) : observation.num);
      for (const char byte : text) key.push_back(static_cast<unsigned char>(byte));
    }
    return key;
  }

  std::optional<std::vector<vm::Cell>> observationsOf(std::span<const double> key, vm::Heap& strings) const {
    std::vector<vm::Cell> cells;
    for (const vm::Hole::Observation& observation : blank_.observations) {
      if (key.empty()) return std::nullopt;
      const double first = key.front();
      key = key.subspan(1);
      if (observation.type == Type::boolean() && !isWholeBelow(first, 2)) return std::nullopt;
      if (observation.type != Type::string()) {
        cells.push_back(vm::asObserved(vm::Cell::checked(first)));
        continue;
      }
      if (!isWholeBelow(first, static_cast<double>(key.size()) + 1)) return std::nullopt;
      std::string text;
      for (const double byte : key.first(static_cast<std::size_t>(first))) {
        if (!isWholeBelow(byte, 256)) return std::nullopt;
        text += static_cast<char>(static_cast<unsigned char>(byte));
      }
      if (!isStorableText(text)) return std::nullopt;
      key = key.subspan(text.size());
      cells.push_back(strings.makeText(text));
    }
    return key.empty() ? std::optional(std::move(cells)) : std::nullopt;
  }

  std::size_t numsOf(Observations observations) const {
    return keyOf(observations).size() + std::size_t{2} * table_.actionCount();
  }

  std::uint32_t enter(Observations observations) {
    const std::uint32_t known = table_.index().find(observations);
    if (known != StateIndex::none || nums_ + numsOf(observations) > mostNums_) return known;
    // Neighbours would drop every message that had such a state.
    const auto isStorable = [](vm::Cell cell) { return isStorableText(std::string(cell.text())); };
    if (!std::ranges::all_of(observations, isStorable)) return known;
    nums_ += numsOf(observations);
    return table_.enter(observations);
  }

  std::uint32_t enter(std::span<const double> key) {
    vm::Heap strings;
    const auto cells = observationsOf(key, strings);
    return cells ? enter(Observations(*cells)) : StateIndex::none;
  }

  Policy blank_;
  Table table_;
  const LearnerSettings& settings_;
  std::size_t mostNums_;
  std::size_t nums_ = 0;
  std::optional<OrdinaryReturn> level_;  ///< Only if the values are centred.
  RandomStream random_{0};
  Trajectories<Decision> trajectories_;
  std::vector<Nums> experience_;
};

}  // namespace

bool hasCentredValues(const Policy& policy) {
  const auto says = [&](const char* key, const Value& value) {
    const auto found = policy.training.find(key);
    return found != policy.training.end() && found->second == value;
  };
  if (policy.network) return false;
  return says("centred", Value(true)) || says("algorithm", Value("cross-entropy")) ||
         std::ranges::all_of(policy.states, [](const Policy::State& state) { return state.values.empty(); });
}

std::unique_ptr<OnlineModel> makeOnlineTable(const Policy& start, const LearnerSettings& settings,
                                             std::size_t mostNums) {
  Policy valued = start;
  valued.states = startingStates(start, settings);
  // Whoever goes on from this table must take its values for returns, and not for a search's probabilities.
  valued.training["algorithm"] = "q";
  if (hasCentredValues(start)) valued.training["centred"] = Value(true);
  return std::make_unique<OnlineTable>(std::move(valued), settings, mostNums);
}

}  // namespace shoal::policy
