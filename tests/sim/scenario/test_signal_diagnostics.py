"""Each message about a radio, a signal, a table of readings or [vary], beside the input that causes it."""
import harness

SCENARIOS = [
    'network.loss = "distance"',
    'network.loss = "0.5 - time() / 10"',
    'network.loss = "0 / 0"',
    'network.loss = "distanse / 10"',
    'network.loss = "x / 10"',
    'network.loss = "distance > 1"',
    "network = { loss = 0.1, burst = 0.5 }",
    "network = { loss = 0.9, burst = 2 }",
    "network.ranging_noise = -1",
    'network.ranging_noise = "1 - distance"',
    'network.range = "1 - id"',
    'network.range = "result"',
    'network.range = "power"\nevents = [{ at = 9, set = { power = 1 } }]',
    'network = { range = "2", connected = true }',
    'network.range = "20"\nlimits.links = 1000',
    "[signals.level]\nnoise = 1",
    '[signals.level]\nvalue = "1"\ndecimal = ","',
    '[signals.level]\nvalue = "x > 1"\nnoise = 1',
    '[signals.level]\nvalue = "rep(0) { n => n + 1 }"',
    '[signals]\nlevel = "later"\nlater = "1"',
    '[signals]\nlevel = "level + 1"',
    '[signals]\nx = "1"',
    'signals.level = "1"\nsensors.level = true',
    'signals.level = "1"\nevents = [{ at = 1, set = { level = 2 } }]',
    'signals.level = "1"\noracles.far.distance_from = "level"',
    'signals.level.path = "absent.csv"',
    'sensors.on = true\noracles.far = { distance_from = "on", reduce = "max" }',
    'oracles = { a.value = "b", b.value = "1" }',
    'metrics = { a = "b", b = "1" }',
    'metrics.a = { value = "1", reduce = "mode" }',
    'vary.seed.choice = [1]',
    'vary."network.loss" = 0.1',
    'vary."network.loss".normal = [0, 1]',
    'vary."network.loss".uniform = [1, 0]',
    'vary."network.loss".uniform = [0, 1.01]',
    'vary."network.loss".choice = []',
    'vary."network.los".choice = [0]',
    'vary."network.rows".uniform = [2, 5]',
    'vary."events.1.at".choice = [2]\nevents = [{ at = 1, alive = false }]',
]
TABLES = [
    "time,id,level",
    "when,id,level\n0,1,2",
    "time,id,depth\n0,1,2",
    "time,mote,depth\n0,1,2",
    "time,node,level\n0,1,2\n1,2,3",
    "time,id,level\n0,100,2",
    "time,id,level\n0,1,2\n1,1,3\n2,1,high",
    "time,id,level\n0,1,2\n1,1,3\n0,1,4",
    "time,id,level\n01/02/2024 10:00,1,2",
    'time,id,level\n0,1,0.5\n1,1,"1,250"',
    "time,1,100\n0,1,2",
    "time,1,X1\n0,1,2",
]


class Diagnostics(harness.ShoalTest):
    def refusal(self, name: str, content: str) -> str:
        self.write("program.agg", 'sense("level", 0)')
        self.write(name, content)
        done = self.shoal("run", "program.agg", "-s", "s.toml", status=1)
        self.assertEqual(done.stdout, "")
        return f"--- {content!r}\n{done.stderr}"

    def test_faulty_scenarios_are_refused(self) -> None:
        self.assert_snapshot("signals", "".join(self.refusal("s.toml", text) for text in SCENARIOS))

    def test_faulty_tables_of_readings_are_refused(self) -> None:
        self.write("s.toml", 'signals.level.path = "t.csv"')
        self.assert_snapshot("readings", "".join(self.refusal("t.csv", text) for text in TABLES))

    def test_readings_that_miss_the_run_are_a_warning(self) -> None:
        self.write("program.agg", 'sense("level", 0)')

        def told(table: str) -> str:
            self.write("t.csv", "time,level\n" + table)
            return self.shoal("check", "program.agg", "--set", "signals.level.path=t.csv").stderr

        self.assert_snapshot("missed", told("1710842460,1\n1710842400,2") + told("-9,1\n-8,2"))
        self.assertEqual(told("-1,1\n60,2") + told("59,1"), "")

    def test_both_sides_of_each_limit(self) -> None:
        def chain(table: str, links: int) -> str:
            return f'duration = 1\n[{table}]\nv0 = "1"\n' + "".join(
                f'v{i + 1} = "(v{i} + v{max(i - 1, 0)}) / 2"\n' for i in range(links))

        sample, = self.simulate("0", chain("metrics", 100))
        self.assertEqual(sample["metrics"]["v100"], 1)
        self.assertIn("limit of 100", self.refusal("s.toml", chain("metrics", 101)))
        self.assertEqual(harness.results(self.simulate('sense("v255")', chain("signals", 255))[0])[0], 1)
        self.assertIn("limit of 256", self.refusal("s.toml", chain("signals", 256)))
        keys = [f"vary.sensors.s{i}.choice = [1]\n" for i in range(257)]
        self.simulate("0", "".join(keys[:256]))
        self.assertIn("limit of 256", self.refusal("s.toml", "".join(keys)))


if __name__ == "__main__":
    harness.main()
