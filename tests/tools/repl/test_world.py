"""The REPL's view of signals, oracles and metrics."""
import harness

SCENARIO = """network = { rows = 1, columns = 3 }
rounds.schedule = "sync"
signals.heat = { value = "10 * x + time()", noise = 0.001 }
oracles.average = { value = "heat", reduce = "mean" }
oracles.above.value = "heat - average"
[metrics]
error = "abs(round(result) - heat)"
total = { value = "1", reduce = "sum", cumulative = true }
"""


class World(harness.ShoalTest):
    def session(self, lines: str) -> str:
        self.write("s.toml", SCENARIO)
        done = self.shoal("repl", "-s", "s.toml", stdin=lines, status=None)
        return done.stdout + done.stderr

    def test_each_is_shown_as_the_network_steps_and_changes(self) -> None:
        self.assert_snapshot("world", self.session(
            ':metrics\n:step 2\n:signals\n:oracles\nval result = sense("heat")\n:step\n:metrics\n:undo\n'
            ":metrics total\n:m 2 5 0\n:oracles average\n:signals cold\n:set 0 heat = 1\n"))

    def test_an_oracle_is_shown_with_its_type(self) -> None:
        done = self.shoal("repl", "--set", "network.rows=1", "--set", "oracles.east.value=x > 6", stdin=":oracles\n")
        self.assertIn("east: true on 3 devices", done.stdout)

    def test_sensing_has_noise(self) -> None:
        sensed = float(self.session(':step 2\n:at 1 sense("heat")\n').split()[-1])
        self.assertTrue(0 < abs(sensed - 12) < 0.01)


if __name__ == "__main__":
    harness.main()
