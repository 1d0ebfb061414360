"""Devices of the C++ and C APIs, joined only by the wire format, give the simulator's bits."""
import itertools
import re

import harness

# With a period of 1 and a power of two of devices, the difference of two times is exact, so that a device's
# `deltaTime()` and `nbrLag()` have the simulator's bits too.
SCENARIO = """
seed = 7
duration = 14
network = {{ layout = "grid", columns = 4, rows = 2, spacing = 1, jitter = 0.2, range = 1.6, {network} }}
rounds = {{ schedule = "{schedule}", retain = 2 }}
sensors = {{ source = false, name = "" }}
events = [
  {{ at = 0, devices = [0], set = {{ source = true, name = "zero" }} }},
  {{ at = 4, devices = [1], alive = false }},
  {{ at = 8, devices = [1], alive = true }},
  {{ at = 9, devices = [3], move = [0.5, 0.5] }},
]
"""
SCENARIOS = {
    "lossy": SCENARIO.format(schedule="async", network="loss = 0.2, delay = 0.25"),
    "sync": SCENARIO.format(schedule="sync", network="loss = 0"),
}

CONSTRUCTS = {
    "device": '(mid(), time(), deltaTime(), position(), random(), sense("name"), sumHood(nbrVector()))',
    "lags": "toMap((nbrLag(), nbrRange()))",
    "nums": "toMap(nbr([-0, 0.1 * mid(), -mid(), infinity, -infinity, 0 / 0, pow(2, 53), -pow(2, 53), 1e300, 5e-324]))",
    "nested": 'toMap(nbr(([(sense("name"), mid() > 2): [[], [random()]]], [(), ()], [(): ()], [], ())))',
    "exchange": 'exchange((0, "", [])) { x => (toMap(x), (x._1 + nbrId(), toString(nbrId()), [nbrRange()])) }',
    "field state": "toMap(rep((0, [])) { (n, seen) => (n + nbr(1), take([nbr(mid())] + seen, 2)) })",
    "scopes": "if (random() < 0.7) alignedOn((mid() % 2, [-0 * mid()])) { sumHood(nbr(counter())) } else -counter()",
    "recursion": "def deep(n) = if (n == 0) 0 else sumHood(nbr(counter())) + deep(n - 1)\ndeep(mid() % 4)",
    "spawn": 'spawn(if (sense("source")) ["a", "b"] else []) { key => (counter(), mid() < 3) }',
    "map": "map(range(0, mid() % 3 + 1), i => share(i) { x => maxHood(x) + mid() })",
    "outputs": 'if (counter() % 2 == 0) output("even", [mid()])\noutput("name", sense("name"))',
    "hole": 'hole pick() {\naction a = lastAction()\naction b = "b"\n}\npick()',
    "choose": "hole go() { choose step = (random() - 0.5, 0 / 0) in -0.25..0.25 }\ngo()",
}

# Their waits are exact in binary, as the period is.
PACED = [
    '(gradient(sense("source")), toMap(nbrLag()), deltaTime(), position())',
    "nextRound(0.25 + floor(random() * 12) / 4)\nsend(random() < 0.3)\n(toMap((nbr(time()), nbrLag())), deltaTime())",
    'nextRound(7, onChange = mid() > 1)\nspawn([floor(time() / 9)]) { key => ((counter(), toMap(nbr([key]))), false) }',
    "if (mid() < 4) nextRound(5, true)\nexchange(0) { x => (toMap((x, nbrLag())), min(minHood(x) + nbrId(), 9)) }",
]
PACES = ['schedule = "sync"', 'schedule = "async", send = "changed"', 'schedule = "reactive", send = "changed"']
SLEEPS = re.compile(r"\b(backOff|learnedPace)\(")


def library_examples() -> list[str]:
    text = "".join(file.read_text(encoding="utf-8") for file in sorted((harness.ROOT / "stdlib").glob("*.agg")))
    return [found.replace("///", "") for found in re.findall(r"^/// Example: (.*\n(?:///   .*\n)*)", text, re.M)]


class MirrorTest(harness.ShoalTest):
    def assert_mirrored(self, program: str, *policies: str) -> None:
        self.write("program.agg", program)
        for name, scenario in SCENARIOS.items():
            with self.subTest(program=program, scenario=name):
                self.write("scenario.toml", scenario)
                rounds = 8 * 14 - 4  # One device is dead for 4 s.
                self.assertIn(self.mirrored_rounds("program.agg", "scenario.toml", *policies),
                              range(rounds // 3, rounds + 1) if SLEEPS.search(program) else [rounds])

    def test_each_kind_of_place_and_value(self) -> None:
        for program in CONSTRUCTS.values():
            self.assert_mirrored(program)

    def test_sleep_and_silence(self) -> None:
        for program, rounds, network in itertools.product(PACED, PACES, ["loss = 0.3", "delay = 0.25"]):
            with self.subTest(program=program, rounds=rounds, network=network):
                self.write("program.agg", program)
                scenario = SCENARIO.replace('schedule = "{schedule}"', "heartbeat = 3, {schedule}")
                self.write("scenario.toml", scenario.format(schedule=rounds, network=network).replace("= 14", "= 24"))
                self.assertGreater(self.mirrored_rounds("program.agg", "scenario.toml"), 20)

    def test_a_table(self) -> None:
        self.assert_mirrored("""hole pick() {
            observe level = mid() % 3; observe odd = mid() % 2 == 1; observe name = sense("name")
            action first = 1; action second = 2; action third = 3 }
            sumHood(nbr(pick()))""", str(harness.ROOT / "tests/fixtures/policy-v1.json"))

    def test_a_network_and_a_linear_policy(self) -> None:
        inputs = harness.ROOT / "tests/api/inputs"
        self.assert_mirrored((inputs / "networks.agg").read_text(encoding="utf-8"), str(inputs / "networks.json"))

    def test_the_example_of_each_block_of_the_library(self) -> None:
        examples = library_examples()
        self.assertGreater(len(examples), 50)
        for program in harness.thinned(examples, 6):
            self.assert_mirrored(program)


if __name__ == "__main__":
    harness.main()
