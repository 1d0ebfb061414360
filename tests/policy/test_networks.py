"""Version 2 of the policy file: what a network computes, and what is refused."""
import json
import math
from typing import Any

import harness
from experiment_harness import ExperimentTest, sets

FIXTURE = harness.ROOT / "tests" / "fixtures" / "policy-v2.json"
PROGRAM = """\
param gain = 1
hole steer() {
  observe level = [2.25, -40, infinity, 0 / 0, 1][mid()]
  observe odd = mid() % 2 == 1
  observe name = ["a", "é", "", "other", "a"][mid()]
  choose way = (gain, 2) in (-10, 0)..(10, 4)
}
hole pick() {
  observe id = mid()
  action low = 0
  action middle = 1
  action high = 2
}
hole flip() {
  observe id = mid()
  action no = false
  action yes = true
}
(steer(), pick(), flip())
"""
ROW = (*sets("network.columns=5", "network.rows=1", "duration=2"), "--format", "json")
RUN = ("run", "p.agg", "--bind", "steer=policy.json", *ROW)


def dot(a: list[float], b: list[float]) -> float:
    return sum(x * y for x, y in zip(a, b, strict=True))


def steered(policy: dict[str, Any], level: float, odd: bool, name: str) -> list[float]:
    """What the manual says that the network computes."""
    def scaled(x: float, encoding: dict[str, float]) -> float:
        z = (x - encoding["centre"]) / encoding["scale"]
        return 0 if math.isnan(z) else z if abs(z) <= 3 else math.copysign(6 - 9 / abs(z), z)

    first, second, strings = policy["inputs"]
    inputs = [scaled(level, first), scaled(odd, second), *(float(name == value) for value in strings["values"])]
    hidden, last = policy["layers"]
    sums = [bias + dot(row, inputs) for bias, row in zip(hidden["biases"], hidden["weights"])]
    units = [x / (1 + abs(x)) for x in sums]
    outputs = [b + dot(row, units) + dot(skip, inputs)
               for b, row, skip in zip(last["biases"], last["weights"], last["skip"])]
    return [min(max(default + scale * output, low), high) for default, scale, output, low, high
            in zip((1, 2), policy["output_scales"], outputs, (-10, 0), (10, 4))]


class NetworkFile(ExperimentTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("p.agg", PROGRAM)
        self.write("policy.json", FIXTURE.read_bytes())
        self.steer = json.loads(self.read("policy.json"))["policies"][0]

    def results(self, *arguments: object) -> list[Any]:
        done = self.shoal(*RUN, *arguments)
        self.assertEqual(done.stderr, "")
        return list(harness.results(harness.samples(done.stdout)[0]).values())

    def refused(self, policy: str) -> str:
        self.write("policy.json", policy)
        return self.refusal(*RUN)

    def test_each_hole_finds_its_own_policy_in_the_file(self) -> None:
        ways, picks, flips = zip(*self.results("--bind", "pick=policy.json", "--bind", "flip=policy.json"))
        observed = zip([2.25, -40, math.inf, math.nan, 1], [False, True] * 3, ["a", "é", "", "other", "a"])
        for way, observations in zip(ways, observed, strict=True):
            for found, wanted in zip(way, steered(self.steer, *observations), strict=True):
                self.assertAlmostEqual(found, wanted, places=12)
        # At 1 and at 3, two actions tie.
        self.assertEqual(picks, (0, 0, 1, 1, 2))
        self.assertEqual(flips, (False, False, False, True, False))

    def test_a_policy_that_is_cut_out_of_the_file_decides_alike(self) -> None:
        whole = self.results()
        self.write("policy.json", json.dumps(self.steer, indent=1, sort_keys=True))
        self.assertEqual(self.results(), whole)

    def test_the_largest_finite_weights_stay_within_the_bounds(self) -> None:
        self.steer["layers"][1].update(weights=[[1e308, -1e308]] * 2, skip=[[1e308, -1e308, 1e308, 0]] * 2)
        self.write("policy.json", json.dumps(self.steer))
        for (x, y), _, _ in self.results():
            self.assertTrue(-10 <= x <= 10 and 0 <= y <= 4)

    def test_what_has_changed_since_training_gets_a_warning(self) -> None:
        said = [self.shoal(*RUN, *sets(change)).stderr for change in ("rounds.period=0.5", "params.gain=2")]
        self.write("p.agg", PROGRAM.replace("(10, 4)", "(10, 5)"))
        self.assert_snapshot("changed", "\n".join([*said, self.shoal(*RUN).stderr]))

    def test_a_network_for_another_hole_is_refused(self) -> None:
        choice = "choose way = (gain, 2) in (-10, 0)..(10, 4)"
        messages = []
        for old, new in [(choice, "choose way = 1 in 0..2"), (choice, "action a = 1\n  action b = 2"),
                         ("choose way", "choose path"), ("observe odd", "observe even")]:
            self.write("p.agg", PROGRAM.replace(old, new))
            messages.append(self.refusal(*RUN))
        self.write("p.agg", PROGRAM)
        messages.append(self.refused(FIXTURE.read_text(encoding="utf-8").replace('"steer"', '"turn"')))
        self.assert_snapshot("network-misfit", "\n".join(messages))

    def test_a_damaged_network_is_refused(self) -> None:
        text = json.dumps(self.steer)
        edits = [("0.0625", '"nan"'), ("0.125", '"inf"'), ("0.0625, ", ""), ('"scale": 0.5', '"scale": 0'),
                 ('"network"', '"linear"'), ('"network"', '"forest"'), ('"network"', '"table"'),
                 ('"version": 2', '"version": 1'), ('"high": [10, 4]', '"high": [10, 0]'), ('"skip"', '"skips"'),
                 ('"period": 1', '"period": -1'), ('"\\u00e9"', '"a"'), ("[10, 2]", "[10]")]
        texts = [text.replace(old, new) for old, new in edits]
        texts += [json.dumps({"format": "shoal-policy", "version": 2, "policies": policies})
                  for policies in ([], [self.steer] * 2, [{**self.steer, "version": 3}])]
        self.assert_snapshot("network-damaged", "\n".join(map(self.refused, texts)))

    def test_the_largest_network_opens_and_a_larger_one_is_refused(self) -> None:
        def shaped(*widths: int) -> str:
            sizes = [4, *widths, 2]
            layers = [{"biases": [0] * units, "weights": [[0] * below] * units}
                      for below, units in zip(sizes, sizes[1:])]
            layers[-1]["skip"] = [[0] * 4] * 2
            return json.dumps({**self.steer, "layers": layers})

        self.write("policy.json", shaped(256, 1, 1, 256))
        self.assertEqual(self.results()[0][0], [1, 2])
        self.assertIn("257 units, past the limit of 256", self.refused(shaped(257)))
        self.assertIn("5 hidden layers, past the limit of 4", self.refused(shaped(1, 1, 1, 1, 1)))
        self.steer["inputs"][2]["values"] = [str(n) for n in range(255)]
        self.assertIn("257 inputs, past the limit of 256", self.refused(json.dumps(self.steer)))


if __name__ == "__main__":
    harness.main()
