"""Every self-stabilising block, disturbed in random worlds, must reach its stated value and stay there.

SHOAL_WORLDS=20 tries that many times as many worlds.
"""
import itertools
import os
from collections.abc import Mapping

import harness
from stdlib.claims import CLAIMS, GRADIENTS, NEED_A_SOURCE, Claim
from stdlib.worlds import KINDS, SPELL_SECONDS, World

SCHEDULES = ("sync", "async", "sequential", "poisson")
QUIET_SECONDS = 50

# Each output carries the time of its last change, so that no round between two samples goes unseen.
PRELUDE = """
val source = sense("source")
val target = sense("target")
val value = sense("value")
val level = sense("level")
def watched(now) = rep((now, 0)) { (before, since) => (now, mux(now == before) { since } { time() }) }
def alwaysSound(distance) = rep(true) { sound => sound && distance >= 0 }
"""


class Stabilisation(harness.ShoalTest):
    def faults(self, claims: Mapping[str, Claim], world: World, schedule: str, loss: float) -> list[str]:
        for name, text in world.files().items():
            self.write(name, text)
        self.write("blocks.agg", PRELUDE + "".join(f'output("{number}", watched({expression}))\n'
                                                   for number, expression in enumerate(claims)))
        run = self.shoal("run", "blocks.agg", "-s", "world.toml", "--format", "json", "--every", SPELL_SECONDS,
                         "--set", f"rounds.schedule={schedule}", "--set", f"network.loss={loss}")
        faults = []
        for spell, sample in zip(world.spells, harness.samples(run.stdout), strict=True):
            self.assertEqual([device["id"] for device in sample["devices"]], sorted(spell.links))
            for number, (expression, check) in enumerate(claims.items()):
                outputs = {device["id"]: device["outputs"][str(number)] for device in sample["devices"]}
                wrong = list(check(spell, {device: value for device, (value, _) in outputs.items()}))
                restless = [device for device, (_, since) in outputs.items() if since > sample["time"] - QUIET_SECONDS
                            and (expression not in NEED_A_SOURCE or spell.nearest(device, spell.having("source")))]
                for fault, devices in (("is wrong", wrong), ("still changes", restless)):
                    if devices:
                        faults.append(f"after {spell.story}: {expression} {fault} on device {devices[0]}, "
                                      f"with {outputs[devices[0]]}")
        return faults

    def test_every_block_settles_and_stays(self) -> None:
        claims = dict(CLAIMS)
        for gradient in GRADIENTS:
            claims[f"alwaysSound({gradient})"] = lambda _, values: (device for device in values if not values[device])
        cases = list(itertools.product(KINDS, SCHEDULES)) * int(os.environ.get("SHOAL_WORLDS", "1"))
        for seed, (kind, schedule) in harness.thinned(list(enumerate(cases)), 13):
            loss = 0.1 * ((seed + seed // len(SCHEDULES)) % 2)
            with self.subTest(kind=kind, schedule=schedule, loss=loss, seed=seed):
                faults = self.faults(claims, World(kind, seed), schedule, loss)
                if faults:
                    self.fail("\n".join(faults))

    @harness.lengthy
    def test_broken_blocks_are_caught(self) -> None:
        broken = {
            "share(infinity) { d => mux(source) { 0 } { minHood(d + nbrRange()) } }": "gradient(source)",
            "share(infinity) { d => mux(source) { 0 } { minHoodPlus(d + nbrRange()) } }": "gradient(source)",
            "gossip(value, max)": "replicatedGossip(value, max, 3, 50)",
            "gradient(source) + gradient(target) <= distanceBetween(source, target) + 1": "channel(source, target, 1)",
            "mid() == minHood(nbr(mid()))": "S(6)",
            "S(2.5) && counter() % 20 != 3": "S(2.5)",
            "share(0) { part => value + sumHoodPlus(mux(nbr(level) > level) { part } { 0 }) }":
                "collectSum(level, value)",
        }
        claims = {expression: CLAIMS[sound] for expression, sound in broken.items()}
        faults = self.faults(claims, World("scattered", 1), "sync", 0)
        for expression in broken:
            with self.subTest(expression):
                self.assertTrue(any(f": {expression} " in fault for fault in faults))


if __name__ == "__main__":
    harness.main()
