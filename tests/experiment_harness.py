"""A problem whose best policy and scores are known, for the tests of train, eval, sweep and study."""
import csv
import io
import json
import os
import subprocess
import time
from collections.abc import Callable
from typing import Any

import harness

# A device should answer `one` exactly where its coin shows heads.
PROGRAM = """\
param heads = 0.5
hole guess(coin) {
  observe up = coin
  action zero = 0
  action one = 1
  reward o => if ((o == 1) == coin) 0 else -1
}
val coin = random() < heads
output("wanted", mux(coin) { 1 } { 0 })
guess(coin)
"""
SCENARIO = """\
duration = 10
[network]
layout = "grid"
columns = 4
rows = 2
spacing = 1
range = 1.5
[metrics]
wrong = "abs(result - wanted)"
"""
EXPERIMENT = """\
program = "guess.agg"
hole = "guess"
scenarios = ["small.toml"]
score = "wrong"
[learner]
episodes = 40
gamma = 0.1
epsilon = { start = 0.5, decay = 20 }
[evaluation]
episodes = 6
baselines = { zero = { bind = "zero" }, one = { bind = "one" } }
"""
BEST = {(False,): "zero", (True,): "one"}
ALGORITHMS = ["q", "hysteretic", "sarsa", "monte-carlo", "cross-entropy"]


def sets(*assignments: str) -> list[str]:
    return [word for assignment in assignments for word in ("--set", assignment)]


def rows(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(text)))


def choices(policy: dict[str, Any]) -> dict[tuple[Any, ...], str]:
    return {tuple(state["observed"]): state["action"] for state in policy["states"]}


class ExperimentTest(harness.ShoalTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("guess.agg", PROGRAM)
        self.write("small.toml", SCENARIO)
        self.write("guess.toml", EXPERIMENT)

    def train(self, *arguments: object, experiment: object = "guess.toml") -> Any:
        self.shoal("train", experiment, "-o", "policy.json", *arguments)
        return json.loads(self.read("policy.json"))

    def evaluate(self, *arguments: object, experiment: object = "guess.toml") -> dict[str, Any]:
        """The contenders by name."""
        output = self.shoal("eval", experiment, "--format", "json", *arguments).stdout
        return {contender["name"]: contender for contender in json.loads(output)["contenders"]}

    def refusal(self, *arguments: object) -> str:
        done = self.shoal(*arguments, status=1)
        self.assertEqual(done.stdout, "")
        return done.stderr

    def mpirun(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        # Shared memory only, so that the ranks open no connection to each other.
        local = {"OMPI_MCA_btl": "self,vader", "OMPI_MCA_pml": "ob1", "OMPI_MCA_oob_tcp_if_include": "lo"}
        local["LSAN_OPTIONS"] = "detect_leaks=0"  # Open MPI keeps memory until the end.
        done = self.execute("mpirun", "--allow-run-as-root", "--oversubscribe", "-n", 3, harness.SHOAL, *arguments,
                            status=None, env={**os.environ, **local})
        if "built without MPI" in done.stderr:
            self.skipTest("shoal was built without MPI")
        return done

    def signal_when(self, ready: Callable[[], bool], number: int, *arguments: object) -> int:
        """Starts shoal, sends it the signal once `ready` holds, and returns its exit status."""
        with subprocess.Popen([harness.SHOAL, *map(str, arguments)], cwd=self.folder, stdout=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL) as process:
            deadline = time.monotonic() + harness.TIMEOUT_SECONDS
            while not ready() and process.poll() is None and time.monotonic() < deadline:
                time.sleep(0.002)
            process.send_signal(number)
            try:
                return process.wait(harness.TIMEOUT_SECONDS)
            finally:
                process.kill()
