"""No command loses or overwrites data: its inputs, its other outputs, or a file that it saves again."""
import fcntl
import json
import os
import shutil
from typing import Any

import harness
from tools.node.nodes import NodeTest

FILES = {
    "p.agg": 'import "part.agg"\nhole pick() {\n  observe odd = isOdd()\n  action a = 0\n  action b = 1\n'
             "  reward _ => -1\n}\npick()\n",
    "part.agg": "def isOdd() = mid() % 2 == 1\n",
    "s.toml": 'duration = 3\n[network]\nlayout = "file"\npath = "n.csv"\nlinks = "links"\n[metrics]\nm = "result"\n',
    "n.csv": "id,x,y\n0,0,0\n1,1,0\n",
    "links": "from,to\n0,1\n",
    "e.toml": 'program = "p.agg"\nhole = "pick"\nscenarios = ["s.toml"]\nscore = "m"\n[learner]\nepisodes = 2\n'
              '[evaluation]\nepisodes = 2\n',
}
RUN = ("run", "p.agg", "-s", "s.toml")
TRAIN = ("train", "e.toml", "-o", "policy.json")
EVAL = ("eval", "e.toml", "--policy", "policy.json")
SWEEP = ("sweep", "e.toml", "-o", "found", "--set", 'sweep."learner.episodes"=[1, 2]')
NOBODY = 65534


class WritingTest(NodeTest):
    def setUp(self) -> None:
        super().setUp()
        for name, text in FILES.items():
            self.write(name, text)
        self.shoal(*TRAIN)
        self.one_round = ("node", "p.agg", "--id", 0, "--listen", self.address(), "--rounds", 1)


class Overwriting(WritingTest):
    def assert_refused(self, *arguments: object, **options: Any) -> None:
        self.assertIn("would be overwritten", self.shoal(*arguments, status=2, **options).stderr)
        self.assertEqual({name: self.read(name) for name in FILES}, FILES)

    def test_no_command_writes_over_an_input_by_any_name(self) -> None:
        self.assert_refused(*EVAL, "--scores", "n.csv")
        self.assert_refused(*TRAIN, "--tables", self.folder / "." / "n.csv")
        self.assert_refused("plot", "links", "--x", "from", "--y", "to", "-o", "links")
        for number, name in enumerate(FILES):
            (self.folder / f"soft{number}").symlink_to(name)
            os.link(self.folder / name, self.folder / f"hard{number}")
            self.assert_refused(*EVAL, "--curves", f"soft{number}")
            self.assert_refused("train", "e.toml", "-o", f"hard{number}")
        self.assert_refused(*RUN, "--report", "links")
        self.assert_refused(*SWEEP, "--report", "links")
        self.assert_refused(*self.one_round, "--state", "part.agg")

    def test_the_repl_saves_over_the_program_that_it_loaded_and_nothing_else(self) -> None:
        done = self.shoal("repl", "p.agg", "-s", "s.toml", stdin=":save n.csv\n:save part.agg\nval z = 1\n:save p.agg")
        self.assertEqual(done.stderr.count("would be overwritten"), 2)
        self.assertEqual((self.read("n.csv"), self.read("part.agg")), (FILES["n.csv"], FILES["part.agg"]))
        self.assertIn("val z = 1", self.read("p.agg"))

    def test_the_repl_saves_over_a_policy_that_it_bound(self) -> None:
        lines = ":bind pick=policy.json\n:train pick episodes=3\n:save policy.json"
        self.assertIn("wrote policy.json", self.shoal("repl", "p.agg", "-s", "s.toml", stdin=lines).stdout)

    def test_two_outputs_need_two_files(self) -> None:
        (self.folder / "link.csv").symlink_to("new.csv")
        self.assert_refused(*EVAL, "--scores", "new.csv", "--curves", "link.csv")
        self.assert_refused("train", "e.toml", "-o", "new", "--tables", "new")
        with self.write("out.csv", "").open("w") as file:
            self.assert_refused(*EVAL, "--scores", "out.csv", stdout=file)

    def test_outputs_to_one_stream_follow_each_other(self) -> None:
        table = self.shoal(*EVAL, "--scores", "scores.csv", "--curves", "curves.csv").stdout
        with self.write("out", "").open("w") as file:
            self.shoal(*EVAL, "--scores", "/dev/stdout", "--curves", "/dev/fd/1", stdout=file)
        self.assertEqual(self.read("out"), self.read("scores.csv") + self.read("curves.csv") + table)

    def test_lost_output_is_status_1_in_every_command(self) -> None:
        for arguments in (RUN, TRAIN, EVAL, SWEEP, self.one_round, ("repl",), ("doc",),
                          ("policy", "show", "policy.json"), ("plot", "n.csv", "--x", "x", "--y", "y")):
            with open("/dev/full", "wb") as full:
                self.assertIn("No space", self.shoal(*arguments, stdin="1\n2\n", stdout=full, status=1).stderr)
            self.assertIn("standard output", self.shoal(*arguments, stdin="1\n", preexec_fn=lambda: os.close(1),
                                                        status=1).stderr)

    def test_progress_goes_to_no_file(self) -> None:
        for arguments in (TRAIN, EVAL, SWEEP):
            self.assertNotIn("s left", self.shoal(*arguments).stderr)

    def test_an_option_with_no_value_does_not_swallow_the_next(self) -> None:
        lines: list[list[object]] = [
            [*self.one_round, "--topic=", "--tls"], [*self.one_round, "--state=", "--key-file=k"],
            [*self.one_round, "--state", "--key-file=k"], [*RUN, "--report=", "--stats"],
            ["train", "e.toml", "-o", "--resume"], [*EVAL, "--scores=", "--tuning"], ["run", "--scenario=", "p.agg"]]
        for arguments in lines:
            self.assertRegex(self.shoal(*arguments, status=2).stderr, "the value is (empty|missing)")
        self.assertEqual(sorted(os.listdir(self.folder)), sorted([*FILES, "policy.json"]))


class Saving(WritingTest):
    def within(self, wrapper: list[str], script: str) -> None:
        """Runs a script in which $0 is the program, unless this machine does not allow the wrapper."""
        if not shutil.which(wrapper[0]) or self.execute(*wrapper, "true", status=None).returncode != 0:
            self.skipTest(f"{wrapper[0]} is missing or not allowed")
        # The leak sanitizer cannot run under strace.
        self.execute(*wrapper, "sh", "-ec", script, harness.SHOAL, env={**os.environ, "LSAN_OPTIONS": "detect_leaks=0"})

    def test_the_folder_is_flushed_after_the_rename(self) -> None:
        self.within(["strace", "-f", "-y", "-o", "calls", "-e", "trace=fsync,/^rename"], '"$0" train e.toml -o new')
        self.assertRegex(self.read("calls"),
                         rf"(?s)fsync\(\d+<[^>]*\.tmp>.*rename.*fsync\(\d+<{self.folder.resolve()}>")

    def test_a_file_keeps_its_owner(self) -> None:
        file = self.write("policy.json", "old")
        try:
            os.chown(file, NOBODY, NOBODY)
        except OSError:
            self.skipTest("only root can give a file away")
        self.shoal(*TRAIN)
        self.assertEqual((file.stat().st_uid, file.stat().st_gid, self.read("policy.json")[0]), (NOBODY, NOBODY, "{"))

    def test_a_file_that_is_a_mount_point(self) -> None:
        self.write("outside.json", "x" * 10_000)
        self.write("inside.json", "")
        self.within(["unshare", "--mount", "--map-root-user"],
                    'mount --bind outside.json inside.json; "$0" train e.toml -o inside.json')
        self.assertEqual(json.loads(self.read("outside.json")), json.loads(self.read("policy.json")))

    def test_a_state_file_that_is_a_mount_point_and_starts_empty(self) -> None:
        self.write("outside", "")
        self.write("inside", "")
        line = " ".join(map(str, self.one_round))
        self.within(["unshare", "--mount", "--map-root-user"],
                    f'mount --bind outside inside; "$0" {line} --state inside')
        self.assertIn("after round 1", self.shoal(*self.one_round, "--state", "outside").stderr)

    def test_abandoned_drafts_are_removed_and_others_are_not(self) -> None:
        for folder in (".", "found", "found/settings", "found/policies"):
            self.write(f"{folder}/.shoal-0badf00d.tmp", "{")
        self.write(".shoal-notes.tmp", "mine")
        with self.write(".shoal-00000001.tmp", "{").open("a") as being_written:
            fcntl.flock(being_written, fcntl.LOCK_EX)
            self.shoal(*TRAIN, "--resume")
            self.shoal(*SWEEP)
        self.assertEqual(sorted(file.name for file in self.folder.rglob("*.tmp")),
                         [".shoal-00000001.tmp", ".shoal-notes.tmp"])


if __name__ == "__main__":
    harness.main()
