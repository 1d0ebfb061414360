"""One node: its input, its files, its signals, and what it does with bad packets."""
import json
import random
import signal
import stat
import zlib
from collections.abc import Callable

import harness
from tools.node.nodes import LOOPBACK, Node, NodeTest, udp_socket

LISTENER = 'toMap(nbr(sense("level", 0)))'
PICK = """hole pick() {
  observe level = 0; observe odd = false; observe name = ""
  action first = 1; action second = 2; action third = 3
}
pick()"""


class CommandTest(NodeTest):
    def alone(self, program: str, *arguments: object, status: int = 0, stdin: str = "") -> tuple[list[object], str]:
        self.write("program.agg", program)
        done = self.shoal("node", "program.agg", "--id", 3, "--listen", self.address(), "--period", 0.001,
                          "--rounds", 2, *arguments, status=status, stdin=stdin)
        return [line["result"] for line in harness.samples(done.stdout)], done.stderr

    def test_lines_have_the_time_the_result_and_the_outputs(self) -> None:
        self.write("program.agg", 'param k = 1\noutput("a\\n", [k: sense("s")])\n(counter(), mid(), position(), 1 / 0)')
        done = self.shoal("node", "program.agg", "--id", 7, "--listen", self.address(), "--period", 0.01, "--rounds", 3,
                          "--position=-1,2.5", "--param", "k=5", "--sensor", "s=text")
        lines = harness.samples(done.stdout)
        times = [line.pop("time") for line in lines]
        self.assertEqual(lines, [{"result": [n, 7, [-1, 2.5], "inf"], "outputs": {"a\n": [[5, "text"]]}}
                                 for n in (1, 2, 3)])
        self.assertGreaterEqual(times[2], 0.02)
        self.assertEqual(done.stderr, "")

    def test_sensor_flags_of_each_form(self) -> None:
        results, _ = self.alone('(sense("p", (0, 0)) * 2, sense("l", [1]), sense("n", 0))', "--sensor", "p=(1,2)",
                                "--sensor", "l=[]", "--sensor", "n=-inf")
        self.assertEqual(results[0], [[2, 4], [], "-inf"])
        for text, value in {"-.5": -0.5, "5.": 5, "1.2.3": "1.2.3", "007": "007", '"12"': "12"}.items():
            self.assertEqual(self.alone('sense("a")', "--sensor", f"a={text}")[0][0], value)

    def test_a_flag_that_gives_a_sensor_the_wrong_type_is_named(self) -> None:
        _, log = self.alone('sense("a", false)', "--sensor", "a=True", status=1)
        self.assertIn("`--sensor a=True` makes it a string", log)

    def test_sensor_lines_apply_whole_or_not_at_all(self) -> None:
        self.write("program.agg", '(sense("a"), sense("b", ["x": 0]), position())')
        node = self.node(0, "--listen", self.address(), "--sensor", "a=0")
        node.send('\ufeff{"a": "inf", "b": [["k", "-inf"]], "position": [1, 2]}\r\n')
        self.until_results({0: node}, {0: ["inf", [["k", "-inf"]], [1, 2]]})
        bad = ["{", "[1]", '{"a": 1, "b": 2}', '{"a": 1, "bb": 2}', '{"a": {}}', '{"a": 1e999}', '{"position": [1]}',
               "[" * 100_000, '{"a": 1}' + " " * 3_000_000]
        node.send("\n".join(bad) + '\n{"b": null}')
        assert node.process.stdin
        node.process.stdin.close()
        self.until_results({0: node}, {0: ["inf", [["x", 0]], [1, 2]]})
        self.more_rounds(node)
        self.assertEqual(node.stop(gently=True), 0)
        self.assert_snapshot("sensor-lines", node.log)

    def test_a_failed_round_is_reported_once_and_the_node_goes_on(self) -> None:
        self.write("program.agg", '[counter()][sense("index")]')
        node = self.node(0, "--listen", self.address(), "--sensor", "index=1")
        self.until_says(node, "program.agg:1")
        node.send('{"index": 0}')
        self.until_says(node, "rounds succeed again")
        self.more_rounds(node)
        self.assertEqual((node.rounds[0]["result"], node.log.count("error")), (1, 1))

    def test_a_message_too_large_for_a_datagram(self) -> None:
        results, log = self.alone("size(self(nbr(range(0, 40000))))", status=1)
        self.assertEqual(results, [40000, 40000])
        self.assertRegex(log, r"error: the message is too large for UDP: it takes \d+ bytes.* at most 65507")

    def test_a_node_that_would_listen_beyond_loopback_warns_unless_it_has_a_key(self) -> None:
        self.write("program.agg", "1")
        self.shoal("keygen", "network.key")
        # The port is taken, so the node never does listen.
        with udp_socket() as taken:
            command = ["node", "program.agg", "--id", 0, "--listen", f"0.0.0.0:{taken.getsockname()[1]}", "--rounds", 0]
            self.assertRegex(self.shoal(*command, status=1).stderr, r"(?s)warning: without --key-file.*cannot listen")
            self.assertNotIn("warning", self.shoal(*command, "--key-file", "network.key", status=1).stderr)

    def test_wrong_command_lines(self) -> None:
        self.write("program.agg", "1")
        here = self.address()
        said = ""
        for arguments in ["", "--listen 4100", "--listen ::1:4100", f"--listen {LOOPBACK}:70000",
                          f"--listen {here} --mqtt {here}",
                          f"--mqtt {here} --peer {here}", f"--listen {here} --range 1", f"--listen {here} --tls",
                          f"--listen {here} --position 1", f"--listen {here} --sensor a=(1,2",
                          f"--listen {here} --neighbours 1,,2", f"--listen {here} --period 0.0001"]:
            done = self.shoal("node", "program.agg", "--id", 0, "--rounds", 0, *arguments.split(), status=2)
            said += done.stderr.splitlines()[0] + "\n"
        self.assert_snapshot("command-lines", said)
        self.shoal("node", "program.agg", "--id", 0, "--rounds", 0, "--listen", here, "--key-file", "", status=2)

    def test_keys(self) -> None:
        self.shoal("keygen", "a.key")
        self.shoal("keygen", "b.key")
        key = self.read("a.key")
        self.assertRegex(key, r"\A[0-9a-f]{64}\n\Z")
        self.assertNotEqual(key, self.read("b.key"))
        self.assertEqual(stat.S_IMODE((self.folder / "a.key").stat().st_mode), 0o600)
        self.assertIn("never replaced", self.shoal("keygen", "a.key", status=1).stderr)
        self.assertEqual(self.read("a.key"), key)

        self.write("a.key", "\ufeff" + key.upper().replace("\n", "\r\n"))
        self.assertEqual(self.alone("1", "--key-file", "a.key"), ([1, 1], ""))
        for bad in [key[:-3].encode(), (key + "00").encode(), key.encode() + b"\xff", b""]:
            self.write("a.key", bad)
            _, log = self.alone("1", "--key-file", "a.key", status=1)
            self.assertIn("a.key", log)
            self.assertNotIn(key[20:36], log)

    def test_sighup_reloads_policies_and_keeps_the_old_for_bad(self) -> None:
        policy = (harness.ROOT / "tests/fixtures/policy-v1.json").read_text(encoding="utf-8")
        self.write("program.agg", PICK)
        self.write("policy.json", policy)
        node = self.node(0, "--listen", self.address(), "--bind", "pick=policy.json")
        self.until_results({0: node}, {0: 2})
        self.write("policy.json", policy.replace('"action": "second"', '"action": "third"'))
        node.process.send_signal(signal.SIGHUP)
        self.until_results({0: node}, {0: 3})
        self.write("policy.json", policy[:200])
        node.process.send_signal(signal.SIGHUP)
        self.until_says(node, "kept the policies")
        self.more_rounds(node)
        self.assertEqual(node.latest(), 3)
        self.assertEqual(self.alone(PICK, "--bind", "pick=second")[0], [2, 2])

    def test_a_killed_node_resumes_from_its_state(self) -> None:
        self.write("program.agg", '(counter(), sense("a"), sense("b"), position())')
        node = self.node(0, "--listen", self.address(), "--state", "state", "--sensor", "a=0", "--sensor", "b=0")
        node.send('{"a": 1, "b": 1, "position": [3, 4]}')
        self.until(lambda: node.rounds and node.latest()[1] == 1)
        node.stop()
        resumed = self.again(node, "--sensor", "b=2")
        self.more_rounds(resumed)
        count, *rest = resumed.rounds[0]["result"]
        # It may have been killed between saving a round and printing it.
        self.assertIn(count - node.latest()[0], (1, 2))
        self.assertEqual(rest, [1, 2, [3, 4]])
        self.assertGreater(resumed.rounds[0]["time"], node.latest("time"))

    def test_version_1_of_the_state_file_opens_and_others_are_left_alone(self) -> None:
        saved = (harness.ROOT / "tests/fixtures/node-state-v1.json").read_text(encoding="utf-8")
        program = '(rep(0) { n => n + 1 }, sense("a"), position())'
        self.write("state", saved)
        results, _ = self.alone(program, "--state", "state", "--sensor", "a=0")
        self.assertEqual(results, [[3, 5, [1, 2]], [4, 5, [1, 2]]])
        newer = json.dumps({**json.loads(saved), "version": 99})
        for text, source, words in [(saved, "1", "another program"), (saved[:-20], program, "damaged"),
                                    (newer, program, "version")]:
            file = self.write("state", text)
            self.assertIn(words, self.alone(source, "--state", "state", "--sensor", "a=0", status=1)[1])
            self.assertEqual(file.read_text(encoding="utf-8"), text)

    def test_a_state_of_release_1_opens_whichever_blocks_it_holds(self):
        fixtures = harness.ROOT / "tests/fixtures"
        self.write("state", (fixtures / "node-state-v1-library.json").read_text(encoding="utf-8"))
        for count in (7, 8):
            done = self.shoal("node", fixtures / "library-v1.agg", "--id", 1, "--listen", self.address(), "--rounds", 1,
                              "--retain", 1e10, "--state", "state")
            line, = harness.samples(done.stdout)
            # The 100 is in the message that the state holds from device 0.
            self.assertEqual((line["result"], line["outputs"]), ([count, count, count, 0, 100], {"inside": count}))


class PacketTest(NodeTest):
    """The test's own socket stands between nodes."""

    def setUp(self) -> None:
        super().setUp()
        self.write("program.agg", LISTENER)
        self.socket = udp_socket()
        self.addCleanup(self.socket.close)
        self.target = (LOOPBACK, self.port())

    def packet(self, number: int, level: int, *arguments: object, program: str = "program.agg") -> bytes:
        """The first of a new node."""
        self.shoal("node", program, "--id", number, "--listen", self.address(), "--rounds", 1,
                   "--sensor", f"level={level}", "--peer", f"{LOOPBACK}:{self.socket.getsockname()[1]}", *arguments)
        return self.socket.recv(1 << 16)

    def listener(self, *arguments: object) -> Node:
        node = self.node(0, "--listen", f"{LOOPBACK}:{self.target[1]}", "--retain", 1000, *arguments)
        self.more_rounds(node, 1)
        return node

    def post(self, packets: list[bytes], taken: Callable[[], int]) -> None:
        """A few at a time, so that the system loses none."""
        before = taken()
        for first in range(0, len(packets), 50):
            for packet in packets[first:first + 50]:
                self.socket.sendto(packet, self.target)
            self.until(lambda: taken() == before + min(first + 50, len(packets)))

    def assert_unmoved(self, *arguments: object, others: list[bytes]) -> Node:
        old, current, new = (self.packet(1, level, "--position", "1,1", *arguments) for level in (1, 2, 3))
        node = self.listener(*arguments)
        for packet, level in [(old, 1), (current, 2)]:
            self.socket.sendto(packet, self.target)
            self.until_results({0: node}, {0: [[1, level]]})
        first = len(node.rounds)
        chance = random.Random(1)
        bad = [old, current, *others, *(chance.randbytes(chance.choice([1, 30, 300])) for _ in range(100))]
        bad += [new[:size] for size in range(len(new))]
        bad += [new[:i] + bytes([new[i] ^ 1]) + new[i + 1:] for i in range(len(new))]
        self.post(bad, lambda: sum(node.latest("dropped").values()))
        self.assertEqual({json.dumps(line["result"]) for line in node.rounds[first:]}, {"[[1, 2]]"})
        self.assertEqual(node.dropped("replayed"), 2)
        self.socket.sendto(new, self.target)
        self.until_results({0: node}, {0: [[1, 3]]})
        return node

    def test_bad_packets_change_nothing(self) -> None:
        self.write("other.agg", 'countHood(nbr(sense("level") > 0))')
        foreign = self.packet(9, 1, program="other.agg")
        node = self.assert_unmoved(others=[foreign, foreign, self.packet(0, 1)])
        self.assertEqual(node.stop(gently=True), 0)
        self.assertEqual(node.log.count("device 9 runs a different program"), 1)
        self.assertRegex(node.log.splitlines()[-1], r"^dropped messages: \d+ corrupt, 2 foreign, 2 replayed, 1 own")

    def test_a_second_node_with_the_id_is_told_from_an_echo(self) -> None:
        node = self.listener("--peer", f"{LOOPBACK}:{self.target[1]}")
        self.until(lambda: node.dropped("own") > 3)
        self.assertEqual(node.log, "")
        twin = self.packet(0, 1)
        for _ in range(2):
            self.socket.sendto(twin, self.target)
        self.more_rounds(node)
        node.stop(gently=True)
        self.assertEqual(node.log.count("another device has the id 0"), 1)

    def test_with_a_key_nothing_else_is_heard_or_readable(self) -> None:
        self.shoal("keygen", "ours")
        self.shoal("keygen", "theirs")
        others = [self.packet(2, 1), self.packet(2, 1, "--key-file", "theirs")]
        node = self.assert_unmoved("--key-file", "ours", others=others)
        self.assertEqual(set(node.latest("dropped")), {"replayed", "unauthenticated"})
        self.write("text.agg", 'self(nbr("in the clear"))')
        self.assertIn(b"in the clear", self.packet(1, 0, program="text.agg"))
        self.assertNotIn(b"clear", self.packet(1, 0, "--key-file", "ours", program="text.agg"))

    def test_the_range_includes_its_edge_whatever_the_rounding(self) -> None:
        node = self.listener("--position", "0.1,0", "--range", 0.3)
        self.post([self.packet(2, 1, "--position", "0.41,0"), self.packet(3, 1)], lambda: node.dropped("distant"))
        self.socket.sendto(self.packet(1, 1, "--position", "0.4,0"), self.target)
        self.until_results({0: node}, {0: [[1, 1]]})

    def test_a_height_travels_with_the_position(self) -> None:
        self.write("program.agg", "(position(), sumHoodPlus(nbrVector()), sumHoodPlus(nbrRange()))")
        flat, high = self.packet(1, 0, "--position", "1,5"), self.packet(2, 0, "--position", "3,4,10")
        self.assertEqual((flat[0], high[0], len(high) - len(flat)), (0xB1, 0xB2, 8))
        node = self.listener("--position", "0,0,0", "--state", "state")
        node.send('{"position": [1, 1, 4]}')
        self.until(lambda: node.latest()[0] == [1, 1, 4])
        self.socket.sendto(high, self.target)
        self.until_results({0: node}, {0: [[1, 1, 4], [2, 3, 6], 7]})
        node.stop()
        resumed = self.again(node)
        self.more_rounds(resumed)
        self.assertEqual(resumed.latest(), [[1, 1, 4], [2, 3, 6], 7])

    def test_a_restarted_node_is_heard_from_its_first_message(self) -> None:
        node = self.listener()
        for level, arguments in enumerate(["", "--state state", "--state state", ""]):
            self.socket.sendto(self.packet(1, level, *arguments.split()), self.target)
            self.until_results({0: node}, {0: [[1, level]]})

    def test_under_a_flood_memory_stays_bounded_and_rounds_go_on(self) -> None:
        node = self.listener()
        real = self.packet(1, 1)
        self.socket.sendto(real, self.target)
        self.until_results({0: node}, {0: [[1, 1]]})
        before, rounds, sent = node.peak_kilobytes(), len(node.rounds), 0
        junk = bytes([0xA1]) * 60_000

        def flood() -> bool:
            nonlocal sent
            for sent in range(sent + 1, sent + 2001):
                # A sound message from a device that is new each time.
                sender = bytes([sent & 0x7F | 0x80, sent >> 7 & 0x7F | 0x80, sent >> 14 & 0x3F | 0x40])
                content = real[:15] + sender + b"\x04"
                message = content + zlib.crc32(content).to_bytes(4, "little")
                self.socket.sendto(message if sent % 50 else junk, self.target)
            return node.dropped("crowded") > 20_000 and node.dropped("corrupt") > 300 and len(node.rounds) > rounds + 20

        self.until(flood)
        self.assertEqual((len(node.latest("neighbours")), node.latest()[0]), (1024, [1, 1]))
        if not harness.SANITIZED:
            self.assertLess(node.peak_kilobytes() - before, 4096)
        self.assertEqual(node.stop(gently=True), 0)


if __name__ == "__main__":
    harness.main()
