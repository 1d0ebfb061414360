"""Each file in conformance/ pins one rule of the language, for the simulator and for devices joined by the public API.

    about           the rule
    program         the text of prog.agg
    bind, files     optional: actions by hole, and more files by name
    [scenario]      the scenario
    expect          JSON: for each second, the results of the live devices by rising id

A program that must be rejected has, in place of `expect`, the `error_line` that its first diagnostic names, and perhaps
`error_mentions`: words that the diagnostic must use, apart from the source that it quotes.
"""
import json
import math
import re
import tomllib
from pathlib import Path

import harness

CASES = {file.stem: tomllib.loads(file.read_text(encoding="utf-8"))
         for file in sorted(Path(__file__).with_name("conformance").glob("*.toml"))}


def inline(value):
    if isinstance(value, dict):
        return "{" + ", ".join(entries(value)) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(inline, value)) + "]"
    return str(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


def entries(table):
    return [f"{inline(key)} = {inline(value)}" for key, value in table.items()]


def agree(a, b):
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(agree, a, b))
    if type(a) in (int, float) and type(b) in (int, float):
        return math.isclose(a, b, rel_tol=1e-9)
    return type(a) is type(b) and a == b


class ConformanceTest(harness.ShoalTest):
    def check_cases(self, key, check):
        chosen = {name: case for name, case in CASES.items() if key in case}
        self.assertGreater(len(chosen), 20)
        for name, case in chosen.items():
            with self.subTest(name):
                self.setUp()
                self.write("prog.agg", case["program"])
                self.write("scenario.toml", "\n".join(entries(case["scenario"])))
                for file, text in case.get("files", {}).items():
                    self.write(file, text)
                check(case, ["=".join(binding) for binding in case.get("bind", {}).items()])

    def simulate_case(self, bindings, status):
        return self.shoal("run", "prog.agg", "-s", "scenario.toml", "--every", 1, "--format", "json",
                          *(f"--bind={binding}" for binding in bindings), status=status)

    def check_results(self, case, bindings):
        expected = json.loads(case["expect"])
        samples = harness.samples(self.simulate_case(bindings, 0).stdout)
        times = [min(second + 1, case["scenario"]["duration"]) for second in range(len(expected))]
        self.assertEqual([sample["time"] for sample in samples], times)
        for sample, wanted in zip(samples, expected):
            found = harness.results(sample)
            self.assertEqual([device["id"] for device in sample["devices"]], sorted(found))
            self.assertTrue(agree(list(found.values()), wanted), f"at {sample['time']} s: {found}, not {wanted}")

    def check_rejection(self, case, bindings):
        done = self.simulate_case(bindings, 1)
        self.assertEqual(done.stdout, "")
        first = re.search(r"^(.*?):(\d+):\d+: error:", done.stderr, re.M)
        self.assertEqual((first[1], int(first[2])), ("prog.agg", case["error_line"]))
        words = re.sub(r"^ *\d+ \|.*", "", done.stderr[first.end():], flags=re.M)
        for word in case.get("error_mentions", []):
            self.assertIn(word, words)

    def check_devices(self, _case, bindings):
        self.assertGreater(self.mirrored_rounds("prog.agg", "scenario.toml", *bindings), 0)

    def test_every_case_expects_results_or_an_error(self):
        self.assertEqual([name for name, case in CASES.items() if ("expect" in case) == ("error_line" in case)], [])

    def test_the_simulator_gives_the_expected_results(self):
        self.check_cases("expect", self.check_results)

    def test_faulty_programs_are_rejected_before_the_first_round(self):
        self.check_cases("error_line", self.check_rejection)

    def test_devices_give_the_bits_of_the_simulator(self):
        self.check_cases("expect", self.check_devices)


if __name__ == "__main__":
    harness.main()
