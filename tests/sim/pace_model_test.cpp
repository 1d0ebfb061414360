// Sleep and silence against a naive reading of docs/pace.md, which keeps every message and searches them all.

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include <doctest/doctest.h>
#include <fmt/ranges.h>

#include "sim/core/schedule.hpp"
#include "sim/models/loss.hpp"
#include "tests/sim/comparing.hpp"
#include "tests/sim/support.hpp"

namespace shoal::sim::testing {
namespace pace_model {

// With 8 devices and a period of 1, a tick is 2^-34 s, so plain arithmetic on these times is exact.
constexpr std::size_t devices = 8;
constexpr double tick = 0x1p-34;
constexpr double duration = 24;

/// What the program does in a round. A `wait` of 0, or a `vote` of 0, makes no call.
struct Script {
  double wait, onChange, vote, value;
};

Script scriptAt(double device, double time) {
  const auto draw = [&](std::uint64_t what, double span, std::uint64_t bound) {
    return mix(mix(what, static_cast<std::uint64_t>(device)), static_cast<std::uint64_t>(time / span)) % bound;
  };
  constexpr std::array waits{0.0, 0.25, 1.0, 1.5, 3.0, 7.0, 7.0};
  return {waits.at(draw(1, 2, waits.size())), static_cast<double>(draw(2, 3, 2)),
          static_cast<double>(draw(3, 4, 3)) - 1, static_cast<double>(draw(4, 6, 2))};
}

struct Case {
  bool sleeps = false;
  bool wakes = false;
  bool votes = false;
  std::string toml;
};

Case randomCase(unsigned seed) {
  Dice dice(seed);
  Case made{.sleeps = dice.below(3) > 0, .wakes = dice.below(2) > 0, .votes = dice.below(2) > 0};
  std::string& toml = made.toml;
  toml = fmt::format("seed = {}\nsensors.level = 0\n[metrics]\n", seed);
  for (const char* name : {"rounds", "sent", "received"}) {
    toml += fmt::format("all_{0} = {{ value = '{0} * (id + 1)', reduce = 'sum' }}\n", name);
  }
  toml += fmt::format("[rounds]\nschedule = '{}'\n",
                      dice.among({"async", "sync", "sequential", "poisson", "reactive", "reactive"}));
  toml += fmt::format("retain = {}\n", dice.among({1.5, 2.0}));
  toml += fmt::format("heartbeat = {}\n", dice.among({2, 4}));
  toml += fmt::format("send = '{}'\n", dice.among({"always", "changed"}));
  if (dice.below(4) == 0 && toml.find("poisson") == std::string::npos)
    toml += "device_period = '0.5 + id % 4 / 2 + level'\n";
  toml += fmt::format("[network]\nrows = 1\ncolumns = 8\nrange = 2\ndelay = {}\n", dice.among({0.0, 0.0, 0.25, 1.0}));
  if (seed % 3 == 0) toml += "loss = 0.3\n";
  for (int left = dice.among({0, 4, 10}); left > 0; --left) {
    toml += fmt::format("[[events]]\nat = {}\n", dice.below(80) / 4.0);
    const int device = dice.below(4);
    const std::array changes{fmt::format("devices = [{}]\nalive = false\n", device),
                             fmt::format("devices = [{}]\nalive = true\n", device),
                             fmt::format("devices = [{}, 7]\nset.level = {}\n", device, dice.below(2)),
                             fmt::format("cut = [[{}, {}]]\n", device, device + 1)};
    toml += changes.at(dice.below(static_cast<int>(changes.size())));
  }
  return made;
}

/// The time, the device, its `deltaTime()`, and then each neighbour's id, value and lag.
using Seen = std::vector<double>;

struct Run {
  std::vector<Seen> rounds;
  std::uint64_t inPlace = 0;
  std::vector<double> metrics;  ///< After each period.
};

Run simulated(const Case& given) {
  const Scenario scenario = parseScenario(given.toml);
  Run run;
  lang::Options options = compileOptions(scenario);
  options.hostFunctions.push_back(
      {"script", {Type::num(), Type::num()}, Type::tuple(std::vector(4, Type::num())), [](std::span<const Value> at) {
         const Script script = scriptAt(at[0].asNum(), at[1].asNum());
         return Value::tuple({script.wait, script.onChange, script.vote, script.value});
       }});
  options.hostFunctions.push_back({"note", {Type::list(Type::num())}, Type::num(), [&](std::span<const Value> nums) {
                                     Seen& seen = run.rounds.emplace_back();
                                     for (const Value& num : nums[0].items()) seen.push_back(num.asNum());
                                     return Value(0);
                                   }});
  const std::string program = fmt::format(
      "val (wait, onChange, vote, value) = script(mid(), time())\n{}\n{}\n"
      "val entries = (nbrId(), nbr(value + 2 * sense(\"level\")), nbrLag())\n"
      "note(foldhoodPlus([time(), mid(), deltaTime()], (all, (a, b, c)) => all + [a, b, c]) {{ entries }})",
      given.sleeps ? fmt::format("if (wait > 0) {{ nextRound(wait + 1); nextRound(wait, {}); nextRound(9) }}",
                                 given.wakes ? "onChange == 1" : "false")
                   : "",
      given.votes ? "if (vote != 0) { send(false); send(vote > 0); send(false) }" : "val _ = vote");
  Simulation simulation(CompiledScenario(scenario, api::compile({"pace.agg", program}, options).program));
  for (double time = 1; time <= duration; ++time) {
    simulation.runUntil(time - 0.375);
    run.inPlace = simulation.statistics().shortCuts.inPlace;
    if (time > duration / 2) simulation = Simulation(simulation);
    simulation.runUntil(time);
    for (std::size_t metric = 0; metric < 3; ++metric) run.metrics.push_back(simulation.metric(metric));
  }
  return run;
}

class Model {
 public:
  explicit Model(const Case& given)
      : case_(given),
        scenario_(parseScenario(given.toml)),
        rules_(scenario_.rounds),
        schedule_(rules_.schedule, Clock(1, devices), scenario_.seed),
        transit_(std::max(scenario_.network.delay, tick)) {
    for (std::size_t device = 0; device < devices; ++device) nodes_[device].due = scheduled(device, 0);
  }

  Run run() {
    auto event = scenario_.events.begin();
    for (double end = 1; end <= duration;) {
      std::pair<double, std::size_t> first{HUGE_VAL, 0};
      for (std::size_t device = 0; device < devices; ++device) first = std::min(first, {dueOf(device), device});
      if (event != scenario_.events.end() && event->at < end && event->at <= first.first) {
        apply(*event++);
      } else if (first.first < end) {
        fire(first.second, first.first);
      } else {
        measure(end++);
      }
    }
    return run_;
  }

 private:
  struct Letter {
    double sentAt, expiry, value;
  };
  struct Life {
    double started = 0;
    std::optional<double> ranAt, value, sentValue;
    double silentSince = 0, renewBy = HUGE_VAL, longestWait = 0;
    double earliest = HUGE_VAL;  ///< For a change to wake it.
    double sensedAt = HUGE_VAL;
  };
  struct Node {
    Life life;
    double due = 0;
    double level = 0;
    std::map<double, bool> aliveFrom{{-1, true}};
    std::array<std::vector<Letter>, devices> post;
    std::vector<double> rounds, sent;

    bool isAliveAt(double time) const { return std::prev(aliveFrom.upper_bound(time))->second; }
  };

  double scheduled(std::size_t device, double from) const {
    return static_cast<double>(schedule_.firstFrom(static_cast<std::uint32_t>(device), std::llround(from / tick))) *
           tick;
  }

  bool reaches(const Letter& letter, const Node& node) const {
    return letter.sentAt + scenario_.network.delay >= node.life.started;
  }

  double dueOf(std::size_t device) const {
    const Node& node = nodes_[device];
    if (node.life.earliest >= node.due) return node.due;
    double change = node.life.sensedAt;
    const auto note = [&](double time) { change = time > node.life.ranAt ? std::min(change, time) : change; };
    for (const std::vector<Letter>& letters : node.post) {
      for (std::size_t i = 0; i < letters.size(); ++i) {
        if (!reaches(letters[i], node)) continue;
        const double arrival = letters[i].sentAt + transit_;
        const bool follows = i > 0 && reaches(letters[i - 1], node) && arrival <= letters[i - 1].expiry + tick;
        if (!follows || letters[i - 1].value != letters[i].value) note(arrival);
        const double gone = letters[i].expiry + tick;
        if (i + 1 == letters.size() || letters[i + 1].sentAt + transit_ > gone) note(gone);
      }
    }
    return std::min(node.due, std::max(change, node.life.earliest));
  }

  void apply(const Event& event) {
    cut_.insert(cut_.end(), event.cut.begin(), event.cut.end());
    for (const DeviceId id : event.devices.value_or(std::vector<DeviceId>{})) {
      Node& node = nodes_[id];
      for (const NamedValue& sensor : event.set) {
        const bool differs = std::exchange(node.level, sensor.value.asNum()) != node.level;
        if (differs) node.life.sensedAt = std::min(node.life.sensedAt, event.at);
      }
      if (!event.alive) continue;
      node.aliveFrom[event.at] = *event.alive;
      node.life = {.started = event.at};
      node.due = *event.alive ? scheduled(id, event.at) : HUGE_VAL;
    }
  }

  void fire(std::size_t device, double now) {
    Node& node = nodes_[device];
    Life& life = node.life;
    Seen& seen = run_.rounds.emplace_back(Seen{now, static_cast<double>(device), now - life.ranAt.value_or(now)});
    for (std::size_t from = 0; from < devices; ++from) {
      const Letter* latest = nullptr;
      for (const Letter& letter : node.post[from]) {
        if (reaches(letter, node) && letter.sentAt + transit_ <= now) latest = &letter;
      }
      if (latest == nullptr || latest->expiry < now) continue;
      seen.insert(seen.end(), {static_cast<double>(from), latest->value, now - latest->sentAt});
    }

    const Script script = scriptAt(static_cast<double>(device), now);
    const double value = script.value + 2 * node.level;
    const double heartbeat = rules_.heartbeat.value();
    const bool reactive = rules_.schedule == Rounds::Schedule::Reactive;
    const double period = rules_.devicePeriod ? 0.5 + static_cast<double>(device % 4) / 2 + node.level : 1;
    const bool asks = case_.sleeps && script.wait > 0;
    double wait = asks ? script.wait : HUGE_VAL;
    if (reactive) wait = std::min(wait, life.value != value ? std::min(period, heartbeat) : heartbeat);
    node.due = wait < HUGE_VAL                                ? now + wait
               : period != 1                                  ? now + period
               : rules_.schedule == Rounds::Schedule::Poisson ? scheduled(device, now + tick)
                                                              : now + 1;
    if (wait == HUGE_VAL) wait = period;
    life.earliest = reactive || (asks && case_.wakes && script.onChange == 1) ? now + period : HUGE_VAL;
    life.sensedAt = HUGE_VAL;
    life.longestWait = std::max(life.longestWait, wait);
    if (!life.ranAt) life.silentSince = now;
    life.ranAt = now;
    life.value = value;
    node.rounds.push_back(now);

    const bool holdsBack = (case_.votes && script.vote < 0) || (rules_.sendsOnlyChanges && life.sentValue == value);
    constexpr double rounding = 1e-7;
    if (holdsBack && now - life.silentSince < heartbeat - rounding && now + wait <= life.renewBy + rounding) return;
    double gap = std::max(wait, reactive ? heartbeat : std::min(life.longestWait, heartbeat));
    if (case_.votes || rules_.sendsOnlyChanges) gap = std::max(gap, std::ceil(heartbeat / wait) * wait);
    const double lifetime = gap > 1 ? std::max(gap * rules_.retain, gap + rules_.retain) : rules_.retain;
    life.silentSince = now;
    life.renewBy = now + std::clamp(lifetime - rules_.retain, gap, 2 * gap);
    life.sentValue = value;
    node.sent.push_back(now);
    // A loss is drawn for the period where a device has one round in each, and else for the tick.
    const bool keepsTime = schedule_.isPeriodic() && !case_.sleeps && !reactive && !rules_.devicePeriod;
    const Loss loss(scenario_.network.loss, scenario_.seed);
    const std::uint64_t sending = loss.sendingKey(static_cast<Tick>(keepsTime ? now : now / tick));
    for (std::uint32_t to = 0; to < devices; ++to) {
      if (loss.isPossible() && loss.strikes(loss.linkKey(static_cast<std::uint32_t>(device), to), sending)) continue;
      const Event::Pair link = std::minmax<DeviceId>({device, to});
      if (to == device || link.second - link.first > 2 || std::ranges::count(cut_, link) > 0) continue;
      nodes_[to].post[device].push_back({now, now + lifetime, value});
    }
  }

  void measure(double end) {
    const auto isInPeriod = [&](double time) { return time >= end - 1 && time < end; };
    std::array<double, 3> sums{};
    for (std::size_t device = 0; device < devices; ++device) {
      const Node& node = nodes_[device];
      const double weight = node.isAliveAt(end) ? static_cast<double>(device + 1) : 0;
      sums[0] += weight * static_cast<double>(std::ranges::count_if(node.rounds, isInPeriod));
      sums[1] += weight * static_cast<double>(std::ranges::count_if(node.sent, isInPeriod));
      for (const std::vector<Letter>& letters : node.post) {
        for (const Letter& letter : letters) {
          const double arrival = letter.sentAt + scenario_.network.delay;
          if (isInPeriod(arrival) && node.isAliveAt(arrival)) sums[2] += weight;
        }
      }
    }
    run_.metrics.insert(run_.metrics.end(), sums.begin(), sums.end());
  }

  const Case& case_;
  Scenario scenario_;
  const Rounds& rules_;
  Schedule schedule_;
  double transit_;
  std::array<Node, devices> nodes_;
  std::vector<Event::Pair> cut_;
  Run run_;
};

TEST_CASE("devices sleep, wake, keep silent and are forgotten as a naive reading of the rules says") {
  std::size_t rounds = 0;
  std::size_t inPlace = 0;
  for (unsigned seed = 1; seed <= 150; seed += thinning(10)) {
    const Case given = randomCase(seed);
    CAPTURE(given.toml);
    CAPTURE(given.sleeps);
    CAPTURE(given.votes);
    const Run found = simulated(given);
    const Run wanted = Model(given).run();
    for (std::size_t i = 0; i < std::min(found.rounds.size(), wanted.rounds.size()); ++i) {
      if (found.rounds[i] == wanted.rounds[i]) continue;
      FAIL(fmt::format("expected the round {}, found {}", wanted.rounds[i], found.rounds[i]));
    }
    REQUIRE(found.rounds.size() == wanted.rounds.size());
    REQUIRE(fmt::format("{}", found.metrics) == fmt::format("{}", wanted.metrics));
    rounds += found.rounds.size();
    inPlace += found.inPlace;
  }
  CHECK(rounds > 15'000 / thinning(15));
  if (!SHOAL_SANITIZED) CHECK(inPlace > 500);
}

}  // namespace pace_model
}  // namespace shoal::sim::testing
