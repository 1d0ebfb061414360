// Rounds that run together give the bits of rounds that run singly.

#include <array>
#include <memory>
#include <vector>

#include <doctest/doctest.h>

#include "tests/sim/support.hpp"
#include "vm/machine.hpp"

namespace shoal::sim::testing {
namespace {

class QuestionCounter final : public vm::Decider {
 public:
  vm::Choice choose(const vm::Question& /*question*/) override {
    ++questions;
    return {};
  }
  std::uint64_t questions = 0;
};

const char* const crowd = "[network]\nlayout = 'random'\ndevices = 600\nwidth = 14\nheight = 14\nrange = 1\n";

}  // namespace

TEST_CASE("a machine runs rounds together until they part ways") {
  const auto program =
      api::compile({"a.agg", "if (mid() < 5) rep(mid()) { n => n + sumHood(nbr(1)) } else 0"}, {}).program;
  vm::Machine machine(program);
  std::vector<std::vector<vm::Cell>> records(3, std::vector<vm::Cell>(program->recordWidth()));
  std::array<vm::Heap, 2> heaps;
  machine.run({}, records[2].data(), heaps[0]);
  const vm::Cell* heard = records[2].data();
  const auto together = [&](double first, double second) {
    const vm::Neighbours one{.count = 1, .records = &heard};
    const std::array rounds{vm::Round{.id = first, .neighbours = one}, vm::Round{.id = second, .neighbours = one}};
    return machine.runTogether(rounds, std::array{records[0].data(), records[1].data()}.data(),
                               std::array{heaps.data(), heaps.data() + 1}.data());
  };
  REQUIRE(together(1, 4));
  CHECK(records[0][program->resultSlot].num == 3);
  CHECK(records[1][program->resultSlot].num == 6);
  CHECK_FALSE(together(1, 5));
}

TEST_CASE("the library's blocks give the same bits together as singly") {
  unsigned number = 0;
  for (const char* program :
       {"trustGradient(mid() == 0, d => mux(mid() % 50 == 7) { 30 * random() } { d }, tolerance = 2.5)",
        "learnedGradient(mid() == mux(time() < 5) { 0 } { 1 }, 1, estimate = (_, _, _, _, _, _, _) => 1)",
        "(S(3), channel(mid() == 0, mid() == 1, 1), maxHood(sqrt(nbr(mid()) % 7.5)))"}) {
    for (const std::string more :
         {"", "loss = 0.3\n", "[rounds]\nschedule = 'sync'", "[rounds]\nschedule = 'poisson'"}) {
      if (number++ % thinning(3) != 0) continue;
      CAPTURE(program);
      CAPTURE(more);
      const CompiledScenario scenario = compiled(program, crowd + more);
      Simulation singly(scenario, {.plain = true});
      Simulation together(scenario);
      singly.runUntil(9);
      together.runUntil(9);
      CHECK((bitsOf(together.sample()) == bitsOf(singly.sample())));
      CHECK(tookNoShortCut(singly));
      CHECK(together.statistics().shortCuts.lockstep > 0);
    }
  }
}

TEST_CASE("a decider that keeps count is asked once in each round") {
  Simulation simulation(compiled(R"(
    hole pick() { observe odd = mid() % 2; action a = 0; action b = 1 }
    pick() + (if (mid() % 9 == 0) sumHood(nbr(1)) else 0))",
                                 crowd));
  const auto counter = std::make_shared<QuestionCounter>();
  simulation.bind(0, counter);
  simulation.runUntil(5);
  CHECK(counter->questions == 3000);
}

TEST_CASE("a round that meets a limit singly meets it together") {
  const CompiledScenario scenario =
      compiled("val a = range(0, mux(time() > 1) { 5000 } { 0 })\nsize(map(a) { x => a })", line(8));
  const std::string singly = errorOf([&] { Simulation(scenario, {.plain = true}).runUntil(3); });
  CHECK(singly.find("limit of 64 MiB") != std::string::npos);
  Simulation together(scenario);
  CHECK(errorOf([&] { together.runUntil(3); }) == singly);
  CHECK(together.statistics().shortCuts.lockstep > 0);
}

TEST_CASE("messages in transit count towards what the devices keep") {
  const auto failure = [](const std::string& delay) {
    const std::string toml = R"(
      rounds.retain = 200
      limits.memory_gib = 0.015625
      [network]
      layout = "grid"
      rows = 1
      columns = 10
      delay = )" + delay;
    return errorOf([&] { Simulation(compiled("size(self(nbr(range(0, 10000 + mid()))))", toml)).runUntil(3); });
  };
  CHECK(failure("2") == "");
  CHECK(failure("100").find("limit of 16 MiB") != std::string::npos);
}

TEST_CASE("what all the devices keep has a limit") {
  const std::string program = "size(rep(\"x\") { s => s + s })";
  const std::string toml = std::string(crowd) + "[limits]\nmemory_gib = 0.015625";
  for (const RunOptions& options : {RunOptions{}, RunOptions{.plain = true}}) {
    Simulation simulation(compiled(program, toml), options);
    simulation.runUntil(14);
    CHECK(errorOf([&] { simulation.runUntil(15); }).find("limit of 16 MiB") != std::string::npos);
  }
}

}  // namespace shoal::sim::testing
