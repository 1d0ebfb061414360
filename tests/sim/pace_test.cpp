// What sleep and silence save, and what rounds and messages cost.

#include <cmath>

#include <doctest/doctest.h>

#include "tests/sim/support.hpp"

namespace shoal::sim::testing {
namespace {

struct Spending {
  double rounds = 0;
  double sent = 0;
  double wrong = 0;  ///< Devices with a wrong distance, summed over the periods.
};

/// A gradient on 100 devices, from a corner. The device beside the source, on the diagonal, dies at 200 s.
Simulation gradientWith(const std::string& rounds, double loss, unsigned seed) {
  return Simulation(compiled(R"(gradient(sense("source")))", fmt::format(R"(
    seed = {}
    network = {{ jitter = 0.1, range = 1.7, loss = {} }}
    rounds = {{ {} }}
    sensors.source = false
    events = [{{ at = 0, devices = [0], set.source = true }}, {{ at = 200, devices = [11], alive = false }}]
    oracles.ideal.distance_from = "source"
    [metrics]
    allRounds = {{ value = "rounds", reduce = "sum" }}
    allSent = {{ value = "sent", reduce = "sum" }}
    wrong = {{ value = '!(abs(result - ideal) < 1e-9)', reduce = "sum" }}
  )",
                                                                         seed, loss, rounds)));
}

Spending spentBetween(Simulation& simulation, int from, int to) {
  Spending spent;
  for (int time = from + 1; time <= to; ++time) {
    simulation.runUntil(time);
    spent = {spent.rounds + simulation.metric(0), spent.sent + simulation.metric(1),
             spent.wrong + simulation.metric(2)};
  }
  return spent;
}

std::vector<double> metricsAt(Simulation& simulation, double time) {
  simulation.runUntil(time);
  std::vector<double> values;
  for (const auto& [name, value] : simulation.sample().metrics) values.push_back(value);
  return values;
}

TEST_CASE("a settled gradient that reacts needs under a quarter of the rounds and messages, and still heals") {
  for (const double loss : {0.0, 0.1}) {
    for (unsigned seed = 1; seed <= 5; seed += thinning(5)) {
      CAPTURE(loss);
      CAPTURE(seed);
      Simulation usual = gradientWith("", loss, seed);
      Simulation thrifty = gradientWith("schedule = 'reactive', send = 'changed'", loss, seed);
      const Spending full = spentBetween(usual, 100, 200);
      const Spending settled = spentBetween(thrifty, 100, 200);
      CHECK(full.rounds == 10'000);
      CHECK(full.sent == 10'000);
      CHECK(settled.rounds < full.rounds / 4);
      CHECK(settled.sent < full.sent / 4);
      CHECK(settled.wrong == 0);
      CHECK(resultsAt(thrifty, 200) == resultsAt(usual, 200));
      CHECK(spentBetween(thrifty, 200, 201).wrong > 0);
      CHECK(spentBetween(thrifty, 320, 340).wrong == 0);
    }
  }
}

TEST_CASE("a sleeping neighbour is kept, with its true age, and a dead one is forgotten") {
  Simulation simulation(compiled("if (mid() == 0) nextRound(40)\n(maxHoodPlus(nbrLag() + nbr(0)), deltaTime())",
                                 line(2) + "[[events]]\nat = 50\ndevices = [0]\nalive = false\n"));
  CHECK(resultsAt(simulation, 40) == "[(-infinity, 0), (39, 1)]");
  CHECK(resultsAt(simulation, 41) == "[(1, 40), (40, 1)]");
  // Its last message, at 40 s, lasts for five of its waits.
  CHECK(resultsAt(simulation, 241) == "[(200, 1)]");
  CHECK(resultsAt(simulation, 242) == "[(-infinity, 1)]");
}

TEST_CASE("a sleep of any length ends the device's rounds, and its message lasts for a bounded time") {
  Simulation simulation(compiled("nextRound(1e300)\nsumHood(nbr(1))", line(2)));
  simulation.runUntil(1e6);
  CHECK(simulation.retained(0).size() == 1);
  simulation.runUntil(1e6 + 1);
  CHECK(simulation.retained(0).empty());
  CHECK(simulation.statistics().rounds == 2);
}

TEST_CASE("the inbox of a sleeping device holds little more than its neighbours' latest messages") {
  Simulation simulation(compiled("if (mid() == 0) nextRound(1e9)\nsumHood(nbr(time()))", line(2)), {.plain = true});
  simulation.runUntil(1000);
  std::size_t copied = 0;
  simulation.reload(simulation.compiled().program(), [&](const vm::Cell*, vm::Cell*, vm::Heap&) { ++copied; });
  CHECK(copied < 20);
}

TEST_CASE("ever shorter waits stop at a thousandth of the period") {
  Simulation simulation(compiled("nextRound(1 / pow(rep(0) { n => n + 1 }, 3))", line(1)));
  simulation.runUntil(2);
  const std::uint64_t before = simulation.statistics().rounds;
  simulation.runUntil(3);
  CHECK(simulation.statistics().rounds - before == 1000);
  REQUIRE(simulation.warnings().size() == 1);
  CHECK(simulation.warnings()[0].message.find("the limit of 0.001 s") != std::string::npos);
}

TEST_CASE("waits that add up to a period do not end just before it") {
  for (const double period : {1.0, 0.3, 7e-5}) {
    Simulation simulation(compiled(fmt::format("nextRound({} / 10)", period),
                                   fmt::format("rounds = {{ schedule = 'sync', period = {} }}\nduration = 1\n"
                                               "network = {{ rows = 1, columns = 3 }}\nmetrics.n = 'rounds'",
                                               period)));
    for (int periods = 1; periods <= 20; ++periods) CHECK(metricsAt(simulation, periods * period)[0] == 10);
  }
}

TEST_CASE("energy is the sum of the prices of the last whole period") {
  // A message of one small whole num takes 21 bytes, and 4 more with its lifetime.
  Simulation simulation(compiled("nextRound(0.25)\nsend(time() % 0.5 == 0)\nsumHood(nbr(1))", line(4) + R"(
    [energy]
    round = 1
    sent = 20
    byte = 0.5
    received = 5
    second = 0.125
    [metrics]
    a = { value = "rounds", over = "id == 1" }
    b = { value = "sent", over = "id == 1" }
    c = { value = "sentBytes", over = "id == 1" }
    d = { value = "received", over = "id == 1" }
    e = { value = "energy", over = "id == 1" }
  )"));
  CHECK(metricsAt(simulation, 0.9) == std::vector<double>(5, 0));
  const std::vector<double> wanted{4, 2, 50, 4, 4 + 2 * 20 + 50 * 0.5 + 4 * 5 + 0.125};
  CHECK(metricsAt(simulation, 1) == wanted);
  CHECK(metricsAt(simulation, 7.6) == wanted);
}

TEST_CASE("a device dies when it has spent its capacity, by whatever cost") {
  const auto diesAt = [](const std::string& program, const std::string& prices, const std::string& more = "") {
    Simulation simulation(compiled(program, line(2) + more + "[energy]\ncapacity = 3\n" + prices));
    double time = 0;
    for (; simulation.device(0).alive && time < 1000; time += 0.25) simulation.runUntil(time + 0.25);
    return time - 0.25;
  };
  CHECK(diesAt("1", "round = 0.1") == 29);
  CHECK(diesAt("send(time() % 2 == 0)", "sent = 1") == 4);
  CHECK(diesAt("nextRound(1e6)", "second = 0.01\nround = 1") == 200);
  CHECK(diesAt("if (mid() == 0) nextRound(1e6)", "received = 1") == 2);
  CHECK(diesAt("if (mid() == 0) nextRound(1e6)", "received = 1", "delay = 0.5\n") == 2.5);
}

TEST_CASE("a device that ran out leaves the oracles, and has a new battery when it is revived") {
  Simulation simulation(compiled("if (mid() != 1) nextRound(100)", line(3) + R"(
    [energy]
    round = 1
    capacity = 3
    [sensors]
    one = 1
    [oracles.live]
    sum_of = "one"
    [metrics]
    count = "live"
    [[events]]
    at = 10
    devices = [1]
    alive = true
  )"));
  CHECK(metricsAt(simulation, 2)[0] == 3);
  CHECK(metricsAt(simulation, 3)[0] == 2);
  CHECK(metricsAt(simulation, 12)[0] == 3);
  CHECK(metricsAt(simulation, 13)[0] == 2);
}

TEST_CASE("the names of costs give way to the scenario's and the program's") {
  Simulation simulation(compiled(R"(output("sent", 7))", line(1) + "[sensors]\nenergy = 8\n[metrics]\n"
                                                                   "a = 'sent'\nb = 'energy'\nrounds = 'rounds'\n"));
  CHECK(metricsAt(simulation, 2) == std::vector<double>{7, 8, 1});
  const Event event{.where = Expression{.text = "received > 0"}, .alive = false};
  CHECK(errorOf([&] { simulation.apply(event); }).find("does not count `received`") != std::string::npos);
}

TEST_CASE("counting costs changes no result") {
  for (const char* schedule : {"async", "sync", "poisson"}) {
    const std::string program = "share(mid()) { x => (sumHood(x + nbrLag()) + random()) % 100 }";
    const std::string toml =
        line(9, schedule) + "loss = 0.3\ndelay = 0.4\n[[events]]\nat = 3.5\npick = 2\nalive = true\n";
    Simulation plain(compiled(program, toml));
    Simulation counted(compiled(program, toml + "[energy]\nround = 1\n"));
    CHECK(resultsAt(counted, 12) == resultsAt(plain, 12));
  }
}

TEST_CASE("reading the latest messages in place gives the plain engine's bits") {
  const std::string program = R"(
    if (random() < 0.8) nextRound(floor(1 + random() * 20) / 4)
    send(random() < 0.4)
    share([mid()]) { heard =>
      val entry = get(heard, 0, 0) + nbrId() + 3 * nbrRange() + 5 * nbrLag()
      [foldhood(deltaTime(), (sum, one) => (sum * 1.37 + one) % 1000) { entry }]
    })";
  for (const char* schedule : {"async", "sync", "poisson"}) {
    const CompiledScenario scenario = compiled(program, fmt::format(R"(
      network = {{ rows = 5, columns = 5, jitter = 0.3, ids = "shuffled" }}
      rounds = {{ schedule = "{}", retain = 1.5, heartbeat = 3 }}
      energy = {{ round = 1, received = 1, byte = 0.01, capacity = 90 }}
      events = [{{ at = 5, pick = 3, alive = false }}, {{ at = 9, pick = 9, alive = true }}, {{ at = 30, cut = [[0, 1]] }}]
      metrics.spent = "energy"
    )",
                                                                    schedule));
    Simulation fast(scenario);
    Simulation plain(scenario, {.plain = true});
    for (int time = 1; time <= 40; ++time) {
      fast.runUntil(time);
      plain.runUntil(time);
      REQUIRE(bitsOf(fast.sample()) == bitsOf(plain.sample()));
    }
    CHECK(fast.statistics().shortCuts.inPlace > 200);
    CHECK(tookNoShortCut(plain));
    CHECK(plain.sample().devices.size() < 22);
  }
}

TEST_CASE("a learner reads a device's costs, and how many periods lie between its rounds") {
  struct Recorder final : vm::Decider {
    vm::Choice choose(const vm::Question& /*question*/) override { return {}; }
    void learn(DeviceId /*device*/, bool /*firstRound*/, std::span<const vm::Step> steps,
               std::span<const std::uint64_t> /*reached*/) override {
      seen.emplace_back(steps[0].elapsed, steps[0].reward);
    }
    std::vector<std::pair<double, double>> seen;
  };
  const auto record = [](const std::string& call, const std::string& schedule) {
    const std::string hole = "hole h() {\naction a = 0\naction b = 1\nreward _ => oracle(\"energy\")\n}\n";
    const auto recorder = std::make_shared<Recorder>();
    const std::string toml = R"(
      energy = { round = 3, second = 1 }
      network = { rows = 1, columns = 1 }
      rounds.period = 2
      rounds.schedule = )" + schedule;
    Simulation simulation(compiled(hole + call + "\nh()", toml, "h"));
    simulation.bind(0, recorder);
    simulation.runUntil(10);
    return recorder->seen;
  };
  using Steps = std::vector<std::pair<double, double>>;
  CHECK(record("nextRound(3)", "'sync'") == Steps{{0, 0}, {1.5, 5}, {1.5, 2}, {1.5, 5}});
  // Where the program has no say, a round counts as one period, whenever it comes.
  const Steps random = record("", "'poisson'");
  REQUIRE(random.size() > 1);
  for (const auto& [elapsed, reward] : random) CHECK(elapsed == 1);
}

TEST_CASE("a signal that changes wakes a device within a period") {
  Simulation simulation(compiled("nextRound(100, onChange = true)\n(sense(\"step\"), time())",
                                 line(2) + "[signals.step]\nvalue = 'id * floor(time() / 7.5)'\n"));
  // Each also wakes once for its new neighbour.
  CHECK(resultsAt(simulation, 14) == "[(0, 1), (1, 8)]");
  simulation = Simulation(simulation);
  CHECK(resultsAt(simulation, 20) == "[(0, 1), (2, 15)]");
  CHECK(simulation.statistics().rounds == 6);
}

TEST_CASE("movement wakes a device that reads its position, and no other") {
  const std::string scenario =
      "network = { rows = 1, columns = 1 }\nrounds.schedule = 'sync'\nmobility.model = 'program'";
  const std::string sleep = "nextRound(100, onChange = true)\n";
  Simulation stops(
      compiled(sleep + "output(\"velocity\", (mux(position()._1 < 3) { 1 } { 0 }, 0))\nposition()", scenario));
  CHECK(resultsAt(stops, 50) == "[(3, 0)]");
  CHECK(stops.statistics().rounds == 4);
  Simulation blind(compiled(sleep + "output(\"velocity\", (1, 0))\ntime()", scenario));
  CHECK(resultsAt(blind, 50) == "[0]");
}

TEST_CASE("a device keeps to a period of its own, on average where rounds come at random") {
  for (const char* schedule : {"async", "poisson"}) {
    Simulation simulation(compiled("(counter(), countHoodPlus(nbr(true)))", fmt::format(R"(
      network = {{ rows = 1, columns = 2 }}
      rounds = {{ schedule = "{}", retain = 9, device_period = "if (id == 0) 0.25 else 20" }}
    )",
                                                                                        schedule)));
    simulation.runUntil(8000);
    const auto part = [&](std::size_t device, std::size_t i) {
      return simulation.sampleDevice(device).result.value().items()[i].asNum();
    };
    CHECK(part(0, 0) == doctest::Approx(32'000).epsilon(0.02));
    CHECK(part(1, 0) == doctest::Approx(400).epsilon(0.15));
    CHECK(part(0, 1) == 1);
  }
}

TEST_CASE("a new program wakes the devices that sleep") {
  Simulation simulation(compiled("nextRound(1000)\n1", line(2)));
  simulation.runUntil(5.5);
  simulation.reload(compiled("2", line(2)).program(), [](const vm::Cell*, vm::Cell*, vm::Heap&) {});
  CHECK(resultsAt(simulation, 7) == "[2, 2]");
  CHECK(simulation.statistics().rounds == 4);
}

}  // namespace
}  // namespace shoal::sim::testing
