"""learnedSum and learnedCrfGradient with their shipped policies, and the script that measures the learning tasks."""
import json
import re
import sys

import harness
from stdlib.policies import random_bindings

TASKS = harness.ROOT / "examples/tasks"


def crowd(unit):
    """The devices stop moving at 30 s, since only the program moves them."""
    return f"""
        duration = 80
        mobility.model = "program"
        params.unit = {unit}
        [network]
        layout = "random"
        devices = 40
        width = {4 * unit}
        height = {2 * unit}
        range = {unit}
        connected = true"""


WANDER = """
param unit = 1
output("velocity", mux(time() < 30) { unit * 0.02 * (sin(mid() + time() / 5), cos(2 * mid())) } { (0, 0) })
"""


class LearnedBlocks(harness.ShoalTest):
    def history(self, block, unit=1, *flags):
        return [harness.results(sample) for sample in self.simulate(WANDER + block, crowd(unit), "--every", 1, *flags)]

    def test_the_unit_of_length_does_not_matter(self):
        # A power of two scales every length without rounding.
        for block, hole in [("learnedSum(gradient(mid() == 0), 1, unit)", "weighWay"),
                            ("learnedCrfGradient(mid() == mux(time() < 20) { 0 } { 1 }) / unit", "risePace")]:
            with self.subTest(block):
                history = self.history(block)
                self.assertEqual(self.history(block, 1024), history)
                self.assertNotEqual(self.history(block, 1, f"--bind={hole}=default"), history)

    def test_the_sum_is_exact_once_the_crowd_stops_whatever_the_policy(self):
        for seed in harness.thinned(list(range(6)), 3):
            with self.subTest(seed):
                *_, last = self.simulate(WANDER + "learnedSum(gradient(mid() == 0), 1, 1)", crowd(1), "--seed", seed,
                                         "--set=rounds.schedule=poisson", "--set=duration=150",
                                         "--set=rounds.retain=20", *random_bindings(self, ["learnedSum"], seed))
                distances = harness.dijkstra(harness.links_within(harness.positions(last), 1), [0])
                self.assertAlmostEqual(harness.results(last)[0], sum(d < 1000 for d in distances.values()))

    def test_the_learned_crf_sends_what_crf_sends(self):
        def sent(block):
            listing = self.shoal("check", self.write("p.agg", f"{block}(mid() == 0)"), "--bytecode").stdout
            return re.findall(r"sends (.*?) *;", listing)

        self.assertTrue(sent("crfGradient"))
        self.assertEqual(sent("learnedCrfGradient"), sent("crfGradient"))

    @harness.lengthy
    def test_the_shipped_policies_beat_their_defaults_on_networks_that_they_never_saw(self):
        for task, episodes in [("count", 16), ("rise", 40)]:
            with self.subTest(task):
                done = self.shoal("eval", TASKS / task / "shipped.toml", f"--set=evaluation.episodes={episodes}",
                                  '--set=evaluation.baselines={ default = { bind = "default" } }', "--format=json")
                _, default = json.loads(done.stdout)["contenders"]
                self.assertLess(default["total"]["ratio"]["value"], 0.9)

    @harness.lengthy
    def test_the_results_page_is_made_by_its_script(self):
        page = self.write("page.md", (harness.ROOT / "docs/results.md").read_text(encoding="utf-8"))
        before = self.read("page.md").split("<!-- follow -->")
        small = [f"--set={key}" for key in ("learner.episodes=4", "learner.population=4", "learner.validation=2",
                                            "evaluation.episodes=4")]
        self.execute(sys.executable, TASKS / "results.py", "results", "--task=follow", "--page", page, *small)
        after = self.read("page.md").split("<!-- follow -->")
        self.assertEqual(after[::2], before[::2])
        self.assertNotEqual(after[1], before[1])
        self.assertEqual(*(re.findall(r"^\| ([^|]*) \|", table, re.M) for table in (before[1], after[1])))


if __name__ == "__main__":
    harness.main()
