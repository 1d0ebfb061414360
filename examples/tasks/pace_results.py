#!/usr/bin/env python3
"""Tunes, trains and scores the task of pace/, and writes the tables and the figure of docs/pace-results.md.

Each finished step stays in the folder, so a second run does only what is missing. SHOAL names the program.
"""
import csv
import itertools
import math
import subprocess
from typing import Any, NamedTuple

from results import SHOAL, Keys, Steps, parser_for, program, publish, read_command_line, with_interval

TASK = "tasks/pace/task.toml"
FIXED, RULE, LEARNED = (program(f"tasks/pace/{name}.agg") for name in ("fixed", "rule", "learned"))
TRAININGS = 3
SCALES = (0.5, 0.7, 1, 1.5, 2.2)  # Of all waits, for the points of a curve.
FIXED_SCALES = (0.25, 0.35, *SCALES, 3.2)


class Point(NamedTuple):
    scenario: str
    pace: str
    scale: float
    energy: float
    error: float


def trained(steps: Steps, seed: int) -> Keys:
    """The policy of this seed, as a baseline. That of the seed 1 is the one that ships."""
    policy = steps.folder / f"pace-{seed}.policy.json"
    steps.run(f"pace-{seed}", "train", TASK, {}, "--seed", seed, "-o", policy)
    return {"bind": {"nextWait": policy}}


def cost_table(steps: Steps, fixed: Keys, rule: Keys) -> str:
    baselines = {"fixed": FIXED | {"params": fixed}, "rule": RULE | {"params": rule}}
    baselines |= {f"seed {seed}": trained(steps, seed) for seed in range(1, TRAININGS + 1)}
    scored = steps.run("pace-eval", "eval", TASK, {"evaluation.baselines": baselines}, "--against", "fixed")
    scores: dict[str, Any] = {contender["name"]: contender["scenarios"] for contender in scored["contenders"]}
    labels = {"fixed": "the tuned fixed wait", "rule": "the tuned `backOff`", "seed 1": "`learnedPace`"}
    lines = ["| jumps | contender | cost | over the fixed wait | over `backOff` |", "|---|---|--:|---|--:|"]
    for scenario, (name, label) in itertools.product(scores["fixed"], labels.items()):
        cost, ratio = scores[name][scenario]["mean"]["value"], scores[name][scenario]["against"]["ratio"]
        lines.append(f"| {scenario} | {label} | {cost:.1f} | {with_interval(ratio)} | "
                     f"{cost / scores['rule'][scenario]['mean']['value']:.3f} |")
    spreads = []
    for scenario in scores["fixed"]:
        seeds = [each[scenario]["against"]["ratio"]["value"] for key, each in scores.items() if key.startswith("seed")]
        spreads.append(f"{min(seeds):.3f} to {max(seeds):.3f} ({scenario})")
    params = ", ".join(f"`{name}` = {value:.3g}" for name, value in rule.items())
    return ("\n".join(lines) + f"\n\nThe fixed wait is {fixed['wait']:.3g} s, and `backOff` has {params}.\n"
            f"Trainings with the seeds 1 to {TRAININGS} had {' and '.join(spreads)} of the fixed wait's cost.\n")


def curves(steps: Steps, fixed: Keys, rule: Keys) -> list[Point]:
    settings = {("fixed wait", scale): FIXED | {"params": {"wait": scale * fixed["wait"]}} for scale in FIXED_SCALES}
    for scale in SCALES:
        scaled = rule | {name: scale * rule[name] for name in ("shortest", "longest")}
        settings["backOff", scale] = RULE | {"params": scaled}
        settings["learnedPace", scale] = LEARNED | trained(steps, 1) | {"params": {"shortest": scale * 0.5}}
    baselines = {f"{pace} {scale}": keys for (pace, scale), keys in settings.items()}
    scored = steps.run("pace-curves", "eval", "tasks/pace/curves.toml", {"evaluation.baselines": baselines})
    scores = {contender["name"]: contender["scenarios"] for contender in scored["contenders"]}
    return [Point(scenario, pace, scale, score["metrics"]["spent"]["value"], score["metrics"]["error"]["value"])
            for pace, scale in settings for scenario, score in scores[f"{pace} {scale}"].items()]


def fixed_error_at(point: Point, points: list[Point]) -> float:
    """The error of a fixed wait that spends as much, by interpolation between the logarithms."""
    curve = sorted((other.energy, other.error) for other in points
                   if (other.scenario, other.pace) == (point.scenario, "fixed wait"))
    (low, before), (high, after) = next(pair for pair in itertools.pairwise(curve) if point.energy <= pair[1][0])
    return float(before * (after / before) ** (math.log(point.energy / low) / math.log(high / low)))


def trade_table(points: list[Point]) -> str:
    lines = ["| scenario | block | energy | error | over a fixed wait of that energy |", "|---|---|--:|--:|--:|"]
    for point in sorted(point for point in points if point.scale == 1 and point.pace != "fixed wait"):
        lines.append(f"| {point.scenario} | `{point.pace}` | {point.energy:.1f} | {point.error:.1f} | "
                     f"{point.error / fixed_error_at(point, points):.2f} |")
    return "\n".join(lines) + "\n"


def main() -> None:
    arguments, steps = read_command_line(parser_for(__doc__))
    fixed, rule = (steps.run(f"pace-{name}", "tune", TASK, keys)["params"]
                   for name, keys in (("fixed", FIXED), ("rule", RULE)))
    publish(arguments.page, "cost", cost_table(steps, fixed, rule))
    points = curves(steps, fixed, rule)
    publish(arguments.page, "trade", trade_table(points))
    table = steps.folder / "pace-curves.csv"
    with table.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([Point._fields, *points])
    subprocess.run([SHOAL, "plot", table, "--x=energy", "--y=error", "--by=pace", "--panels=scenario", "--log",
                    "-o", (arguments.page or table).with_suffix(".svg")], check=True)


if __name__ == "__main__":
    main()
