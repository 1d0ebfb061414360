"""Three dimensions, degrees, one-way links and edge lists, as users write them."""
import math

import harness
from harness import ShoalTest, results

RANGES = "toMap(nbrRange())"
GRADIENT = "gradient(mid() == 0)"
SOLID = "duration = 9\n[network]\ndimensions = 3\n"
FILE = 'duration = 9\n[network]\npath = "t.csv"\n'
ALONE = 'duration = 9\n[network]\nlinks = "l.txt"\n'
GRAPH = 'duration = 9\n[network]\npath = "g.graphml"\n'
# Along the equator of WGS 84, and from there to a pole.
DEGREE = 6378137 * math.pi / 180
QUARTER_MERIDIAN = 10_001_965.729


def graphml(nodes: list[dict[str, object]], edges: str, default: str = "undirected", crs: str = "") -> str:
    keys = "".join(f'<key id="{name}" for="node" attr.name="{name}"/>' for name in nodes[0])
    keys += '<key id="c" for="graph" attr.name="crs"/><key id="w" for="edge" attr.name="weight"/>'
    rows = ["".join(f'<data key="{name}">{value}</data>' for name, value in node.items()) for node in nodes]
    body = "".join(f'<node id="{number}">{row}</node>\n' for number, row in enumerate(rows))
    return (f'<graphml>{keys}\n<graph edgedefault="{default}">\n{body}{edges}<data key="c">{crs}</data>'
            "</graph></graphml>")


EDGE = '<edge source="0" target="1"/>'
EQUATOR: list[dict[str, object]] = [{"Longitude": 0, "Latitude": 0}, {"Longitude": 1, "Latitude": 0}]
XY: list[dict[str, object]] = [{"x": 0, "y": 0}, {"x": 1, "y": 0}]


class SpaceTest(ShoalTest):
    def last(self, program: str, scenario: str) -> dict[int, object]:
        return results(self.simulate(program, scenario)[-1])

    def heard(self, scenario: str) -> dict[tuple[int, int], float]:
        """The length of each link from a sender to a receiver."""
        return {(sender, receiver): length for receiver, entries in results(self.simulate(RANGES, scenario)[-1]).items()
                for sender, length in entries if sender != receiver}


class ThreeDimensions(SpaceTest):
    def test_a_grid_runs_layer_by_layer(self) -> None:
        grid = SOLID + "columns = 3\nrows = 2\nlayers = 4\nspacing = 2\nrange = 2\n"
        places = [[2 * x, 2 * y, 2 * z] for z in range(4) for y in range(2) for x in range(3)]
        self.assertEqual(self.last("position()", grid), dict(enumerate(places)))
        self.assertEqual(self.last(GRADIENT, grid), {n: sum(place) for n, place in enumerate(places)})

    def test_a_random_layout_fills_its_box_and_links_by_true_distance(self) -> None:
        box = SOLID + 'layout = "random"\ndevices = 200\nwidth = 3\nheight = 4\ndepth = 20\nrange = 1.5\n'
        places = results(self.simulate("position()", box)[-1])
        for axis, side in enumerate([3, 4, 20]):
            along = [place[axis] for place in places.values()]
            self.assertTrue(0 <= min(along) < 0.05 * side and 0.95 * side < max(along) <= side)
        self.assertEqual(set(self.heard(box)), {(a, b) for a in places for b in places
                                                if a != b and math.dist(places[a], places[b]) <= 1.5})

    def test_a_renamed_column_and_an_event_give_heights(self) -> None:
        self.write("t.csv", "id,x,y,floor\n0,0,0,0\n1,2,3,6\n2,0,0,50")
        scenario = FILE + 'dimensions = 3\nrange = 7\ncolumns = { z = "floor" }\n'
        self.assertEqual(self.heard(scenario), {(0, 1): 7, (1, 0): 7})
        moved = scenario + "[[events]]\nat = 1\ndevices = [2]\nmove = [0, 0, -4]"
        self.assertEqual(self.last("sumHoodPlus(nbrVector())", moved), {0: [2, 3, 2], 1: [-2, -3, -6], 2: [0, 0, 4]})

    def test_waypoints_fill_the_box_at_the_given_speed(self) -> None:
        box = ('duration = 200\n[rounds]\nschedule = "sync"\n[mobility]\nmodel = "waypoint"\nspeed = 2\n[network]\n'
               'dimensions = 3\nlayout = "random"\ndevices = 3\nwidth = 5\nheight = 5\ndepth = 40\nrange = 1')
        track = [results(sample)[0] for sample in self.simulate("position()", box, "--every", 1)]
        steps = sorted(math.dist(a, b) for a, b in zip(track, track[1:]))
        self.assertAlmostEqual(steps[len(steps) // 2], 2)
        self.assertAlmostEqual(steps[-1], 2)
        heights = [z for _, _, z in track]
        self.assertTrue(0 <= min(heights) < 10 and 30 < max(heights) <= 40)

    def test_the_swarm_blocks_work_upwards(self) -> None:
        column = SOLID + "columns = 1\nrows = 1\nlayers = 3\nrange = 1\n"
        blocks: dict[str, list[float]] = {
            "separation(2)": [-0.5, 0, 0.5], "cohesion()": [1, 0, -1], "alignment(position())": [0.5, 1, 1.5],
            "goTo((0, 0, 1.5))": [1, 0.5, -0.5], f"followGradient({GRADIENT})": [0, -1, -1]}
        for block, climbs in blocks.items():
            self.assertEqual(self.last(block, column), {n: [0, 0, z] for n, z in enumerate(climbs)}, block)

    def test_vector_has_the_network_s_dimensions(self) -> None:
        self.assertEqual(self.last("vector(1, 2, 3)", "duration = 1")[0], [1, 2])
        self.assertEqual(self.last("vector(1, 2, 3)", SOLID)[0], [1, 2, 3])

    def test_check_and_the_repl_compile_for_the_scenario(self) -> None:
        self.write("s.toml", SOLID + "columns = 2\nrows = 1\n")
        self.write("high.agg", "position()._3")
        self.shoal("check", "high.agg", status=1)
        self.shoal("check", "high.agg", "-s", "s.toml")
        typed = ":move 1 0 0 1.25\n100 * position()._3 + 4 * sumHood(nbrVector())._3\n"
        self.assertRegex(self.shoal("repl", "-s", "s.toml", stdin=typed).stdout, r"\b120\b")


class Degrees(SpaceTest):
    def test_lengths_are_metres_over_the_date_line_and_to_a_pole(self) -> None:
        self.write("t.csv", "id,Lat,Lng\n0,0,179.5\n1,0,-179.5\n2,90,0")
        lengths = self.heard(FILE + "range = 2e7")
        self.assertAlmostEqual(lengths[0, 1], DEGREE, places=3)
        self.assertAlmostEqual(lengths[2, 0], QUARTER_MERIDIAN, places=2)
        near = FILE + "range = 2e5"
        east, north = results(self.simulate("sumHoodPlus(nbrVector())", near)[-1])[0]
        self.assertLess(math.dist((east, north), (DEGREE, 0)), 0.001)

    def test_results_show_degrees_and_programs_see_metres(self) -> None:
        self.write("t.csv", "id,x,y\n0,-10.001,0\n1,-9.999,0")
        (sample,) = self.simulate("position()", FILE + 'range = 300\ncoordinates = "degrees"')
        self.assertEqual(harness.positions(sample), {0: (-10.001, 0), 1: (-9.999, 0)})
        self.assertLess(math.dist(results(sample)[1], (DEGREE / 1000, 0)), 0.001)

    def test_the_repl_moves_by_degrees(self) -> None:
        self.write("t.csv", "id,lon,lat\n0,0,0\n1,50,50")
        self.write("s.toml", FILE + "range = 300")
        done = self.shoal("repl", "-s", "s.toml", stdin=":move 1 0.002 0\nround(maxHood(norm(nbrVector())))\n")
        self.assertIn("223", done.stdout)

    def test_graphml_with_longitudes_and_latitudes(self) -> None:
        self.write("g.graphml", graphml(EQUATOR, EDGE))
        self.assertAlmostEqual(self.heard(GRAPH)[0, 1], DEGREE, places=3)
        self.assertEqual(self.last('sense("longitude")', GRAPH), {0: 0, 1: 1})
        self.assertEqual(self.heard(GRAPH + 'coordinates = "plane"')[0, 1], 1)
        self.write("g.graphml", graphml(EQUATOR, '<edge source="0" target="1"><data key="w">4</data></edge>'))
        self.assertEqual(self.heard(GRAPH)[0, 1], 4)
        self.assertAlmostEqual(self.heard(GRAPH + 'coordinates = "degrees"')[0, 1], DEGREE, places=3)

    def test_x_and_y_are_flat_until_the_scenario_says_otherwise(self) -> None:
        self.write("g.graphml", graphml(XY, EDGE, crs="epsg:4326"))
        self.assertEqual(self.heard(GRAPH)[0, 1], 1)
        self.assertAlmostEqual(self.heard(GRAPH + 'coordinates = "degrees"')[0, 1], DEGREE, places=3)


class Links(SpaceTest):
    def test_each_form_of_an_edge_list(self) -> None:
        forms = ["1 2 2.5\n2 30\n", "1\t2\t2.5\r\n2\t30\r\n", "\ufeff1,2,2.5\n2,30,\n", "1;2;2,5\n2;30;1",
                 "1 2 2,5\n2 30", "  1   2\t2.5\n\n  2  30 # the last\n", "%a graph\n% 2 3 3\n1 2 2.5\n#3 4\n2 30 1\n",
                 "# Links from one to another\n# FromNodeId\tToNodeId\n1\t2\t2.5\n2\t30\t1\n30\t30\t1\n",
                 "1 2 {'colour': 'red', 'weight': 2.5}\n2 30 {}\n", "1 2 {'weight': 9, 'length': 2.5}\n2 30 {}\n",
                 "from,to,length\n1,2,2.5\n2,30,", "Source,Target,Type,Weight\n1,2,Directed,2.5\n2,30,Directed,1",
                 "# length to from\n2.5 2 1\n1 30 2", "My links\n\nsrc,dst,length\n1,2,2.5\n2,30,1",
                 "#,from,to,length\n1,1,2,2.5\n2,2,30,1", "% from to\n1 2 2.5\n2 30 1",
                 "# length,from,to\n2.5,1,2,\n1,2,30,",
                 ",a,b,weight\n0,1,2,2.5\n1,2,30,1", "# edges from a to b\nfrom to length\n1 2 2.5\n2 30 1",
                 "1.0e+00 2.0e+00 2.5e+00\n2.0e+00 3.0e+01 1.0e+00\n", '"1","2","2.5"\n"2","30",""']
        for form in forms:
            self.write("l.txt", form)
            self.assertEqual(self.heard(ALONE + "directed = true"), {(1, 2): 2.5, (2, 30): 1}, form)
        self.write("l.txt", "9 2 1 2.5\n9 30 2 1")
        self.assertEqual(self.heard(ALONE + 'columns = ["", "to", "from", "length"]'),
                         {(1, 2): 2.5, (2, 1): 2.5, (2, 30): 1, (30, 2): 1})

    def test_an_edge_list_may_name_its_devices(self) -> None:
        for form in ["New York,source\nsource,target\n", 'from to\n"New York" source\nsource target']:
            self.write("l.txt", form)
            self.assertEqual(self.last(f'(sense("name"), {GRADIENT})', ALONE),
                             {0: ["New York", 0], 1: ["source", 1], 2: ["target", 2]})

    def test_links_add_to_a_grid(self) -> None:
        self.write("l.txt", "0 4 0.5")
        for layout in ['layout = "grid"\n', ""]:
            self.assertEqual(self.last(GRADIENT, ALONE + layout + "columns = 5\nrows = 1"),
                             {0: 0, 1: 1, 2: 2, 3: 1.5, 4: 0.5})

    def test_a_joined_link_of_an_edge_list_has_the_length_1(self) -> None:
        self.write("l.txt", "0 1 5\n1 2 5")
        self.assertEqual(self.last(GRADIENT, ALONE + "[[events]]\nat = 0\njoin = [[0, 2]]"), {0: 0, 1: 5, 2: 1})

    def test_graphml_says_which_edges_go_one_way(self) -> None:
        nodes: list[dict[str, object]] = [{"x": x, "y": 0} for x in range(3)]
        for default, other, wanted in [("directed", "false", {(0, 1), (1, 2), (2, 1)}),
                                       ("undirected", "true", {(0, 1), (1, 0), (1, 2)})]:
            self.write("g.graphml", graphml(nodes, EDGE + f'<edge source="1" target="2" directed="{other}"/>', default))
            self.assertEqual(set(self.heard(GRAPH + "directed = true")), wanted)
            self.assertEqual(len(self.heard(GRAPH)), 4)

    def test_keep_connected_ignores_direction(self) -> None:
        self.write("l.txt", "0 1\n2 1\n2 3")
        for seed in range(6):
            scenario = f"seed = {seed}\n{ALONE}directed = true\n[[events]]\nat = 1\npick = 1\nkeep_connected = true\n"
            self.assertIn(set(self.last("1", scenario + "alive = false")), [{0, 1, 2}, {1, 2, 3}])


class Messages(ShoalTest):
    def told(self, scenario: str, content: str = "", program: str = "1", *, status: int = 0) -> str:
        self.write("program.agg", program)
        self.write("s.toml", scenario)
        for name in ("t.csv", "l.txt", "g.graphml"):
            self.write(name, content)
        return self.shoal("run", "program.agg", "-s", "s.toml", "--format", "none", status=status).stderr

    def test_faulty_spaces_and_edge_lists_are_refused(self) -> None:
        near = FILE + "range = 1\n"
        move = "[[events]]\nat = 1\nmove = "
        cases = [("network.dimensions = 4",), ("network.layers = 2",), ('network.coordinates = "degree"',),
                 (SOLID + move + "[1, 2]",), (move + "[1, 2, 3]",),
                 ('network.coordinates = "degrees"\n' + move + "[10, 95]",),
                 (SOLID + '[mobility]\nmodel = "program"', "", 'output("velocity", (1, 2)); 1'),
                 ("", "", 'vector(1, 2, "3")'),
                 (near + "dimensions = 3", "id,x,y,height\n1,0,0,0"),
                 (near, "id,lat,lon\n1,34,-118\n2,-118,34"), (near, "id,lat,lon\n1,34,400"), (near, "id,lat,lon\n1,,4"),
                 (near + 'coordinates = "degrees"\ncolumns = { x = "lat", y = "lon" }', "id,lat,lon\n1,3,4"),
                 (ALONE + "range = 1", "1 2"), (ALONE, ""), (ALONE, "# nothing\n"), (ALONE, "1 2\n3\n"),
                 (ALONE, "1 2 3 4"), (ALONE, "1 2 -3"), (ALONE, "1 2\n2 3.5"), (ALONE, "1 2\n2 3\n3 x"),
                 (ALONE, "1,2,#N/A"), (ALONE, "a,b\nb,NA"),
                 (ALONE, "a,b,c\n1,2,3"), (ALONE + 'layout = "grid"', "1 100"),
                 (ALONE, "<graphml/>"), (FILE, "# Two links\n1 2\n2 3"), (near, "index,sensor_id,lat,lon\n0,7,3,4")]
        self.assert_snapshot("space", "".join(f"--- {case!r}\n{self.told(*case, status=1)}" for case in cases))

    def test_what_may_be_misread_gets_a_warning(self) -> None:
        near = FILE + "range = 1\n"
        heights, renamed = "id,x,y,Z\n1,0,0,5", near + 'columns = { x = "lon", y = "lat" }\n'
        cases = [(near, heights), (renamed, "id,lat,lon\n1,3,4"), (GRAPH, graphml(XY, EDGE, crs="WGS 84")),
                 (GRAPH, graphml([EQUATOR[0], {"Longitude": 1}], EDGE)),
                 (ALONE, "one other\na b\nb c"), (ALONE, "from,to,cost\n1,2,5"),
                 (ALONE, "Oslo,New York\nnew\u00a0york,Oslo")]
        told = [self.told(*case) for case in cases]
        self.assertTrue(all("warning" in text for text in told))
        self.assert_snapshot("space-warnings", "".join(told))
        for quiet in [(near + "dimensions = 2", heights), (near, heights, 'sense("z")'),
                      (renamed + 'coordinates = "plane"', "id,lat,lon\n1,3,4"), (near, "id,lat,lon\n1,3,4"),
                      (GRAPH, graphml(XY, EDGE, crs="+proj=utm +zone=31 +datum=WGS84")), (ALONE, "a b\nb c")]:
            self.assertEqual(self.told(*quiet), "", quiet)


if __name__ == "__main__":
    harness.main()
