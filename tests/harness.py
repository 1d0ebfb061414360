"""What the black-box tests share: running `shoal` in a scratch folder, snapshots, and shortest paths.

ctest runs each test_*.py with this folder on PYTHONPATH. By hand:

    PYTHONPATH=tests python3 tests/cli/test_run.py [-k PATTERN]

SHOAL names the program in its build folder (default: build/shoal). UPDATE_SNAPSHOTS=1 rewrites the snapshots.
"""
import heapq
import inspect
import json
import math
import os
import subprocess
import tempfile
import unittest
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parent.parent
SHOAL = os.path.abspath(os.environ.get("SHOAL", ROOT / "build" / "shoal"))
TIMEOUT_SECONDS = 300
MIRROR = Path(SHOAL).with_name("shoal_mirror")
BUILD_SETTINGS = Path(SHOAL).with_name("CMakeCache.txt").read_text(encoding="utf-8").splitlines()
SANITIZED = "SHOAL_SANITIZE:STRING=" not in BUILD_SETTINGS
INSTRUMENTED = SANITIZED or "SHOAL_COVERAGE:BOOL=ON" in BUILD_SETTINGS

Sample = dict[str, Any]
Links = dict[int, dict[int, float]]
main = unittest.main
Case = TypeVar("Case")

# Sanitizers make a run many times as slow, and learn nothing more from its length.
lengthy = unittest.skipIf(SANITIZED, "other tests reach the same code more quickly")


def thinned(cases: list[Case], step: int) -> list[Case]:
    """All of them, or under sanitizers one in every `step`."""
    return cases[::step] if SANITIZED else cases


class ShoalTest(unittest.TestCase):
    """Each test has a scratch folder, which is the working directory of its commands."""

    maxDiff = None

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name: str, content: str | bytes) -> Path:
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def read(self, name: str) -> str:
        return (self.folder / name).read_text(encoding="utf-8")

    def execute(self, *command: object, status: int | None = 0, stdin: str = "",
                **options: Any) -> subprocess.CompletedProcess[str]:
        """Runs a command for a bounded time, and checks its status unless that is None. Options are subprocess's."""
        words = [str(word) for word in command]
        options = {"cwd": self.folder, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        done = subprocess.run(words, input=stdin, encoding="utf-8", timeout=TIMEOUT_SECONDS, check=False, **options)
        if status is not None:
            self.assertEqual(done.returncode, status, f"{' '.join(words)}\n{done.stderr}")
        return done

    def shoal(self, *arguments: object, **options: Any) -> subprocess.CompletedProcess[str]:
        return self.execute(SHOAL, *arguments, **options)

    def mirrored_rounds(self, program: str, scenario: str, *bindings: str) -> int:
        """Checks that devices of the public APIs give the simulator's bits, and returns in how many rounds."""
        done = self.execute(MIRROR, program, scenario, *bindings)
        self.assertEqual(done.stderr, "")
        return int(done.stdout)

    def simulate(self, program: str, scenario: str | None = None, *arguments: object) -> list[Sample]:
        """The samples of a program's text on a scenario's text. Pass "--every", 1 for more than the last."""
        self.write("program.agg", program)
        if scenario is not None:
            self.write("scenario.toml", scenario)
            arguments = ("-s", "scenario.toml", *arguments)
        return samples(self.shoal("run", "program.agg", "--format", "json", *arguments).stdout)

    def assert_snapshot(self, name: str, text: str) -> None:
        """Compares text with snapshots/NAME.txt beside the test's file."""
        file = Path(inspect.getfile(type(self))).parent / "snapshots" / f"{name}.txt"
        if os.environ.get("UPDATE_SNAPSHOTS"):
            file.parent.mkdir(exist_ok=True)
            file.write_text(text, encoding="utf-8")
        self.assertEqual(file.read_text(encoding="utf-8"), text)

    def assert_close(self, found: Mapping[int, Any], wanted: Mapping[int, float], tolerance: float = 1e-9) -> None:
        """Compares a num for each device; "inf" counts as infinity."""
        self.assertEqual(sorted(found), sorted(wanted))
        for device, value in wanted.items():
            self.assertTrue(math.isclose(float(found[device]), value, rel_tol=tolerance, abs_tol=tolerance),
                            f"device {device}: expected {value}, found {found[device]}")


def samples(output: str) -> list[Sample]:
    return [json.loads(line) for line in output.split("\n") if line]


def results(sample: Sample) -> dict[int, Any]:
    return {device["id"]: device["result"] for device in sample["devices"]}


def positions(sample: Sample) -> dict[int, tuple[float, float]]:
    return {device["id"]: (device["x"], device["y"]) for device in sample["devices"]}


def links_within(places: Mapping[int, tuple[float, float]], reach: float) -> Links:
    """Each device's neighbours, with their distances."""
    return {a: {b: math.dist(p, q) for b, q in places.items() if a != b and math.dist(p, q) <= reach}
            for a, p in places.items()}


def dijkstra(links: Links, sources: Iterable[int]) -> dict[int, float]:
    distances = dict.fromkeys(links, math.inf)
    queue = sorted((0.0, source) for source in sources)
    while queue:
        distance, device = heapq.heappop(queue)
        if distance < distances[device]:
            distances[device] = distance
            for neighbour, length in links[device].items():
                heapq.heappush(queue, (distance + length, neighbour))
    return distances
