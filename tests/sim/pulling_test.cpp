// The short cut for moving devices, against the plain engine.

#include <algorithm>

#include <doctest/doctest.h>

#include "sim/resources.hpp"
#include "tests/sim/comparing.hpp"
#include "tests/sim/support.hpp"

namespace shoal::sim::testing {
namespace {

/// Like `digest`, but it reads no vectors, and runs in lockstep.
const char* const rangeDigest = R"(
  output("velocity", (sin(mid() + time()), random() - 0.5))
  share(mid()) { heard => (sumHood(heard * 1.37 + nbrRange()) + position()._2 + sense("heat", 0)) % 1000 }
)";

const char* const spaceDigest = R"(
  output("velocity", (sin(mid() + time()), random() - 0.5, cos(mid())))
  share(mid()) { heard => sumHood(heard * 1.37 + nbrRange() + dot(nbrVector(), (3, 5, 7))) % 1000 }
)";

std::string movingScenario(unsigned seed, bool hasHeights, bool delays) {
  Dice dice(seed);
  const double period = dice.among({1.0, 1.0, 0.7, 0.1});
  std::string toml = fmt::format("seed = {}\nsignals.heat = 'x + time()'\n", seed);
  toml += fmt::format("rounds = {{ schedule = '{}', period = {}, retain = {} }}\n",
                      dice.among({"async", "async", "sync", "sequential"}), period,
                      period * dice.among({0.5, 1.0, 2.25, 5.0, 5.0, 14.5}));
  toml += fmt::format(
      "network = {{ layout = 'random', devices = 60, width = 7, height = 6, range = 1.5, delay = {}, loss = {}{} }}\n",
      delays ? period * dice.among({1e-11, 0.25, 0.25, 0.6, 1.0}) : 0,
      dice.among({"0", "0", "0.3", "'0.4 * distance'", "'min(1, pow(distance / 1.3, 3))'"}),
      hasHeights ? ", dimensions = 3, depth = 2" : "");
  if (dice.below(3) == 0) {
    toml += R"(obstacles = [{ path = "tests/fuzz/inputs/obstacles/with-a-hole", blocks = ["radio"] },
                            { circle = [4, 3, 0.7] }, { polygon = [[5, 4], [6, 4], [6, 5]] }]
    )";
  }
  const auto group = [&](const char* where, const char* keys) {
    toml += fmt::format("[[mobility]]\nwhere = '{}'\n{}\n", where, keys);
  };
  if (!hasHeights && period == 1 && dice.below(2) == 0)
    group("true", "model = 'trace'\npath = 'tests/fuzz/inputs/trace/seconds'");
  if (!hasHeights && dice.below(2) == 0) {
    group("id < 20", "model = 'streets'\npath = 'tests/fuzz/inputs/streets/curved-and-one-way'\nspeed = 2");
  }
  group("id == 21 || id == 22", "model = 'waypoint'\nspeed = 40");
  group("id < 55",
        dice.among({"model = 'program'", "model = 'waypoint'\nspeed = 0.2", "model = 'waypoint'\nspeed = 2"}));
  for (int left = delays ? dice.among({0, 0, 2}) : dice.among({0, 4, 12}); left > 0; --left) {
    toml += fmt::format("[[events]]\nat = {}\npick = 9\nalive = {}\n", period * (1 + dice.below(80)) / 4,
                        dice.below(3) > 0);
  }
  if (dice.below(4) == 0)
    toml += fmt::format("[[events]]\nat = {}\npick = 2\nmove = [1, 1{}]\n", period * 7.25, hasHeights ? ", 1" : "");
  return toml;
}

std::string allRetained(const Simulation& simulation) {
  std::string text;
  for (std::size_t index = 0; index < simulation.deviceCount(); ++index) {
    for (const Retained& held : simulation.retained(index)) {
      text += fmt::format("{} {} {} {}\n", index, held.from, held.sentAt, held.range);
    }
  }
  return text;
}

std::string movingCrowd(int devices, const std::string& schedule, const std::string& mobility,
                        const std::string& radio = "loss = 0") {
  return fmt::format(
      "rounds.schedule = '{0}'\nmobility = {{ {1} }}\n"
      "network = {{ layout = 'random', devices = {2}, width = {3}, height = {3}, range = 1, {4} }}\n",
      schedule, mobility, devices, std::sqrt(devices / 3), radio);
}

}  // namespace

TEST_CASE("moving devices pull the plain engine's bits, however a run is cut, copied or reloaded") {
  Statistics total;
  for (unsigned seed = 1; seed <= 140; seed += thinning(7)) {
    const bool hasHeights = seed % 5 == 0;
    const bool delays = seed > 90;
    const std::string toml = movingScenario(seed, hasHeights, delays);
    CAPTURE(toml);
    const char* const program = hasHeights ? spaceDigest : std::array{digest, collections, rangeDigest}[seed % 3];
    const CompiledScenario scenario = compiled(program, toml);
    const double period = scenario.scenario().rounds.period;
    Simulation plain(scenario, {.plain = true});
    Simulation pulling(scenario);
    Dice dice(seed);
    for (double periods = 0; periods < 20; periods = std::round(100 * periods + dice.among({1, 25, 100, 330})) / 100) {
      CAPTURE(periods);
      for (Simulation* simulation : {&plain, &pulling}) simulation->runUntil(periods * period);
      REQUIRE(bitsOf(pulling.sample()) == bitsOf(plain.sample()));
      if (dice.below(3) == 0) REQUIRE(allRetained(pulling) == allRetained(plain));
      if (dice.below(3) == 0) REQUIRE(pulling.links().size() == plain.links().size());
      if (dice.below(4) == 0) pulling = Simulation(pulling);
      if (hasHeights || periods < 1 || dice.below(20) != 0) continue;
      // Each sends one num, in the first slot.
      const auto keepsFirst = [](const vm::Cell* from, vm::Cell* to, vm::Heap& /*heap*/) {
        *to = {from->isObject() ? 1 : from->num};
      };
      const auto next = compiled(dice.among({digest, rangeDigest}), toml).program();
      const RecordConverter converter = dice.below(3) > 0 ? RecordConverter(keepsFirst) : nullptr;
      for (Simulation* simulation : {&plain, &pulling}) simulation->reload(next, converter);
    }
    REQUIRE(pulling.statistics().rounds == plain.statistics().rounds);
    // With a delay, the devices of a trace that have yet to come end the short cut at once.
    if (!delays || toml.find("'trace'") == std::string::npos) REQUIRE(pulling.statistics().shortCuts.pulled > 0);
    REQUIRE(tookNoShortCut(plain));
    total += pulling.statistics();
  }
  CHECK(total.shortCuts.pulled > total.rounds / 2);
  CHECK(total.shortCuts.lockstep > 0);
}

TEST_CASE("a copy of moving devices that have just started afresh pulls the plain engine's bits") {
  for (const int devices : {20, 60}) {
    CAPTURE(devices);
    const CompiledScenario scenario =
        compiled(rangeDigest, movingCrowd(devices, "async", "model = 'program'", "loss = 0.3"));
    const auto run = [&](bool plain) {
      Simulation original(scenario, {.plain = plain});
      original.runUntil(3);
      original.reload(scenario.program(), nullptr);
      Simulation copy(original);
      copy.runUntil(9);
      CHECK(copy.statistics().shortCuts.pulled == (plain ? 0 : copy.statistics().rounds));
      return bitsOf(copy.sample());
    };
    CHECK((run(false) == run(true)));
  }
}

TEST_CASE("moving devices pull if a loss by distance is sure to be a chance, and lose the same messages") {
  const auto check = [](const std::string& loss, bool pulls, int devices = 150) {
    CAPTURE(loss);
    const std::string toml = movingCrowd(devices, "async", "model = 'program'", "loss = '" + loss + "'");
    const CompiledScenario scenario = compiled(rangeDigest, toml);
    Simulation plain(scenario, {.plain = true});
    Simulation pulling(scenario, {.threads = 2});
    for (Simulation* simulation : {&plain, &pulling}) simulation->runUntil(devices > 1000 ? 3.5 : 12.5);
    CHECK((bitsOf(pulling.sample()) == bitsOf(plain.sample())));
    CHECK(pulling.statistics().shortCuts.pulled == (pulls ? plain.statistics().rounds : 0));
  };
  for (const char* loss :
       {"1 / 4", "1 - exp(-3 * distance)", "1 / (1 + exp(20 * (0.7 - distance)))", "tanh(distance * distance)",
        "abs(sqrt(distance) - 0.5)", "if (distance < 0.3 || !(distance <= 0.8)) 0.9 else 0.1",
        "if (distance > 0.4 && distance < 0.6) exp(-distance) else pow(distance / 2, 2)",
        "min(1, max(0, 1 + log(distance)))", "max(0, min(1, sin(900 * distance)))",
        "min(max(sqrt(distance - 0.5), 0.2), 1)"}) {
    check(loss, true);
  }
  check("0.5 * distance", true, 5000);
  for (const char* loss : {"0.01 * time()", "random()", "mid() % 2 / 2", "[0.1, 0.5, 0.5][floor(2 * distance)]"}) {
    check(loss, false);
  }
}

TEST_CASE("a loss that is no chance at some distances stops moving devices as it stops the plain engine") {
  for (const std::string loss :
       {"1.01 * distance", "distance - 0.05", "sqrt(distance - 0.05) / 2", "0.05 / distance",
        "if (abs(distance - 0.5) < 0.001) 2 else 0", "pow(distance - 0.1, 0.5)",
        "if (distance < 0.9) exp(-distance) else exp(distance)", "[0.1][floor(1.1 * distance)]"}) {
    CAPTURE(loss);
    const std::string toml = movingCrowd(150, "async", "model = 'program'", "loss = '" + loss + "'");
    const CompiledScenario scenario = compiled(rangeDigest, toml);
    const std::string expected = errorOf([&] { Simulation(scenario, {.plain = true}).runUntil(20); });
    CHECK(expected.find(" at time ") != std::string::npos);
    CHECK(errorOf([&] { Simulation(scenario).runUntil(20); }) == expected);
  }
}

TEST_CASE("moving devices pull messages that are delayed by up to a period, until one of them stops") {
  for (const auto& [delay, periodsPulled] : {std::pair(0.3, 4U), std::pair(1.0, 4U), std::pair(1.01, 0U)}) {
    CAPTURE(delay);
    const unsigned devices = delay < 1 ? 5000 / thinning(10) : 200;
    const CompiledScenario scenario = compiled(
        digest, movingCrowd(static_cast<int>(devices), "async", "model = 'program'", fmt::format("delay = {}", delay)) +
                    "events = [{ at = 4, pick = 100, alive = false }, { at = 4.1, pick = 100, alive = true }]");
    Simulation plain(scenario, {.plain = true});
    Simulation pulling(scenario, {.threads = 2});
    for (Simulation* simulation : {&plain, &pulling}) simulation->runUntil(6);
    CHECK((bitsOf(pulling.sample()) == bitsOf(plain.sample())));
    CHECK(pulling.statistics().shortCuts.pulled == periodsPulled * devices);
  }
}

TEST_CASE("threads change no bit among moving devices") {
  for (const std::string schedule : {"async", "sync", "sequential"}) {
    const CompiledScenario scenario =
        compiled(schedule == "async" ? rangeDigest : digest,
                 movingCrowd(10'000 / static_cast<int>(thinning(2)), schedule, "model = 'program'") +
                     "events = [{ at = 1.5, pick = 100, alive = false }]");
    Simulation plain(scenario, {.plain = true});
    Simulation threaded(scenario, {.threads = 4});
    for (Simulation* simulation : {&plain, &threaded}) simulation->runUntil(4);
    CHECK((bitsOf(threaded.sample()) == bitsOf(plain.sample())));
    CHECK(threaded.statistics().shortCuts.pulled == plain.statistics().rounds);
    CHECK((threaded.statistics().shortCuts.parallel > 0) == (usableThreads(4) > 1));
  }
}

TEST_CASE("among moving devices, the failure reported is the first in time, of a round or of its velocity") {
  for (const std::string schedule : {"async", "sync"}) {
    for (const auto& [outOfBounds, tooFast] : {std::pair(7, 3), std::pair(3, 7)}) {
      const CompiledScenario scenario = compiled(fmt::format(R"(
        def strikes(some) = time() >= 2 && mid() % 50 == some
        output("velocity", (if (strikes({})) infinity else 0.1, 0))
        [[1]][if (strikes({})) 1 else 0] + [sumHood(nbr(1))])",
                                                             tooFast, outOfBounds),
                                                 movingCrowd(5000, schedule, "model = 'program'"));
      Simulation plain(scenario, {.plain = true});
      const std::string expected = errorOf([&] { plain.runUntil(5); });
      CHECK(expected.find(" at time 2") != std::string::npos);
      for (const unsigned threads : {1U, 2U}) {
        Simulation pulling(scenario, {.threads = threads});
        CHECK(errorOf([&] { pulling.runUntil(5); }) == expected);
        CHECK(pulling.statistics().shortCuts.pulled > 0);
        CHECK(Simulation(pulling).sample().devices.size() == 5000);
      }
    }
  }
}

TEST_CASE("asking what a moving device holds changes no result of a run that has failed") {
  Simulation simulation(compiled(R"(output("velocity", (0.1, 0)); [mid() + time()][if (time() > 2.7) 1 else 0])",
                                 movingCrowd(100, "async", "model = 'program'")));
  CHECK(errorOf([&] { simulation.runUntil(5); }).find(" at time 2.7") != std::string::npos);
  REQUIRE(simulation.statistics().shortCuts.pulled > 0);
  const std::string before = bitsOf(simulation.sample());
  allRetained(simulation);
  CHECK((bitsOf(simulation.sample()) == before));
}

TEST_CASE("a learner among moving devices is asked the same, in the same order, and under `sync` once a period") {
  const char* const program = R"(
    hole turn() { observe crowded = sumHood(nbrRange()) > 5; action left = -1; action right = 1; reward _ => 1 }
    output("velocity", (0.3 * turn(), 0.1)))";
  for (const auto& kind : {std::pair("sync", "delay = 0"), {"async", "delay = 0"}, {"sync", "delay = 0.5"}}) {
    const std::string schedule = kind.first;
    const CompiledScenario scenario =
        compiled(program, movingCrowd(100, schedule, "model = 'program'", kind.second), "turn");
    const auto run = [&](bool plain) {
      Simulation simulation(scenario, {.plain = plain});
      std::string asked;
      simulation.bindBatches("turn", [&](std::span<const Decision> decisions, std::span<double> answers) {
        for (std::size_t i = 0; i < decisions.size(); ++i) {
          answers[i] = decisions[i].observations[0].asBool() ? 1 : 0;
          asked += fmt::format("{}:{} ", decisions[i].device, answers[i]);
        }
        asked += '\n';
      });
      simulation.runUntil(9);
      CHECK(std::ranges::count(asked, '\n') == (schedule == "sync" ? 9 : 900));
      CHECK(simulation.statistics().shortCuts.pulled == (plain ? 0 : 900));
      return asked + bitsOf(simulation.sample());
    };
    CHECK(run(false) == run(true));
  }
}

TEST_CASE("the plain engine takes over from many brief windows, and from many fast devices") {
  const auto check = [](const std::string& program, double step) {
    const CompiledScenario scenario = compiled(program, movingCrowd(100, "async", "model = 'program'"));
    Simulation plain(scenario, {.plain = true});
    Simulation pulling(scenario);
    for (double time = 0; time < 6; time += step) {
      for (Simulation* simulation : {&plain, &pulling}) simulation->runUntil(time);
    }
    CHECK(bitsOf(pulling.sample()) == bitsOf(plain.sample()));
    CHECK(pulling.statistics().shortCuts.pulled > 100);
    CHECK(pulling.statistics().shortCuts.pulled < 400);
  };
  check(digest, 0.02);
  check(R"(output("velocity", (1.2 * time(), 0)); share(0) { heard => sumHood(heard + nbrRange()) })", 1);
}

}  // namespace shoal::sim::testing
