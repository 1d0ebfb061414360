"""Records and named imports where they meet the world outside a program: files, flags, outputs, policies, the REPL."""
import csv
import io
import json

import harness

ROW = 'duration = 3\nnetwork = { layout = "grid", rows = 1, columns = 2, range = 1 }\nrounds.schedule = "sync"\n'

LEARNER = """
param aim = (z = 0, a = 0) in (z = -2, a = -1)..2
hole steer() {
  observe me = (odd = mid() % 2 == 1, id = mid())
  choose push = aim in -2..2
  reward _ => -abs(push.z - 1)
}
output("miss", distance(steer(), (z = 1, a = -0.5)))
"""


class Records(harness.ShoalTest):
    def result(self, program: str, scenario: str = "", *arguments: object) -> str:
        """Device 0's, as JSON text, which shows the order of an object's members."""
        return json.dumps(harness.results(self.simulate(program, ROW + scenario, *arguments)[-1])[0])

    def test_they_are_objects_in_json_and_csv(self) -> None:
        program = '(z = 1 / mid(), a = [(on = true)], m = [(k = 1): "x"])'
        wanted = '{"z": "inf", "a": [{"on": true}], "m": [[{"k": 1}, "x"]]}'
        self.assertEqual(self.result(program), wanted)
        table = self.shoal("run", "program.agg", "-s", "scenario.toml", "--format", "csv").stdout
        self.assertEqual(json.dumps(json.loads(next(csv.DictReader(io.StringIO(table)))["result"])), wanted)
        self.assertIn("(z = 1, a = [(on = true)]", self.shoal("run", "program.agg", "-s", "scenario.toml").stdout)

    def test_a_param_is_a_table_in_any_order(self) -> None:
        program = "param p = (z = 1, a = 2)\nparam q = [(on = false, at = (0, 0))]\n(p, q)"
        found = self.result(program, "params.q = [{ at = [3, 4], on = true }]", "--set", "params.p={ a = 5, z = 6 }")
        self.assertEqual(found, '[{"z": 6, "a": 5}, [{"on": true, "at": [3, 4]}]]')

    def test_a_sensor_is_a_table(self) -> None:
        scenario = """
            sensors = { mixed = { size = 1, name = "a" }, alike = { z = 1, a = 2 }, map = { z = 1, a = 2 } }
            events = [{ at = 1, set = { mixed = { name = "b", size = 3 }, alike = { a = 4, z = 5 } } }]"""
        found = self.result('(sense("mixed"), sense("alike", (z = 0, a = 0)), sense("map"))', scenario)
        self.assertEqual(found, '[{"size": 3, "name": "b"}, {"z": 5, "a": 4}, [["a", 2], ["z", 1]]]')

    def test_expressions_and_reports_see_components(self) -> None:
        scenario = ROW + 'metrics.total = { value = "result.cost + best.who", reduce = "sum" }'
        sample, = self.simulate('output("best", (who = 10))\n(cost = mid() + 1, ok = true)', scenario)
        self.assertEqual(sample["metrics"], {"total": 23})
        self.shoal("run", "program.agg", "-s", "scenario.toml", "--report", "page.html")
        page = self.read("page.html")
        self.assertIn("result.cost", page)
        self.assertIn("output best.who", page)

    def test_a_velocity_is_read_by_position(self) -> None:
        scenario = ROW + 'mobility.model = "program"'
        as_record, = self.simulate('output("velocity", (x = 1, y = 2))', scenario)
        as_tuple, = self.simulate('output("velocity", (1, 2))', scenario)
        self.assertEqual(harness.positions(as_record), harness.positions(as_tuple))
        self.write("program.agg", 'output("velocity", (y = 2, x = 1))')
        refused = self.shoal("run", "program.agg", "-s", "scenario.toml", status=1)
        self.assertIn("but it is (y = num, x = num)", refused.stderr)

    def test_the_library_sums_and_smooths_lists_as_it_does_vectors(self) -> None:
        blocks = ("collectSum(hops, x), collectMean(hops, x), multiPathSum(hops, x), learnedSum(hops, x, 2),"
                  "weightedMultiPathSum(hops, x, 2), lowPass(x, 0.25), alignment(x)")
        vector, named, listed = (self.result(f"val hops = hopDistance(mid() == 0)\nval x = {x}\n({blocks})", "",
                                             "--set", "duration=8")
                                 for x in ("(mid(), time())", "(a = mid(), b = time())", "[mid(), time()]"))
        self.assertEqual(listed, vector)
        self.assertEqual([list(each.values()) for each in json.loads(named)], json.loads(vector))

    def test_holes_observe_and_choose_them_and_params_are_tuned(self) -> None:
        self.write("program.agg", LEARNER)
        self.write("scenario.toml", ROW + 'metrics.miss = { value = "miss" }')
        experiment = 'program = "program.agg"\nscenarios = ["scenario.toml"]\nscore = "miss"\n'
        self.write("tune.toml", experiment + "learner.episodes = 400")
        tuned = self.shoal("tune", "tune.toml").stdout.splitlines()[-1]
        self.assertRegex(tuned, r"^aim = \{ z = \S+, a = \S+ \}$")
        sample, = self.simulate(LEARNER, ROW + f'metrics.miss = {{ value = "miss" }}\nparams.{tuned}')
        self.assertLess(sample["metrics"]["miss"], 0.1)

        self.write("train.toml", experiment + 'hole = "steer"\nlearner = { algorithm = "cma-es", episodes = 40 }')
        self.shoal("train", "train.toml", "-o", "policy.json")
        policy = self.read("policy.json")
        self.assertRegex(policy, r'(?s)"me\.odd".*"me\.id"')
        done = self.shoal("run", "program.agg", "-s", "scenario.toml", "--bind", "steer=policy.json")
        self.assertNotIn("warning", done.stderr)

        self.write("program.agg", LEARNER.replace("(z = 0, a = 0) in (z = -2, a = -1)..2", "(a = 0, z = 0)")
                   .replace("(z = 1, a = -0.5)", "(a = -0.5, z = 1)"))
        self.write("scenario.toml", ROW)
        binding = ("run", "program.agg", "-s", "scenario.toml", "--bind", "steer=policy.json")
        self.assertIn("the components are in the order z, a in the policy, but a, z in the hole",
                      self.shoal(*binding, status=1).stderr)
        self.write("policy.json", policy.replace('["z","a"]', '["z","z"]'))
        self.assertIn("a name of its own for each component", self.shoal(*binding, status=1).stderr)

    def test_patterns_of_records_can_stand_around_state(self) -> None:
        program = "".join(f"val (n = n{i}) = (n = rep({i}) {{ x => x }})\n" for i in range(9))
        sample, = self.simulate(program + " + ".join(f"n{i}" for i in range(9)), ROW)
        self.assertEqual(set(harness.results(sample).values()), {36})

    def test_the_repl_sets_a_table_to_a_record(self) -> None:
        self.write("scenario.toml", ROW + "sensors.v = { y = 1, x = 2 }")
        session = 'val v = sense("v", (y = 0, x = 0))\n:set 1 v = (x = 7, y = 8)\n:step 1\nv\n'
        self.assertIn("(y = 8, x = 7)", self.shoal("repl", "-s", "scenario.toml", stdin=session).stdout)

    def test_the_repl_keeps_records_of_fields_and_named_imports(self) -> None:
        self.write("scenario.toml", ROW)
        self.write("one.agg", "def twice(x) = 2 * x")
        self.write("two.agg", "def twice(x) = 20 * x")
        session = ('import "one.agg" as f\nval r = (own = f.twice(mid() + 1), heard = nbr(mid()))\n:step 2\n'
                   'val seen = (r with heard = sumHoodPlus(r.heard))\n:step 2\nseen\n'
                   'import "two.agg" as f\n:step 3\nseen\n:save kept.agg\n')
        shown = self.shoal("repl", "-s", "scenario.toml", stdin=session).stdout
        self.assertIn("(own = 2, heard = 1)", shown)
        self.assertIn("(own = 40, heard = 0)", shown)
        self.assertIn('import "two.agg" as f\n', self.read("kept.agg"))

    def test_named_imports_keep_their_names_apart(self) -> None:
        self.write("a.agg", "param gain = 2\nval base = (x = 1)\ndef size(v) = gain * v\ndef only() = 1")
        self.write("b.agg", "def size(v) = counter() * 100 * v")
        program = """import "a.agg" as a
                     import "b.agg" as as
                     import "a.agg"
                     def inner(a) = a.size
                     (a.size(1), as.size { 1 }, a.base.x, inner((size = 7)), map([1], a.size), only())"""
        self.assertEqual(self.result(program, "params.gain = 5"), "[5, 300, 1, 7, [5], 1]")


if __name__ == "__main__":
    harness.main()
