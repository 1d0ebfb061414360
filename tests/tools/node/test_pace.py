"""Nodes that sleep and keep silent."""
import json
import socket
import threading
import time
from pathlib import Path

import harness
from tools.node.nodes import LOOPBACK, PATIENCE_SECONDS, PERIOD, Node, NodeTest, udp_socket


def wake_ups(node: Node) -> int:
    """How often its threads have been given a processor."""
    threads = Path(f"/proc/{node.process.pid}/task").glob("*/status")
    lines = "".join(thread.read_text(encoding="utf-8") for thread in threads).splitlines()
    return sum(int(line.split()[1]) for line in lines if "ctxt_switches" in line)


def are_left_alone(*nodes: Node) -> bool:
    before = list(map(wake_ups, nodes))
    time.sleep(0.5)
    return before == list(map(wake_ups, nodes))


class PaceTest(NodeTest):
    def datagrams(self, program: str, rounds: int, *arguments: object) -> tuple[list[bytes], Node]:
        self.write("program.agg", program)
        with udp_socket() as peer:
            period = 10 if "nextRound" in program else PERIOD  # So long that no round is ever a whole period late.
            node = self.node(0, "--listen", self.address(), "--peer", f"{LOOPBACK}:{peer.getsockname()[1]}",
                             "--rounds", rounds, *arguments, period=period)
            self.assertEqual(node.process.wait(PATIENCE_SECONDS), 0, node.log)
            node.stop()
            peer.setblocking(False)
            found = []
            try:
                while True:
                    found.append(peer.recv(1000))
            except BlockingIOError:
                return found, node

    def rounds_that_sent(self, program: str, rounds: int, *arguments: object) -> list[int]:
        found, node = self.datagrams(program, rounds, *arguments)
        self.assertEqual(list(map(len, found)), [line["bytes"] for line in node.rounds if line["bytes"]])
        return [int.from_bytes(datagram[11:15], "little") for datagram in found]

    def test_a_node_sends_exactly_what_its_program_asks_for(self) -> None:
        program = "val n = counter()\nnextRound(0.01)\nsend(n % 9 == 1 && n < 99)\nsumHood(nbr(n))"
        self.assertEqual(self.rounds_that_sent(program, 110, "--heartbeat", 1000), list(range(1, 99, 9)))

    def test_only_changes_are_sent(self) -> None:
        program = "sumHood(nbr(floor(counter() / 4)))"
        self.assertEqual(self.rounds_that_sent(program, 14, "--send", "changed", "--heartbeat", 1000), [1, 4, 8, 12])

    def test_a_silent_node_sends_its_heartbeat(self) -> None:
        program = "nextRound(0.05)\nsend(false)"
        self.assertEqual(self.rounds_that_sent(program, 8, "--heartbeat", 0.15), [4, 7])

    def test_without_pace_a_message_has_version_1(self) -> None:
        found, _ = self.datagrams("sumHood(nbr(1))", 3, "--heartbeat", 5)
        self.assertEqual([(datagram[0], len(datagram)) for datagram in found], [(0xA1, 21)] * 3)

    def test_a_sleeping_node_is_not_run_until_something_changes(self) -> None:
        self.write("program.agg", 'hopDistance(sense("source", false))')
        first, second = self.address(), self.address()
        calm = ["--reactive", "--send", "changed", "--heartbeat", 1000]
        nodes = {1: self.node(1, "--listen", second, "--peer", first, *calm)}
        self.until(lambda: len(nodes[1].rounds) == 2)
        nodes[0] = self.node(0, "--listen", first, "--peer", second, *calm)
        self.until(lambda: len(nodes[0].rounds) == 2 and nodes[1].latest("neighbours") == [0])
        nodes[0].send('{"source": true}')
        self.until_results(nodes, {0: 0, 1: 1})
        self.until(lambda: are_left_alone(*nodes.values()))
        self.assertEqual([node.stop(gently=True) for node in nodes.values()], [0, 0])

    def test_a_node_sleeps_on_a_broker_too(self) -> None:
        self.write("program.agg", "nextRound(1000)")
        port = self.port(socket.SOCK_STREAM)
        self.broker(port)
        node = self.node(0, "--mqtt", f"{LOOPBACK}:{port}", "--retain", 100)
        self.until_says(node, "connected to the broker")
        self.until(lambda: are_left_alone(node))
        self.assertEqual(node.stop(gently=True), 0)

    def test_a_long_sleep_does_not_stall_the_writer_of_sensors(self) -> None:
        self.write("program.agg", 'nextRound(1000)\nsense("level", 0)')
        node = self.node(0, "--listen", self.address())
        self.until(lambda: node.rounds)
        writer = threading.Thread(target=node.send, args=[('{"level": 1}' + " " * 1000 + "\n") * 300], daemon=True)
        writer.start()
        self.until(lambda: not writer.is_alive())
        self.assertEqual(len(node.rounds), 1)

    def test_a_sleeping_neighbour_outlasts_retain_and_a_dead_one_is_forgotten(self) -> None:
        self.write("program.agg", "if (mid() == 1) nextRound(0.3)\nmaxHoodPlus(nbr(0) + nbrLag())")
        address = self.address()
        awake = self.node(0, "--listen", address)
        self.more_rounds(awake, 1)
        sleeper = self.node(1, "--listen", self.address(), "--peer", address)
        self.until(lambda: any(line["neighbours"] and line["result"] > 10 * PERIOD for line in awake.rounds))
        sleeper.stop()
        self.until(lambda: not awake.latest("neighbours"))
        self.assertLess(max(line["result"] for line in awake.rounds if line["neighbours"]), 1.501)

    def test_a_resumed_node_remembers_what_it_sent(self) -> None:
        options = ["--send", "changed", "--heartbeat", 1000, "--state", "state.json"]
        self.assertEqual(len(self.rounds_that_sent("sumHood(nbr(1))", 2, *options)), 1)
        self.assertEqual(self.rounds_that_sent("sumHood(nbr(1))", 2, *options), [])
        self.assertEqual(json.loads(self.read("state.json"))["version"], 1)


if __name__ == "__main__":
    harness.main()
