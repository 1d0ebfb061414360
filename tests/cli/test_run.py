"""`shoal run` and `shoal check`: command lines, output formats, and output that cannot be written."""
import csv
import io
import json
import os
import pty
import re
import resource
import stat

import harness
from harness import ShoalTest, results

GRADIENT = 'share(infinity) { g => mux(sense("source")) { 0 } { minHoodPlus(g + nbrRange()) } }\n'
HOLE = """param step = 2
hole pace(n) {
  observe odd = n % 2 == 1
  action stay = n
  action rise = n + step
}
output("hot", sense("level", 0) > 30)
rep(0) { n => mux(sense("source")) { 0 } { pace(n) } }
"""
LINE = ("--set", "network.rows=1", "--set", "network.columns=3")


class CommandLine(ShoalTest):
    def test_a_wrong_line_exits_2(self) -> None:
        self.write("p.agg", HOLE)
        lines = ["rnu p.agg", "run", "run p.agg q.agg", "run p.agg --evry 1", "run p.agg --every", "--nonsense",
                 "run p.agg --every 0", "run p.agg --every nan", "run p.agg --seed=-1", "run p.agg --seed 0x10",
                 "run p.agg --seed 1 --seed 2", "run p.agg --threads 1025", "run p.agg --format xml",
                 "run p.agg --set range", "run p.agg --bind pase=rise", "run p.agg --bind pace=fall",
                 "run p.agg --bind pace=rise --bind pace=stay", "p.agg", "help", "run p.agg s.toml",
                 "run p.agg --duration 5", "run p.agg --report p.agg", "run p.agg --param step=1",
                 "run p.agg --sensor level=1", "run p.agg --policy p.json", "run p.agg -o out.csv",
                 "train e.toml -o p.json --episodes 5", "train e.toml -o q.json --policy p.json",
                 "eval e.toml --episodes 5", "eval e.toml p.json", "policy p.json", "study e.toml"]
        text = ""
        for line in lines:
            done = self.shoal(*line.split(), status=2)
            self.assertEqual(done.stdout, "")
            text += f"$ shoal {line}\n{done.stderr}"
        self.assert_snapshot("usage", text)

    def test_says_what_is_missing_from_a_program(self) -> None:
        self.write("p.agg", "def main() = 1")
        self.assertIn("warning: the program has no result and no output", self.shoal("run", "p.agg").stderr)
        self.write("s.toml", "seed = 1")
        self.assertIn("-s SCENARIO.toml", self.shoal("run", "s.toml", status=1).stderr)

    def test_says_which_kind_of_file_was_given_for_another(self) -> None:
        self.write("p.agg", "// A program.\n1")
        self.write("s.toml", "duration = 3")
        self.write("e.toml", 'program = "p.agg"\nscenarios = ["s.toml"]')
        lines = ["run p.agg -s e.toml", "eval s.toml", "eval p.agg"]
        self.assert_snapshot("mistaken", "".join(f"$ shoal {line}\n{self.shoal(*line.split(), status=1).stderr}"
                                                 for line in lines))

    def test_a_missing_file_exits_1(self) -> None:
        self.write("p.agg", HOLE)
        lines = ["run absent.agg", "run p.agg -s absent.toml", "run p.agg -s .", "run p.agg --bind pace=absent.json",
                 "run p.agg --report absent/page.html", "run p.agg --report ."]
        self.assert_snapshot("missing", "".join(f"$ shoal {line}\n{self.shoal(*line.split(), status=1).stderr}"
                                                for line in lines))

    def test_help_and_version(self) -> None:
        self.assertRegex(self.shoal("--version").stdout, r"^shoal \d+\.\d+\.\d+\n$")
        self.assertEqual(self.shoal(status=2).stderr, self.shoal("--help").stdout)

    def test_the_manual_has_every_command_and_the_options_of_run_and_check(self) -> None:
        manual = (harness.ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
        commands = re.findall(r"(?m)^  ([a-z]+)  ", self.shoal("--help").stdout)
        self.assertIn("check", commands)
        for command in commands:
            self.assertIn(f"`shoal {command}", manual)
        for option in set(re.findall(r"--[a-z]+", self.shoal("run", "-h").stdout + self.shoal("check", "-h").stdout)):
            self.assertIn(option, manual)

    def test_options_may_come_before_the_program(self) -> None:
        self.write("p.agg", HOLE)
        done = self.shoal("run", *LINE, "--format", "json", "--set", "duration=3", "--bind", "pace=rise", "p.agg")
        self.assertEqual(results(json.loads(done.stdout)), {0: 0, 1: 6, 2: 6})

    def test_check_lists_what_a_program_reads_and_leaves_open(self) -> None:
        self.write("p.agg", HOLE)
        self.assert_snapshot("check", self.shoal("check", "p.agg", "--set", "params.step=5").stdout)

    def test_check_tells_how_to_declare_a_sensor(self) -> None:
        self.write("p.agg", 'sense("heat") + 1')
        self.assert_snapshot("undeclared", self.shoal("check", "p.agg", status=1).stderr)
        self.assertIn("heat: num", self.shoal("check", "p.agg", "--set", "sensors.heat=0").stdout)
        self.write("p.toml", "sensors.heat = 0")
        self.assertIn("did you mean to add `-s p.toml`?", self.shoal("run", "p.agg", status=1).stderr)

    def test_statistics_count_the_rounds_and_leave_the_results_alone(self) -> None:
        self.write("p.agg", GRADIENT)
        done = self.shoal("run", "p.agg", "--format", "none", "--stats")
        self.assertEqual(done.stdout, "")
        self.assertRegex(done.stderr, r"(?m)^rounds +6000$")


class Formats(ShoalTest):
    def run_text(self, program: str, *arguments: object) -> str:
        self.write("p.agg", program)
        return self.shoal("run", "p.agg", *arguments).stdout

    def test_json_nums_round_trip(self) -> None:
        (sample,) = self.simulate("[0.1 + 0.2, 1 / 3, 1e300, 5e-324, -0 * 1, infinity, -infinity, 0 / 0]", None, *LINE)
        self.assertEqual(repr(results(sample)[0]), repr([0.1 + 0.2, 1 / 3, 1e300, 5e-324, -0.0, "inf", "-inf", "nan"]))

    def test_json_lines(self) -> None:
        program = 'if (mid() == 0) output("a\\"b", ["k": (true, "\\u001b\\né")])\nmid()'
        self.assert_snapshot("json", self.run_text(
            program, *LINE, "--format", "json", "--every", 0.5, "--set", "duration=0.75",
            "--set", "rounds.schedule=sequential", "--set", "metrics.double=2 * result"))

    def test_csv_cells_stay_text(self) -> None:
        strings = ["plain", 'a,"b"\nc', " é ", "a;=1", "=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " =1"]
        program = f'output("=x", (-1, "a"))\noutput("x", -1)\n{json.dumps(strings)}[mid()]'
        self.write("p.agg", program)
        with (self.folder / "out.csv").open("wb") as file:
            self.shoal("run", "p.agg", "--format", "csv", "--every", 30, "--set", "network.rows=1", "--set",
                       f"network.columns={len(strings)}", "--set", "metrics.last=id", stdout=file)
        rows = list(csv.DictReader(io.StringIO((self.folder / "out.csv").read_bytes().decode(), newline="")))
        self.assertEqual([row["result"] for row in rows], (strings[:4] + ["'" + text for text in strings[4:]]) * 2)
        self.assertEqual(rows[-11], {"time": "60", "id": "0", "x": "0", "y": "0", "result": "plain",
                                     "'=x": '[-1,"a"]', "outputs.x": "-1", "last": "5"})

    def test_tables_of_each_size(self) -> None:
        wide = ("--set", "network.columns=100", "--set", "network.rows=100", "--set", "duration=2")
        disc = 'output("inside", sqrt(pow(position()._1 - 50, 2) + pow(position()._2 - 50, 2)) < 30)\nposition()._1'
        dead = ("--set", "events=[{ at = 1, devices = [11, 12], alive = false }]", "--set", "metrics.mean=result")
        self.assert_snapshot("tables", "\n".join([
            self.run_text('output("note", "\\u001b[2J\\n")\n(mid() / 3, [true])', *LINE),
            self.run_text('output("source", sense("source"))\n' + GRADIENT, *dead),
            self.run_text(disc, *wide)]))

    def on_terminal(self, *arguments: str, no_colour: str = "") -> bytes:
        reader, terminal = pty.openpty()
        self.shoal("run", "p.agg", "--set", "network.rows=2", *arguments, stdout=terminal,
                   env={**os.environ, "TERM": "xterm", "NO_COLOR": no_colour})
        os.write(terminal, b"END")
        text = b""
        while not text.endswith(b"END"):
            text += os.read(reader, 4096)
        os.close(reader)
        os.close(terminal)
        return text

    def test_colour_is_for_terminals_only(self) -> None:
        self.write("p.agg", "mid()")
        self.assertIn(b"\x1b[", self.on_terminal())
        self.assertNotIn(b"\x1b[", self.on_terminal(no_colour="1"))

    def test_a_terminal_gets_no_control_characters_from_strings(self) -> None:
        self.write("p.agg", '"\\u001b[2J\\u009b"')
        for form in ("table", "csv", "json"):
            text = self.on_terminal("--format", form).decode()
            self.assertIn("[2J\\u009b", text)
            self.assertNotIn("\x1b", text)


class Writing(ShoalTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("p.agg", GRADIENT)

    def test_a_closed_pipe_ends_the_run_quietly(self) -> None:
        reader, writer = os.pipe()
        os.close(reader)
        done = self.shoal("run", "p.agg", "--every", 1, "--report", "page.html", stdout=writer, status=141)
        os.close(writer)
        self.assertEqual(done.stderr, "")
        self.assertEqual(os.listdir(self.folder), ["p.agg"])

    def test_a_full_disk_is_an_error(self) -> None:
        with open("/dev/full", "wb") as full:
            for arguments in (("run", "p.agg"), ("check", "p.agg"), ("--help",)):
                self.assertIn("No space left", self.shoal(*arguments, stdout=full, status=1).stderr)

    def test_a_file_that_does_not_fit_stays_as_it_was(self) -> None:
        page = self.write("page.html", "old")
        done = self.shoal("run", "p.agg", "--report", page, status=1,
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
        self.assertIn("File too large", done.stderr)
        self.assertEqual(page.read_text(), "old")
        self.assertEqual(sorted(os.listdir(self.folder)), ["p.agg", "page.html"])

    def test_links_modes_and_streams_are_kept(self) -> None:
        page = self.write("pages/page.html", "old")
        page.chmod(0o600)
        (self.folder / "link.html").symlink_to("pages/page.html")
        self.shoal("run", "p.agg", "--report", "link.html")
        self.assertTrue((self.folder / "link.html").is_symlink())
        self.assertEqual(stat.S_IMODE(page.stat().st_mode), 0o600)
        self.assertEqual(self.shoal("run", "p.agg", "--format", "none", "--report", "/dev/stdout").stdout,
                         page.read_text(encoding="utf-8"))


if __name__ == "__main__":
    harness.main()
