"""`shoal compile`, and what a node makes of an image."""
import json

import harness
from tools.node.nodes import NodeTest

POLICY = harness.ROOT / "tests/fixtures/policy-v1.json"
PROGRAM = """param gain = 1
hole pick() {
  observe level = 0; observe odd = false; observe name = ""
  action first = 1; action second = 2; action third = 3
}
(gain * pick(), sense("room"), position())
"""


class ImageTest(NodeTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("program.agg", PROGRAM)

    def compile(self, *flags: object, status: int = 0) -> str:
        return self.shoal("compile", "program.agg", "--sensor", "room=hall", *flags, status=status).stderr

    def run_node(self, image: str, *flags: object, status: int = 0):
        return self.shoal("node", image, "--id", 0, "--listen", self.address(), "--rounds", 1, "--sensor", "room=attic",
                          *flags, status=status)

    def result(self, image: str, *flags: object) -> object:
        return json.loads(self.run_node(image, *flags).stdout)["result"]

    def test_an_image_keeps_its_flags_and_needs_no_other_file(self) -> None:
        policy = self.write("policy.json", POLICY.read_bytes())
        self.compile("--param", "gain=10", "--bind", "pick=policy.json", "--dimensions", 3, "-o", "image")
        policy.unlink()
        (self.folder / "program.agg").unlink()
        self.assertEqual(self.result("image", "--position", "1,2,3"), [20, "attic", [1, 2, 3]])
        self.assertEqual(self.result("image", "--bind", "pick=third"), [30, "attic", [0, 0, 0]])
        self.shoal("compile", "image", "--bind", "pick=default", "-o", "again.shoal")
        self.assertEqual(self.result("again.shoal"), [10, "attic", [0, 0, 0]])

    def test_a_damaged_image_and_flags_that_do_not_fit_one_are_refused(self) -> None:
        self.compile("-o", "a.shoal")
        image = (self.folder / "a.shoal").read_bytes()
        self.write("cut.shoal", image[:-1])
        self.write("empty.shoal", "")
        self.write("newlines.shoal", image.replace(b"\x01", b"\r\n"))
        said = [self.compile("-o", "program.agg", status=2), self.compile("--bind", "pick=fourth", "-o", "b", status=1),
                self.compile("--learn", "pik", "-o", "b", status=1),
                self.shoal("compile", "a.shoal", "--sensor", "room=3", "-o", "b", status=1).stderr,
                self.shoal("compile", "a.shoal", "--learn", "pick", "-o", "b", status=1).stderr,
                self.shoal("run", "a.shoal", status=1).stderr]
        said += [self.run_node(*line, status=1).stderr for line in [
            ["a.shoal", "--param", "gain=2"], ["a.shoal", "--position", "1,2,3"], ["a.shoal", "--sensor", "room=3"],
            ["a.shoal", "--sensor", "heat=3"], ["cut.shoal"], ["empty.shoal"], ["newlines.shoal"], ["absent.shoal"]]]
        self.assert_snapshot("images", "".join(said))
        self.assertFalse((self.folder / "b").exists())


if __name__ == "__main__":
    harness.main()
