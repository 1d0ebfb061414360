"""`shoal sweep`, on threads and under mpirun."""
import json
import os
import shutil
import signal
import subprocess
import unittest

import harness
from experiment_harness import EXPERIMENT, ExperimentTest, rows, sets

GRID = """
[sweep]
learner.gamma = [0, 0.5]
rates = [{ "learner.alpha" = 0.5, "network.loss" = 0.1 }, { learner.alpha = 0.25 }]
"learner.epsilon" = [0.3, { start = 1, decay = 5 }]
"""
SWEEP = ("sweep", "guess.toml", "-o")


class SweepTest(ExperimentTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("guess.toml", EXPERIMENT + GRID)

    def files(self, name: str) -> dict[str, bytes]:
        folder = self.folder / name
        return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*")
                if file.suffix in (".json", ".csv")}

    def finished(self, name: str) -> dict[str, int]:
        """Each finished setting's file, with what tells whether it has been written again."""
        return {file.name: file.stat().st_ino for file in (self.folder / name / "settings").glob("*.json")}


class Sweep(SweepTest):
    def test_each_setting_is_the_training_with_its_keys(self) -> None:
        self.shoal(*SWEEP, "out")
        totals = [row for row in rows(self.read("out/results.csv")) if row["scenario"] == "total"]
        self.assertEqual([(row["learner.gamma"], row["learner.alpha"], row["network.loss"]) for row in totals[::2]],
                         [("0", "0.5", "0.1"), ("0", "0.25", ""), ("0.5", "0.5", "0.1"), ("0.5", "0.25", "")])
        last = self.train(*sets("learner.gamma=0.5", "learner.alpha=0.25", "learner.epsilon={start=1,decay=5}"))
        self.assertEqual(json.loads(self.read("out/" + totals[7]["policy"])), last)

    def test_the_best_setting_has_the_lowest_score_on_the_tuning_seeds(self) -> None:
        self.write("guess.toml", EXPERIMENT + '[sweep]\n"learner.alpha" = [0, 0.5]\n"learner.initial_value" = [-1.5]')
        sweep = json.loads(self.shoal(*SWEEP, "out", "--format", "json").stdout)
        idle, best = sweep["settings"]
        self.assertEqual((sweep["best"], best["total"]["value"]), (2, 0))
        self.assertEqual(self.read("out/best.json"), self.read("out/" + best["policy"]))
        self.assertEqual(idle["total"], self.evaluate("--tuning")["zero"]["total"]["mean"])
        self.assertEqual(rows(self.read("out/results.csv"))[0]["learner.initial_value"], "-1.5")

    def test_with_no_hole_it_scores_the_program(self) -> None:
        self.write("plain.toml", 'program = "guess.agg"\nscenarios = ["small.toml"]\n[sweep]\nparams.heads = [1, 0]')
        table = rows(self.shoal("sweep", "plain.toml", "-o", "out", "--format", "csv").stdout)
        self.assertEqual([(row["mean"], row["policy"]) for row in table[::2]], [("10", ""), ("0", "")])

    def test_threads_change_no_file(self) -> None:
        self.shoal(*SWEEP, "one", "--threads", 1)
        self.shoal(*SWEEP, "four", "--threads", 4)
        self.assertEqual(len(self.files("one")), 2 * 8 + 2)
        self.assertEqual(self.files("four"), self.files("one"))

    def test_a_killed_sweep_keeps_what_it_finished(self) -> None:
        longer = sets("learner.episodes=1000")
        self.signal_when(lambda: bool(self.finished("out")), signal.SIGKILL, *SWEEP, "out", "--threads", 1, *longer)
        kept = self.finished("out")
        self.assertIn(f"({len(kept)} already finished)", self.shoal(*SWEEP, "out", *longer).stdout)
        self.assertLessEqual(kept.items(), self.finished("out").items())
        self.shoal(*SWEEP, "unbroken", *longer)
        self.assertEqual(self.files("out"), self.files("unbroken"))

    def test_only_what_is_new_changed_or_damaged_runs_again(self) -> None:
        self.shoal(*SWEEP, "out")
        first = self.files("out")
        changed, lost = [f"out/{name}" for name in first if name.startswith("policies")][:2]
        self.write(changed, self.read(changed).replace("[false]", "[flase]"))
        (self.folder / lost).unlink()
        self.assertIn("(6 already finished)", self.shoal(*SWEEP, "out").stdout)
        self.assertEqual(self.files("out"), first)
        self.write("guess.toml", EXPERIMENT + GRID.replace("[0, 0.5]", "[0.9, 0, 0.5]"))
        self.assertIn("of 12 settings (8 already finished)", self.shoal(*SWEEP, "out").stdout)
        self.write("guess.agg", self.read("guess.agg").replace("-1", "-2"))
        self.assertNotIn("already", self.shoal(*SWEEP, "out").stdout)

    def test_a_folder_of_version_1_is_used(self) -> None:
        self.write("guess.toml", EXPERIMENT + '[sweep]\n"learner.gamma" = [0.5]')
        shutil.copytree(harness.ROOT / "tests" / "fixtures" / "sweep-v1", self.folder / "out")
        self.assertIn("(1 already finished)", self.shoal(*SWEEP, "out").stdout)

    def test_a_faulty_grid_is_refused_before_any_work(self) -> None:
        wide = "".join(f'"params.p{n}" = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]\n' for n in range(6))
        messages = []
        for grid in ("", '"learner.gama" = [0.5]', '"learner.gamma" = [0.5, 2]', '"learner.gamma" = []',
                     '"learner.gamma" = 0.5', 'seed = [1]\nagain = [{ seed = 2 }]', wide):
            self.write("guess.toml", f"{EXPERIMENT}[sweep]\n{grid}")
            messages.append(self.refusal(*SWEEP, "out"))
        self.assert_snapshot("grid", "\n".join(messages))
        self.assertFalse((self.folder / "out").exists())


class Paper(harness.ShoalTest):
    @harness.lengthy
    def test_one_command_draws_every_panel(self) -> None:
        brief = sets("learner.episodes=2", "evaluation.episodes=2", "duration=36",
                     "sweep.exploration=[{ learner.epsilon = { start = 0.1, decay = 5 } }]",
                     "sweep.rates=[{ learner = { alpha = 0.5, beta = 0.1 } }]")
        done = subprocess.run([str(harness.ROOT / "examples" / "rising" / "reproduce.sh"), "out", *brief],
                              cwd=self.folder, env={**os.environ, "SHOAL": harness.SHOAL}, check=False,
                              capture_output=True, encoding="utf-8", timeout=harness.TIMEOUT_SECONDS)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(len(list((self.folder / "out").glob("*.svg"))), 7)
        self.assertIn("0.5 / 0.1: median", self.read("out/search.svg"))
        for line in ("policy", "classic", "crf", "truth"):
            self.assertIn(f">{line}<", self.read("out/share-distance.svg"))


@unittest.skipUnless(shutil.which("mpirun"), "Open MPI is not installed")
class Ranks(SweepTest):
    def test_three_ranks_give_the_files_of_one_process_and_resume(self) -> None:
        alone = self.shoal(*SWEEP, "one", "--format", "csv")
        done = self.mpirun(*SWEEP, "three", "--format", "csv")
        self.assertEqual((done.returncode, done.stdout), (0, alone.stdout), done.stderr)
        self.assertEqual(self.files("three"), self.files("one"))

        for name in list(self.finished("three"))[:5]:
            (self.folder / "three" / "settings" / name).unlink()
        self.assertIn("(3 already finished)", self.mpirun(*SWEEP, "three").stdout)
        self.assertEqual(self.files("three"), self.files("one"))

    def test_a_failed_setting_ends_every_rank(self) -> None:
        self.write("guess.agg", self.read("guess.agg").replace("-1", "-infinity"))
        done = self.mpirun(*SWEEP, "out")
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("a reward must be finite", done.stderr)


if __name__ == "__main__":
    harness.main()
