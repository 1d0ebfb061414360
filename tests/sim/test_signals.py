"""Signals, the oracles and metrics that read them, and [vary]."""
import math
import random
import re
import statistics

import harness
from harness import dijkstra, links_within, positions, results

SYNC = 'rounds.schedule = "sync"\n'
THREE = SYNC + "duration = 5\nnetwork = { rows = 1, columns = 3 }\n"
READINGS = [(0, 0, 1.5), (0, 1, 2), (1.5, 0, 3), (2, 2, -4), (3, 1, 5), (3, 0, 6)]
HELD = [[1.5, 2, -1], [1.5, 2, -1], [3, 2, -4], [6, 5, -4], [6, 5, -4]]


class Signals(harness.ShoalTest):
    def test_a_round_senses_the_signal_where_and_when_it_runs(self) -> None:
        run = self.simulate('(time(), position(), sense("heat"), sense("hot"), sense("wind"), sense("side"))', """
            duration = 4
            mobility = { model = "waypoint", speed = 1 }
            sensors.gain = 1
            events = [{ at = 2, set = { gain = 3 } }]
            [signals]
            heat.value = "gain * exp(-norm((x, y) - (5 + sin(time()), 5)))"
            hot = "heat > 0.2"
            wind = "(y, id)"
            side = 'if (x < 5) "west" else "east"'""", "--every", 1)
        for sample in run:
            for device, (time, (x, y), heat, hot, wind, side) in results(sample).items():
                gain = 3 if time >= 2 else 1
                self.assertAlmostEqual(heat, gain * math.exp(-math.dist((x, y), (5 + math.sin(time), 5))))
                self.assertEqual((hot, wind, side), (heat > 0.2, [y, device], "west" if x < 5 else "east"))

    def test_noise_is_normal_and_independent_and_only_the_program_gets_it(self) -> None:
        scenario = """duration = 40
            signals.a = { value = "x", noise = 0.5 }
            signals.b = { value = "a", noise = 0.5 }
            oracles.average = { value = "a", reduce = "mean" }
            metrics = { average = "average", off = "abs(a - x) + abs(b - x)" }"""
        program = '(sense("a") - position()._1, sense("b") - position()._1)'
        run = self.simulate(program, scenario, "--every", 1)
        a, b = zip(*(pair for sample in run for pair in results(sample).values()))
        self.assertAlmostEqual(statistics.mean(a), 0, delta=0.03)
        self.assertAlmostEqual(statistics.stdev(a), 0.5, delta=0.02)
        self.assertAlmostEqual(statistics.mean(abs(one) > 1 for one in a), 0.0455, delta=0.012)
        for first, second in ((a, b), (a[1:], a[:-1]), (a[100:], a[:-100])):
            self.assertLess(abs(statistics.correlation(first, second)), 0.05)
        self.assertEqual(run[-1]["metrics"], {"average": 4.5, "off": 0})
        self.assertNotEqual(results(self.simulate(program, scenario, "--seed", 2)[0]), results(run[-1]))

    def test_a_signal_has_the_coordinates_of_the_results(self) -> None:
        self.write("n.csv", "id,lon,lat,z\n0,179.5,10,3\n1,-179.5,11,4\n")
        sample, = self.simulate('(sense("place"), sense("other"))', """sensors.other = 7
            network = { path = "n.csv", range = "1000 * z", dimensions = 3 }
            signals.place = "(x, y, z)"
            metrics.top = { value = "z", reduce = "max" }""")
        self.assertEqual(results(sample), {0: [[179.5, 10, 3], 7], 1: [[-179.5, 11, 4], 7]})
        self.assertEqual(sample["metrics"]["top"], 4)

    def held(self, table: str, keys: str = "", network: str = THREE) -> list[list[object]]:
        self.write("t.csv", table)
        run = self.simulate('sense("level", -1)', f'{network}[signals.level]\npath = "t.csv"\n{keys}', "--every", 1)
        return [list(results(sample).values()) for sample in run]

    def test_a_reading_holds_until_the_next_in_any_shape_and_order(self) -> None:
        rows = random.Random(1).sample(READINGS, len(READINGS))
        long = "".join(f"{time},{device},{value}\n" for time, device, value in rows)
        self.assertEqual(self.held("time,id,level\n" + long), HELD)
        self.assertEqual(self.held("Time,ID,value\n" + long), HELD)
        renames = 'columns = { time = "t", id = "mote", level = "L (m)" }'
        self.assertEqual(self.held("t,mote,L (m)\n" + long, renames), HELD)
        self.assertEqual(self.held(long, 'columns = ["time", "id", "level"]'), HELD)
        self.assertEqual(self.held("Gauges\n\ntime;2;0;1\r\n3;;6;5\r\n0;NA;1,5;2\r\n1,5;;3;\r\n2;-4;;\r\n"), HELD)
        dated = "".join(f"2024-02-29T23:59:{50 + time:04.1f}Z,{device},{value}\n" for time, device, value in rows)
        self.assertEqual(self.held("time,id,level\n" + dated), HELD)
        self.assertEqual(self.held(",0,1,2\n2024-01-01 00:00:00,1,2,3\n2024-01-01 00:00:04,4,5,6\n")[3:],
                         [[1, 2, 3], [4, 5, 6]])
        self.assertEqual(self.held("time,rain,level\n0,1,2\n", 'columns = { id = "" }')[0], [2, 2, 2])
        self.assertEqual(self.held("time,level\n3,8\n1,7\n"), [[-1] * 3, [7] * 3, [7] * 3, [8] * 3, [8] * 3])

    def test_readings_go_by_names_and_ids_of_a_network_file(self) -> None:
        network = SYNC + 'duration = 2\nnetwork = { path = "n.csv", range = 1 }\n'
        self.write("n.csv", "id,x,y,level\ngate,0,0,7\nhall,1,0,\n")
        self.assertEqual(self.held("time,hall,gate\n1,1,2\n", network=network), [[7, -1], [2, 1]])
        self.write("n.csv", "id,x,y\n70,0,0\n5,1,0\n")
        self.assertEqual(self.held("time,id,level\n0,70,1\n1,5,2\n", network=network), [[-1, 1], [2, 1]])

    def test_dated_readings_keep_the_clock_of_a_trace(self) -> None:
        self.write("walk.csv", "time,id,x,y\n2024-05-01T08:00:00Z,4,0,0\n2024-05-01T08:01:00Z,4,9,0\n")
        network = SYNC + 'duration = 3\nnetwork.range = 1\nmobility = { model = "trace", path = "walk.csv" }\n'
        self.assertEqual(self.held("time,4\n2024-05-01T10:00:02+02:00,7\n", network=network), [[-1], [-1], [7]])

    def test_a_date_may_have_its_own_column(self) -> None:
        for header, device in (("date,time,level", ""), ("Date,Time,0", ""), ("date,time,id,level", "0,")):
            table = f"{header}\n2024-03-10,00:00:01,{device}8\n2024-03-09,23:59:59,{device}7\n"
            table += f"2024-03-11,00:00,{device}9\n"
            self.assertEqual([row[0] for row in self.held(table)], [7, 7, 8, 8, 8], header)
        one_day = "date,time,level\n09/03/2024,10:00:00,7\n09/03/2024,10:00:02,8\n"
        self.assertEqual([row[0] for row in self.held(one_day)], [7, 7, 8, 8, 8])
        self.write("t.csv", one_day + "10/03/2024,10:00:01,9\n")
        self.write("p.agg", "0")
        self.assertIn("t.csv:2:1: error: the time `09/03/2024` is ambiguous",
                      self.shoal("run", "p.agg", "--set", "signals.level.path=t.csv", status=1).stderr)

    def test_start_chooses_time_0(self) -> None:
        for times, start in ((("1709996399", "1709996402"), "1709996400"),
                             (("2024-03-09 14:59:59", "2024-03-09 15:00:02"), '"2024-03-09 15:00"')):
            self.assertEqual(self.held("time,level\n{},7\n{},8\n".format(*times), f"start = {start}"),
                             [[7] * 3] * 2 + [[8] * 3] * 3)

    def test_rounding_does_not_delay_a_reading(self) -> None:
        self.write("t.csv", "time,on\n0,false\n2.1,TRUE\n")
        sample, = self.simulate('rep(0) { n => n + mux(sense("on")) { 0 } { 1 } }',
                                THREE + 'rounds.period = 0.7\nsignals.on.path = "t.csv"')
        self.assertEqual(results(sample)[0], 3)

    def test_a_target_and_an_obstacle_move(self) -> None:
        run = self.simulate("0", """duration = 6
            signals = { prey = "x == time() && y == 0", wall = "y == 4 && x != 9 - time()" }
            oracles.far = { distance_from = "prey", without = "wall" }
            metrics.corner = { value = "far", over = "id == 99" }""", "--every", 1)
        for time, sample in enumerate(run, 1):
            free = {device: (x, y) for device, (x, y) in positions(sample).items() if y != 4 or x == 9 - time}
            self.assertAlmostEqual(sample["metrics"]["corner"], dijkstra(links_within(free, 1.5), [time])[99])


class Measures(harness.ShoalTest):
    def test_median_deviation_and_distinct_are_those_of_the_values(self) -> None:
        for devices in (6, 7):
            values = [(device * device) % 5 + device / 2 for device in range(devices)]
            sample, = self.simulate('output("word", toString(mid() % 3)); mid() * mid() % 5 + mid() / 2', f"""
                network = {{ rows = 1, columns = {devices} }}
                oracles.middle = {{ value = "result", reduce = "median" }}
                oracles.own.value = "result - middle"
                [metrics]
                spread = {{ value = "result", reduce = "deviation" }}
                middle = "middle"
                top = {{ value = "own", reduce = "max" }}
                values = {{ value = "result", reduce = "distinct" }}
                words = {{ value = "word", reduce = "distinct" }}
                none = {{ value = "result", over = "false", reduce = "distinct" }}""")
            middle = statistics.median(values)
            self.assertAlmostEqual(sample["metrics"].pop("spread"), statistics.pstdev(values))
            self.assertEqual(sample["metrics"], {"middle": middle, "top": max(values) - middle,
                                                 "values": len(set(values)), "words": 3, "none": 0})

    def test_an_oracle_that_is_not_reduced_keeps_its_type(self) -> None:
        sample, = self.simulate("mid() >= 3", """network = { rows = 1, columns = 5 }
            [oracles]
            east.value = "x >= 1"
            goal = { value = "(3 * x, 4 * x)", over = "east" }
            word.value = "toString(id % 2)"
            [metrics]
            wrong = { value = "result != east", reduce = "sum" }
            share = "east"
            far = "norm(goal)"
            odd = { value = "id", over = 'word == "1"', reduce = "sum" }""")
        self.assertEqual(sample["metrics"], {"wrong": 2, "share": 0.8, "far": 12.5, "odd": 4})

    def test_params_and_earlier_metrics_give_way(self) -> None:
        program = 'param gain = 1; param level = 5; param range = 2; param pi = 3; output("half", 0.5)'
        sample, = self.simulate(program, """
            params.gain = 0.1
            sensors.level = 7
            [metrics]
            max = { value = "id", reduce = "max" }
            half = "4"
            scaled = "gain * max"
            sensor = "level + half"
            called = "max(range, 1)"
            passed = "fold([1, 2], 0, max) + floor(100 * pi)"
            sensed = 'sense("gain", 8)'""")
        self.assertEqual(sample["metrics"], {"max": 99, "half": 4, "scaled": 0.1 * 99, "sensor": 7.5, "called": 2,
                                             "passed": 316, "sensed": 8})

    def test_a_cumulative_metric_adds_up_whole_periods_however_it_is_sampled(self) -> None:
        scenario = """duration = 5.25\nrounds.period = 0.5
            [metrics]
            now = "result"
            total = { value = "result", cumulative = true }
            rate = "total / time()" """
        program = "rep(0) { n => n + random() }"
        each = [sample["metrics"]["now"] for sample in self.simulate(program, scenario, "--every", 0.5)[:10]]
        for arguments in ((), ("--every", 0.3)):
            metrics = self.simulate(program, scenario, *arguments)[-1]["metrics"]
            self.assertEqual((metrics["total"], metrics["rate"]), (sum(each), sum(each) / 5.25))


class Vary(harness.ShoalTest):
    SCENARIO = """duration = 3
        sensors = { a = 0, b = 0 }
        events = [{ at = 0, set = { b = 0 } }]
        [vary]
        "sensors.a" = { uniform = [2, 4] }
        "events.0.set.b" = { choice = [10, 20, 30] }
        params.p.uniform = [0, 1]\n"""

    def drawn(self, *arguments: object, scenario: str = SCENARIO) -> list[float]:
        sample, = self.simulate('param p = 9; (sense("a"), sense("b"), p)', scenario, *arguments)
        return list(results(sample)[0])

    def test_each_seed_draws_its_own_and_says_what(self) -> None:
        a, b, p = zip(*(self.drawn("--seed", seed) for seed in range(1, 31)))
        self.assertTrue(2 <= min(a) < 2.4 and 3.6 < max(a) <= 4)
        self.assertEqual((len(set(a)), set(b)), (30, {10, 20, 30}))
        self.assertLess(abs(statistics.correlation(a, p)), 0.5)
        told = f"note: the seed 3 draws sensors.a={a[2]}, events.0.set.b={b[2]}, params.p={p[2]}\n"
        for command in ("run", "repl"):
            self.assertIn(told, self.shoal(command, "program.agg", "-s", "scenario.toml", "--seed", 3).stderr)
        self.assertRegex(self.shoal("check", "program.agg", "-s", "scenario.toml", "--seed", 3).stdout,
                         "drawn +" + re.escape(f"sensors.a={a[2]}"))

    def test_a_key_that_is_set_is_not_drawn_and_leaves_the_others(self) -> None:
        self.assertEqual(self.drawn("--set", "sensors.a=-1"), [-1, *self.drawn()[1:]])
        self.assertEqual(self.drawn("--set", 'vary."sensors.a"={ choice = [5] }'), [5, *self.drawn()[1:]])

    def test_a_key_that_is_set_within_a_drawn_table_holds(self) -> None:
        vary = "[vary]\nsensors.choice = [{ a = 1, b = 2 }, { a = 3, b = 4 }]"
        for scenario in (vary, "sensors.a = 0\n" + vary):
            self.assertEqual({tuple(self.drawn("--seed", seed, "--set", "sensors.b=7", scenario=scenario))
                              for seed in range(1, 7)}, {(1, 7, 9), (3, 7, 9)})
            self.assertEqual(self.drawn("--set", "sensors={ a = 5, b = 6 }", scenario=scenario), [5, 6, 9])

    def test_a_report_tells_the_draws(self) -> None:
        a, _, _ = self.drawn("--report", "run.html")
        self.assertIn(f"sensors.a={a}", self.read("run.html"))

    def test_the_default_scenario_keeps_its_target(self) -> None:
        for seed in (1, 2, 3):
            found = results(self.simulate('sense("target")', None, "--seed", seed, "--set",
                                          "vary.network.rows.choice=[1, 2, 3, 4]")[0])
            self.assertEqual([device for device in found if found[device]], [max(found)])


if __name__ == "__main__":
    harness.main()
