"""`shoal doc`, the reference that it makes from the library's comments, and the tutorial."""
import json
import re

import harness

ROW_OF_FIVE = """
duration = 30
network = { layout = "grid", columns = 5, rows = 1, spacing = 1, range = 1.5 }
rounds = { schedule = "sync" }
"""


class Reference(harness.ShoalTest):
    def entries(self) -> dict[str, str]:
        parts = re.split(r"^### (\w+)$", self.shoal("doc", "--markdown").stdout, flags=re.MULTILINE)
        return dict(zip(parts[1::2], parts[2::2]))

    def test_the_page_is_current(self) -> None:
        page = (harness.ROOT / "docs" / "library.md").read_text(encoding="utf-8")
        self.assertTrue(page == self.shoal("doc", "--markdown").stdout,
                        "docs/library.md is stale: build/shoal doc --markdown > docs/library.md")

    def test_every_public_name_is_described(self) -> None:
        source = "".join(file.read_text(encoding="utf-8") for file in (harness.ROOT / "stdlib").glob("*.agg"))
        entries = self.entries()
        self.assertCountEqual(entries, re.findall(r"^(?:def|hole) ([^\W_]\w*)", source, flags=re.MULTILINE))
        for name, entry in entries.items():
            with self.subTest(name):
                self.assertRegex(entry, r"`\n\n[^\n-]")
                if "`hole " not in entry:
                    self.assertRegex(entry, rf"```agg\n.*\b{name}\(.*\n// gives ")

    def test_every_example_gives_what_it_says(self) -> None:
        for name, entry in self.entries().items():
            for example, gives in re.findall(r"```agg\n(.*)\n// gives (.*)\n", entry):
                with self.subTest(name):
                    sample, = self.simulate(f"({{ {example} }}, {gives}[mid()])", ROW_OF_FIVE)
                    found, said = zip(*harness.results(sample).values())
                    self.assertEqual(found, said)

    def test_a_block_that_sends_comes_to_rest_unless_it_says_otherwise(self) -> None:
        scenario = ROW_OF_FIVE.replace('"sync"', '"reactive", send = "changed"').replace("30", "200")
        scenario += 'metrics.busy = { value = "rounds + sent", cumulative = true }'
        for name, entry in self.entries().items():
            # An example that is fed by a counter, or by evidence that counts messages, has no reason to rest.
            example = re.search(r"\*\*Sends.*```agg\n(.*?)\n", entry, re.DOTALL)
            if example and "counter()" not in example[1] and name != "withRecommendations":
                with self.subTest(name):
                    half, whole = (sample["metrics"]["busy"] for sample in self.simulate(example[1], scenario,
                                                                                         "--every", 100))
                    self.assertEqual(whole - half > 25, "it never rests" in entry)

    def test_a_block(self) -> None:
        self.assert_snapshot("doc-crfGradient", self.shoal("doc", "crfGradient").stdout)

    def test_a_link_names_its_file(self) -> None:
        self.assertRegex(self.shoal("doc", "learnedCrfGradient").stdout, r"See\s+Results\s+\(docs/results\.md\)\.")

    def test_a_built_in(self) -> None:
        self.assertRegex(self.shoal("doc", "minHoodPlus").stdout, r"^minHoodPlus\(\w+\)\n  \w+")

    def test_the_list(self) -> None:
        words = self.shoal("doc").stdout.split()
        self.assertLessEqual({*self.entries(), "nbr", "pi"}, set(words))
        self.assertEqual([word for word in words if word.startswith("_")], [])

    def test_unknown_names(self) -> None:
        self.assertIn("did you mean `gradient`?", self.shoal("doc", "gradeint", status=1).stderr)
        self.assertRegex(self.shoal("doc", "sum", status=1).stderr, "contain it: `collectSum`.*`sumHood`")
        self.assertIn("no block or built-in is named `_relax`", self.shoal("doc", "_relax", status=1).stderr)
        self.assertNotIn("\x1b", self.shoal("doc", "\x1b[2J", status=1).stderr)
        self.shoal("doc", "gradient", "--markdown", status=2)


class Tutorial(harness.ShoalTest):
    def test_every_program_gives_what_its_last_line_says(self) -> None:
        page = (harness.ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
        programs = re.findall(r"```agg\n(.*?)```", page, flags=re.DOTALL)
        self.assertTrue(programs)
        for program in programs:
            with self.subTest(program):
                said = {int(device): json.loads(value.replace("infinity", '"inf"'))
                        for device, value in re.findall(r"device (\d+): (\w+)", program)}
                found = harness.results(self.simulate(program)[-1])
                self.assertTrue(said)
                self.assertEqual({device: found[device] for device in said}, said)


if __name__ == "__main__":
    harness.main()
