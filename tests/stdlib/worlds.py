"""Seeded networks that are disturbed again and again, and the plain facts about each of their quiet spells."""
import itertools
import math
import random
from dataclasses import dataclass, field
from functools import cached_property

from harness import Links, dijkstra, links_within

RANGE = 1.6
SPELL_SECONDS = 300
KINDS = ("scattered", "lattice", "wired")


@dataclass
class Spell:
    """The live devices' links and sensors between two disturbances."""

    story: str
    links: Links
    sensors: dict[int, dict[str, float]]

    @cached_property
    def distance(self) -> Links:
        return {device: dijkstra(self.links, [device]) for device in self.links}

    @cached_property
    def hops(self) -> Links:
        unit = {device: dict.fromkeys(around, 1.0) for device, around in self.links.items()}
        return {device: dijkstra(unit, [device]) for device in unit}

    def having(self, sensor: str) -> list[int]:
        return [device for device in self.links if self.sensors[device][sensor]]

    def to(self, device: int, others: list[int]) -> float:
        return min((self.distance[other][device] for other in others), default=math.inf)

    def nearest(self, device: int, others: list[int]) -> list[int]:
        """All that tie; none if all are out of reach."""
        least = self.to(device, others)
        return [other for other in others if self.distance[other][device] <= least + 1e-9 < math.inf]

    def component(self, device: int) -> list[int]:
        return [other for other, distance in self.distance[device].items() if distance < math.inf]


@dataclass
class World:
    """scattered: random places, some shared. lattice: ties everywhere. wired: a link table with lengths of 0."""

    kind: str
    seed: int
    spells: list[Spell] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.dice = random.Random(f"{self.kind} {self.seed}")
        ids = self.dice.sample(range(10 ** self.dice.choice([2, 12])), 25)
        self.places = dict(zip(ids, self._places(len(ids))))
        self.links = self._wires() if self.kind == "wired" else links_within(self.places, RANGE)
        self.sensors: dict[int, dict[str, float]] = {device: {} for device in ids}
        self.dead: set[int] = set()
        self.cut: list[list[int]] = []
        self.events = ""
        self._disturb(ids)

    def _places(self, count: int) -> list[tuple[float, float]]:
        if self.kind == "scattered":
            spots = [(x / 4, y / 4) for x, y in itertools.product(range(25), range(13))]
            places = self.dice.sample(spots, count - 5)
            places += [places[0], places[0], places[1], places[2]]
        else:
            places = [(float(x), float(y)) for x, y in itertools.product(range(8), range(3))]
        return places + [(50.0, 50.0)]

    def _wires(self) -> Links:
        links: Links = {device: {} for device in self.places}
        for a, around in links_within(self.places, RANGE).items():
            for b in around:
                if a < b and self.dice.random() < 0.7:
                    links[a][b] = links[b][a] = self.dice.choice([0, 0.5, 1, 1, 1.5])
        return links

    def _disturb(self, ids: list[int]) -> None:
        def pick(count: int) -> list[int]:
            return self.dice.sample(ids, count)

        first = ids[0]
        self._shuffle_values()
        self._mark(source=[first], target=pick(1), lists=[first])
        self._settle("the start")

        sources = pick(3)
        self._shuffle_values()
        self._mark(source=sources, target=pick(1), lists=pick(2))
        self._settle("sources move")

        self._set_alive({*sources[:2], min(ids), *self.spells[-1].having("lists"), *pick(2)}, False)
        self._settle("devices die")

        self.cut = [[a, b] for a in ids for b in self.links[a] if self.places[a][0] < 3 <= self.places[b][0]]
        self._event(f"cut = {self.cut}" if self.cut else "")
        self._set_alive(set(self.dead), True)
        self._settle("the dead restart, and the network splits")

        self._event(f"join = {self.cut}" if self.cut else "")
        self.cut = []
        self._shuffle_values(levels=1)
        self._mark(source=[first], target=[], lists=[])
        self._settle("the network joins, and the target goes")

        self._mark(source=[], target=pick(1))
        self._settle("the last source goes")

    def _event(self, lines: str) -> None:
        if lines:
            self.events += f"[[events]]\nat = {len(self.spells) * SPELL_SECONDS}\n{lines}\n"

    def _set(self, device: int, **values: float) -> None:
        self.sensors[device].update(values)
        assignments = ", ".join(f"{name} = {str(value).lower()}" for name, value in values.items())
        self._event(f"devices = [{device}]\nset = {{ {assignments} }}")

    def _mark(self, **chosen: list[int]) -> None:
        for device in self.places:
            self._set(device, **{sensor: device in devices for sensor, devices in chosen.items()})

    def _shuffle_values(self, levels: int = 3) -> None:
        for device in self.places:
            self._set(device, value=self.dice.randrange(100), level=self.dice.randrange(levels))

    def _set_alive(self, devices: set[int], alive: bool) -> None:
        self.dead = self.dead - devices if alive else self.dead | devices
        self._event(f"devices = {sorted(devices)}\nalive = {str(alive).lower()}")

    def _settle(self, story: str) -> None:
        links = {a: {b: length for b, length in around.items()
                     if b not in self.dead and [a, b] not in self.cut and [b, a] not in self.cut}
                 for a, around in self.links.items() if a not in self.dead}
        self.spells.append(Spell(story, links, {device: dict(self.sensors[device]) for device in links}))

    def files(self) -> dict[str, str]:
        reach = 'links = "links.csv"' if self.kind == "wired" else f"range = {RANGE}"
        return {
            "devices.csv": "id,x,y\n" + "".join(f"{device},{x},{y}\n" for device, (x, y) in self.places.items()),
            "links.csv": "from,to,length\n" + "".join(f"{a},{b},{length}\n" for a, around in self.links.items()
                                                      for b, length in around.items() if a < b),
            "world.toml": f"seed = {self.seed}\nduration = {len(self.spells) * SPELL_SECONDS}\n"
                          f'[network]\nlayout = "file"\npath = "devices.csv"\n{reach}\n'
                          "[rounds]\nretain = 30\n"
                          "[sensors]\nsource = false\ntarget = false\nlists = false\nvalue = 0\nlevel = 0\n"
                          + self.events,
        }
