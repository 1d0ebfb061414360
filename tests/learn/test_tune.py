"""`shoal tune`, and baselines that are tuned."""
import json
from typing import Any

import harness
from experiment_harness import ExperimentTest, rows, sets

# The optimum is inside one range, at the end of another, and one of the params has none.
PROGRAM = """\
param gain = 1 in -100..100
param pair = (0.5, 0.5) in (0, 0)..(1, 1)
param goal = 30
1 + pow((gain - goal) / 100, 2) + pow(pair._1 - 0.25, 2) + pair._2
"""
EXPERIMENT = """\
program = "bowl.agg"
scenarios = ["one.toml"]
[learner]
episodes = 240
population = 8
validation = 1
[evaluation]
episodes = 2
"""


class Tuning(ExperimentTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("bowl.agg", PROGRAM)
        self.write("one.toml", 'duration = 1\n[network]\nrows = 1\ncolumns = 1\n[metrics]\ncost = "result"')
        self.write("bowl.toml", EXPERIMENT)

    def tune(self, *arguments: object) -> Any:
        return json.loads(self.shoal("tune", "bowl.toml", "--format", "json", *arguments).stdout)

    def test_it_finds_the_optimum_and_prints_what_it_scored(self) -> None:
        tuning = self.tune("--threads", 2)
        self.assertEqual(list(tuning["params"]), ["gain", "pair"])
        self.assertAlmostEqual(tuning["params"]["gain"], 30, delta=3)
        self.assertAlmostEqual(tuning["params"]["pair"][0], 0.25, delta=0.03)
        self.assertEqual(tuning["params"]["pair"][1], 0)
        shown = self.shoal("tune", "bowl.toml", "--threads", 1).stdout
        self.write("bowl.toml", EXPERIMENT + shown[shown.index("[params]"):])
        self.assertEqual(self.evaluate(experiment="bowl.toml")["program"]["total"]["mean"]["value"], tuning["score"])

    def test_the_default_search_does_not_drift_over_the_ends_of_its_ranges(self) -> None:
        goals = [0.6, 0.8, 0.1, 0.3]
        self.write("bowl.agg", "param at = [0.2, 0.2, 0.2, 0.2] in 0..1\n" +
                   " + ".join(f"pow(at[{i}] - {goal}, 2)" for i, goal in enumerate(goals)))
        found = self.tune(*sets("learner={episodes=640, validation=1}"))["params"]["at"]
        self.assertLess(max(abs(at - goal) for at, goal in zip(found, goals, strict=True)), 0.03)

    def test_params_that_do_not_matter_get_a_warning(self) -> None:
        short = ("tune", "bowl.toml", *sets("learner.episodes=16"))
        self.assertNotIn("warning", self.shoal(*short).stderr)
        self.write("bowl.agg", "param gain = 1 in 0..2\n0 * gain")
        self.assertIn("never varies among the candidates", self.shoal(*short).stderr)

    def test_a_start_that_cannot_be_beaten_is_kept(self) -> None:
        best = sets("params.gain=30", "params.pair=[0.25, 0]", "learner.episodes=16")
        self.assertEqual(self.tune(*best)["params"], {"gain": 30, "pair": [0.25, 0]})
        self.assertEqual(rows(self.shoal("tune", "bowl.toml", "--format", "csv", *best).stdout),
                         [{"param": "gain", "value": "30"}, {"param": "pair", "value": "[0.25,0]"}])

    def test_a_param_that_differs_among_the_scenarios_is_left_to_them(self) -> None:
        scenarios = sets('scenarios=["one.toml", {path="one.toml", params={gain=2}}]', "learner.episodes=16")
        self.assertEqual(list(self.tune(*scenarios)["params"]), ["pair"])

    def test_a_baseline_is_tuned_on_the_scenarios_of_training(self) -> None:
        found = self.evaluate(*sets("evaluation.baselines.tuned.tune=true",
                                    'evaluation.scenarios=[{path="one.toml", params={goal=-70}}]'),
                              experiment="bowl.toml")
        self.assertAlmostEqual(found["tuned"]["total"]["mean"]["value"], 2, delta=0.07)

    def test_what_cannot_be_tuned_is_refused(self) -> None:
        messages = []
        for program in ("param gain = 1\ngain", "param gain = 1 in 0..2\ngain + 0 / 0"):
            self.write("bowl.agg", program)
            messages.append(self.refusal("tune", "bowl.toml"))
        self.assert_snapshot("tune", "\n".join(messages))
        self.write("bowl.agg", "param gain = 0 in 0..9\n[1][floor(gain + mid())]")
        self.assertIn("while tuning, with gain = ", self.refusal("tune", "bowl.toml"))


if __name__ == "__main__":
    harness.main()
