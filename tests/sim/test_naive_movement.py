"""Random worlds of traces, streets, groups and obstacles, against a naive reading of the rules.

Each device's rounds, and so all its messages, fall on the times of the samples. The model works out lives and traced
positions by itself. Other positions it takes from the samples, and holds them to the streets and out of the obstacles.
Some worlds are written in degrees, across the date line. They are so small that the model can take them to be flat.
"""
import itertools
import math
import random

import harness
from sim.maps import Solid, between, distance_to_line, geojson, places, street_map

DEVICES, DURATION, RANGE, RETAIN, SIDE = 16, 6, 4, 2, 8
TRACED, WALKERS, ROAMERS, STEERED = range(0, 5), range(5, 8), range(8, 11), range(11, 15)
SPEED = 1.5
# The metres in a degree east and north, at 60° north on WGS 84.
EAST, NORTH = 55_800.0, 111_412.3


class World:
    def __init__(self, seed: int) -> None:
        self.dice = dice = random.Random(seed)
        self.dimensions = 2 + seed % 2
        self.moves = seed not in (3, 4)
        self.in_degrees = seed > 8
        self.tolerance = 1e-4 if self.in_degrees else 1e-9
        self.delay = dice.choice([0, 0, 0.25, 1])
        self.fixes = {device: sorted((time / 8, self.place()) for time in dice.sample(range(-8, 56), device + 1))
                      for device in TRACED} if self.moves else {}
        self.corners = {corner: self.place() for corner in range(6)}
        self.streets = {(a, b): [self.corners[a], self.place(), self.corners[b]]
                        for a, b in itertools.combinations(range(6), 2)}
        shapes = [Solid(circle=(*self.place()[:2], dice.uniform(0.3, 0.8))), self.star(5, 1, False),
                  self.star(dice.choice([4, 40]), 1.5, True)]
        for shape in shapes:
            shape.height = dice.uniform(1, 4) if self.dimensions == 3 else math.inf
        self.obstacles = list(zip(shapes, dice.sample([["radio"], ["movement"], ["radio", "movement"]], 3)))
        self.events = sorted((dice.randrange(1, 40) / 8, dice.randrange(DEVICES), dice.random() < 0.5)
                             for _ in range(dice.choice([0, 6])))

    def place(self) -> tuple:
        return tuple(self.dice.uniform(0, side) for side in (SIDE, SIDE, 4)[:self.dimensions])

    def written(self, place: tuple) -> tuple:
        x, y, *rest = place
        return (math.remainder(180 + (x - SIDE / 2) / EAST, 360), 60 + y / NORTH, *rest) if self.in_degrees else place

    def places(self, sample: dict) -> dict:
        return {device: (math.remainder(x - 180, 360) * EAST + SIDE / 2, (y - 60) * NORTH, *rest) if self.in_degrees
                else (x, y, *rest) for device, (x, y, *rest) in places(sample).items()}

    def rings(self, shape: Solid) -> list:
        return [[list(self.written(corner)) for corner in ring] for ring in shape.rings]

    def star(self, points: int, size: float, with_hole: bool) -> Solid:
        x, y = self.place()[:2]
        turn = self.dice.choice([-math.tau, math.tau])

        def ring(corners: int, least: float, most: float) -> list:
            radii = [size * self.dice.uniform(least, most) for _ in range(corners)]
            return [[x + radius * math.cos(turn * k / corners), y + radius * math.sin(turn * k / corners)]
                    for k, radius in enumerate(radii)]
        return Solid([ring(points, 0.7, 1)] + [ring(4, 0.3, 0.45)] * with_hole)

    def walls(self, blocked: str) -> list[Solid]:
        return [shape for shape, blocks in self.obstacles if blocked in blocks]

    def files(self) -> dict[str, str]:
        rows = [",".join(map(str, (time, device, *self.written(place))))
                for device in self.fixes for time, place in self.fixes[device]]
        self.dice.shuffle(rows)
        corners = {corner: self.written(place) for corner, place in self.corners.items()}
        edges = [(*ends, *map(self.written, line)) for ends, line in self.streets.items()]
        return {"trace.csv": "\n".join([",".join(["time", "id", *"xyz"[:self.dimensions]]), *rows]),
                "map.graphml": street_map(corners, edges, crs="epsg:4326" * self.in_degrees),
                "yard.geojson": geojson(self.rings(self.obstacles[2][0]))}

    def scenario(self) -> str:
        text = f"""duration = {DURATION}
            rounds = {{ schedule = "sequential", retain = {RETAIN} }}
            sensors.source = false
            oracles.ideal.distance_from = "source"
            metrics.total = {{ value = "ideal", over = "isFinite(ideal)", reduce = "sum" }}
            [network]
            layout = "random"
            devices = {DEVICES}
            width = {SIDE}
            height = {SIDE}
            range = {RANGE}
            delay = {self.delay}
            {"dimensions = 3" + chr(10) + "depth = 4" if self.dimensions == 3 else ""}
            [[events]]
            at = 0
            devices = [{DEVICES - 1}]
            set.source = true
            """
        for time, device, alive in self.events:
            text += f"[[events]]\nat = {time}\ndevices = [{device}]\nalive = {str(alive).lower()}\n"
        for (shape, blocks), key in zip(self.obstacles, ["circle", "polygon", "path"]):
            value = (list(self.written(shape.circle)) if shape.circle
                     else self.rings(shape)[0] if key == "polygon" else "'yard.geojson'")
            text += f"[[obstacles]]\n{key} = {value}\nblocks = {blocks}\n"
            text += f"height = {shape.height}\n" if self.dimensions == 3 else ""
        return text + self.moves * f"""[[mobility]]
            model = "trace"
            path = "trace.csv"
            [[mobility]]
            where = "id < {WALKERS.stop}"
            model = "streets"
            path = "map.graphml"
            speed = {SPEED}
            [[mobility]]
            where = "id < {ROAMERS.stop}"
            model = "waypoint"
            speed = {SPEED}
            [[mobility]]
            where = "id < {STEERED.stop}"
            model = "program"
            """

    def program(self) -> str:
        velocity = f"{SPEED} * unit(vector(cos(mid() + time() / 3), sin(mid() + time() / 3), -0.3))"
        return f"""if (mid() >= {STEERED.start}) output("velocity", {velocity})
            (time(), foldhoodPlus([], (all, one) => all + [one]) {{ (nbrId(), nbr(time()), nbrRange()) }})"""

    def is_present(self, device: int, time: float) -> bool:
        return device not in self.fixes or self.fixes[device][0][0] <= time <= self.fixes[device][-1][0]

    def traced_place(self, device: int, time: float) -> tuple | None:
        """Nothing if an obstacle may have taken the device off its track."""
        legs = list(itertools.pairwise(self.fixes[device]))
        if any(wall.blocks(a, b) for (_, a), (_, b) in legs for wall in self.walls("movement")):
            return None
        return next((between(a, b, (time - start) / (end - start)) for (start, a), (end, b) in legs
                     if start <= time <= end), self.fixes[device][0][1])

    def links(self, at: dict) -> harness.Links:
        links: harness.Links = {device: {} for device in at}
        for a, b in itertools.combinations(at, 2):
            if math.dist(at[a], at[b]) <= RANGE and not any(wall.blocks(at[a], at[b]) for wall in self.walls("radio")):
                links[a][b] = links[b][a] = math.dist(at[a], at[b])
        return links


class NaiveMovement(harness.ShoalTest):
    def test_messages_and_movement_are_those_of_the_naive_model(self) -> None:
        self.counts = dict.fromkeys(["messages", "blocked", "traced", "walking", "at a wall"], 0)
        for seed in harness.thinned(list(range(1, 12)), 5):
            with self.subTest(seed=seed):
                world = World(seed)
                for name, text in world.files().items():
                    self.write(name, text)
                run = self.simulate(world.program(), world.scenario(), "--seed", seed, "--every", 1 / DEVICES)
                self.check_messages(world, run)
                self.check_movement(world, run)
        self.assertGreater(min(self.counts.values()), 0 if harness.SANITIZED else 20, self.counts)

    def check_messages(self, world: World, run: list) -> None:
        """A sample comes before the events and the round of its time."""
        alive = {device for device in range(DEVICES) if world.is_present(device, 0)}
        started = dict.fromkeys(range(DEVICES), 0.0)
        post: dict[int, list] = {device: [] for device in range(DEVICES)}
        restarts = {time for time, _, _ in world.events}
        for turn, (sample, after) in enumerate(itertools.pairwise(run), 1):
            time, device, at = turn / DEVICES, turn % DEVICES, world.places(sample)
            for traced, fixes in world.fixes.items():
                if fixes[0][0] == time:
                    alive.add(traced)
                    started[traced] = time
            alive = {each for each in alive if world.is_present(each, time)}
            self.assertEqual(set(at), alive, time)
            links = world.links(at)
            distances = harness.dijkstra(links, {DEVICES - 1} & alive).values()
            self.assertAlmostEqual(sample["metrics"]["total"], sum(filter(math.isfinite, distances)),
                                   delta=DEVICES * world.tolerance, msg=time)

            for when, each, lives in world.events:
                if when == time and world.is_present(each, time):
                    (alive.add if lives else alive.discard)(each)
                    started[each] = time
            # The samples do not show where dead devices are, nor any device at time 0 or just after an event.
            if device in alive:
                if time in restarts:
                    post = {each: [*heard, (device, time, None)] for each, heard in post.items()}
                else:
                    for other in set(range(DEVICES)) - {device}:
                        if other not in at or other in links[device]:
                            post[other].append((device, time, links[device].get(other)))
                        elif math.dist(at[device], at[other]) <= RANGE:
                            self.counts["blocked"] += 1
            if device in alive and (result := harness.results(after).get(device)):
                self.assertEqual(result[0], time)
                self.check_round(result[1], [(0, 0, None), *post[device]], time, started[device], world)

    def check_round(self, seen: list, post: list, time: float, started: float, world: World) -> None:
        held = {sender: (sent, length) for sender, sent, length in post
                if started <= sent + world.delay <= time and time - sent <= RETAIN}
        unknown = {sender for sender, (_, length) in held.items() if length is None}
        self.assertEqual([(sender, sent) for sender, sent, _ in seen if sender not in unknown],
                         [(sender, held[sender][0]) for sender in sorted(set(held) - unknown)], time)
        for sender, _, length in seen:
            if sender not in unknown:
                self.assertAlmostEqual(length, held[sender][1], delta=world.tolerance)
                self.counts["messages"] += 1

    def check_movement(self, world: World, run: list) -> None:
        walls = world.walls("movement")
        open_streets = [line for line in world.streets.values()
                        if not any(wall.blocks(a, b) for wall in walls for a, b in itertools.pairwise(line))]
        restarted = {device for _, device, _ in world.events}
        for sample, after in itertools.pairwise(run):
            now, then = world.places(sample), world.places(after)
            for device, place in now.items():
                step = math.dist(place, then.get(device, place))
                if device in world.fixes:
                    if wanted := world.traced_place(device, sample["time"]):
                        self.assertLess(math.dist(place, wanted), world.tolerance)
                        self.counts["traced"] += 1
                    elif device in then and device not in restarted:
                        self.assertFalse(any(wall.holds(then[device]) and not wall.holds(place) for wall in walls))
                    continue
                self.assertFalse(any(wall.holds(place) for wall in walls), (device, place))
                moves = world.moves and device < STEERED.stop
                self.assertLessEqual(step, SPEED / DEVICES + world.tolerance if moves else 0)
                if world.moves and device in WALKERS:
                    self.assertLess(min(distance_to_line(place, line) for line in open_streets), world.tolerance)
                    self.counts["walking"] += step > 0
                elif device in STEERED and 0 < step < SPEED / DEVICES * 0.99:
                    self.counts["at a wall"] += 1


if __name__ == "__main__":
    harness.main()
