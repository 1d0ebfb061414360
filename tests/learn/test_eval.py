"""`shoal eval`, against what `shoal run` gives for the same seeds."""
import json
import statistics

import harness
from experiment_harness import EXPERIMENT, ExperimentTest, rows, sets

POLICY = ("--policy", "policy.json")


class Eval(ExperimentTest):
    def test_scores_and_curves_are_those_of_plain_runs(self) -> None:
        found = self.evaluate("--scores", "scores.csv", "--curves", "curves.csv",
                              *sets('score={ metric = "wrong", from = 4 }'))
        scores = rows(self.read("scores.csv"))
        seeds = {name: [row["seed"] for row in scores if row["contender"] == name] for name in found}
        self.assertEqual(seeds["zero"], seeds["one"])
        self.assertEqual(len(set(seeds["one"])), 6)

        runs = []
        for seed in seeds["one"]:
            output = self.shoal("run", "guess.agg", "-s", "small.toml", "--seed", seed, "--bind", "guess=one",
                                "--every", 1, "--format", "json").stdout
            runs.append([sample["metrics"]["wrong"] for sample in harness.samples(output)])
        sums = [sum(run[3:]) for run in runs]
        self.assertEqual([float(row["score"]) for row in scores if row["contender"] == "one"], sums)
        total = found["one"]["total"]
        self.assertAlmostEqual(total["mean"]["high"], statistics.mean(sums) + 2.570582 * statistics.stdev(sums) / 6**.5,
                               places=5)
        self.assertAlmostEqual(total["ratio"]["value"], found["zero"]["total"]["mean"]["value"] / statistics.mean(sums))
        self.assertEqual([float(row["value"]) for row in rows(self.read("curves.csv")) if row["contender"] == "one"],
                         [sum(values) / 6 for values in zip(*runs)])

    def test_every_metric_is_summed_like_the_score(self) -> None:
        self.write("small.toml", self.read("small.toml") + 'said = "result"\n')
        self.write("other.toml", self.read("small.toml") + 'own = "2"\n')
        keys = sets('score={ metric = "wrong", from = 4 }', 'scenarios=["small.toml", "other.toml"]')
        one = self.evaluate(*keys)["one"]
        self.assertEqual(one["total"]["metrics"],
                         {"wrong": one["total"]["mean"], "said": {"value": 7, "low": 7, "high": 7}})
        self.assertEqual(one["scenarios"]["other"]["metrics"]["own"]["value"], 14)
        self.assertRegex(self.shoal("eval", "guess.toml", *keys).stdout, r"\nsaid +total +one +7 +7 to 7\n")

    def test_against_pairs_each_contender_with_the_chosen_one(self) -> None:
        keys = sets("params.heads=0.3")
        found = self.evaluate("--against", "one", "--scores", "scores.csv", *keys)
        zero, one = ([float(row["score"]) for row in rows(self.read("scores.csv")) if row["contender"] == name]
                     for name in ("zero", "one"))
        ratio = statistics.mean(zero) / statistics.mean(one)
        margin = 2.570582 * statistics.stdev(a - ratio * b for a, b in zip(zero, one)) / 6**.5 / statistics.mean(one)
        against = found["zero"]["total"]["against"]
        self.assertAlmostEqual(against["ratio"]["value"], ratio)
        self.assertAlmostEqual(against["ratio"]["high"], ratio + margin, places=5)
        self.assertEqual(against["verdict"], "better")
        self.assertEqual(found["one"]["total"]["ratio"], self.evaluate(*keys)["one"]["total"]["ratio"])
        table = rows(self.shoal("eval", "guess.toml", "--against", "one", "--format", "csv", *keys).stdout)
        self.assertEqual(float(table[0]["against_ratio_low"]), against["ratio"]["low"])
        self.assertIn("did you mean `zero`?", self.refusal("eval", "guess.toml", "--against", "zer"))

    def test_the_verdict_holds_whatever_the_signs(self) -> None:
        # `zero` is always right, and `one` always wrong. A gain is maximised as its negative.
        for metric, verdict in [("result + 1", "better"), ("result - 3", "better"), ("result - 0.5", "better"),
                                ("result - 1", "better"), ("-result", "worse"), ("-1 - result", "worse")]:
            with self.subTest(metric):
                keys = sets(f'metrics.wrong="{metric}"')
                text = self.shoal("eval", "guess.toml", *keys).stdout
                self.assertIn(f"zero is {verdict} than one, by 10 (10 to 10)", text)
                self.assertIn("zero / this" if metric == "result + 1" else "zero - this", text)
                total = self.evaluate("--against", "one", *keys)["zero"]["total"]
                self.assertEqual(total["against"]["verdict"], verdict)
        text = self.shoal("eval", "guess.toml").stdout
        self.assertIn("cannot tell zero from one", text)
        self.assertNotIn("unseen states", text)

    def test_a_lone_contender_has_no_columns_of_comparison(self) -> None:
        text = self.shoal("eval", "guess.toml", *sets('evaluation.baselines={ zero = { bind = "zero" } }')).stdout
        self.assertRegex(text, r"\nscenario +contender +mean +95% interval\n")

    def test_unseen_states_are_counted(self) -> None:
        self.train(*sets("params.heads=0"))
        done = self.shoal("eval", "guess.toml", *POLICY, "--format", "json")
        self.assertIn("was trained with the param `heads` = 0, which is now 0.5", done.stderr)
        total = json.loads(done.stdout)["contenders"][0]["total"]
        self.assertEqual(total["decisions"], 6 * 8 * 10)
        # Heads was never seen, and the default is wrong for it.
        self.assertAlmostEqual(total["unseen"], total["mean"]["value"] * 6 * 8)
        self.assertGreater(total["unseen"], 0)

    def test_overrides_reach_scenarios_and_baselines(self) -> None:
        self.write("other.agg", 'param answer = 0\noutput("wanted", 1)\nanswer')
        self.write("guess.toml", EXPERIMENT[:EXPERIMENT.index("baselines")] + """
            scenarios = ["small.toml", { path = "small.toml", name = "=long, heads", scenario.duration = 20 }]
            [evaluation.baselines]
            zero = { bind = { guess = "zero" } }
            tails = { bind = "zero", params.heads = 0 }
            brief = { bind = "zero", scenario.duration = 3 }
            other = { program = "other.agg", params.answer = 4 }
            [params]
            heads = 1""")
        table = rows(self.shoal("eval", "guess.toml", "--format", "csv").stdout)
        self.assertEqual([row["scenario"] for row in table[:3]], ["total", "small", "'=long, heads"])
        self.assertEqual([float(row["mean"]) for row in table], [15, 10, 20, 0, 0, 0, 3, 3, 3, 45, 30, 60])

    def test_threads_change_nothing_and_each_purpose_has_its_own_seeds(self) -> None:
        def scores(*arguments: object) -> list[dict[str, str]]:
            self.evaluate("--scores", "scores.csv", *sets("evaluation.episodes=100"), *arguments)
            return rows(self.read("scores.csv"))

        plain = scores("--threads", 1)
        self.assertEqual(scores("--threads", 4), plain)
        for other in (scores("--tuning"), scores("--seed", 2)):
            self.assertFalse({row["seed"] for row in other} & {row["seed"] for row in plain})

    def test_the_table(self) -> None:
        self.train(*sets("params.heads=1"))
        self.assert_snapshot("eval", self.shoal("eval", "guess.toml", *POLICY, *sets(
            "params.heads=1", 'scenarios=["small.toml", "small.toml"]')).stdout)

    def test_without_baselines_a_policy_meets_the_default_action(self) -> None:
        self.train()
        found = self.evaluate(*POLICY, *sets("evaluation.baselines={}"))
        self.assertEqual(list(found), ["policy", "default"])
        self.assertEqual(found["default"]["total"]["mean"], self.evaluate()["zero"]["total"]["mean"])

    def test_a_scenario_with_no_episode_is_named(self) -> None:
        twice = 'scenarios=["small.toml", "small.toml"]'
        done = self.shoal("eval", "guess.toml", *sets("evaluation.episodes=1", twice))
        self.assertIn("the scenario `small-2` gets no episode", done.stderr)

    def test_no_output_replaces_a_policy_that_is_read(self) -> None:
        policy = self.train()
        for reader in (POLICY, ("--bind", "guess=policy.json"), sets("evaluation.baselines.one.bind=policy.json")):
            done = self.shoal("eval", "guess.toml", *reader, "--scores", "./policy.json", status=2)
            self.assertIn("overwritten", done.stderr)
        self.assertEqual(json.loads(self.read("policy.json")), policy)

    def test_a_baseline_with_an_unknown_action_is_refused(self) -> None:
        self.write("guess.toml", EXPERIMENT.replace('bind = "zero"', 'bind = "zer"'))
        self.assertIn("did you mean `zero`?", self.refusal("eval", "guess.toml"))


if __name__ == "__main__":
    harness.main()
