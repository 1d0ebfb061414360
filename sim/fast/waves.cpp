#include "sim/fast/waves.hpp"

#include <algorithm>
#include <numeric>

namespace shoal::sim {
namespace {

/// A stable sort of numbers by keys up to `most`.
void sortByCounting(const std::vector<std::uint32_t>& from, std::vector<std::uint32_t>& to,
                    std::vector<std::uint32_t>& starts, std::size_t most, const auto& keyOf) {
  starts.assign(most + 2, 0);
  for (const std::uint32_t number : from) ++starts[keyOf(number) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  to.resize(from.size());
  for (const std::uint32_t number : from) to[starts[keyOf(number)]++] = number;
}

}  // namespace

void Waves::order(std::span<const Round> rounds, std::span<std::uint32_t> depths, std::uint32_t begin,
                  std::uint32_t end, const Prepare& prepare, const Visit& visit) {
  // Large enough for waves that fill lockstep's lanes with equal degrees, and small enough to stay in the cache.
  constexpr std::size_t blockSize = 1024;
  for (std::uint32_t& depth : depths.subspan(begin, end - begin)) depth = depth < unseen ? 0 : unseen;

  for (std::uint32_t next = begin; next < end;) {
    block_.resize(std::min<std::size_t>(blockSize, end - next));
    std::size_t roots = 0;
    for (; next < end && roots < block_.size(); ++next) {
      block_[roots] = next;
      roots += static_cast<std::size_t>(depths[next] == unseen);
    }
    block_.resize(roots);
    prepared_ = prepare(next);
    // In about the order of their times, most rounds find that all that they await is listed already.
    sortByCounting(block_, sorted_, starts_, steps, [&](std::uint32_t number) { return rounds[number].step; });
    block_.clear();
    std::uint32_t deepest = 0;
    for (const std::uint32_t root : sorted_)
      deepest = std::max(deepest, search(rounds, depths, begin, end, root, prepare));

    sortByCounting(block_, sorted_, starts_, mostDegree, [&](std::uint32_t number) { return rounds[number].degree; });
    sortByCounting(sorted_, block_, starts_, deepest, [&](std::uint32_t number) { return depths[number]; });
    visit(block_);
    for (const std::uint32_t number : block_) depths[number] = 0;
  }
}

/// A depth-first search. The processor cannot guess which rounds are unseen, so they are stacked with no branch.
[[gnu::always_inline]] inline std::uint32_t Waves::search(std::span<const Round> rounds,
                                                          std::span<std::uint32_t> depths, std::uint32_t begin,
                                                          std::uint32_t end, std::uint32_t root,
                                                          const Prepare& prepare) {
  std::uint32_t deepest = 0;
  path_[0] = root;
  for (std::size_t length = 1; length > 0;) {
    const std::uint32_t number = path_[length - 1];
    if (depths[number] != unseen) {
      --length;
      continue;
    }
    if (number >= prepared_) [[unlikely]]
      prepared_ = prepare(number + 1);
    const Round& round = rounds[number];
    if (path_.size() <= length + round.awaitedCount) path_.resize(2 * (length + round.awaitedCount));
    std::uint32_t depth = 0;
    std::size_t longer = length;
    for (const std::uint32_t other : std::span(round.awaited, round.awaitedCount)) {
      const std::uint32_t theirs = other - begin < end - begin ? depths[other] : heldUp;
      depth = std::max(depth, theirs);
      path_[longer] = other;
      longer += static_cast<std::size_t>(theirs == unseen);
    }
    if (depth >= unseen) {
      depths[number] = depth;
      length = depth == unseen ? longer : length - 1;
      continue;
    }
    --length;
    deepest = std::max(deepest, depths[number] = depth + 1);
    block_.push_back(number);
  }
  return deepest;
}

}  // namespace shoal::sim
