#include <doctest/doctest.h>

#include <set>

#include "learn/experiment/runner.hpp"

namespace shoal::learn {
namespace {

TEST_CASE("the seeds of training, tuning and evaluation lie in separate ranges") {
  const auto seedsOf = [](SeedUse use) {
    std::set<std::uint64_t> seeds;
    for (std::size_t i = 0; i < 2500; ++i) seeds.insert(episodeSeed(use, i / 50, i % 50));
    CHECK(seeds.size() == 2500);
    return seeds;
  };
  CHECK(*seedsOf(SeedUse::Training).rbegin() < *seedsOf(SeedUse::Tuning).begin());
  CHECK(*seedsOf(SeedUse::Tuning).rbegin() < *seedsOf(SeedUse::Evaluation).begin());
}

}  // namespace
}  // namespace shoal::learn
