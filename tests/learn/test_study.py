"""`shoal study`, against `shoal run`, on threads and under mpirun."""
import json
import shutil
import signal
import statistics
import unittest

import harness
from experiment_harness import ExperimentTest, rows, sets

PROGRAM = """\
import "noise.agg"
param gain = 1
gain * gradient(sense("source")) + noise()
"""
SCENARIO = """\
duration = 6
network = { layout = "random", devices = 30, width = 4, height = 4, range = 1.5 }
sensors = { source = false }
events = [{ at = 0, pick = 1, set = { source = true } }]
oracles.ideal.distance_from = "source"
metrics = { error = "min(abs(result - ideal), 9)", far = { value = "result", reduce = "max" } }
"""
STUDY = ("study", "p.agg", "-s", "s.toml")
GRID = (*STUDY, "--seeds", "20", "--sweep", "network.loss=0,0.1,0.3", "--every", "1")


class Study(ExperimentTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("p.agg", PROGRAM)
        self.write("noise.agg", "def noise() = random() / 10\n")
        self.write("s.toml", SCENARIO)

    def table(self, *arguments: object) -> list[dict[str, str]]:
        return rows(self.shoal(*arguments, "--format", "csv").stdout)

    def outputs(self, name: str, *arguments: object, ranks: bool = False) -> list[str]:
        command = (*GRID, *arguments, "-o", f"{name}.csv", "--report", f"{name}.html")
        done = self.mpirun(*command) if ranks else self.shoal(*command)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.summary = done.stdout
        return [self.read(f"{name}.csv"), self.read(f"{name}.html")]

    def finished(self, name: str) -> dict[str, int]:
        return {file.name: file.stat().st_ino for file in (self.folder / f"{name}.csv.runs").glob("*.json")}

    def assert_replays(self, table: list[dict[str, str]], keys: list[str], *common: object) -> None:
        for first in (row for row in table if row["time"] == table[0]["time"]):
            own = [row for row in table if all(row[key] == first[key] for key in ["seed", *keys])]
            replay = self.shoal("run", *common, "--seed", first["seed"], "--format", "json",
                                *sets(*(f"{key}={first[key]}" for key in keys)))
            wanted = [{"time": sample["time"], **sample["metrics"]} for sample in harness.samples(replay.stdout)]
            self.assertEqual([{name: float(row[name]) for name in wanted[0]} for row in own],
                             [{name: float(value) for name, value in row.items()} for row in wanted])

    def test_each_row_is_what_run_gives_for_its_seed_and_keys(self) -> None:
        table = self.table(*STUDY, "--seeds", 2, "--every", 2.5, "--sweep", "network.loss=0, 0.30",
                           "--sweep", "params.gain=-1,2", "--sweep", "duration=3,6")
        keys = ["network.loss", "params.gain", "duration"]
        self.assertEqual(list(table[0]), ["seed", *keys, "time", "error", "far"])
        self.assertEqual([tuple(row.values())[:5] for row in table],
                         [(seed, loss, gain, end, time) for loss in ("0", "0.3") for gain in ("-1", "2")
                          for end, times in (("3", ["2.5", "3"]), ("6", ["2.5", "5", "6"]))
                          for seed in "12" for time in times])
        self.assert_replays(table, keys, *STUDY[1:], "--every", 2.5)

    def test_json_has_the_means_of_the_table_in_their_bands(self) -> None:
        command = (*STUDY, "--seeds", 5, "--every", 3, "--sweep", "network.loss=0.5,0.8")
        table = self.table(*command)
        lines = [json.loads(line) for line in self.shoal(*command, "--format", "json").stdout.splitlines()]
        self.assertEqual([(line["values"], line["time"], line["seeds"]) for line in lines],
                         [({"network.loss": loss}, time, 5) for loss in ("0.5", "0.8") for time in (3, 6)])
        for line in lines:
            errors = [float(row["error"]) for row in table
                      if (row["network.loss"], float(row["time"])) == (line["values"]["network.loss"], line["time"])]
            margin = 2.776445105 * statistics.stdev(errors) / 5 ** 0.5  # Student's t, with 4 degrees of freedom.
            for key, side in (("low", -1), ("value", 0), ("high", 1)):
                self.assertAlmostEqual(line["metrics"]["error"][key], statistics.mean(errors) + side * margin)

    def test_values_may_hold_commas_and_names_stay_distinct(self) -> None:
        self.write("p.agg", "param goal = (0, 0)\ngoal._2")
        table = self.table("study", "p.agg", "--seeds", 1, "--set", "metrics.time=result", "--sweep",
                           "params.goal=[1,2],[3,4]", "--sweep", "metrics.least=min(result,3),'min(result,1)'")
        self.assertEqual([(row["params.goal"], row["time"], row["metrics.time"], row["least"]) for row in table],
                         [("[1, 2]", "60", "2", "2"), ("[1, 2]", "60", "2", "1"),
                          ("[3, 4]", "60", "4", "3"), ("[3, 4]", "60", "4", "1")])

    def test_draws_and_data_files_are_those_of_run(self) -> None:
        self.write("p.agg", 'param gain = 1\ngain * sense("heat")')
        self.write("s.toml", """
            duration = 2
            network = { layout = "grid", columns = 2, rows = 1, range = 1 }
            signals.heat.path = "a.csv"
            metrics.mean = "result"
            [vary]
            "params.gain" = { uniform = [1, 2] }
            "signals.heat.path" = { choice = ["a.csv", "b.csv"] }""")
        for name, heat in (("a.csv", 1), ("b.csv", 10)):
            self.write(name, f"time,id,heat\n0,0,{heat}\n0,1,{heat}\n")
        command = (*STUDY, "--seeds", 8, "-o", "out.csv")
        table = self.table(*command)
        self.assertEqual(len({row["mean"] for row in table}), 8)
        self.assertEqual({float(row["mean"]) > 5 for row in table}, {False, True})
        self.assert_replays(table, [], *STUDY[1:])
        for name in ("a.csv", "b.csv"):
            self.write(name, self.read(name) + "1,0,3\n")
            self.assertNotIn("already", self.shoal(*command).stdout)

    def test_holes_are_bound_as_in_run_and_can_be_swept(self) -> None:
        self.train()
        common = ("guess.agg", "-s", "small.toml")
        self.assert_replays(self.table("study", *common, "--seeds", 2, "--bind", "guess=one"), [], *common,
                            "--bind", "guess=one")
        swept = ("study", *common, "--seeds", 2, "--set", "params.heads=0.9", "-o", "out.csv",
                 "--sweep", "bind.guess=zero,policy.json")
        self.assertEqual([float(row["wrong"]) > 0.4 for row in self.table(*swept)], [True, True, False, False])
        self.train("--set", "learner.episodes=2")
        self.assertIn("(2 runs already finished)", self.shoal(*swept).stdout)

    def test_threads_and_a_kill_change_no_byte(self) -> None:
        longer = sets("duration=60")
        one = self.outputs("one", *longer, "--threads", 1)
        self.assertEqual(len(rows(one[0])), 3 * 20 * 60)
        self.assertEqual(self.outputs("two", *longer, "--threads", 2), one)
        for number, status in ((signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 130)):
            name = number.name
            self.assertEqual(status, self.signal_when(lambda: bool(self.finished(name)), number, *GRID, *longer,
                                                      "--threads", 1, "-o", f"{name}.csv"))
            kept = self.finished(name)
            self.assertFalse((self.folder / f"{name}.csv").exists())
            self.assertEqual(self.outputs(name, *longer), one)
            self.assertRegex(self.summary, rf"\({len(kept)} runs? already finished\)")
            self.assertLess(kept.items(), self.finished(name).items())

    @unittest.skipUnless(shutil.which("mpirun"), "Open MPI is not installed")
    def test_ranks_change_no_byte(self) -> None:
        one = self.outputs("one", "--threads", 1)
        summary = self.summary
        self.assertEqual(self.outputs("three", ranks=True), one)
        self.assertEqual(self.summary, summary)
        failed = self.mpirun(*GRID, "--set", "metrics.far=size(range(0, 1e12 + id))")
        self.assertNotEqual(failed.returncode, 0)
        self.assertIn("in the run with the seed", failed.stderr)

    def test_only_what_is_new_changed_or_damaged_runs_again(self) -> None:
        def reused(*more: object) -> bool:
            return "(2 runs already finished)" in self.shoal(*STUDY, "-o", "out.csv", *(more or ("--seeds", 2))).stdout

        layout = 'layout = "random", devices = 30, width = 4, height = 4'
        self.write("s.toml", SCENARIO.replace(layout, 'path = "n.csv"'))
        self.write("n.csv", "id,x,y\n1,0,0\n2,1,0\n")
        self.assertEqual([reused(), reused(), reused("--seeds", 3)], [False, True, True])
        self.assertFalse(reused("--seeds", 2, "--every", 3))
        for file, old, new in (("p.agg", "gain = 1", "gain = 2"), ("noise.agg", "10", "20"), ("s.toml", "9)", "8)"),
                               ("n.csv", "2,1,0", "2,1.1,0")):
            self.write(file, self.read(file).replace(old, new))
            self.assertEqual([reused(), reused()], [False, True], file)

        table = self.read("out.csv")
        for damage in (lambda text: text[:40], lambda text: text.replace('"values": [', '"values": [1')):
            for run in (self.folder / "out.csv.runs").glob("*.json"):
                run.write_text(damage(run.read_text(encoding="utf-8")), encoding="utf-8")
            done = self.shoal(*STUDY, "-o", "out.csv", "--seeds", 2)
            self.assertIn("the run is repeated", done.stderr)
            self.assertNotIn("already", done.stdout)
            self.assertEqual(self.read("out.csv"), table)

    def test_a_folder_of_version_1_is_used(self) -> None:
        shutil.copytree(harness.ROOT / "tests" / "fixtures" / "study-v1", self.folder / "kept")
        command = (*STUDY, "--seeds", 2, "--every", 2)
        self.assertIn("(2 runs already finished)", self.shoal(*command, "--runs", "kept").stdout)
        self.assertEqual(self.table(*command, "--runs", "kept"), self.table(*command))

    def test_a_fault_is_refused_before_any_work(self) -> None:
        messages = []
        for options in (["--sweep", "network.loss"], ["--sweep", "network.loss=0,,1"], ["--sweep", "params.gain=[1,2"],
                        ["--sweep", "network.loss=0,2"], ["--sweep", "network.los=0"], ["--sweep", "seed=1,2"],
                        ["--set", "seed=3"], ["--sweep", "network.loss=0.1,0.10"], ["--sweep", "params.gain=[a]"],
                        ["--sweep", "duration=1", "--sweep", "duration=2"], ["--sweep", "params.grain=1"],
                        ["--set", "metrics={}"], ["--sweep", "metrics={a='1'},{b='1'}"], ["--bind", "opt=a"],
                        ["--bind", "opt=a", "--sweep", "bind.opt=b"], ["--seeds", "0"],
                        ["--seeds", "1000000", "--sweep", "duration=1,2"], ["--every", "1e-6"],
                        ["--set", "vary={ duration = { uniform = [1, 2] } }"], ["--report", "nowhere/page.html"]):
            done = self.shoal(*STUDY, "-o", "out.csv", *options, status=None)
            messages.append(f"$ {' '.join(options)}\nstatus {done.returncode}\n{done.stdout}{done.stderr}")
        self.assertEqual(list(self.folder.glob("out.csv*")), [])
        self.write("p.agg", "param top = 1\nsize(range(0, top))")
        messages.append(self.refusal(*STUDY, "--sweep", "params.top=1,1e12"))
        self.assert_snapshot("study", "\n".join(messages))


if __name__ == "__main__":
    harness.main()
