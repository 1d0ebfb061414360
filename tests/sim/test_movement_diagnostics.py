"""Each message about a trace, a street map or an obstacle, beside the input that causes it."""
import json

import harness
from sim.maps import gpx, street_map

HEADER = "time,id,x,y\n"
TRACE = 'network.range = 1\n[mobility]\nmodel = "trace"\npath = "input"\n'
STREETS = '[mobility]\nmodel = "streets"\npath = "input"\nspeed = 1\n'
ROAD = {0: (0, 0), 1: (9, 0)}
SQUARE = [[0, 0], [9, 0], [9, 9], [0, 9]]


def times(*cells: str) -> str:
    return HEADER + "".join(f'"{cell}",1,0,0\n' for cell in cells)


def polygon(*rings: list) -> str:
    return json.dumps({"type": "Feature", "geometry": {"type": "Polygon", "coordinates": rings}})


class Diagnostics(harness.ShoalTest):
    def check(self, snapshot: str, cases: list[tuple[str, str]], status: int = 1) -> None:
        self.write("program.agg", "0")
        text = ""
        for scenario, content in cases:
            self.write("s.toml", scenario)
            self.write("input", content)
            done = self.shoal("run", "program.agg", "-s", "s.toml", status=status)
            text += f"--- {content if 0 < len(content) < 200 else scenario!r}\n{done.stderr}"
        self.assert_snapshot(snapshot, text)

    def test_faulty_traces_are_refused(self) -> None:
        fix = ("2024-03-09T14:30:00Z", 2, 48, 0)
        long, short = ([(f"2024-03-09T14:30:0{second}Z", 2, 48, 0) for second in pair] for pair in [(0, 9), (3, 4)])
        self.write("n.csv", "id\n1\n2")
        self.check("traces", [(TRACE, table) for table in [
            HEADER, "id,x,y\n1,0,0", "time,id\n0,1", times("01/02/2024 10:00"), times("10:30"), times("0.5", "1,250"),
            times("2024-03-09T10:00:00Z", "2024-03-09T10:00:01"), times("5", "2024-03-09"),
            times("23:59:59", "00:00:01"), times("2023-02-29T10:00:00"), times(""), times("1e300"),
            times("1", "2", "1.0"), times("2024-03-09T10:00Z", "2024-03-09T11:00+01:00"),
            "time,id,lat,lon\n0,1,0,0\n1,1,90.5,0",
            HEADER + "0,1,0,0\n0,2,0,0\n0,Total,0,0", HEADER + "0,ann,0,0\n0,NA,0,0", HEADER + "0,1,NA,0",
            "<gpx><wpt/></gpx>", '<gpx><trk><trkseg><trkpt lat="1" lon="2"/></trkseg></trk></gpx>',
            gpx({"ann": [fix, fix]}), gpx({None: [(fix[0], 2, -91, 0)]}), "<?xml version='1.0'?><kml/>"]] + [
            ("network.rows = 1\n" + TRACE, HEADER + "0,10,0,0"), (TRACE.replace("network.range = 1\n", ""), times("1")),
            (TRACE + "start = 5", times("2024-03-09")), (TRACE + "start = -1e300", times("1", "2")),
            (TRACE + "speed = 1", times("1")),
            ("network.range = 1\n" + '[[mobility]]\nmodel = "trace"\npath = "input"\n' * 2, times("1")),
            (TRACE, gpx({"ann": long, "ann ": short})), ('network.path = "n.csv"\n' + TRACE, times("1"))])

    def test_faulty_street_maps_are_refused(self) -> None:
        self.check("streets", [(STREETS, text) for text in [
            street_map(ROAD, []), street_map(ROAD, [(0, 2)]), street_map(ROAD, [(0, 1, (0, 0))]),
            street_map({0: (0, 0), "0": (1, 1)}, [(0, 0)]),
            street_map({0: (0, 0), 1: (0, 95)}, [(0, 1)], crs="epsg:4326"),
            street_map(ROAD, [(0, 1, (0, 0), (4, 99), (9, 0))], crs="epsg:4326"),
            '<graphml><graph><node id="a"/><edge source="a" target="a"/></graph></graphml>']] + [
            (STREETS + "[[obstacles]]\ncircle = [4, 0, 1]", street_map(ROAD, [(0, 1)])),
            (STREETS + "start = 1", ""), ('mobility = { model = "waypoint", speed = 1, path = "input" }', ""),
            ('mobility = [{ model = "none" }, { model = "program" }]', ""),
            ('mobility = [{ model = "waypoint", speed = 1, where = "result > 0" }]', "")])

    def test_faulty_obstacles_are_refused(self) -> None:
        self.check("obstacles", [("[[obstacles]]\n" + keys, "") for keys in [
            "", "circle = [0, 0]", "circle = [0, 0, 0]", "circle = [0, 0, 1]\nheight = 1",
            'circle = [0, 0, 1]\nblocks = ["radios"]', "polygon = [0, 0, 1]", "polygon = [[0, 0], [1, 1], [0, 0]]",
            "polygon = [[0, 0], [1, 1], [2, 2]]", "polygon = [[0, 0], [2, 2], [2, 0], [0, 2]]",
            "polygon = [[0, 0], [1, 1], [2, 2], [2, 0], [1, 1], [0, 2]]",
            'circle = [0, 91, 1]\n[network]\ncoordinates = "degrees"',
            'circle = [0, 0, 9]\n[network]\nlayout = "random"\ndevices = 1\nwidth = 1\nheight = 1\nrange = 1']] + [
            ("[obstacles]\ncircle = [0, 0, 1]", "")] + [('[[obstacles]]\npath = "input"', text) for text in [
                '{"type": "Polygon",\n "coordinates": [}', '{"type": "Topology"}', '{"type": "Point"}', polygon([[0]]),
                polygon([[0, 0], [4, 2], [4, 0], [0, 2]]), polygon(SQUARE, [[1, 1], [12, 1], [1, 2]]),
                polygon(SQUARE, [[11, 1], [12, 1], [11, 2]]),
                polygon(SQUARE, [[1, 1], [8, 1], [1, 8]], [[2, 2], [3, 2], [2, 3]])]])

    def test_what_may_be_misread_gets_a_warning(self) -> None:
        square = json.loads(polygon(SQUARE))["geometry"]
        mixed = {"type": "GeometryCollection", "geometries": [{"type": "Point"}, square]}
        self.check("movement_warnings", [(TRACE, times("1709994600")), (TRACE, "time,id,x,y,z\n0,1,0,0,3"),
                                         (TRACE, HEADER + "0,Ann,0,0\n1,ann.,0,0"),
                                         ('[[obstacles]]\npath = "input"', json.dumps(mixed)),
                                         ("network.dimensions = 3\n" + TRACE, "time,id,x,y,Altitude\n0,1,0,0,3")],
                   status=0)


if __name__ == "__main__":
    harness.main()
