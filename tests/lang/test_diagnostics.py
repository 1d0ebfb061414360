"""Each message of the compiler and of a failed round, beside the program that causes it, in diagnostics/*.txt.

A line `===` starts a program, `--- NAME` another file of it, and `>>>` what `shoal run` prints. To add a case, write
the first part, run this with UPDATE_SNAPSHOTS=1, and read what appears. recovery.txt has what `shoal check` prints.
"""
import json
import os
import re
from pathlib import Path
from typing import Any

import harness

SCENARIO = """duration = 3
network = { layout = "grid", rows = 1, columns = 2, range = 1 }
rounds.schedule = "sync"
sensors.heat = 20
"""


class DiagnosticsTest(harness.ShoalTest):
    def messages(self, files: str, command: list[str]) -> str:
        parts = re.split(r"^--- (.*)\n", files, flags=re.MULTILINE)
        for name, text in zip(["main.agg", *parts[1::2]], parts[::2]):
            self.write(name, text)
        scenario = self.folder / "scenario.toml"
        if "scenario.toml" not in parts:
            scenario.write_text(SCENARIO)
        done = self.shoal(*command, "main.agg", "-s", scenario.name, status=None)
        self.assertEqual(done.returncode, 1 if "error: " in done.stderr else 0, files + done.stderr)
        return done.stderr

    def test_messages_match_their_snapshots(self) -> None:
        snapshots = sorted((Path(__file__).parent / "diagnostics").glob("*.txt"))
        self.assertTrue(snapshots)
        for snapshot in harness.thinned(snapshots, 2):
            cases = []
            for case in re.split(r"^===\n", snapshot.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
                files, _, expected = case.partition(">>>\n")
                found = self.messages(files, ["check"] if snapshot.stem == "recovery" else ["run", "--format", "none"])
                cases.append(f"===\n{files}>>>\n{found}\n")
                with self.subTest(file=snapshot.name, program=files):
                    self.assertNotEqual(found, "")
                    if not os.environ.get("UPDATE_SNAPSHOTS"):
                        self.assertEqual(found.strip(), expected.strip())
            if os.environ.get("UPDATE_SNAPSHOTS"):
                snapshot.write_text("".join(cases).rstrip() + "\n", encoding="utf-8")

    def diagnostics(self, program: str, status: int | None) -> Any:
        self.write("main.agg", program)
        return json.loads(self.shoal("check", "main.agg", "--format", "json", status=status).stdout)["diagnostics"]

    def test_json_has_codes_and_ranges(self) -> None:
        self.assertEqual(self.diagnostics("1", 0), [])
        [warning] = self.diagnostics("val é = 1", 0)
        self.assertEqual((warning["severity"], warning["code"], warning["subject"]), ("warning", "unused-val", "é"))
        [error] = self.diagnostics("def f() = nbr(nbrId() +\n  1)\nf()", 1)
        self.assertEqual(error["code"], "field-not-allowed")
        self.assertEqual(error["location"],
                         {"file": "main.agg", "line": 1, "column": 15, "end_line": 2, "end_column": 4})
        self.assertEqual(error["notes"][0]["location"]["line"], 3)

    def test_json_has_every_error_and_then_the_warnings(self) -> None:
        found = self.diagnostics("val idle = 1\nval a = 1 + true\nval b = )\nval c = nope\n(a, b, c)", 1)
        self.assertEqual([(each["code"], each["location"]["line"]) for each in found],
                         [("unbalanced", 3), ("type-mismatch", 2), ("unknown-name", 4), ("unused-val", 1)])

    def test_no_foreign_name_is_corrected_to_another_function(self) -> None:
        """Names from other aggregate languages and from mathematics, which look like ours but mean something else."""
        names = ("old mod log2 log1p expm1 sinh cosh atanh cbrt isInfinite sumHoodPlusBy collectMax collectMaps Gg S2 "
                 "gossipMin mapHoodBy cMultiMin nbrRangeLag falseFor trueForWithDt channel2 distanceToG timeSince "
                 "sharedTimer minId zero top inNode fsns").split()
        for found in self.diagnostics("\n".join(f"val _ = {name}(1)" for name in names), 1):
            self.assertNotIn("did you mean", found["hint"], names.pop(0))
        self.assertEqual(names, [])

    def test_slips_are_still_corrected(self) -> None:
        slips = {"gradiant": "gradient", "minhood": "minHood", "minHodPlus": "minHoodPlus", "nrb": "nbr",
                 "sens": "sense", "broadcats": "broadcast", "nbr_range": "nbrRange",
                 "fliter": "filter", "distanceto": "distanceTo"}
        found = self.diagnostics("\n".join(f"val _ = {slip}(1)" for slip in slips), 1)
        self.assertEqual([each["hint"] for each in found], [f"did you mean `{name}`?" for name in slips.values()])

    def test_the_hints_for_foreign_names_name_only_what_exists(self) -> None:
        rows = re.findall(r'^ *\{"([^"]+)", "(.*)"\},$',
                          (harness.ROOT / "lang/names/foreign_names.cpp").read_text(), re.M)
        self.assertGreater(len(rows), 100)
        called = {name for _, hint in rows for name in re.findall(r"(\w+)\(", hint)} - {"if", "f"}
        found = self.diagnostics("\n".join(f"val _ = {name}" for name in called), None)
        self.assertEqual([each["subject"] for each in found if each["code"] == "unknown-name"], [])


if __name__ == "__main__":
    harness.main()
