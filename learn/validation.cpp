#include "learn/validation.hpp"

#include <algorithm>
#include <cmath>

#include "learn/statistics.hpp"
#include "sim/parallel.hpp"

namespace shoal::learn {

std::vector<double> validationScores(const EpisodeRunner& runner, const policy::Deciders& deciders,
                                     std::size_t episodes, unsigned threads) {
  std::vector<double> scores(episodes);
  const auto play = [&](std::size_t i) {
    scores[i] = runner.play({i % runner.sceneCount(), episodeSeed(SeedUse::Validation, 1, i), deciders});
  };
  sim::forEach(episodes, threads, play, runner.poll());
  return scores;
}

bool isValidationDue(std::size_t episodesPlayed, std::size_t playedAtLastValidation, std::size_t validationEpisodes) {
  return episodesPlayed - playedAtLastValidation >= std::max(5 * validationEpisodes, playedAtLastValidation / 4);
}

SceneWeights::SceneWeights(std::span<const double> reference, std::size_t scenes, bool balance) : weights_(scenes, 1) {
  if (!balance) return;
  std::vector<double> sizes(scenes);
  double total = 0;
  for (std::size_t i = 0; i < reference.size(); ++i) {
    sizes[i % scenes] += std::abs(reference[i]);
    total += std::abs(reference[i]);
  }
  for (std::size_t scene = 0; scene < scenes && std::isfinite(total); ++scene) {
    if (sizes[scene] > 0) weights_[scene] = total / static_cast<double>(scenes) / sizes[scene];
  }
}

double SceneWeights::mean(std::span<const double> scores) const {
  double sum = 0;
  for (std::size_t i = 0; i < scores.size(); ++i) sum += of(i) * scores[i];
  return sum / static_cast<double>(scores.size());
}

bool SceneWeights::isClearlyWorse(std::span<const double> scores, std::span<const double> others) const {
  const std::size_t episodes = std::min(scores.size(), others.size());
  if (!std::isfinite(mean(scores.first(episodes)))) return std::isfinite(mean(others.first(episodes)));
  std::vector<double> excess(episodes);
  for (std::size_t i = 0; i < episodes; ++i) excess[i] = of(i) * (scores[i] - others[i]);
  // The margin is for sums that differ only in their rounding.
  return estimateMean(excess, 1).low > 1e-9 * std::abs(mean(others));
}

}  // namespace shoal::learn
