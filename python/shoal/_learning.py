"""Shoal's own learners, on an experiment file."""
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _core
from ._arguments import Nums, Path, Progress, Settings, load_experiment, mapping, thread_limit, whole
from ._binding import Bindings, Callbacks, Function
from ._errors import Error
from ._policy import Policy
from ._tables import Columns

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, eq=False)
class Training:
    """What `train` gives. Its scores are means on the validation seeds, and lower is better."""

    policy: Policy
    algorithm: str
    seed: int
    score: float
    default_score: float
    steps: Columns = field(repr=False)
    """A row for each episode, generation or batch: `episode`, `score`, `reward`, `epsilon` and `states`."""
    validations: Columns = field(repr=False)
    """A row for each validation: `episode` and `score`."""

    def to_pandas(self) -> "pandas.DataFrame":
        """`steps` as a data frame. It needs pandas."""
        return self.steps.to_pandas()


@dataclass(frozen=True)
class Tuning:
    """What `tune` gives. Its scores are means on the validation seeds, and lower is better."""

    params: dict[str, Any]
    score: float
    start_score: float
    episodes: int


class Estimate(NamedTuple):
    """A mean or a ratio, with its 95% interval. The bounds are NaN where too few episodes give none."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Outcome:
    """How one contender did. Lower is better."""

    scores: Nums = field(repr=False)
    """For each episode."""
    mean: Estimate
    ratio: Estimate
    """The first contender's mean over this one's, paired by seed."""
    difference: Estimate
    """The first contender's mean minus this one's."""
    metrics: dict[str, Estimate] = field(repr=False)
    """Each metric, summed over the same periods as the score."""
    by_scenario: dict[str, "Outcome"] = field(repr=False, default_factory=dict)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What `evaluate` gives."""

    metric: str
    contenders: dict[str, Outcome]
    """"policy" first, if there is one, and then the baselines."""
    seeds: list[int] = field(repr=False)
    """Of each episode. `run` and an environment's `reset` replay one."""
    scenarios: list[str] = field(repr=False)
    """Of each episode."""
    tuned: dict[str, dict[str, Any]] = field(repr=False)
    """The params of each baseline that has `tune = true`."""

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each contender and episode: `contender`, `scenario`, `seed` and `score`. It needs pandas."""
        count = len(self.contenders)
        return Columns(contender=np.repeat(list(self.contenders), len(self.seeds)),
                       scenario=np.tile(self.scenarios, count), seed=np.tile(self.seeds, count),
                       score=np.concatenate([outcome.scores for outcome in self.contenders.values()])).to_pandas()


def bound_experiment(experiment: Path, settings: Settings | None, bindings: Bindings,
                     callbacks: Callbacks) -> _core.Experiment:
    core = load_experiment(experiment, settings)
    for hole, choice in callbacks.for_experiment(bindings).items():
        core.bind(hole, choice)
    return core


def _with_seed(settings: Settings | None, key: str, seed: int | None) -> Settings:
    return mapping(settings, "`set`") | ({} if seed is None else {key: whole(seed, "the seed")})


def _named(policy: Policy | Path | None) -> tuple[str, str] | None:
    if policy is None:
        return None
    if isinstance(policy, Training):
        raise Error("a `Training` is not a policy", "give its `policy`")
    loaded = policy if isinstance(policy, Policy) else Policy.load(policy)
    return loaded._name, loaded.text


def train(experiment: Path, *, seed: int | None = None, set: Settings | None = None, bind: Bindings = None,
          start: Policy | Path | None = None, seeds: int = 1, threads: int | None = None,
          progress: Progress = None) -> Training:
    """Learns a policy for the experiment's holes, as `shoal train` does.

    Args:
        experiment: Its file.
        seed: Replaces the experiment's.
        set: Overrides keys of the experiment or of its scenarios, as in `{"learner.episodes": 200}`.
        bind: For each of the program's other holes, a choice as in `Simulation.bind`.
        start: A policy to start from.
        seeds: Trains with this many seeds, and keeps the best.
        threads: At most this many. The default is one for each core, and no result depends on it.
        progress: Is called now and then with the share that is done, and a line of news.
    """
    callbacks = Callbacks()
    core = bound_experiment(experiment, _with_seed(set, "seed", seed), bind, callbacks)
    with callbacks.raising():
        found = core.train(_named(start), whole(seeds, "`seeds`", 1), thread_limit(threads), progress)
    return Training(Policy(found.pop("policy")), steps=Columns(found.pop("steps")),
                    validations=Columns(found.pop("validations")), **found)


def tune(experiment: Path, *, seed: int | None = None, set: Settings | None = None, bind: Bindings = None,
         threads: int | None = None, progress: Progress = None) -> Tuning:
    """Searches the program's ranged params, as `shoal tune` does. The arguments are those of `train`."""
    callbacks = Callbacks()
    core = bound_experiment(experiment, _with_seed(set, "seed", seed), bind, callbacks)
    with callbacks.raising():
        found = core.tune(thread_limit(threads), progress)
    return Tuning(**found)


def _outcome(parts: dict[str, Any], by_scenario: dict[str, Outcome]) -> Outcome:
    return Outcome(parts["scores"], Estimate(*parts["mean"]), Estimate(*parts["ratio"]), Estimate(*parts["difference"]),
                   {name: Estimate(*estimate) for name, estimate in parts["metrics"].items()}, by_scenario)


def evaluate(experiment: Path, policy: Policy | Path | Function | None = None, *, seed: int | None = None,
             set: Settings | None = None, bind: Bindings = None, tuning: bool = False, threads: int | None = None,
             progress: Progress = None) -> Evaluation:
    """Runs a policy and the experiment's baselines on the same seeds, which no training uses, as `shoal eval` does.

    The arguments that are not listed are those of `train`.

    Args:
        policy: A `Policy`, its file, or a function as in `Simulation.bind`, which threads may call side by side.
            Without one, a library hole has its shipped policy.
        seed: Takes another set of episodes.
        tuning: Takes the episodes that are kept for choosing among settings, and leaves the final ones unseen.
    """
    callbacks = Callbacks()
    core = bound_experiment(experiment, _with_seed(set, "evaluation.seed", seed), bind, callbacks)
    function = None
    if callable(policy) and not isinstance(policy, Policy):
        if len(core.holes()) != 1:
            raise Error(f"a function is the policy of one hole, but the experiment names {len(core.holes())}",
                        "give each hole its function in `bind`")
        function, policy = callbacks.wrap(core.holes()[0], policy), None
    with callbacks.raising():
        found = core.evaluate(_named(policy), function, tuning, thread_limit(threads), progress)
    names = found["scenarios"]
    contenders = {name: _outcome(total, {scenario: _outcome(part, {}) for scenario, part in zip(names, parts)})
                  for name, (total, parts) in found["contenders"].items()}
    scenarios = [names[episode % len(names)] for episode in range(len(found["seeds"]))]
    return Evaluation(found["metric"], contenders, found["seeds"], scenarios, found["tuned"])
