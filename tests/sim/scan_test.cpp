#include "sim/fast/scan.hpp"

#include <tuple>

#include <doctest/doctest.h>

#include "base/random.hpp"

namespace shoal::sim::testing {

TEST_CASE("each width of vectors finds the sendings that a plain loop finds, with the same bits") {
  using Heard = std::tuple<SendingKey, double, double, double, double, std::int64_t>;
  constexpr std::uint32_t size = FiledSendings::blockRanks + 12;
  std::uint64_t key = 0;
  const auto draw = [&] { return uniform(key = mix(key, 1)); };
  std::size_t total = 0;
  for (std::uint32_t trial = 0; trial < 200; ++trial) {
    const bool hasHeights = trial % 2 == 0;
    const auto drawPoint = [&] { return Point{draw(), draw(), hasHeights ? draw() : 0}; };
    std::vector<std::array<Sending, 2>> sendings(size);
    FiledSendings filed;
    filed.resize(size, hasHeights);
    for (std::uint32_t rank = 0; rank < size; ++rank) {
      for (std::uint32_t which = 0; which < 2; ++which) {
        const Tick tick = draw() < 0.1 ? never : static_cast<Tick>(draw() * 10 + 10 * which);
        sendings[rank][which] = {drawPoint(), draw(), tick, rank, 2 * rank + which};
      }
      filed.put(rank, sendings[rank][0], sendings[rank][1]);
    }
    const std::array past{PastLeg{{drawPoint(), drawPoint(), 0}, 0.3}, PastLeg{{drawPoint(), drawPoint(), 0.3}, 0.6}};
    const Motion::Leg present{drawPoint(), drawPoint(), 0.6};
    const Sending first{.point = drawPoint(), .tick = 5};
    const std::array batch{Listening{{std::span(past).first(trial % 3), &present, trial % 40, &first}, 5, 15, 1, 9},
                           Listening{{{}, &past[0].leg, 130, &first}, 2, 12, 1, 4},
                           Listening{{{}, &present, 0, &first}, 0, 10, 1, 4}};
    const Scan scan{filed, 0.6, {markOf(7), markOf(8)}};
    // The fourth crosses from one block of the columns into the next.
    const std::array runs{Run{1, 1 + trial % 19, 0}, Run{20, 20, 0}, Run{23, 40, 0},
                          Run{size - 12 - trial % 17, size, 1}, Run{2, 2, 2}};
    const bool tellsMore = trial % 4 != 1;

    std::vector<Heard> expected;
    std::array<std::size_t, batch.size()> expectedEnds{};
    for (const Run run : runs) {
      const Listening& listening = batch[run.listener];
      for (std::uint32_t rank = run.begin; rank < run.end; ++rank) {
        const unsigned which = sendings[rank][1].tick < listening.until ? 1 : 0;
        const Sending& sent = sendings[rank][which];
        const Point way = sent.point - listening.trail.whenHearing(rank, sent.tick, sent.time);
        if (sent.tick < listening.from || rank == listening.trail.index || dot(way, way) > scan.squaredReach) continue;
        const Point told = tellsMore ? way : Point{};
        expected.emplace_back(keyOf(rank, sent.row) | scan.marks[sent.tick < listening.young ? 0 : 1], norm(way),
                              told.x, told.y, told.z, tellsMore ? 2 * rank + which : 0);
      }
      expectedEnds[run.listener] = expected.size();
    }
    total += expected.size();

    for (const Scanner scanner : scanners()) {
      std::array<SendingKey, size> keys{};
      std::array<std::int64_t, size> places{};
      std::array<std::array<double, size>, 4> nums{};
      std::array<std::size_t, batch.size()> ends{};
      Found found{.keys = keys.data(), .ranges = nums[0].data(), .ends = ends.data()};
      if (tellsMore) found.vector = {nums[1].data(), nums[2].data(), nums[3].data()};
      if (tellsMore) found.places = places.data();
      scanner(scan, batch, runs, found);
      REQUIRE((ends == expectedEnds));
      std::vector<Heard> heard;
      for (std::size_t i = 0; i < ends.back(); ++i) {
        heard.emplace_back(keys[i], nums[0][i], nums[1][i], nums[2][i], nums[3][i], places[i]);
      }
      REQUIRE((heard == expected));
    }
  }
  CHECK(total > 1000);
}

}  // namespace shoal::sim::testing
