"""Networks in the shapes that OSMnx, yEd, NetworkX, NumPy and R write."""
import gzip
import math
import random

import harness
from harness import ShoalTest, dijkstra, positions, results

GRADIENT = 'gradient(mid() == %d)'
NAMESPACE = "http://graphml.graphdrawing.org/xmlns"


def graphml(keys: str, elements: str) -> str:
    return (f'<?xml version="1.0"?>\n<graphml xmlns="{NAMESPACE}" xmlns:y="http://www.yworks.com/xml/graphml">\n'
            f'{keys}\n<graph edgedefault="directed">\n{elements}\n</graph></graphml>\n')


def declare(domain: str, kind: str, *names: str) -> str:
    return "".join(f'<key id="{name}" for="{domain}" attr.name="{name}" attr.type="{kind}"/>' for name in names)


def data(**values: object) -> str:
    return "".join(f'<data key="{key}">{value}</data>' for key, value in values.items())


def node(name: object, inside: str = "") -> str:
    return f'<node id="{name}">{inside}</node>\n'


def edge(source: object, target: object, inside: str = "") -> str:
    return f'<edge source="{source}" target="{target}">{inside}</edge>\n'


def drawn(x: float, y: float, size: float, label: str) -> str:
    """A box with that centre. An editor leaves empty labels, and puts more elements inside a label."""
    return (f'<data key="d6"><y:ShapeNode><y:Geometry height="{size}" width="{2 * size}" x="{x - size}" '
            f'y="{y - size / 2}"/><y:NodeLabel hasText="false">\n<y:LabelModel/></y:NodeLabel>'
            f'<y:NodeLabel x="5" y="6">{label}<y:LabelModel/></y:NodeLabel></y:ShapeNode></data>')


DRAWING = '<key for="node" id="d6" yfiles.type="nodegraphics"/>'


class FileTest(ShoalTest):
    name = ""

    def load(self, text: str, program: str, settings: str = "") -> harness.Sample:
        self.write(self.name, text)
        return self.simulate(program, f'duration = 40\n[network]\nlayout = "file"\npath = "{self.name}"\n{settings}')[0]

    def refusal(self, content: str | bytes, *settings: str) -> str:
        self.write(self.name, content)
        self.write("p.agg", "1")
        self.write("s.toml", f'[network]\nlayout = "file"\npath = "{self.name}"\n' + "\n".join(settings))
        return self.shoal("check", "p.agg", "-s", "s.toml", status=1).stderr


class Graphs(FileTest):
    name = "net.graphml"

    def test_a_street_map_gives_dijkstras_distances(self) -> None:
        draw = random.Random(1)
        corners = draw.sample(range(10**9, 10**10), 20)
        links: harness.Links = {corner: {} for corner in corners}
        text = "".join(node(corner, data(x=2 + draw.random() / 99, y=48 + draw.random() / 99)) for corner in corners)
        for _ in range(70):
            a, b, length = draw.choice(corners), draw.choice(corners), draw.uniform(5, 300)
            # The way back is summed in another order, so its last bit may differ.
            text += edge(a, b, data(length=length)) + edge(b, a, data(length=math.nextafter(length, 999)))
            links[a][b] = links[b][a] = min(length, links[a].get(b, math.inf))
        text = graphml(declare("node", "string", "x", "y") + declare("edge", "string", "length"), text)
        for self.name in ("net.graphml", "net.gml"):
            self.assert_close(results(self.load(text, GRADIENT % corners[0])), dijkstra(links, corners[:1]))

    def test_nums_that_are_declared_as_strings_can_be_sensed_as_either(self) -> None:
        nodes = node(0, data(x=0, y=0, lanes="03", lit="True", ref="12")) + node(1, data(x=1, y=0, ref="12a"))
        for kind, bare in (("string", 3), ("double", "03")):
            text = graphml(declare("node", kind, "x", "y") + declare("node", "string", "lanes", "lit", "ref"), nodes)
            self.assertEqual(results(self.load(text, '(sense("lanes", 1) + 1, sense("lit", false), sense("ref"))')),
                             {0: [4, True, "12"], 1: [2, False, "12a"]})
            self.assertEqual(results(self.load(text, '(sense("lanes", ""), sense("lit", ""))')),
                             {0: ["03", "True"], 1: ["", ""]})
            self.assertEqual(results(self.load(text, 'if (mid() == 0) [sense("lanes")] else []'))[0], [bare])

    def test_a_drawing_gives_centres_labels_and_dijkstras_distances(self) -> None:
        draw = random.Random(2)
        places = {n: (draw.randrange(-400, 400) / 2, draw.randrange(400) / 2) for n in range(12)}
        links = harness.links_within(places, 150)
        text = "".join(node(f"n{n}", drawn(x, y, 10 + n, f"host {n}")) for n, (x, y) in places.items())
        text = graphml(DRAWING, text + "".join(edge(f"n{a}", f"n{b}") for a in links for b in links[a] if a < b))
        sample = self.load(text, GRADIENT % 0)
        self.assertEqual(positions(sample), places)
        self.assert_close(results(sample), dijkstra(links, [0]))
        events = '[[events]]\nat = 1\ndevices = ["host 1", "n2"]\nalive = false'
        self.assertEqual(results(self.load(text, 'sense("label")', events)),
                         {n: f"host {n}" for n in places if n not in (1, 2)})

    def test_a_drawing_in_the_newer_form(self) -> None:
        def box(x: int, y: int, label: str) -> str:
            return data(style='<y:Style><y:RectD X="99" Y="99"/></y:Style>', labels=f"<x:List>{label}</x:List>",
                        box=f'<y:RectD X="{x - 3}" Y="{y - 1}" Width="6" Height="2"/>')

        keys = "".join(f'<key id="{key}" for="node" attr.name="Node{key}"/>' for key in ("style", "labels", "box"))
        nodes = (node("n0", box(0, 0, '<y:Label Text="a"/>')) +
                 node("n1", box(3, 4, "<y:Label><y:Label.Text><![CDATA[b]]></y:Label.Text></y:Label>")))
        sample = self.load(graphml(keys, nodes + edge("n0", "n1")), f'(sense("label"), {GRADIENT % 0})')
        self.assertEqual(results(sample), {0: ["a", 0], 1: ["b", 5]})

    def test_na_among_declared_strings_is_missing_only_as_a_num(self) -> None:
        text = graphml(declare("node", "string", "zone"), node(0, data(zone="NA")) + node(1, data(zone=1)))
        self.assertEqual(results(self.load(text, 'sense("zone", "?")')), {0: "NA", 1: "1"})
        self.assertEqual(results(self.load(text, 'sense("zone", 7)')), {0: 7, 1: 1})

    def test_nodes_inside_groups(self) -> None:
        inner = node("g::h", "<graph>" + node("g::h::b", drawn(3, 4, 1, "b")) + "</graph>")
        group = node("g", drawn(3, 9, 9, "g") + f"<graph>{inner}{edge('a', 'g::h::b')}</graph>")
        for more, wanted in (("", {"a": 0, "g::h::b": 5}), (edge("g", "g::h::b"), {"a": 0, "g": 10, "g::h::b": 5})):
            sample = self.load(graphml(DRAWING, node("a", drawn(0, 0, 1, "a")) + group + more), GRADIENT % 0)
            self.assertEqual({device["name"]: device["result"] for device in sample["devices"]}, wanted)

    def test_groups_nest_to_any_depth(self) -> None:
        text = '<node id="g"><graph>' * 20_000 + node(5) + "</graph></node>" * 20_000
        self.assertEqual(results(self.load(graphml("", text), "mid()")), {5: 5})

    def test_elements_with_a_prefix_and_a_value_that_is_not_known(self) -> None:
        text = graphml(declare("node", "double", "heat"),
                       node(0, data(heat=1)) + node(1, data(heat="nan")) + edge(0, 1))
        text = text.replace("<", "<g:").replace("<g:/", "</g:").replace("<g:?", "<?").replace("xmlns=", "xmlns:g=")
        self.assertEqual(results(self.load(text, f'(sense("heat", 9), {GRADIENT % 0})')), {0: [1, 0], 1: [9, 1]})

    def test_a_weight_stands_in_for_a_length_only_if_the_two_agree(self) -> None:
        def chain(first: str, second: str) -> str:
            return graphml(declare("edge", "double", "length", "weight"),
                           node(0) + node(1) + node(2) + edge(0, 1, first) + edge(1, 2, second))

        self.assertEqual(results(self.load(chain(data(length=20, weight=20), data(weight=7)), GRADIENT % 0))[2], 27)
        self.assertEqual(results(self.load(chain(data(weight=20), ""), GRADIENT % 0))[2], 21)
        for text in (chain(data(length=20, weight=2), data(weight=7)), chain(data(length=20), "")):
            self.assertIn("expected a finite length", self.refusal(text))

    def test_a_compressed_file_is_called_that(self) -> None:
        self.name = "net.graphml.gz"
        self.assertIn("compressed with gzip", self.refusal(gzip.compress(graphml("", node(0)).encode())))


class Tables(FileTest):
    name = "nodes.txt"

    def rows(self, text: str, program: str = "mid()", settings: str = "") -> dict[int, list[object]]:
        sample = self.load(text, program, settings + "\nrange = 1")
        return {device["id"]: [device["x"], device["y"], device["result"]] for device in sample["devices"]}

    def test_ids_with_exponents(self) -> None:
        ids = [0, 9, 10, 123, 2**53 - 1]
        text = "# id x y\n" + "".join(f"{n:.18e} {1.5:.18e} {0:.18e}\n" for n in ids) + "1e+05 1.5 0\n"
        self.assertEqual(self.rows(text), {n: [1.5, 0, n] for n in [*ids, 100_000]})
        for bad in ("1.05e+01", "9.007199254740993e+15"):
            self.assertIn("expected a whole number", self.refusal(f"id x y\n{bad} 0 0", "range = 1"))

    def test_missing_values_and_infinities(self) -> None:
        cells = {"NA": 7, "nan": 7, "NaN": 7, "Inf": "inf", "-inf": "-inf", "2": 2}
        text = "id,x,y,heat\n" + "".join(f"{n},0,0,{cell}\n" for n, cell in enumerate(cells))
        self.assertEqual([row[2] for row in self.rows(text, 'sense("heat", 7)').values()], list(cells.values()))

    def test_among_strings_na_is_missing_only_where_the_others_are_quoted(self) -> None:
        for cells, wanted in (("ZA NA", ["ZA", "NA"]), ('"ZA" "NA" NA', ["ZA", "NA", "?"]),
                              ('"ZA,BW" NA', ["ZA,BW", "NA"])):
            text = "id,x,y,land\n" + "".join(f"{n},0,0,{cell}\n" for n, cell in enumerate(cells.split()))
            self.assertEqual([row[2] for row in self.rows(text, 'sense("land", "?")').values()], wanted)

    def test_row_names(self) -> None:
        for separator in " \t,;":
            text = '"id" "x" "y" "on"\n"1" 5 2 3 TRUE\n"2" 6 4 0 NA\n'.replace(" ", separator)
            self.assertEqual(self.rows(text, 'sense("on", false)'), {5: [2, 3, True], 6: [4, 0, False]})

    def test_row_names_among_strings_alone_and_without_quotes(self) -> None:
        self.write("links.txt", '"from" "to"\n"1" "a" "b"\n')
        sample = self.load("id x y\na 0 0\nb 3 4\n", GRADIENT % 0, 'links = "links.txt"')
        self.assertEqual(results(sample), {0: 0, 1: 5})
        self.assertIn("starts with its name", self.refusal("id x y\n1 5 2 3\n", "range = 1"))
        self.assertIn("this row has 4 cells", self.refusal('"id","x","y"\n"1","5","2","3"\n', "range = 1"))

    def test_what_may_be_a_summary_is_a_device_only_if_the_ids_are_said_to_be_names(self) -> None:
        for ids in ("7 Sum Mittel", "a b Total", "a NA b", "gateway 1 2", "0013 0014 00a1", "1.1 1.2", f"{10**19} 1"):
            text = "id,x,y\n" + "".join(f"{name},0,0\n" for name in ids.split())
            self.assertIn('`ids = "names"`', self.refusal(text, "range = 1"))
            named = self.rows(text, 'sense("name")', 'ids = "names"')
            self.assertEqual([row[2] for row in named.values()], ids.split())

    def test_a_header_that_wraps(self) -> None:
        for end in ("\n", "\r\n"):
            text = '"Mote\nnumber",id,"Heat \n(C)",x,y\n5,0,20,1,2\n'.replace("\n", end)
            self.assertEqual(self.rows(text, 'sense("heat")', 'columns = { heat = "Heat (C)" }'), {0: [1, 2, 20]})

    def test_ids_that_are_names_and_parallel_links(self) -> None:
        self.write("links.csv", "from,to,length\n00:1b:02,00:1b:01,9\n00:1b:01,00:1b:02,NA\n"
                                "00:1b:02,12,7\n12,00:1b:02,6\n")
        sample = self.load("id,x,y\n00:1b:02,0,0\n00:1b:01,3,4\n12,0,1\n", GRADIENT % 0, 'links = "links.csv"')
        self.assertEqual([(device["id"], device["name"], device["result"]) for device in sample["devices"]],
                         [(0, "00:1b:02", 0), (1, "00:1b:01", 5), (2, "12", 6)])

    def test_a_list_names_the_columns_of_a_table_with_no_header(self) -> None:
        for text in ("7 1.5 2 a\n8 0 1 b\n", "# motes\n\n7,1.5,2,a\r\n8,0,1,b", "7;1,5;2,0;a,b\n8;0;1;b\n"):
            self.assertEqual(self.rows(text, settings='columns = ["id", "y", "x", ""]'), {7: [2, 1.5, 7], 8: [1, 0, 8]})
        self.assertIn('columns = ["id", "x", "y"]', self.refusal("7 1.5 2\n", "range = 1"))
        self.assertIn("the list of columns has 2", self.refusal("7 1.5 2\n", "range = 1", 'columns = ["id", "x"]'))


if __name__ == "__main__":
    harness.main()
