#!/usr/bin/env python3
"""Prints the figures of docs/gradient-results.md that are against tuned rivals, and against other policies."""
import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
SHOAL = os.environ.get("SHOAL", str(ROOT / "build" / "shoal"))
PROGRAM = HERE / "learned.agg"

LINE = HERE.parent / "rising" / "line.toml"
GRID = HERE.parent / "rising" / "grid.toml"
SCATTERED = HERE / "scattered.toml"
HANDOVER = HERE / "handover.toml"
CONDITIONS = {
    "line": (LINE, ""),
    "grid": (GRID, ""),
    "scattered": (SCATTERED, ""),
    "crash": (GRID, "events.1.alive = false"),
    "wall": (HERE / "wall.toml", ""),
    "next door": (HANDOVER, "events.2.devices = [81]"),
    "next door, spare": (HANDOVER, "events.0.devices = [80, 119], events.2.devices = [81]"),
    "handover": (HANDOVER, ""),
    "scattered handover": (SCATTERED, "events.1.at = 35"),
}

# Each rival, with the values to try for its one setting.
RIVALS: dict[str, tuple[str, list[float]]] = {
    "classic": ("gradient(source)", [0]),
    "CRF": ("crfGradient(source, speed = {})", [4, 6, 8, 10, 11, 12, 13, 14, 16, 20, 30, 40]),
    "BIS": ("bisGradient(source, {}, 8)", [1, 2, 4, 5, 6, 7, 8, 9, 10, 12, 16, 20]),
    "SVD": ("svdGradient(source, patience = {})", [0, 1, 2, 4, 6, 8, 12, 16, 24, 32, 48, 64]),
    "ULT": ("ultGradient(source, {}, 8)", [1, 2, 4, 5, 6, 7, 8, 9, 10, 12, 16, 20]),
}


def shoal(*arguments: object) -> str:
    done = subprocess.run([SHOAL, *map(str, arguments)], capture_output=True, encoding="utf-8", check=False)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    return done.stdout


def quoted(path: Path) -> str:
    return json.dumps(str(path), ensure_ascii=False)


def evaluate(folder: Path, condition: str, baselines: dict[str, str], seeds: int, *options: object) -> dict[str, Any]:
    """What `shoal eval` says of the shipped policy, under the name "policy", and of each baseline."""
    path, changes = CONDITIONS[condition]
    experiment = folder / "experiment.toml"
    experiment.write_text("\n".join([
        f"program = {quoted(PROGRAM)}", 'hole = "rise"', 'score = { metric = "error", from = 35 }',
        f"scenarios = [{{ path = {quoted(path)}, scenario = {{ {changes} }} }}]", f"evaluation.episodes = {seeds}",
        *(f'evaluation.baselines."{name}" = {{ {keys} }}' for name, keys in baselines.items())]), encoding="utf-8")
    contenders = json.loads(shoal("eval", experiment, "--format", "json", *options))["contenders"]
    return {contender["name"]: contender["total"] for contender in contenders}


def rival(folder: Path, name: str, setting: float) -> str:
    program = folder / f"{name}-{setting}.agg"
    program.write_text(f'val source = sense("source")\n{RIVALS[name][0].format(setting)}\n', encoding="utf-8")
    return f"program = {quoted(program)}"


def best_setting(folder: Path, condition: str, name: str, seeds: int, *options: object) -> float:
    settings = RIVALS[name][1]
    if len(settings) == 1:
        return settings[0]
    baselines = {str(number): rival(folder, name, setting) for number, setting in enumerate(settings)}
    scores = evaluate(folder, condition, baselines, seeds, "--tuning", *options)
    return settings[int(min(baselines, key=lambda number: float(scores[number]["mean"]["value"])))]


def with_margin(ratio: dict[str, Any], digits: int) -> str:
    return f"{ratio['value']:.{digits}f} ± {(float(ratio['high']) - float(ratio['low'])) / 2:.{digits}f}"


def print_heading(columns: Collection[str]) -> None:
    print("| scenario |", " | ".join(columns), "|")
    print("|---|" + "--:|" * len(columns))


def print_rivals(folder: Path, options: argparse.Namespace) -> None:
    print_heading(RIVALS)
    threads = ("--threads", options.threads)
    for condition in ("line", "grid", "scattered"):
        best = {name: best_setting(folder, condition, name, options.tuning_seeds, *threads) for name in RIVALS}
        baselines = {name: rival(folder, name, setting) for name, setting in best.items()}
        scores = evaluate(folder, condition, baselines, options.seeds, *threads)
        cells = [with_margin(scores[name]["ratio"], 3) + (f" ({setting})" if len(RIVALS[name][1]) > 1 else "")
                 for name, setting in best.items()]
        print(f"| {condition} |", " | ".join(cells), "|", flush=True)


def print_policies(folder: Path, options: argparse.Namespace) -> None:
    baselines = {"classic": rival(folder, "classic", 0), "hold": 'bind = "hold"', "leap": 'bind = "leap"',
                 "rule": 'bind = { rise = "switch", lift = "default" }'}
    print_heading(baselines)
    for condition in CONDITIONS:
        scores = evaluate(folder, condition, baselines, options.policy_seeds, "--threads", options.threads)
        print(f"| {condition} |", " | ".join(with_margin(scores[name]["ratio"], 2) for name in baselines), "|",
              flush=True)


def main() -> None:
    parts = {"rivals": print_rivals, "policies": print_policies}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, help="print only this one")
    parser.add_argument("--seeds", type=int, default=30, help="for each scenario, against the rivals")
    parser.add_argument("--tuning-seeds", type=int, default=4, help="for each scenario, rival and setting")
    parser.add_argument("--policy-seeds", type=int, default=20, help="for each scenario, against other policies")
    parser.add_argument("--threads", type=int, default=os.cpu_count() or 1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in [options.part] if options.part else parts:
            parts[name](Path(scratch), options)
            print()


if __name__ == "__main__":
    main()
