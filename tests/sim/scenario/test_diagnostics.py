"""Each message about a scenario, a table or a GraphML file, beside the input that causes it."""
import harness
from harness import ShoalTest

EVENT = "[[events]]\nat = 1\n"
SCENARIOS: list[str | bytes] = [
    "seed = = 1",
    "seed = 1\nseed = 2",
    b'[sensors]\nroom = "caf\xe9"',
    "seed = 1".encode("utf-16"),
    "duraton = 5",
    "[network]\ncolour = 5",
    "network = 5",
    "seed = -1",
    "duration = 00:01:00",
    'duration = "60"',
    "duration = inf",
    "duration = -1",
    "duration = 1e300",
    "[rounds]\nperiod = 0",
    '[rounds]\nschedule = "asinc"',
    "[rounds]\nheartbeat = 0",
    '[rounds]\nsend = "change"',
    '[rounds]\ndevice_period = "id"',
    '[rounds]\ndevice_period = "id > 1"',
    "[energy]\nbytes = 1",
    "[energy]\nround = -1",
    "[energy]\ncapacity = 0",
    '[network]\nlayout = "ring"',
    "[network]\nloss = 1.5",
    "[network]\nrows = 2.5",
    "[network]\nspacing = 1e200",
    "[network]\nconnected = 1",
    "[network]\nwidth = 5",
    "[network]\nrows = 1_000_000\ncolumns = 1_000_000",
    '[network]\nlayout = "random"\ndevices = 5\nwidth = 1\nheight = 1',
    '[network]\nlayout = "random"\ndevices = 1e12\nwidth = 1\nheight = 1\nrange = 1',
    '[network]\npath = "absent.csv"',
    '[network]\npath = ""',
    '[network]\npath = "a.csv"\nids = "shuffled"',
    '[sensors]\nrooms = { a = 1, "" = "2" }',
    "[events]\nat = 1",
    "[[events]]\nalive = false",
    EVENT,
    EVENT + "devices = 3\nalive = false",
    EVENT + "devices = [3, 100]\nalive = false",
    EVENT + "where = []\nalive = false",
    EVENT + "keep_connected = true\nalive = false",
    EVENT + "move = [1]",
    EVENT + "cut = [0, 1]",
    EVENT + "join = [[1, 1]]",
    EVENT + "cut = [[0, 1]]\nalive = false",
    "[sensors]\nsource = false\n" + EVENT + "set = { source = 1 }",
    '[mobility]\nmodel = "waypoint"',
    '[mobility]\nmodel = "program"\nspeed = 1',
    '[oracles.ideal]\nwithout = "a"',
    '[sensors]\nsource = false\n[oracles.ideal]\ndistance_from = "sorce"',
    '[sensors]\nsource = 0\n[oracles.ideal]\nhops_from = "source"',
    '[sensors]\nload = 0\n[oracles.load]\nsum_of = "load"',
    '[metrics]\nerror = { value = "1", reduce = "middle" }',
    '[metrics]\nerror = "abs(reslt)"',
    "[params]\nspeed = 1",
    "range = 2",
    "[network]\nperiod = 2",
    "[network]\nduration = 2",
    "[rounds]\nschedule = sync",
    "[sensors]\nsource = False",
    "[sensors]\nsource = false\n" + EVENT + "source = true",
]
OVERRIDES = ["network.rnage=2", "network.range=far", "network.range=[1,", "sensors.source.a=1", "seed=1\nduration=2",
             "a." * 32 + "a=1"]
HEADER = "id,x,y,level\n"
TABLES: list[str | bytes] = [
    "",
    HEADER,
    "moteid x y\n1 0 0",
    "1,0,0\n2,1,0",
    "id,x,y,X\n1,0,0,0",
    "id,x,y,level,Level\n1,0,0,0,1",
    HEADER + "1,0,0,0\n2,0,0,0\n1,5,5,0",
    HEADER + "A1,0,0,0\nB2,0,0,0\n,0,0,0",
    HEADER + "1.5,0,0,0",
    HEADER + f"{2**53 + 1},0,0,0",
    HEADER + "1,0,0,0\nTotal,0,0,0",
    HEADER + "1,3 m,0,0",
    HEADER + "1,0,,0",
    HEADER + "1,nan,0,0",
    HEADER + "1,1e200,0,0",
    HEADER + "1,0,0,20\n2,0,0,N/A",
    HEADER + "1,0,0",
    HEADER + "1,0,5,0,0",
    HEADER + '1,"1,250",0,0',
    "id;x;y\n1;1.250;0,5",
    HEADER + '1,0,0,"20\n2,0,0,21',
    HEADER.encode() + b"1,0,0,20\xb0",
    b"\x1f\x8b\x08\x00",
    '"id" "x" "y"\n"1" 0 0 0\n"2" 1 0',
]
LINKS = [
    "first,second,third\n1,2,1",
    "from,to\n1,2\n2,9",
    "from,to\n1,",
    "from,to,length\n1,2,-1",
    "from,to,Length (m)\n1,2,1",
]
GRAPHS = [
    "<graphml><graph>\n<node id='a'>\n</graph></graphml>",
    "<gexf/>",
    "<graphml/>",
    "<graphml><graph/></graphml>",
    "<graphml><graph/><graph/></graphml>",
    "<graphml><graph><hyperedge/></graph></graphml>",
    "<graphml><graph><node id='a'><data key='d'><Geometry x='left' y='0'/></data></node></graph>\n"
    "<key id='d'/></graphml>",
    "<graphml><graph><node/></graph></graphml>",
    "<graphml><graph>\n<node id='a'/>\n<node id='a'/>\n</graph></graphml>",
    "<graphml><graph><node id='a'/>\n<edge source='a' target='b'/>\n</graph></graphml>",
    "<graphml><graph><node id='a'><data key='d0'/></node></graph></graphml>",
    "<graphml><key id='level' attr.type='int'/><graph>\n"
    "<node id='a'><data key='level'>high</data></node></graph></graphml>",
]


class Diagnostics(ShoalTest):
    def refusal(self, name: str, content: str | bytes, *arguments: str) -> str:
        self.write("program.agg", 'sense("level", 0)')
        self.write(name, content)
        done = self.shoal("run", "program.agg", *arguments, status=1)
        self.assertEqual(done.stdout, "")
        return f"--- {content!r}\n{done.stderr}"

    def test_scenarios(self) -> None:
        self.assert_snapshot("scenarios", "".join(self.refusal("s.toml", text, "-s", "s.toml") for text in SCENARIOS))

    def test_overrides(self) -> None:
        self.assert_snapshot("overrides", "".join(self.refusal("unused", text, "--set", text) for text in OVERRIDES))

    def test_tables(self) -> None:
        self.write("s.toml", '[network]\npath = "t.csv"\nrange = 1')
        self.assert_snapshot("tables", "".join(self.refusal("t.csv", text, "-s", "s.toml") for text in TABLES))

    def test_the_line_of_a_fault_far_down_a_table(self) -> None:
        self.write("s.toml", '[network]\npath = "t.csv"\nrange = 1')
        for line in (64, 65, 66, 1000):
            table = HEADER + "".join(f"{row},0,0,0\r\n" for row in range(2, line)) + "0,0,?,0"
            self.assertIn(f"t.csv:{line}:5: error", self.refusal("t.csv", table, "-s", "s.toml"))

    def test_links(self) -> None:
        self.write("s.toml", '[network]\npath = "t.csv"\nlinks = "l.csv"')
        self.write("t.csv", "id,x,y\n1,0,0\n2,1,0")
        self.assert_snapshot("links", "".join(self.refusal("l.csv", text, "-s", "s.toml") for text in LINKS))

    def test_graphs(self) -> None:
        self.write("s.toml", '[network]\npath = "g.graphml"')
        self.assert_snapshot("graphs", "".join(self.refusal("g.graphml", text, "-s", "s.toml") for text in GRAPHS))

    def test_a_scenario_that_does_not_fit_its_files(self) -> None:
        self.write("t.csv", "id,x,y,source\n1,0,0,maybe")
        self.write("bare.csv", "id\n1\n2")
        self.write("l.csv", "from,to\n1,2")
        self.write("g.graphml", "<graphml><graph><node id='gate'/></graph></graphml>")
        scenarios = ['[network]\npath = "t.csv"',
                     '[network]\npath = "t.csv"\nrange = 1\ncolumns = { level = "Level (dB)" }',
                     '[network]\npath = "t.csv"\nrange = 1\n[sensors]\nsource = false',
                     '[network]\npath = "t.csv"\nrange = 1\n[sensors]\nsource = [1]',
                     '[network]\npath = "bare.csv"\nlinks = "l.csv"',
                     '[network]\npath = "g.graphml"\n' + EVENT + 'devices = ["gait", "gaet"]\nalive = false']
        self.assert_snapshot("misfits", "".join(self.refusal("s.toml", text, "-s", "s.toml") for text in scenarios))

    def test_a_misspelt_sensor_is_a_warning(self) -> None:
        self.write("program.agg", '(sense("source"), sense("level", 0))')
        self.write("s.toml", "[sensors]\nsource = false\nlevle = 1\nspare = 1\n" + EVENT + "set = { sourse = true }")
        self.assert_snapshot("warnings", self.shoal("check", "program.agg", "-s", "s.toml").stderr)

    def test_a_delay_past_retention_is_a_warning(self) -> None:
        self.write("program.agg", "1")
        self.assertEqual(self.shoal("check", "program.agg", "--set", "network.delay=5").stderr, "")
        self.assertIn("no message will be seen", self.shoal("check", "program.agg", "--set", "network.delay=6").stderr)

    def test_a_velocity_is_checked_only_against_a_given_scenario(self) -> None:
        self.write("moving.agg", 'output("velocity", (1, 0)); 1')
        self.write("s.toml", "")
        self.assertEqual(self.shoal("check", "moving.agg").stderr, "")
        self.assertIn("moves no device", self.shoal("check", "moving.agg", "-s", "s.toml").stderr)
        self.assertIn("moves no device", self.shoal("run", "moving.agg", "--format", "none").stderr)

    def test_what_is_hardly_meant_is_a_warning(self) -> None:
        self.write("still.agg", "1")
        self.write("moving.agg", 'output("velocity", (1, 0)); 1')
        self.write("timed.agg", 'sense("duration")')
        kill = "[[events]]\nat = {}\nalive = false\n{}\n".format

        def told(program: str, scenario: str) -> str:
            self.write("s.toml", scenario)
            return self.shoal("run", program, "-s", "s.toml", "--format", "none").stderr

        self.assert_snapshot("doubts", "".join(f"--- {case!r}\n{told(*case)}" for case in [
            ("still.agg", kill(61, "") + kill(5, "") + kill(70, "")),
            ("still.agg", "duration = 0.3\n" + kill(0.3, "")),
            ("still.agg", kill(1, "pick = 101")),
            ("still.agg", kill(1, "devices = [1, 2]\npick = 3")),
            ("still.agg", kill(1, "pick = 95") + kill(2, "pick = 6")),
            ("still.agg", "[rounds]\nretain = 0"),
            ("still.agg", '[rounds]\nschedule = "sync"\nretain = 0.5'),
            ("still.agg", "[sensors]\nheat = 1\nduration = 100"),
            ("moving.agg", ""),
            ("moving.agg", '[mobility]\nmodel = "waypoint"\nspeed = 1')]))
        for case in [("still.agg", kill(59.9, "pick = 100")), ("still.agg", "rounds.retain = 0.5"),
                     ("still.agg", "rounds.period = 0.09\nnetwork.delay = 0.45"), ("timed.agg", "sensors.duration = 1"),
                     ("moving.agg", 'mobility.model = "program"'), ("moving.agg", 'mobility.model = "none"')]:
            self.assertEqual(told(*case), "", case)


if __name__ == "__main__":
    harness.main()
