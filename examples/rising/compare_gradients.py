#!/usr/bin/env python3
"""Prints the first table of docs/gradient-results.md: tunes each gradient, then scores it on unseen seeds."""
import argparse
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SHOAL = os.environ.get("SHOAL", str(HERE.parent.parent / "build" / "shoal"))

# Each call, with the values to try for its one setting. All that have one get as many.
GRADIENTS: dict[str, list[float]] = {
    "gradient(source)": [0],
    "crfGradient(source, speed = {})": [4, 6, 8, 10, 12, 14, 16, 20, 30, 40],
    "bisGradient(source, {}, 8)": [2, 4, 5, 6, 7, 8, 9, 10, 12, 16],
    "svdGradient(source, patience = {})": [1, 2, 4, 8, 12, 16, 24, 32, 48, 64],
    "ultGradient(source, {}, 8)": [2, 4, 5, 6, 7, 8, 9, 10, 12, 16],
    "flexGradient(source, 8, {})": [0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5],
    "learnedGradient(source, 8)": [0],
}

LOSS = "network.loss = 0.1"
SOURCE_STAYS = "events.1.set.source = true"
DRIFT = 'mobility.model = "waypoint", mobility.speed = 0.02'
LINE = HERE / "line.toml"
GRID = HERE / "grid.toml"
HANDOVER = HERE.parent / "learned" / "handover.toml"
CONDITIONS = {
    "rise, line": (LINE, ""),
    "rise, grid": (GRID, ""),
    "rise, loss": (GRID, LOSS),
    "handover": (HANDOVER, ""),
    "next door": (HANDOVER, "events.2.devices = [81]"),
    "calm, loss": (GRID, f"{SOURCE_STAYS}, {LOSS}"),
    "drift": (GRID, f"{SOURCE_STAYS}, {DRIFT}"),
    "drift, loss": (GRID, f"{SOURCE_STAYS}, {DRIFT}, {LOSS}"),
}


def shoal(*arguments: object) -> subprocess.CompletedProcess[str]:
    done = subprocess.run([SHOAL, *map(str, arguments)], capture_output=True, encoding="utf-8", check=False)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    return done


def write_program(folder: Path, name: str, call: str) -> Path:
    program = folder / f"{name}.agg"
    program.write_text(f'val source = sense("source")\n{call}\n', encoding="utf-8")
    return program


def evaluate(folder: Path, calls: list[str], conditions: list[str], seeds: int, *options: object) -> dict[str, Any]:
    """What `shoal eval` says of each call."""
    lines = ['score = { metric = "error", from = 35 }']
    for name in conditions:
        scenario, changes = CONDITIONS[name]
        path = json.dumps(str(scenario), ensure_ascii=False)
        lines += ["[[scenarios]]", f'name = "{name}"', f"path = {path}", f"scenario = {{ {changes} }}"]
    lines += ["[evaluation]", f"episodes = {seeds * len(conditions)}"]
    for number, call in enumerate(calls):
        lines.append(f'baselines.{number}.program = "{write_program(folder, str(number), call).name}"')
    experiment = folder / "experiment.toml"
    experiment.write_text("\n".join(lines), encoding="utf-8")
    contenders = json.loads(shoal("eval", experiment, "--format", "json", *options).stdout)["contenders"]
    return {calls[int(contender["name"])]: contender for contender in contenders}


def tuned(folder: Path, call: str, seeds: int, *options: object) -> str:
    candidates = [call.format(setting) for setting in GRADIENTS[call]]
    if len(candidates) == 1:
        return call
    scores = evaluate(folder, candidates, ["rise, line", "rise, grid"], seeds, "--tuning", *options)
    return min(candidates, key=lambda candidate: float(scores[candidate]["total"]["mean"]["value"]))


def message_bytes(folder: Path, call: str) -> str:
    stats = shoal("run", write_program(folder, "sized", call), "-s", GRID, "--format", "none", "--stats").stderr
    found = re.search(r"^message +([\d.]+) bytes on average", stats, flags=re.MULTILINE)
    if not found:
        raise SystemExit("shoal run --stats gave no message size")
    return f"{float(found[1]):.0f}"


def with_margin(mean: dict[str, Any]) -> str:
    return f"{mean['value']:.0f} ± {(float(mean['high']) - float(mean['low'])) / 2:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200, help="for each cell of the table")
    parser.add_argument("--tuning-seeds", type=int, default=10, help="for each setting and layout")
    parser.add_argument("--threads", type=int, default=os.cpu_count() or 1)
    options = parser.parse_args()
    threads = ("--threads", options.threads)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        calls = [tuned(folder, call, options.tuning_seeds, *threads) for call in GRADIENTS]
        scores = evaluate(folder, calls, list(CONDITIONS), options.seeds, *threads)
        print("| gradient |", " | ".join(CONDITIONS), "| bytes |")
        print("|---|" + "--:|" * (len(CONDITIONS) + 1))
        for call in calls:
            cells = [with_margin(scores[call]["scenarios"][name]["mean"]) for name in CONDITIONS]
            print(f"| `{call}` |", " | ".join(cells), f"| {message_bytes(folder, call)} |")


if __name__ == "__main__":
    main()
