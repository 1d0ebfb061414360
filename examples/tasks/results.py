#!/usr/bin/env python3
"""Tunes, trains and scores every learning task, and writes the tables of docs/results.md.

Each finished step stays in the folder, so a second run does only what is missing. SHOAL names the program.
"""
import argparse
import json
import os
import resource
import statistics
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

EXAMPLES = Path(__file__).resolve().parent.parent
SHOAL = os.environ.get("SHOAL", str(EXAMPLES.parent / "build" / "shoal"))
Keys = dict[str, Any]  # Settings of an experiment, as for --set.


@dataclass
class Learner:
    name: str
    keys: Keys = field(default_factory=dict)
    seeds: int = 5
    experiment: str = ""  # If it is not the task's.


@dataclass
class Task:
    experiment: str
    rule: str  # The program that is tuned, with the budget of the task's experiment.
    others: dict[str, Keys]  # Baselines that are scored as they are.
    learners: list[Learner]


def program(path: str) -> Keys:
    return {"program": EXAMPLES / path}


def table_by_search(path: str, episodes: int, seeds: int) -> Learner:
    return Learner("table, cross-entropy", {"program": EXAMPLES / path, "policy": {"model": "table"},
                                            "learner": {"algorithm": "cross-entropy", "episodes": episodes}}, seeds)


def network_by(algorithm: str, seeds: int = 5, **keys: Any) -> Learner:
    """A network of 16 hidden units, with a `[learner]` of only these keys in place of the experiment's."""
    return Learner(f"network, {algorithm}", {"policy.hidden": [16], "learner": {"algorithm": algorithm, **keys}}, seeds)


def switched_to(algorithm: str, episodes: int) -> Learner:
    """The experiment's own network and keys, with another algorithm."""
    return Learner(f"network, {algorithm}", {"learner.algorithm": algorithm, "learner.episodes": episodes}, 1)


TASKS = {
    "count": Task("tasks/count/task.toml", "tasks/count/rule.agg",
                  {"`weightedMultiPathSum`": program("tasks/count/library.agg")},
                  [table_by_search("tasks/count/table.agg", 1500, 1), Learner("network, cma-es"),
                   network_by("ppo", 1, episodes=300, reward="score")]),
    "rise": Task("tasks/rise/task.toml", "tasks/rise/rule.agg",
                 {"`gradient`": program("gradient.agg")},
                 [Learner("table, hysteretic", seeds=3, experiment="rising/share.toml"), Learner("network, cma-es"),
                  network_by("ppo", episodes=800), network_by("imitation", 3, episodes=200)]),
    "follow": Task("tasks/follow/task.toml", "tasks/follow/rule.agg", {},
                   [table_by_search("tasks/follow/table.agg", 4000, 3), Learner("network, cma-es"),
                    network_by("ppo", 3, episodes=1600, gamma=0.7)]),
    "guess": Task("learned/lift.toml", "learned/hall-rule.agg",
                  {"`gradient`": program("learned/hall-classic.agg"),
                   "table, as `rise` alone": {"bind": {"rise": EXAMPLES / "learned/constant-steps.json"}}},
                  [Learner("network, imitation", seeds=3), switched_to("ppo", 450), switched_to("cma-es", 1800)]),
    "trust": Task("trust/network.toml", "trust/network-rule.agg",
                  {"`trustGradient`": program("trust/trust.agg"),
                   "table, as `learnedTrustGradient`": program("trust/learned.agg")},
                  [Learner("network, imitation", seeds=3), switched_to("ppo", 200), switched_to("cma-es", 400)]),
    "learnedSum": Task("tasks/count/shipped.toml", "tasks/count/rule.agg",
                       {"`weightedMultiPathSum`": program("tasks/count/library.agg")}, []),
    "learnedCrfGradient": Task("tasks/rise/shipped.toml", "tasks/rise/rule.agg",
                               {"`gradient`": program("gradient.agg")}, []),
}


def toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(str(value) if isinstance(value, Path) else value)


@dataclass
class Steps:
    folder: Path
    flags: list[str]

    def run(self, name: str, command: str, experiment: str, keys: Keys, *flags: object) -> Any:
        """What the command prints as JSON, with the processor time that it took as "seconds"."""
        done = self.folder / f"{name}.json"
        if not done.exists():
            settings = [f"--set={key}={toml(value)}" for key, value in keys.items()]
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            printed = subprocess.run([SHOAL, command, str(EXAMPLES / experiment), "--format=json", *settings,
                                      *map(str, flags), *self.flags], check=True, stdout=subprocess.PIPE).stdout
            seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
            done.write_text(json.dumps(json.loads(printed) | {"seconds": seconds}), encoding="utf-8")
        return json.loads(done.read_text(encoding="utf-8"))

    def train(self, task_name: str, task: Task, learner: Learner, seed: int) -> tuple[Keys, float]:
        """The trained policy as a baseline for `eval`, and the time that it took."""
        name = f"{task_name}-{learner.name.replace(', ', '-')}-{seed}"
        policy = self.folder / f"{name}.policy.json"
        experiment = learner.experiment or task.experiment
        training = self.run(name, "train", experiment, learner.keys, "--seed", seed, "-o", policy)
        baseline: Keys = {"bind": {json.loads(policy.read_text(encoding="utf-8"))["hole"]: policy}}
        if learner.experiment:
            baseline["program"] = (EXAMPLES / experiment).with_suffix(".agg")
        elif "program" in learner.keys:
            baseline["program"] = learner.keys["program"]
        return baseline, training["seconds"]


def with_interval(ratio: Any) -> str:
    interval = f" ({ratio['low']:.3f} to {ratio['high']:.3f})" if ratio["low"] != ratio["high"] else ""
    return f"{ratio['value']:.3f}{interval}"


def row(name: str, totals: list[Any], seconds: list[float]) -> list[str]:
    """Of several trainings it shows the one with the median score."""
    totals = sorted(totals, key=lambda total: float(total["mean"]["value"]))
    median = totals[len(totals) // 2]
    best, ratio, worst = (total["against"]["ratio"] for total in (totals[0], median, totals[-1]))
    time = f"{statistics.median(seconds):.0f} s" if seconds else ""
    spread = f"; {len(totals)} seeds gave {best['value']:.3f} to {worst['value']:.3f}" if totals[1:] else ""
    return [name, f"{median['mean']['value']:.4g}", with_interval(ratio), time + spread]


def measure(steps: Steps, name: str, task: Task) -> str:
    rule = program(task.rule)
    tuning = steps.run(f"{name}-tuning", "tune", task.experiment, rule)
    rows: dict[str, list[tuple[Keys, float | None]]] = {label: [(keys, None)] for label, keys in task.others.items()}
    rows["the hole's default"] = [({"bind": "default"}, None)]
    rows["the tuned rule"] = [(rule | {"params": tuning["params"]}, None)]
    for learner in task.learners:
        rows[learner.name] = [steps.train(name, task, learner, seed) for seed in range(1, learner.seeds + 1)]
    if not task.learners:
        rows["the shipped network"] = [({}, None)]
    baselines = {f"{label} {n}": baseline for label, runs in rows.items() for n, (baseline, _) in enumerate(runs)}
    scored = steps.run(f"{name}-eval", "eval", task.experiment, {"evaluation.baselines": baselines},
                       "--against", "the tuned rule 0")
    totals = {contender["name"]: contender["total"] for contender in scored["contenders"]}
    table = [["contender", "score", "over the tuned rule", "training"], ["---", "--:", "---", "---"]]
    table += [row(label, [totals[f"{label} {n}"] for n in range(len(runs))],
                  [seconds for _, seconds in runs if seconds is not None]) for label, runs in rows.items()]
    lines = [f"| {' | '.join(cells if task.learners else cells[:-1])} |" for cells in table]
    params = ", ".join(f"`{param}` = {value:.3g}" for param, value in tuning["params"].items())
    return "\n".join(lines) + f"\n\nTuning took {tuning['seconds']:.0f} s, and gave the rule {params}.\n"


def replace_section(page: Path, name: str, text: str) -> None:
    marker = f"<!-- {name} -->\n"
    before, _, after = page.read_text(encoding="utf-8").split(marker)
    page.write_text(marker.join([before, text, after]), encoding="utf-8")


def parser_for(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, epilog="Other options go to every shoal command.",
                                     allow_abbrev=False)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--page", type=Path, help="replace the tables in this page, and print nothing")
    return parser


def read_command_line(parser: argparse.ArgumentParser) -> tuple[argparse.Namespace, Steps]:
    arguments, flags = parser.parse_known_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    return arguments, Steps(arguments.folder.resolve(), flags)


def publish(page: Path | None, name: str, text: str) -> None:
    if page:
        replace_section(page, name, text)
    else:
        print(f"<!-- {name} -->\n{text}")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--task", action="append", choices=TASKS, help="only this one; may be repeated")
    arguments, steps = read_command_line(parser)
    for name in arguments.task or TASKS:
        publish(arguments.page, name, measure(steps, name, TASKS[name]))


if __name__ == "__main__":
    main()
