"""The claims of the monitors, the bounded election, the terminating process and the formations."""
import cmath
import math
from collections.abc import Callable, Iterator
from typing import Any

from harness import dijkstra
from stdlib.claims import CLAIMS, Claim, Values, claim, close
from stdlib.worlds import RANGE, Spell

CLAIMED_ELSEWHERE = set(CLAIMS)

Truth = Callable[[Spell, int], Any]


def equals(truth: Truth) -> Claim:
    """A truth of None allows any value."""
    return lambda spell, values: (device for device, value in values.items()
                                  if truth(spell, device) not in (None, value))


def high(spell: Spell, device: int) -> bool:
    return spell.sensors[device]["level"] > 0


def source(spell: Spell, device: int) -> bool:
    return bool(spell.sensors[device]["source"])


def around(spell: Spell, device: int) -> list[int]:
    return [device, *spell.links[device]]


def walk(spell: Spell, start: int, hops: int, allowed: Truth) -> set[int]:
    """Where a walk can end that, after its start, steps only on allowed devices."""
    reached = {start}
    for _ in range(hops):
        reached |= {other for device in reached for other in spell.links[device] if allowed(spell, other)}
    return reached


def anywhere(_: Spell, __: int) -> bool:
    return True


def sources_near(spell: Spell, device: int, hops: int, allowed: Truth) -> bool:
    return allowed(spell, device) and any(source(spell, end) for end in walk(spell, device, hops, allowed))


def is_walled_in(spell: Spell, device: int) -> bool:
    ends = walk(spell, device, 3, lambda _, other: spell.sensors[other]["value"] >= 60)
    return all(high(spell, end) for end in ends)


claim("closure(source)", "anyYesterday(source)")(equals(lambda s, d: any(source(s, e) for e in around(s, d))))
claim("interior(level > 0)", "allYesterday(level > 0)")(equals(lambda s, d: all(high(s, e) for e in around(s, d))))
claim("boundary(level > 0)")(equals(lambda s, d: len({high(s, e) for e in around(s, d)}) == 2))
claim("somewhere(source, 2)", "!everywhere(!source, 2)")(equals(lambda s, d: sources_near(s, d, 2, anywhere)))
claim("reaches(level > 0, source, 24)")(equals(lambda s, d: sources_near(s, d, 24, high)))
claim("touches(level > 0, source, 2)")(equals(
    lambda s, d: high(s, d) and any(source(s, e) for end in walk(s, d, 2, high) for e in around(s, end))))
claim("surrounded(level > 0, value < 60, 3)")(equals(is_walled_in))
claim("yesterday(source)")(equals(source))

# The other monitors of the past remember earlier spells, so the present one settles their values only in part.
claim("anyPreviously(source)", "!allHistorically(!source)")(equals(
    lambda s, d: sources_near(s, d, 24, anywhere) or None))
claim("previously(source)", "!historically(!source)", "allPreviously(source)", "!anyHistorically(!source)")(equals(
    lambda s, d: source(s, d) or None))
claim("since(level > 0, source)", "allSince(level > 0, source)", "anySince(level > 0, source)")(equals(
    lambda s, d: source(s, d) or (None if high(s, d) else False)))


def strongest_first(radius: float) -> Claim:
    def check(spell: Spell, values: Values) -> Iterator[int]:
        left = set(spell.links)
        while left:
            leader = max(left, key=lambda device: (spell.sensors[device]["value"] // 10, -device))
            links = {a: {b: length for b, length in spell.links[a].items() if b in left} for a in left}
            region = {device for device, far in dijkstra(links, [leader]).items() if far <= min(radius, 1e9)}
            yield from (device for device in region if values[device] != leader)
            left -= region
    return check


for election_radius in (0, RANGE, 3.1, math.inf):
    claim(f"boundedElection(floor(value / 10), {str(election_radius).replace('inf', 'infinity')})")(
        strongest_first(election_radius))


@claim("keys(terminatingProcess(if (mid() % 4 == 0) [mid()] else [], 2.6) { _ => (0, false) })")
def runs_until_done(spell: Spell, values: Values) -> Iterator[int]:
    return (device for device, keys in values.items()
            if keys != [key for key in sorted(values) if key % 4 == 0 and spell.distance[key][device] <= 2.6])


claim('terminatingProcess(if (sense("lists")) [7] else [], 2.6) { _ => (0, time() > 20) }')(equals(lambda _, __: []))

# So slow that no device would reach its place within a round, where the velocity depends on the round's length.
CRAWL = 1e-6


def heads_for(place: Callable[[int, int], complex]) -> Claim:
    def check(spell: Spell, values: Values) -> Iterator[int]:
        for device, (position, velocity) in values.items():
            members = sorted(spell.component(device))
            leader = next((member for member in members if source(spell, member)), None)
            if leader is None:
                continue
            members.remove(leader)
            way = 0j if device == leader else (complex(*values[leader][0]) - complex(*position)
                                               + place(members.index(device), len(members)))
            if not close(abs(complex(*velocity) / CRAWL - way / (abs(way) or 1)), 0):
                yield device
    return check


SHAPES: dict[str, Callable[[int, int], complex]] = {
    "formation(source, (number, count) => (number + 0.13, count + 0.17)": lambda i, n: complex(i + 0.13, n + 0.17),
    "lineFormation(source, 0.37, (3, 4)": lambda i, _: 0.37 * (i // 2 + 1) * (-1) ** i * (0.6 + 0.8j),
    "circleFormation(source, 0.77": lambda i, n: cmath.rect(0.77, math.tau * i / n),
    "vFormation(source, 0.37, (0, 2), 1": lambda i, _: -1j * cmath.rect(0.37 * (i // 2 + 1), -0.5 * (-1) ** i),
}
for opening, shape in SHAPES.items():
    claim(f"(position(), {opening}, speed = {CRAWL}))", needs_source=True)(heads_for(shape))

claim("near(norm(randomWalk(3)), 1)")(equals(lambda _, __: True))

OWN_CLAIMS = {expression: check for expression, check in CLAIMS.items() if expression not in CLAIMED_ELSEWHERE}
