"""Each message of the compiler and of a failed round, beside the program that causes it, in diagnostics/*.txt.

A line `===` starts a program, `--- NAME` another file of it, and `>>>` what `shoal run` prints. To add a case, write
the first part, run this with UPDATE_SNAPSHOTS=1, and read what appears.
"""
import os
import re
from pathlib import Path

import harness

SCENARIO = """duration = 3
network = { layout = "grid", rows = 1, columns = 2, range = 1 }
rounds.schedule = "sync"
sensors.heat = 20
"""


class DiagnosticsTest(harness.ShoalTest):
    def messages(self, files: str) -> str:
        parts = re.split(r"^--- (.*)\n", files, flags=re.MULTILINE)
        for name, text in zip(["main.agg", *parts[1::2]], parts[::2]):
            self.write(name, text)
        scenario = self.folder / "scenario.toml"
        if "scenario.toml" not in parts:
            scenario.write_text(SCENARIO)
        done = self.shoal("run", "main.agg", "-s", scenario.name, "--format", "none", status=None)
        self.assertEqual(done.returncode, 1 if "error: " in done.stderr else 0, files + done.stderr)
        return done.stderr

    def test_messages_match_their_snapshots(self) -> None:
        snapshots = sorted((Path(__file__).parent / "diagnostics").glob("*.txt"))
        self.assertTrue(snapshots)
        for snapshot in harness.thinned(snapshots, 2):
            cases = []
            for case in re.split(r"^===\n", snapshot.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
                files, _, expected = case.partition(">>>\n")
                found = self.messages(files)
                cases.append(f"===\n{files}>>>\n{found}\n")
                with self.subTest(file=snapshot.name, program=files):
                    self.assertNotEqual(found, "")
                    if not os.environ.get("UPDATE_SNAPSHOTS"):
                        self.assertEqual(found.strip(), expected.strip())
            if os.environ.get("UPDATE_SNAPSHOTS"):
                snapshot.write_text("".join(cases).rstrip() + "\n", encoding="utf-8")


if __name__ == "__main__":
    harness.main()
