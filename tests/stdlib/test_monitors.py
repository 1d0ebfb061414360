"""The monitors of the past against the paths of a recorded run, and claims_of_regions.py among devices that rest."""
from collections.abc import Callable
from typing import Any

import harness
from stdlib.claims import called_in
from stdlib.claims_of_regions import OWN_CLAIMS
from stdlib.test_stabilisation import PRELUDE, unsettled
from stdlib.worlds import SPELL_SECONDS, World

OPERATORS = [f"{kind}{name if kind else name.lower()}" for kind in ("", "any", "all")
             for name in ("Yesterday", "Since", "Previously", "Historically")]
ARGUMENTS = {"yesterday": "often", "since": "usual, often", "previously": "rare", "historically": "usual"}

RECORDER = """
val (usual, often, rare) = (random() < 0.9, random() < 0.3, random() < 0.08)
(at = time(), before = delay(time()), heard = toMap(nbr(time())), usual = usual, often = often, rare = rare, %s)
""" % ", ".join(f"{name} = {name}({ARGUMENTS[name.removeprefix('any').removeprefix('all').lower()]})"
                for name in OPERATORS)

Event = tuple[int, float]
Test = Callable[[Event], bool]


class Run:
    """Each round that was run, with the rounds just before it."""

    def __init__(self, samples: list[harness.Sample]) -> None:
        self.rounds: dict[Event, Any] = {(device, result["at"]): result for sample in samples
                                         for device, result in harness.results(sample).items() if result}

    def own(self, event: Event) -> list[Event]:
        before = self.rounds[event]["before"]
        return [] if before == event[1] else [(event[0], before)]

    def every(self, event: Event) -> list[Event]:
        return self.own(event) + [(device, at) for device, at in self.rounds[event]["heard"]]

    def finds(self, start: Event, steps: Callable[[Event], list[Event]], passes: Test, wanted: Test) -> bool:
        """Whether a path goes back through rounds that pass to one that is wanted."""
        seen, front = {start}, [start]
        while front:
            event = front.pop()
            if wanted(event):
                return True
            fresh = set(steps(event) if passes(event) else []) - seen
            seen |= fresh
            front += fresh
        return False

    def truth(self, event: Event) -> dict[str, bool]:
        def holds(name: str) -> Test:
            return lambda other: bool(self.rounds[other][name])

        def fails(name: str) -> Test:
            return lambda other: not self.rounds[other][name]

        def always(_: Event) -> bool:
            return True

        def escapes(name: str, breaks: Test) -> bool:
            """Whether some path ends, or breaks, before `name` holds."""
            return self.finds(event, self.every, fails(name),
                              lambda other: fails(name)(other) and (breaks(other) or not self.own(other)))

        return {
            "yesterday": any(map(holds("often"), self.own(event))),
            "anyYesterday": any(map(holds("often"), self.every(event))),
            "allYesterday": all(map(holds("often"), self.every(event))),
            "since": self.finds(event, self.own, holds("usual"), holds("often")),
            "anySince": self.finds(event, self.every, holds("usual"), holds("often")),
            "allSince": not escapes("often", fails("usual")),
            "previously": self.finds(event, self.own, always, holds("rare")),
            "anyPreviously": self.finds(event, self.every, always, holds("rare")),
            "allPreviously": not escapes("rare", lambda _: False),
            "historically": not self.finds(event, self.own, always, fails("usual")),
            "anyHistorically": self.finds(event, self.every, holds("usual"),
                                          lambda other: holds("usual")(other) and not self.own(other)),
            "allHistorically": not self.finds(event, self.every, always, fails("usual")),
        }


class Monitors(harness.ShoalTest):
    def test_the_past_is_that_of_the_recorded_paths(self) -> None:
        seen = set()
        for seed in range(6):
            resting = "nextRound(1 + mid() % 3); send(random() < 0.6)\n" if seed % 2 else ""
            run = Run(self.simulate(resting + RECORDER, f"""
                seed = {seed}
                duration = 20
                network = {{ layout = "grid", rows = 2, columns = 4, range = 1, loss = 0.3 }}
                rounds.schedule = "{"sync" if seed < 2 else "async"}"
                events = [{{ at = 7, devices = [2], alive = false }}, {{ at = 11, devices = [2], alive = true }}]
                """, "--every", 1))
            for event, result in run.rounds.items():
                truth = run.truth(event)
                self.assertEqual({name: result[name] for name in OPERATORS}, truth, (seed, event))
                seen |= set(truth.items())
        self.assertEqual(len(seen), 2 * len(OPERATORS))

    def test_the_claims_hold_where_devices_sleep_and_keep_silent(self) -> None:
        # A walk is never at rest.
        claims = {block: check for block, check in OWN_CLAIMS.items() if "randomWalk" not in called_in(block)}
        program = PRELUDE + "".join(f'output("{number}", watched({block}))\n' for number, block in enumerate(claims))
        for seed, pace in harness.thinned([(1, "rounds.send=changed"), (2, "rounds.schedule=reactive")], 2):
            world = World(seed)
            world.loss = world.delay = 0
            for name, text in world.files(len(world.spells), SPELL_SECONDS).items():
                self.write(name, text)
            samples = self.simulate(program, None, "-s", "world.toml", "--set", pace, "--set", "rounds.retain=2.5",
                                    "--every", SPELL_SECONDS)
            for spell, sample in zip(world.spells, samples, strict=True):
                self.assertEqual(dict(unsettled(claims, spell, sample)), {}, f"{pace}: {spell.story}")


if __name__ == "__main__":
    harness.main()
