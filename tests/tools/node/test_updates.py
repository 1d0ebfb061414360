"""Signed updates reach running nodes, which switch, keep what did not change, and go back if they must."""
import contextlib
import os
import random
import select
import shutil
import socket
import threading

import harness
from tools.node.nodes import LOOPBACK, NodeTest, udp_socket
from tools.node.serial_lines import Line

COUNT = "rep(0) { n => n + 1 }"
OLD = f'("old", {COUNT}, hopDistance(mid() == 0))'
# The long text makes it an update of several pieces.
NEW = f'val text = "{"x" * 5000}"\noutput("size", size(rep(text) {{ t => t }}))\n' + OLD.replace("old", "new")
FAILING = f'val age = rep(0) {{ k => k + 1 }}\n(["bad", "bad"][age - 1], {COUNT}, 0)'


def pieces_of(update):
    return [update[at:at + 1124] for at in range(5, len(update), 1124)]


class UpdateTest(NodeTest):
    def setUp(self):
        super().setUp()
        self.write("program.agg", OLD)
        self.shoal("keygen", "--signing", "owner.key")

    def sign(self, release, source, *more, key="owner.key", options=()):
        self.write("next.agg", source)
        self.shoal("compile", "next.agg", "-o", "next.shoal", *options)
        self.shoal("sign", "next.shoal", "--key", key, "--release", release, "-o", "next.update", *more)
        return (self.folder / "next.update").read_bytes()

    def updatable(self, number, *arguments):
        """Saving in every round is slow, so only the nodes that tests restart do it."""
        state = ["--state", f"state{number}"] if number in (0, 5) else []
        return self.node(number, "--update-key", "owner.key.pub", "--updates", f"updates{number}", "--update-rate",
                         200_000, *state, *arguments)

    def alone(self, *arguments):
        node = self.updatable(0, "--listen", self.address(), *arguments)
        self.more_rounds(node)
        return node

    def give(self, number, update, name="given"):
        self.write(f"updates{number}/{name}.update", update)

    def until_release(self, nodes, release):
        self.until(lambda: all(node.latest("release") == release for node in nodes))

    def relay(self, ends, forward):
        """Until the test is over, calls `forward` with each end that has something to read."""
        done = threading.Event()

        def work():
            while not done.is_set():
                for ready in select.select(ends, [], [], 0.1)[0]:
                    with contextlib.suppress(BlockingIOError):
                        forward(ready)

        thread = threading.Thread(target=work)
        thread.start()
        self.addCleanup(thread.join)
        self.addCleanup(done.set)

    def lossy_line(self, ports, loss):
        """Gives each node the address of a relay to the two beside it."""
        relays = [self.enterContext(udp_socket()) for _ in ports]
        draws = random.Random(1)

        def forward(ready):
            packet, sender = ready.recv(65536), relays.index(ready)
            for port in ports[max(sender - 1, 0):sender] + ports[sender + 1:sender + 2]:
                if draws.random() >= loss:
                    ready.sendto(packet, (LOOPBACK, port))

        self.relay(relays, forward)
        return [f"{LOOPBACK}:{each.getsockname()[1]}" for each in relays]

    def test_twelve_nodes_in_a_lossy_line_all_end_on_the_new_program(self):
        self.shoal("keygen", "--signing", "stranger.key")
        tag = bytes.fromhex(self.read("owner.key.pub").split()[1])[:8]
        wrong = [b"\xd1\x63" + tag + piece for update in [self.sign(9, '("forged", 0, 0)', key="stranger.key"),
                                                          self.sign(1, '("replayed", 0, 0)')]
                 for piece in pieces_of(update)]
        update = self.sign(3, NEW)
        ports = [self.port() for _ in range(12)]
        nodes = [self.updatable(n, "--listen", f"{LOOPBACK}:{port}", "--peer", relay, "--release", 2, "--retain", 2)
                 for n, (port, relay) in enumerate(zip(ports, self.lossy_line(ports, 0.2)))]

        def send_wrong_ones():
            with udp_socket() as sender:
                for port in ports:
                    for packet in wrong:
                        sender.sendto(packet, (LOOPBACK, port))

        self.until(lambda: all(node.rounds for node in nodes))
        send_wrong_ones()
        self.give(0, update)
        self.until_says(nodes[4], "received release 3")
        victim = nodes[5]
        victim.stop()
        self.until_says(nodes[4], "passed its trial")
        nodes[5] = self.again(victim)
        self.until(lambda: all("release 3 has passed" in node.log for node in nodes))
        send_wrong_ones()
        self.until(lambda: all(node.dropped("unauthenticated") > 0 for node in nodes))
        self.until(lambda: [node.latest()[::2] for node in nodes] == [["new", hops] for hops in range(12)])
        for node in [victim, *nodes]:
            rounds = list(node.rounds)
            self.assertLessEqual({(line["release"], line["result"][0]) for line in rounds}, {(2, "old"), (3, "new")})
            first = rounds[0]["result"][1]
            self.assertEqual([line["result"][1] for line in rounds], list(range(first, first + len(rounds))))
        self.assertGreater(nodes[5].rounds[0]["result"][1], victim.latest()[1])
        self.assertEqual(nodes[11].latest("outputs"), {"size": 5000})

    def test_it_travels_sealed_over_multicast_and_mqtt_to_a_node_that_joins_later(self):
        self.shoal("keygen", "network.key")
        broker = self.port(socket.SOCK_STREAM)
        self.broker(broker)
        update = self.sign(1, NEW)
        for first, transport in [(0, ["--multicast", f"239.255.41.1:{self.port()}", "--interface", LOOPBACK]),
                                 (10, ["--mqtt", f"{LOOPBACK}:{broker}"])]:
            common = [*transport, "--key-file", "network.key", "--range", 1.5]
            holder = self.updatable(first, *common, "--position", "0,0")
            distant = self.updatable(first + 1, *common, "--position", "9,9")
            keyless = self.node(first + 2, *common, "--position", "0,1")
            self.give(first, update)
            self.until_says(holder, "passed its trial")
            late = self.updatable(first + 3, *common, "--position", "1,0")
            self.until_says(late, "passed its trial")
            self.assertEqual([node.latest()[0] for node in (distant, keyless)], ["old", "old"])
            self.assertLessEqual(set(keyless.latest("dropped")), {"own", "distant"})
            for node in (holder, distant, keyless, late):
                node.stop()

    def test_it_travels_over_a_serial_line(self):
        lines = [self.enterContext(contextlib.closing(Line())) for _ in range(2)]
        other = dict(zip(lines, reversed(lines)))
        self.relay(lines, lambda line: other[line].write(os.read(line.fileno(), 4096)))
        nodes = [self.updatable(n, "--serial", line.path) for n, line in enumerate(lines)]
        self.give(0, self.sign(1, NEW))
        self.until_release(nodes, 1)

    def test_a_failed_trial_goes_back_for_good_and_a_later_release_is_taken(self):
        node = self.alone()
        self.give(0, self.sign(1, FAILING))
        self.until_says(node, "refused release 1")
        self.more_rounds(node)
        results = [line["result"][:2] for line in node.rounds]
        at = [kind for kind, _ in results].index("bad")
        self.assertEqual(results[at - 1:at + 3], [["old", at], ["bad", at + 1], ["bad", at + 2], ["old", at + 1]])
        node.stop()
        node = self.again(node)
        self.until_says(node, "release 1 has failed here before")
        self.give(0, self.sign(2, NEW), "mended")
        self.until_release([node], 2)
        self.assertNotIn("bad", [line["result"][0] for line in node.rounds])

    def test_a_newcomer_that_refuses_the_latest_gets_the_one_before(self):
        addresses = [self.address(), self.address()]
        holder = self.updatable(0, "--listen", addresses[0], "--peer", addresses[1])
        self.give(0, self.sign(1, NEW))
        self.until_says(holder, "passed its trial")
        self.give(0, self.sign(2, FAILING))
        self.until_says(holder, "refused release 2")
        newcomer = self.updatable(1, "--listen", addresses[1], "--peer", addresses[0])
        self.until_says(newcomer, "release 1 has passed")

    def test_a_node_takes_the_release_that_it_skipped_and_still_passes_on_the_one_that_failed(self):
        self.give(0, self.sign(1, NEW), "first")
        self.give(0, self.sign(2, f'(["only on 1"][1 - mid()], {COUNT}, 0)'), "second")
        addresses = [self.address(), self.address()]
        holder = self.updatable(0, "--listen", addresses[0], "--peer", addresses[1])
        self.until_says(holder, "release 1 has passed")
        self.assertIn("refused release 2", holder.log)
        holder.stop()
        (self.folder / "updates0/second.update").unlink()
        self.again(holder)
        self.until_says(self.updatable(1, "--listen", addresses[1], "--peer", addresses[0]), "release 2 has passed")

    def test_old_values_do_not_reach_new_state_with_the_same_layout(self):
        self.write("program.agg", "share(100) { x => maxHood(x) }")
        addresses = [self.address(), self.address()]
        node = self.updatable(0, "--listen", addresses[0], "--peer", addresses[1], "--retain", 60)
        self.node(1, "--listen", addresses[1], "--peer", addresses[0])
        self.until(lambda: node.latest("neighbours"))
        self.give(0, self.sign(1, "share(1) { x => maxHood(x) }"))
        self.until(lambda: node.dropped("outdated") > 3)
        self.assertEqual(node.latest(), 1)

    def test_nor_do_those_of_a_node_that_joins_later_even_after_a_failed_trial(self):
        self.write("program.agg", "share(100) { x => maxHood(x) }")
        addresses = [self.address(), self.address()]
        node = self.updatable(0, "--listen", addresses[0], "--peer", addresses[1])
        self.give(0, self.sign(1, "share(1) { x => maxHood(x) }"))
        self.until_says(node, "passed its trial")
        self.give(0, self.sign(2, FAILING))
        self.until_says(node, "refused release 2")
        late = self.updatable(1, "--listen", addresses[1], "--peer", addresses[0])
        self.until_says(late, "release 1 has passed")
        self.until(lambda: node.latest("neighbours") and late.latest("neighbours"))
        self.assertEqual([node.latest(), late.latest()], [1, 1])

    def test_an_image_for_a_plane_is_refused_by_a_node_with_a_height(self):
        node = self.alone("--position", "1,2,3")
        self.give(0, self.sign(1, "position()"))
        self.until_says(node, "refused release 1: the image is for positions of two coordinates")
        self.give(0, self.sign(2, "position()", options=["--dimensions", 3]))
        self.until(lambda: node.latest() == [1, 2, 3])

    def test_a_node_that_starts_afresh_has_the_sensors_of_its_command_line(self):
        self.write("program.agg", f'(sense("t"), {COUNT})')
        self.give(0, self.sign(1, f'(sense("t") + 1, {COUNT})', "--trial", 1, options=["--sensor", "t=0"]))
        self.assertEqual(self.run_rounds(2, "--sensor", "t=5")[0], [[6, 1], [6, 2]])
        self.write("updates0/kept.json", "{")
        self.assertEqual(self.run_rounds(2, "--sensor", "t=5")[0], [[6, 1], [6, 2]])
        self.assertEqual(self.run_rounds(2, "--sensor", "t=5", "--release", 2)[0], [[5, 1], [5, 2]])

    def test_a_policy_travels_in_an_image_and_sensors_keep_their_values(self):
        source = ('hole pick() { observe n = 1; action a = 1; action b = 2; action c = 3 }\n'
                  f'(pick(), sense("a"), {COUNT})')
        self.write("program.agg", source)
        node = self.alone("--bind", "pick=b", "--sensor", "a=1", "--sensor", "b=5")
        node.send('{"a": 4}')
        self.until(lambda: node.latest()[:2] == [2, 4])
        self.give(0, self.sign(1, source.replace("pick(),", 'pick() + sense("b"),'),
                               options=["--bind", "pick=c", "--sensor", "a=0", "--sensor", "b=0"]))
        self.until_says(node, "passed its trial")
        node.stop(gently=True)
        self.assertEqual(node.latest(), [8, 4, len(node.rounds)])
        (self.folder / "updates0/given.update").unlink()
        resumed = self.again(node)
        self.more_rounds(resumed)
        self.assertEqual(resumed.rounds[0]["result"], [8, 4, len(node.rounds) + 1])

    def run_rounds(self, count, *more):
        done = self.shoal("node", "program.agg", "--id", 0, "--listen", self.address(), "--period", 0.001, "--rounds",
                          count, "--update-key", "owner.key.pub", "--updates", "updates0", "--state", "state0",
                          *more, status=None)
        return [line["result"][:2] for line in harness.samples(done.stdout)], done.stderr

    def test_a_kill_between_any_two_writes_leaves_the_old_program_or_the_new(self):
        """Each round writes the state between two writes of the kept updates, so either file may be one step ahead."""
        for source, ends_on in [(NEW, "new"), (FAILING, "old")]:
            shutil.rmtree(self.folder / "updates0", ignore_errors=True)
            (self.folder / "state0").unlink(missing_ok=True)
            self.run_rounds(5)
            files = [self.folder / "state0", self.folder / "updates0/kept.json"]
            steps = [[files[0].read_bytes(), None]]
            self.give(0, self.sign(1, source, "--trial", 3))
            for _ in range(4):
                self.run_rounds(1)
                steps.append([file.read_bytes() for file in files])
            # The kept updates are ahead when a trial begins, and the state is ahead when it is passed.
            torn = [[steps[0][0], steps[1][1]], [steps[3][0], steps[2][1]]]
            for contents in steps[1:] + torn:
                for file, content in zip(files, contents):
                    file.write_bytes(content)
                results, log = self.run_rounds(6)
                self.assertGreater(results[0][1], 5, log)
                self.assertEqual(results[-1][0], ends_on, log)

    def test_a_release_under_which_the_node_keeps_dying_is_refused(self):
        node = self.alone()
        self.give(0, self.sign(1, NEW, "--trial", 1_000_000))
        for _ in range(3):
            self.until_release([node], 1)
            node.stop()
            node = self.again(node)
        self.more_rounds(node)
        self.assertIn("died 3 times", node.log)
        self.assertEqual(node.latest()[0], "old")

    def test_bad_files_are_refused_and_the_node_goes_on(self):
        self.shoal("keygen", "--signing", "stranger.key")
        good = self.sign(3, NEW)
        bad = {"short": good[:-1], "long": good + b"\n", "flipped": good[:2000] + b"y" + good[2001:], "empty": b"",
               "version": b"SHUP\x02" + good[5:], "image": (self.folder / "next.shoal").read_bytes(),
               "shuffled": good[:5] + b"".join(reversed(pieces_of(good))), "huge": good[:5] + bytes(5 << 20),
               "forged": self.sign(3, NEW, key="stranger.key"), "older": self.sign(2, NEW)}
        for name, update in bad.items():
            self.give(0, update, name)
        self.write("updates0/kept.json", '{"format": "shoal-update-store", "version": 1}')
        node = self.alone("--release", 2)
        self.until(lambda: node.log.count("it is ignored") == len(bad))
        self.assertEqual(node.latest()[0], "old")
        self.assert_snapshot("bad-updates", "".join(sorted(node.log.splitlines(keepends=True))))

    def test_wrong_keys_files_and_flags_are_refused(self):
        self.sign(1, OLD)
        self.shoal("keygen", "network.key")
        (self.folder / "owner.key.pub").chmod(0o600)
        node = f"node program.agg --id 0 --listen {LOOPBACK}:4100 --rounds 0"
        report = ""
        for line in ["keygen --signing owner.key", "sign next.shoal --key owner.key.pub --release 1 -o a.update",
                     "sign next.agg --key owner.key --release 1 -o a.update",
                     "sign next.shoal --key owner.key --release 0 -o a.update", f"{node} --updates u",
                     f"{node} --release 1", f"{node} --updates u --update-key owner.key",
                     f"{node} --updates u --update-key network.key", f"{node} --key-file owner.key.pub",
                     f"{node} --updates program.agg --update-key owner.key.pub",
                     "run next.update", node.replace("program.agg", "next.update")]:
            done = self.shoal(*line.split(), status=None)
            report += f"--- {line}: {done.returncode}\n{done.stderr}"
        self.assert_snapshot("update-command-lines", report)
        self.assertEqual((self.folder / "owner.key").stat().st_mode & 0o077, 0)


if __name__ == "__main__":
    harness.main()
