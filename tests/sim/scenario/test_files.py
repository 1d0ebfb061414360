"""Scenarios, tables and GraphML, saved in the ways that people and programs save them."""
import math
import random

import harness
from harness import ShoalTest, dijkstra, links_within, positions, results

GRADIENT = 'share(infinity) { g => mux(sense("source")) { 0 } { minHoodPlus(g + nbrRange()) } }\n'
READINGS = '(sense("source"), sense("level"))\n'
BY_RANGE = 'duration = 9\n[network]\nlayout = "file"\npath = "nodes.csv"\nrange = 3\n'
CLEAN = "id,x,y,source,level\n7,0,0,true,0.5\n3,1.5,-2,false,20\n12,1.5,0.25,false,-1.125\n"


class Tables(ShoalTest):
    def rows(self, table: str, settings: str = "") -> dict[int, list[object]]:
        self.write("nodes.csv", table)
        (sample,) = self.simulate(READINGS, BY_RANGE + settings)
        return {device["id"]: [device["x"], device["y"], *device["result"]] for device in sample["devices"]}

    def test_each_form_gives_the_clean_values(self) -> None:
        lines = CLEAN.splitlines()
        rows = [line.split(",") for line in lines]
        german = CLEAN.replace(",", ";").replace(".", ",")
        forms = {
            "clean": CLEAN,
            "byte-order mark": "\ufeff" + CLEAN,
            "CRLF": CLEAN.replace("\n", "\r\n"),
            "CR": CLEAN.replace("\n", "\r"),
            "no last newline": CLEAN.rstrip(),
            "blank lines": "\n\n" + CLEAN.replace("\n", "\n \n\n"),
            "empty rows": CLEAN.replace("\n", "\n,,,,\n"),
            "semicolons": CLEAN.replace(",", ";"),
            "semicolons and decimal commas": german,
            "tabs and decimal commas": german.replace(";", "\t"),
            "quoted decimal commas": "".join('"' + line.replace(";", '","') + '"\n' for line in german.splitlines()),
            "tabs": CLEAN.replace(",", "\t"),
            "spaces": CLEAN.replace(",", " "),
            "aligned": "".join(" ".join(f"{cell:>8}" for cell in row) + " \t\n" for row in rows),
            "spaces after commas": CLEAN.replace(",", ", "),
            "capitals": CLEAN.upper(),
            "another order": "".join(",".join(reversed(row)) + "\n" for row in rows),
            "extra columns": "".join(f"{line},{note}\n"
                                     for line, note in zip(lines, ["note", '"a, ""b""\nc"', "1", "2"])),
            "an unnamed index": "".join(f"{index or ''},{line}\n" for index, line in enumerate(lines)),
            "trailing separators": CLEAN.replace("\n", ",\n"),
            "a title": 'The id x y of each 5" mote\nExported,today\n\n' + CLEAN,
            "a sep line": "sep=;\n" + german,
            "comments": "# " + CLEAN.replace("\n3", '\n# the 5" mote, moved\n3'),
            "other spellings of numbers": CLEAN.replace("7,", "7.0,").replace("-2", "\u22122e0").replace("20", "+20"),
        }
        wanted = {3: [1.5, -2, False, 20], 7: [0, 0, True, 0.5], 12: [1.5, 0.25, False, -1.125]}
        for name, table in forms.items():
            with self.subTest(name):
                self.assertEqual(self.rows(table), wanted)

    def test_the_decimal_mark_comes_from_other_cells_or_from_the_scenario(self) -> None:
        header = "id;x;y;source;level\n"
        self.assertEqual(self.rows(header + "1;1,250;0;true;1\n")[1][0], 1.25)
        self.assertEqual(self.rows(header + "1;1.250;0.5;true;1\n")[1][0], 1.25)
        self.assertEqual(self.rows(header + "1;1.250;0;true;1\n", 'decimal = "."\n')[1][0], 1.25)

    def test_cells_override_the_sensors_and_take_their_types(self) -> None:
        table = "id,x,y,Source,level\n0,0,0,1,007\n1,1,0,,\n2,2,0,No,12\n"
        found = self.rows(table, '[sensors]\nsource = true\nlevel = "none"\n')
        self.assertEqual([row[2:] for row in found.values()], [[True, "007"], [True, "none"], [False, "12"]])

    def test_a_sensor_finds_its_column_in_any_case(self) -> None:
        self.write("nodes.csv", "id,x,y,ISHOT\n1,0,0,TRUE\n")
        self.assertEqual(results(self.simulate('sense("isHot", false)', BY_RANGE)[0]), {1: True})
        (sample,) = self.simulate('sense("isHot")', BY_RANGE + '[oracles.hot]\nsum_of = "IsHot"\n[metrics]\nm = "hot"')
        self.assertEqual((results(sample), sample["metrics"]), ({1: True}, {"m": 1}))

    def test_the_largest_id_is_exact(self) -> None:
        self.assertEqual(list(self.rows(f"id,x,y,source,level\n{2**53},0,0,true,1\n")), [2**53])

    def test_renamed_columns_give_dijkstras_distances(self) -> None:
        draw = random.Random(1)
        places = {mote: (draw.randrange(80) / 2, draw.randrange(60) / 2) for mote in range(1, 55)}
        self.write("data/motes.txt", "moteid x_m y_m\n" + "".join(f"{m} {x} {y}\n" for m, (x, y) in places.items()))
        self.write("data/lab.toml", """
            [network]
            layout = "file"
            path = "motes.txt"
            columns = { id = "moteid", x = "X_m", y = "y_m" }
            range = 8
            [sensors]
            source = false
            [[events]]
            at = 0
            devices = [16]
            set = { source = true }""")
        (sample,) = self.simulate(GRADIENT, None, "-s", "data/lab.toml")
        self.assertEqual(positions(sample), places)
        self.assert_close(results(sample), dijkstra(links_within(places, 8), [16]))

    def test_links_go_both_ways_and_default_to_the_distance(self) -> None:
        self.write("nodes.csv", CLEAN)
        self.write("links.csv", "To;From;Length\n7;12;4,5\n12;7;4,5\n3;12;\n3;3;1\n")
        (sample,) = self.simulate(GRADIENT, BY_RANGE.replace("range = 3", 'links = "links.csv"'))
        self.assertEqual(results(sample), {7: 0, 12: 4.5, 3: 6.75})

    def test_links_with_lengths_need_no_positions(self) -> None:
        self.write("nodes.csv", "id,source\n1,true\n2,false\n")
        self.write("links.csv", "from,to,length\n2,1,8\n")
        (sample,) = self.simulate(GRADIENT, BY_RANGE.replace("range = 3", 'links = "links.csv"'))
        self.assertEqual(results(sample), {1: 0, 2: 8})


NETWORKX = """<?xml version='1.0' encoding='utf-8'?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
  <key id="d2" for="edge" attr.name="weight" attr.type="double" />
  <key id="d1" for="edge" attr.name="weight" attr.type="long" />
  <key id="d0" for="node" attr.name="source" attr.type="boolean"><default>False</default></key>
  <graph edgedefault="undirected">
    <node id="gate"><data key="d0">True</data></node>
    <node id="R&amp;D" />
    <node id="7" />
    <edge source="gate" target="R&amp;D"><data key="d1">2</data></edge>
    <edge source="7" target="R&amp;D"><data key="d2">0.5</data></edge>
  </graph>
</graphml>
"""
GEPHI = """<?xml version="1.0" encoding="UTF-8"?><graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key attr.name="label" attr.type="string" for="node" id="label"/>
<key attr.name="Edge Label" attr.type="string" for="edge" id="edgelabel"/>
<key attr.name="weight" attr.type="double" for="edge" id="weight"/>
<key attr.name="x" attr.type="float" for="node" id="x"/>
<key attr.name="y" attr.type="float" for="node" id="y"/>
<graph edgedefault="directed">
<node id="11.0"><data key="label">12</data><data key="x">-3.0</data><data key="y">4.0</data></node>
<node id="4"><data key="label"><![CDATA[<b>]]></data><data key="x">0.0</data><data key="y">0.0</data></node>
<node id="5"><data key="x">1.0</data><data key="y">0.0</data></node>
<edge id="0" source="11.0" target="4"><data key="weight">1.0</data></edge>
</graph>
</graphml>
"""


class Graphml(ShoalTest):
    SCENARIO = 'duration = 9\n[network]\nlayout = "file"\npath = "net.graphml"\n'
    SOURCE_AT_4 = "[sensors]\nsource = false\n[[events]]\nat = 0\ndevices = [4]\nset = { source = true }\n"

    def test_named_nodes_are_numbered_in_order_and_weights_stand_for_lengths(self) -> None:
        for text in (NETWORKX, "\ufeff" + NETWORKX.replace("\n", "\r\n"), NETWORKX.replace("\n", "")):
            self.write("net.graphml", text)
            (sample,) = self.simulate(GRADIENT, self.SCENARIO)
            self.assertEqual([(device["id"], device["name"], device["result"]) for device in sample["devices"]],
                             [(0, "gate", 0), (1, "R&D", 2), (2, "7", 2.5)])

    def test_events_and_programs_can_use_the_names(self) -> None:
        self.write("net.graphml", NETWORKX)
        (sample,) = self.simulate('sense("name")', self.SCENARIO + '[[events]]\nat = 1\ndevices = ["7"]\nalive = false')
        self.assertEqual(results(sample), {0: "gate", 1: "R&D"})

    def test_positions_give_the_lengths_unless_the_scenario_says_otherwise(self) -> None:
        self.write("net.graphml", GEPHI)
        for settings, wanted in (("", {4: 0, 5: math.inf, 11: 5}),
                                 ('columns = { length = "weight" }\n', {4: 0, 5: math.inf, 11: 1}),
                                 ("range = 2\n", {4: 0, 5: 1, 11: math.inf})):
            (sample,) = self.simulate(GRADIENT, self.SCENARIO + settings + self.SOURCE_AT_4)
            self.assert_close(results(sample), wanted)

    def test_attributes_are_sensors_of_their_stated_types(self) -> None:
        self.write("net.graphml", GEPHI)
        (sample,) = self.simulate('sense("label", "none")', self.SCENARIO)
        self.assertEqual(results(sample), {4: "<b>", 5: "none", 11: "12"})


class Scenarios(ShoalTest):
    LINE = "duration = 3\n[network]\ncolumns = 3\nrows = 1\n[sensors]\nlevel = 1\n[[events]]\nat = 1\nset.level = 2\n"

    def test_each_form_gives_the_clean_result(self) -> None:
        for text in (self.LINE, "\ufeff" + self.LINE, self.LINE.replace("\n", "\r\n\r\n"), self.LINE.rstrip()):
            self.assertEqual(results(self.simulate('sense("level")', text)[0]), {0: 2, 1: 2, 2: 2})

    def test_overrides_reach_tables_items_and_new_keys(self) -> None:
        overrides = ["network.columns=2", "events.0.set.level=7", "sensors.room=a b", "params.wind=[1, 2]",
                     "rounds.schedule=sync", "network.columns=1"]
        (sample,) = self.simulate('param wind = (0, 0)\n(sense("level"), sense("room"), wind._2)', self.LINE,
                                  *(f"--set={override}" for override in overrides))
        self.assertEqual(results(sample), {0: [7, "a b", 2]})

    def test_an_array_is_a_list_unless_a_default_makes_it_a_tuple(self) -> None:
        (sample,) = self.simulate('(sense("wind", (0, 0)) * 2, sense("stops")[1])', self.LINE,
                                  "--set", "sensors.wind=[1, 2.5]", "--set", "sensors.stops=[3, 4]")
        self.assertEqual(results(sample)[0], [[2, 5], 4])

    def test_the_default_scenario_keeps_its_corners_at_any_size(self) -> None:
        for arguments, count in (((), 100), (("--set", "network.rows=3"), 30)):
            (sample,) = self.simulate('(sense("source"), sense("target"))', None, *arguments)
            self.assertEqual(sample["time"], 60)
            self.assertEqual(results(sample), {device: [device == 0, device == count - 1] for device in range(count)})

    def test_the_seed_option_is_the_seed_key(self) -> None:
        by_option, by_key, other = (self.simulate("random()", self.LINE, *arguments)
                                    for arguments in (("--seed", "010"), ("--set", "seed=10"), ("--seed", 8)))
        self.assertEqual(by_option, by_key)
        self.assertNotEqual(by_option, other)


class Limits(ShoalTest):
    def assert_limit(self, within: dict[str, str], past: dict[str, str], words: str) -> None:
        self.write("program.agg", "1")
        for files, status in ((within, 0), (past, 1)):
            for name, text in files.items():
                self.write(name, text)
            done = self.shoal("check", "program.agg", "-s", "scenario.toml", status=status)
        self.assertIn(words, done.stderr)

    def test_size_of_a_scenario(self) -> None:
        self.assert_limit({"scenario.toml": "#" * 2**22}, {"scenario.toml": "#" * (2**22 + 1)}, "limit of 4 MiB")

    def test_depth_of_a_scenario(self) -> None:
        def nested(depth: int) -> dict[str, str]:
            return {"scenario.toml": "sensors.a = " + "[" * depth + "]" * depth}

        def dotted(parts: int) -> dict[str, str]:
            return {"scenario.toml": "sensors" + '."a,\\"="' * (parts - 1) + " = 1"}

        for depth in (32, 100_000):
            self.assert_limit(nested(31), nested(depth), "limit of 32")
        for parts in (33, 300_000):
            self.assert_limit(dotted(32), dotted(parts), "limit of 32")

    def test_devices(self) -> None:
        grid = "duration = 1\nnetwork = { columns = %d, rows = 1 }\nlimits.devices = 50"
        self.assert_limit({"scenario.toml": grid % 50}, {"scenario.toml": grid % 51}, "limit of 50")
        grid = "network = { columns = %d, rows = 1 }\nlimits.memory_gib = 1000"
        self.assert_limit({"scenario.toml": grid % 10**7}, {"scenario.toml": grid % (10**7 + 1)}, "limit of 10000000")

    def test_periods(self) -> None:
        self.assert_limit({"scenario.toml": "duration = 134217728"}, {"scenario.toml": "duration = 134217729"},
                          "periods")

    def test_columns(self) -> None:
        def table(columns: int) -> str:
            return "id,x,y" + "".join(f",c{n}" for n in range(3, columns)) + "\n" + ",".join("0" * columns)

        self.assert_limit({"scenario.toml": BY_RANGE, "nodes.csv": table(1024)}, {"nodes.csv": table(1025)},
                          "limit of 1024")

    def test_lines_above_the_header(self) -> None:
        self.assert_limit({"scenario.toml": BY_RANGE, "nodes.csv": "title\n" * 100 + CLEAN},
                          {"nodes.csv": "title\n" * 101 + CLEAN}, "header")

    def test_size_of_a_network_file(self) -> None:
        self.write("program.agg", "1")
        for name, mebibytes in (("nodes.csv", 512), ("nodes.graphml", 128)):
            with self.write(name, "").open("wb") as sparse:
                sparse.truncate(mebibytes * 2**20 + 1)
            done = self.shoal("check", "program.agg", "--set", f"network.path={name}", status=1)
            self.assertIn(f"limit of {mebibytes} MiB", done.stderr)


if __name__ == "__main__":
    harness.main()
