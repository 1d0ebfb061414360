"""`shoal train` with the learners of networks, and with several holes, seeds or a policy to start from."""
import json
import shutil
import signal
from typing import Any

import harness
from experiment_harness import BEST, ExperimentTest, choices, rows, sets

TRAIN = ("train", "aim.toml", "-o", "policy.json")
NETWORK_LEARNERS = ["cma-es", "ppo", "imitation"]
# The best choice is the wind's opposite, which the default misses by 0.5 on average, or by 2 in an episode.
PROGRAM = """\
hole aim(wind) {
  observe gauge = 1000 * wind + 5000
  choose lead = 0 in -2..2
  reward o => -abs(o + wind)
  target -wind
}
val wind = 2 * random() - 1
aim(wind) + wind
"""
SCENARIO = 'duration = 4\n[network]\nrows = 2\ncolumns = 4\n[metrics]\nmiss = "abs(result)"\n'
EXPERIMENT = """\
program = "aim.agg"
hole = "aim"
scenarios = ["range.toml"]
[learner]
episodes = 64
validation = 6
[evaluation]
episodes = 6
"""
ENOUGH = {"cma-es": 640, "ppo": 240, "imitation": 24}


def learner(algorithm: str) -> list[str]:
    return sets(f"learner.algorithm={algorithm}", f"learner.episodes={ENOUGH[algorithm]}")


class AimTest(ExperimentTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("aim.agg", PROGRAM)
        self.write("range.toml", SCENARIO)
        self.write("aim.toml", EXPERIMENT)

    def training(self, *arguments: object) -> Any:
        done = self.shoal(*TRAIN, "--format", "json", *arguments)
        return {**json.loads(done.stdout), "said": done.stderr, "policy": json.loads(self.read("policy.json"))}

    def ratio(self, *arguments: object, experiment: str = "aim.toml") -> float:
        """The policy's score over the default's, on unseen seeds."""
        found = self.evaluate("--policy", "policy.json", *sets("evaluation.baselines={}"), *arguments,
                              experiment=experiment)
        return float(found["default"]["total"]["ratio"]["value"])


class Learning(AimTest):
    def test_each_learner_and_model_corrects_a_default(self) -> None:
        for algorithm in NETWORK_LEARNERS:
            for model in harness.thinned(["network", "linear"], 2):
                with self.subTest(algorithm=algorithm, model=model):
                    training = self.training(*learner(algorithm), *sets(f"policy.model={model}"))
                    self.assertNotIn("warning", training["said"])
                    self.assertEqual(training["policy"]["model"], model)
                    self.assertLess(self.ratio(), 0.25)

    def test_each_learner_takes_actions(self) -> None:
        taught = '  target if (coin) "one" else "zero"\n  reward'
        self.write("guess.agg", self.read("guess.agg").replace("  reward", taught))
        for algorithm in NETWORK_LEARNERS:
            with self.subTest(algorithm):
                self.train(*sets(f"learner.algorithm={algorithm}", "learner.validation=4", "learner.episodes=96"))
                self.assertEqual(self.ratio(experiment="guess.toml"), 0)

    def test_ppo_learns_from_the_score(self) -> None:
        self.write("aim.agg", "hole aim() {\n  choose lead = 0 in -2..2\n}\naim() - 1")
        self.training(*learner("ppo"), *sets("learner.reward=score", "network.columns=1", "duration=10"))
        self.assertLess(self.ratio(), 0.3)

    def test_ppo_stays_at_a_sharp_optimum_as_its_exploration_narrows(self) -> None:
        narrow = sets("learner.algorithm=ppo", "learner.gamma=0", "learner.sigma=0.01", "learner.episodes=40")
        self.training(*learner("imitation"))
        shutil.copy(self.folder / "policy.json", self.folder / "taught.json")
        steps = self.training("--from", "taught.json", *narrow, *sets("duration=10"))["steps"]
        # The default scores 5, and the exploration alone 0.16.
        self.assertLess(max(step["score"] for step in steps), 0.5)

    def test_ppo_says_so_if_no_decision_has_a_known_outcome(self) -> None:
        once = sets("learner.algorithm=ppo", "duration=1")
        self.assertIn("set `gamma = 0`", self.training(*once)["said"])
        self.assertNotIn("warning", self.training(*once, *sets("learner.gamma=0"))["said"])

    def test_a_hole_for_each_neighbour_learns_from_strings_and_survives_infinities(self) -> None:
        self.write("aim.agg", """
            hole aim(kind) {
              val theirs = nbr(kind)
              observe badge = theirs
              observe wild = [infinity, 0 / 0, 1e300, 1][mid() % 4]
              choose lead = 0 in -2..2
              target mux(theirs == "up") { 1 } { -1 }
            }
            val kind = if (mid() % 3 == 0) "up" else "down"
            sumHoodPlus(abs(aim(kind) - mux(nbr(kind) == "up") { 1 } { -1 }))""")
        self.assertTrue(self.training(*learner("imitation"))["policy"]["per_neighbour"])
        self.assertLess(self.ratio(), 0.1)

    def test_the_defaults_are_a_network_by_cma_es_and_the_best_validation_is_kept(self) -> None:
        training = self.training(*sets("learner.episodes=200"))
        self.assertEqual((training["algorithm"], training["policy"]["model"]), ("cma-es", "network"))
        self.assertEqual(training["validations"][0], {"episode": 0, "score": training["default_score"]})
        self.assertEqual(training["kept"], min(training["validations"], key=lambda point: point["score"]))
        history = rows(self.shoal(*TRAIN, *sets("learner.episodes=200"), "--format", "csv").stdout)
        self.assertEqual([float(row["validation"]) for row in history if row["validation"]],
                         [point["score"] for point in training["validations"][1:]])

    def test_a_default_that_cannot_be_beaten_is_handed_back(self) -> None:
        self.write("aim.agg", PROGRAM.replace("lead = 0", "lead = -wind"))
        training = self.training()
        self.assertIn("nothing better than its starting point", training["said"])
        found = self.evaluate("--policy", "policy.json", experiment="aim.toml")
        self.assertEqual(found["policy"]["total"]["mean"]["value"], 0)

    def test_a_policy_that_only_ties_its_start_gets_a_warning_that_names_its_seed(self) -> None:
        self.write("aim.agg", "hole aim() {\n  choose lead = 0 in -2..2\n  target 0\n}\naim() + 1")
        said = self.training(*learner("imitation"), "--seeds", 2)["said"]
        self.assertRegex(said, "(?s)nothing better than its starting point.*the seed 1.*nothing better.*the seed 2")

    def test_a_training_that_diverges_says_so_and_keeps_its_best(self) -> None:
        for rate in ("50", "1e308"):
            training = self.training(*sets("learner.algorithm=ppo", f"learner.learning_rate={rate}",
                                           "learner.episodes=8"))
            self.assertIn("training diverged", training["said"])
            self.assertEqual(self.ratio(), 1)

    def test_candidates_whose_score_is_nan_count_as_the_worst(self) -> None:
        self.write("aim.agg", "hole aim() {\n  choose lead = 0 in -2..2\n}\nsqrt(aim() + 0.1) - 1")
        self.assertIn("count as the worst", self.training(*sets("learner.episodes=320"))["said"])
        self.assertLess(self.ratio(), 0.25)

    def test_balance_lets_a_scenario_of_small_scores_count(self) -> None:
        self.write("aim.agg", "param size = 1\nparam best = 0\nhole aim() {\n  choose lead = 0 in -2..2\n}\n"
                              "size * (1 + pow(aim() - best, 2))")
        scenarios = ('scenarios=[{path="range.toml", params={size=1000, best=1}}, '
                     '{path="range.toml", params={size=1, best=-0.5}}]')
        # With each scenario divided by its default's score, the optimum is (1/2 - 0.5/1.25) / (1/2 + 1/1.25).
        for balance, best in (("false", 999.5 / 1001), ("true", 1 / 13)):
            policy = self.training(*sets(scenarios, f"learner.balance={balance}", "policy.model=linear", "duration=1",
                                         "learner.population=8", "learner.episodes=480"))["policy"]
            self.assertAlmostEqual(2 * policy["layers"][0]["biases"][0], best, delta=0.03)

    def test_the_seed_decides_and_the_threads_do_not(self) -> None:
        for algorithm in NETWORK_LEARNERS:
            common = sets(f"learner.algorithm={algorithm}", "learner.episodes=12")
            first, second, other = (self.training(*common, *more) for more in
                                    (["--threads", 1], ["--threads", 2], ["--seed", 2]))
            self.assertEqual((first["policy"], first["steps"]), (second["policy"], second["steps"]))
            self.assertNotEqual(other["policy"]["layers"], first["policy"]["layers"])

    def test_several_holes_are_trained_into_one_file(self) -> None:
        other = PROGRAM.split("val wind")[0].replace("aim(", "trim(")
        misses = "abs(aim(wind) + wind) + abs(trim(-wind) - wind)"
        self.write("aim.agg", other + PROGRAM.replace("aim(wind) + wind", misses))
        both = sets('hole=["aim", "trim"]')
        for algorithm in NETWORK_LEARNERS:
            with self.subTest(algorithm):
                policy = self.training(*both, *learner(algorithm), *sets("policy.model=linear"))["policy"]
                self.assertEqual([one["hole"] for one in policy["policies"]], ["aim", "trim"])
                # One hole alone could only halve it.
                self.assertLess(self.ratio(*both), 0.3)

    def test_several_tables_are_trained_too(self) -> None:
        program = self.read("guess.agg")
        other = program[program.index("hole"):program.index("val coin")].replace("guess(", "echo(")
        self.write("guess.agg", other + program.replace("\nguess(coin)", "\n(guess(coin) + 1 - echo(!coin)) / 2"))
        for algorithm in ("q", "cross-entropy"):
            policy = self.train(*sets('hole=["guess", "echo"]', f"learner.algorithm={algorithm}",
                                      "learner.episodes=128"))
            self.assertEqual([choices(one) for one in policy["policies"]], [BEST, BEST])

    def test_of_several_seeds_the_best_is_kept(self) -> None:
        alone = [self.training("--seed", seed) for seed in (4, 5, 6)]
        together = self.training("--seed", 4, "--seeds", 3)
        self.assertEqual(together["seeds"], [{"seed": one["seed"], "score": one["kept"]["score"]} for one in alone])
        self.assertEqual(together["policy"], min(alone, key=lambda one: one["kept"]["score"])["policy"])
        self.assertRegex(self.shoal(*TRAIN, "--seeds", 2).stdout, "2 seeds: miss on validation seeds from .* median")
        self.assertEqual(list(self.folder.glob("*checkpoint*")), [])

    def test_training_starts_from_a_policy_of_another_learner(self) -> None:
        taught = self.training(*learner("imitation"))
        shutil.copy(self.folder / "policy.json", self.folder / "taught.json")
        further = self.training("--from", "taught.json")
        self.assertEqual(further["validations"][0]["score"], taught["kept"]["score"])
        self.assertEqual(further["policy"]["inputs"], taught["policy"]["inputs"])
        self.assertIn("`--from POLICY.json`", self.shoal(*TRAIN, "--bind", "aim=taught.json", status=2).stderr)
        self.assertIn("its binding is not used", self.training(*sets("bind.aim=taught.json"))["said"])
        self.training(*sets("policy.model=linear"))
        shutil.copy(self.folder / "policy.json", self.folder / "line.json")
        self.assertIn("asks for another", self.refusal(*TRAIN, "--from", "line.json", *sets("policy.hidden=[3]")))

    def test_a_table_starts_from_one_that_was_written_by_hand(self) -> None:
        table = self.train()
        table["states"] = [{"observed": [up], "action": "zero" if up else "one"} for up in (False, True)]
        self.write("wrong.json", json.dumps(table))
        stuck = self.train("--from", "wrong.json", *sets("learner.alpha=0", "learner.epsilon=0"))
        self.assertEqual(choices(stuck), choices(table))
        self.assertEqual(choices(self.train("--from", "wrong.json")), BEST)

    def test_a_table_records_its_period_where_release_1_need_not_read_it(self) -> None:
        slow = ("run", "guess.agg", "--bind", "guess=policy.json", "--format", "none", *sets("rounds.period=2"))
        self.assertEqual(self.train()["version"], 1)
        self.assertIn("the present 2 s is not the default of 1 s", self.shoal(*slow).stderr)
        self.train(*sets('scenarios=["small.toml", {path="small.toml", scenario={rounds.period=2}}]'))
        self.assertEqual(self.shoal(*slow).stderr, "")
        self.assertEqual(self.train(*sets("policy.model=table"))["period"], 1)
        self.assertEqual(self.train(*sets("rounds.period=2"))["period"], 2)
        self.assertIn("round period of 2 s", self.shoal("eval", "guess.toml", "--policy", "policy.json").stderr)

    def test_a_sweep_tells_the_settings_of_networks_apart(self) -> None:
        self.write("aim.toml", EXPERIMENT + '[sweep]\n"policy.hidden" = [[2], [3]]\n"learner.sigma" = [0.1, 0.2]\n')
        self.shoal("sweep", "aim.toml", "-o", "out")
        trained = [json.loads(file.read_text())["training"] for file in (self.folder / "out" / "policies").iterdir()]
        self.assertCountEqual([(one["hidden"], one["sigma"]) for one in trained],
                              [([width], sigma) for width in (2, 3) for sigma in (0.1, 0.2)])

    def test_settings_that_do_not_fit_the_hole_or_each_other_are_refused(self) -> None:
        self.training()
        self.write("start.json", self.read("policy.json"))
        changes = [sets("learner.algorithm=q"), sets("policy.model=table", "learner.algorithm=ppo"),
                   sets("policy.hidden=[257]"), sets("policy.hidden=[1,1,1,1,1]"), sets('hole=["aim", "aim"]'),
                   sets("hole=[]"), ["--tables", "t.csv"], ["--from", "start.json", *sets("policy.hidden=[3]")],
                   sets("bind.aim=left")]
        messages = [self.refusal(*TRAIN, *change) for change in changes]
        self.write("aim.agg", PROGRAM.replace("  reward", "  // ").replace("  target", "  // "))
        messages += [self.refusal(*TRAIN, *learner(algorithm)) for algorithm in ("ppo", "imitation")]
        self.assert_snapshot("networks", "\n".join(messages))


class Resuming(AimTest):
    def test_a_killed_training_resumes_to_the_same_files(self) -> None:
        def saved() -> int:
            if not (self.folder / "policy.json.checkpoint").exists():
                return 0
            steps = json.loads(self.read("policy.json.checkpoint"))["steps"]
            return int(steps[-1][0]) if steps else 0

        for algorithm in NETWORK_LEARNERS:
            with self.subTest(algorithm):
                common = [*TRAIN, *sets(f"learner.algorithm={algorithm}"), "--format", "json"]
                self.signal_when(lambda: saved() > 30, signal.SIGKILL, *common, "--checkpoint-every", 0.01,
                                 *sets("learner.episodes=1000000"))
                length = sets(f"learner.episodes={saved() + 40}")
                resumed = self.shoal(*common, *length, "--resume").stdout, self.read("policy.json")
                unbroken = self.shoal(*common, *length).stdout, self.read("policy.json")
                self.assertEqual(resumed, unbroken)

    def test_several_seeds_resume_after_the_one_that_has_finished(self) -> None:
        unbroken = self.training("--seeds", 2)
        (self.folder / "policy.json.checkpoint-2").mkdir()
        self.refusal(*TRAIN, "--seeds", 2)
        (self.folder / "policy.json.checkpoint-2").rmdir()
        self.assertEqual(json.loads(self.read("policy.json.checkpoint"))["steps"][-1][0], 64)
        resumed = self.training("--seeds", 2, "--resume")
        self.assertEqual((resumed["policy"], resumed["seeds"]), (unbroken["policy"], unbroken["seeds"]))

    def test_checkpoints_of_version_2_are_resumed(self) -> None:
        for algorithm in ("cma-es", "ppo"):
            text = (harness.ROOT / "tests" / "fixtures" / f"checkpoint-v2-{algorithm}.json").read_text(encoding="utf-8")
            stored = json.loads(text)
            settings = stored["policy"]["training"]
            common = sets(*(f"learner.{key}={value}" for key, value in settings.items()
                            if key not in ("hidden", "scenarios", "score", "seed", "episodes")),
                          f"policy.hidden={settings['hidden']}", f"learner.episodes={stored['steps'][-1][0] + 1}")
            self.write("policy.json.checkpoint", text)
            training = self.training("--resume", *common)
            self.assertEqual([step["score"] for step in training["steps"][:-1]], [step[2] for step in stored["steps"]])
            self.assertEqual(training["policy"]["inputs"], stored["policy"]["inputs"])

            stored["numbers"][0]["values"].pop()
            self.write("policy.json.checkpoint", json.dumps(stored))
            self.assertIn("the checkpoint is damaged: the learner's", self.refusal(*TRAIN, "--resume", *common))


if __name__ == "__main__":
    harness.main()
