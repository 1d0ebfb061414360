"""Programs as files: however they were saved, and however they import each other."""
import os

import harness

PROGRAM = 'import "lib.agg"\n// größe\nval a = 1 +\n\t2 /* one\ntwo */\n\n(a, twice("é"))\n'
LIBRARY = "def twice(x) =\n  x + x\n"
ONE_DEVICE = ("--set", "network.rows=1", "--set", "network.columns=1", "--set", "duration=1")


class SourcesTest(harness.ShoalTest):
    def result(self, program: str = "main.agg") -> object:
        output = self.shoal("run", program, "--format", "json", *ONE_DEVICE).stdout
        return harness.results(harness.samples(output)[0])[0]

    def test_the_way_of_saving_changes_neither_results_nor_places(self) -> None:
        for start, line_end, trimmed in [("", "\n", ""), ("\ufeff", "\n", ""), ("", "\r\n", ""), ("", "\r", ""),
                                         ("\ufeff", " \t\r\n", " \t\r\n")]:
            with self.subTest(start=start, line_end=line_end):
                for name, text in [("main.agg", PROGRAM), ("lib.agg", LIBRARY)]:
                    self.write(name, start + text.replace("\n", line_end).rstrip(trimmed))
                self.assertEqual(self.result(), [3, "éé"])
                self.write("main.agg", start + PROGRAM.replace("(a,", "(b,").replace("\n", line_end))
                self.assertRegex(self.shoal("check", "main.agg", status=1).stderr, r"^main.agg:7:2: error")

    def test_other_encodings_are_named(self) -> None:
        self.write("main.agg", 'import "lib.agg"')
        for encoding in ["utf-16", "utf-16-le", "utf-16-be", "cp1252"]:
            with self.subTest(encoding=encoding):
                self.write("lib.agg", PROGRAM.encode(encoding))
                self.assertRegex(self.shoal("check", "main.agg", status=1).stderr, r"^lib.agg:.*not UTF-8")

    def test_an_empty_file_is_a_program(self) -> None:
        self.write("main.agg", "")
        self.assertEqual(self.result(), [])

    def test_a_file_that_is_reached_twice_is_loaded_once(self) -> None:
        self.write("app/shared.agg", "param k = 2\nhole pick() { action a = k; action b = 0 }")
        self.write("app/parts/left.agg", 'import "../shared.agg"\ndef left() = pick()')
        (self.folder / "app/link.agg").symlink_to("shared.agg")
        self.write("app/main.agg", 'import "parts/left.agg"; import "link.agg"; import "./shared.agg"\nleft() + k')
        self.assertEqual(self.result("app/main.agg"), 4)
        self.assertEqual(self.result(str(self.folder / "app/main.agg")), 4)

    def test_an_import_gives_definitions_and_runs_nothing(self) -> None:
        self.write("lib.agg", 'val (a, b) = (1, 2)\nval a = a + 10\nval f = () => mid() + b\ndef g() = 0\n'
                              'def clamp(x) = 5\ndef h() = g()\n[1][5]')
        self.write("main.agg", 'def g() = 7\nimport "lib.agg"\n[a, b, f(), g(), h(), clamp(1)]')
        self.assertEqual(self.result(), [11, 2, 2, 7, 0, 5])

    def test_a_pipe_is_not_imported(self) -> None:
        os.mkfifo(self.folder / "pipe.agg")
        self.write("main.agg", 'import "pipe.agg"')
        self.assertIn("not an ordinary file", self.shoal("check", "main.agg", status=1).stderr)


if __name__ == "__main__":
    harness.main()
