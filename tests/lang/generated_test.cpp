#include <array>
#include <cstdlib>

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "tests/lang/generator.hpp"
#include "tests/lang/support.hpp"

namespace shoal::test {
namespace {

constexpr int rounds = 6;

/// Half of the seeds get a network that never changes, which is where the simulator reads messages in place.
std::string scenario(std::uint64_t seed) {
  constexpr std::array schedules = {"sync", "async", "sequential"};
  constexpr const char* events =
      "events = [{ at = 2, devices = [4], alive = false }, { at = 3, cut = [[0, 1]] },"
      " { at = 4, devices = [4], alive = true }]\n";
  return fmt::format(
      "seed = {}\nnetwork = {{ layout = 'grid', rows = 3, columns = 3, jitter = 0.2, range = 1.4 }}\n"
      "rounds = {{ schedule = '{}', retain = 1.5 }}\nsensors.heat = 4\n{}",
      seed, schedules.at(seed / 7 % schedules.size()), seed / 5 % 2 == 0 ? events : "");
}

// For a longer search: SHOAL_PROGRAMS=100000 build/tests/lang/lang_tests -tc='random*'
TEST_CASE("random programs give the same results however they are run") {
  const char* wanted = std::getenv("SHOAL_PROGRAMS");
  const std::uint64_t programs = wanted != nullptr ? std::stoull(wanted) : 1000;
  Generator generator;
  int failures = 0;
  for (std::uint64_t seed = 0; seed < programs && failures < 10; ++seed) {
    const std::string program = generator.program(seed);
    INFO("seed ", seed, "\n", program, scenario(seed));
    const std::string first = transcript(program, scenario(seed), rounds, ways.front());
    if (first.find("error:") != std::string::npos) {
      FAIL_CHECK(first);
      ++failures;
      continue;
    }
    for (const Way& way : std::span(ways).subspan(1)) {
      INFO(std::string(way.name));
      const std::string other = transcript(program, scenario(seed), rounds, way);
      CHECK(other == first);
      failures += other == first ? 0 : 1;
    }
  }
  CHECK(generator.unusedRules() == 0);
}

}  // namespace
}  // namespace shoal::test
