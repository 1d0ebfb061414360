"""Nodes that go on learning a hole, and that log their decisions."""
import json
import shutil
import signal
import socket
import struct
import zlib

import harness
from tools.node import nodes
from tools.node.nodes import LOOPBACK

FIXTURES = harness.ROOT / "tests/fixtures"
# Only a device with a teacher is ever rewarded, so the others can know the answer only from it.
PUPIL = """
hole pick() {
  action low = 0
  action high = 1
  when sense("taught")
  reward chosen => chosen
}
pick()
"""
LEARN = ["--learn", "pick", "--learn-gamma", 0, "--explore", 0.5, "--learn-every", 2 * nodes.PERIOD]


class LearningTest(nodes.NodeTest):
    def setUp(self):
        super().setUp()
        self.write("program.agg", PUPIL)

    def stored(self, name):
        return json.loads(self.read(name))

    def knows(self, name):
        return (self.folder / name).exists() and [state["action"] for state in self.stored(name)["states"]] == ["high"]

    def pupil(self, number, taught, *flags):
        return self.node(number, *LEARN, "--sensor", f"taught={json.dumps(taught)}", "--save-policy", f"{number}.json",
                         *flags)

    def test_what_one_node_learns_crosses_a_line(self):
        self.shoal("keygen", "network.key")
        for first, way in [(0, "average"), (10, "leader")]:
            places = [self.address() for _ in range(3)]
            line = [self.pupil(first + n, n == 2, "--share", way, "--key-file", "network.key", "--listen", places[n],
                               *[f"--peer={places[peer]}" for peer in (n - 1, n + 1) if 0 <= peer < 3])
                    for n in range(3)]
            self.until(lambda: all(self.knows(f"{first + n}.json") for n in range(3)))
            for node in line:
                node.stop()
                self.assertEqual(node.dropped("unlearnable"), 0)

    def test_what_one_node_learns_crosses_a_broker(self):
        port = self.port(socket.SOCK_STREAM)
        self.broker(port)
        for number in range(2):
            self.pupil(number, number == 1, "--mqtt", f"{LOOPBACK}:{port}")
        self.until(lambda: self.knows("0.json"))

    def test_it_is_kept_across_restarts_until_the_policy_changes(self):
        node = self.pupil(0, True, "--listen", self.address(), "--state", "state.json")
        self.until(lambda: self.knows("0.json"))
        self.more_rounds(node)
        node.stop()
        (self.folder / "0.json").rename(self.folder / "learned.json")
        flags = ["node", "program.agg", "--id", 0, "--listen", self.address(), "--state", "state.json", "--rounds", 1,
                 "--sensor", "taught=true", "--period", nodes.PERIOD]
        # A run that does not learn hands it on.
        self.assertEqual(json.loads(self.shoal(*flags).stdout)["result"], 0)
        self.shoal(*flags, *LEARN, "--save-policy", "0.json")
        self.assertTrue(self.knows("0.json"))
        self.assertEqual(json.loads(self.shoal(*flags, "--bind", "pick=learned.json").stdout)["result"], 1)
        self.assertIn("another policy", self.shoal(*flags, *LEARN, "--bind", "pick=learned.json").stderr)

    def test_a_reloaded_policy_replaces_what_is_learned_only_if_it_differs(self):
        start = {"format": "shoal-policy", "version": 1, "hole": "pick", "observations": [], "actions": ["low", "high"],
                 "states": [{"observed": [], "action": "low"}]}
        self.write("start.json", json.dumps(start))
        node = self.pupil(0, True, "--listen", self.address(), "--bind", "pick=start.json", "--log-holes", "log.jsonl")
        self.until(lambda: self.knows("0.json"))
        node.send('{"taught": false}')
        self.more_rounds(node, 6)
        node.process.send_signal(signal.SIGHUP)
        self.until_says(node, "reloaded")
        self.more_rounds(node)
        self.assertTrue(self.knows("0.json"))
        self.write("start.json", json.dumps(start | {"states": []}))
        node.process.send_signal(signal.SIGHUP)
        self.until(lambda: self.stored("0.json")["states"] == [])

    def test_stored_states_open(self):
        shutil.copy(FIXTURES / "node-state-v2.json", self.folder / "state.json")
        flags = ["--id", 0, "--listen", self.address(), "--state", "state.json", "--rounds", 1, "--learn", "pick",
                 "--sensor", "taught=true", "--save-policy", "0.json"]
        self.shoal("node", "program.agg", *flags)
        self.assertTrue(self.knows("0.json"))
        state = self.stored("state.json")
        self.write("state.json", json.dumps(state | {"learner": state["learner"].replace('"high"', '"hi"')}))
        self.assertIn("state.json", self.shoal("node", "program.agg", *flags, status=1).stderr)

    def test_a_stored_network_opens(self):
        shutil.copy(FIXTURES / "node-state-v2-network.json", self.folder / "state.json")
        stored = json.loads(self.stored("state.json")["learner"])
        self.shoal("node", FIXTURES / "learner-v1.agg", "--id", 0, "--listen", self.address(), "--state", "state.json",
                   "--rounds", 1, "--learn", "react", "--save-policy", "0.json")
        self.assertGreater(stored["updates"], 0)
        self.assertEqual(self.stored("0.json"), stored["policy"])

    def test_an_image_brings_the_reward_and_the_policy(self):
        self.shoal("compile", "program.agg", "--sensor", "taught=true", "--learn", "pick", "-o", "program.shoal")
        self.node(0, *LEARN, "--sensor", "taught=true", "--listen", self.address(), "--save-policy", "0.json",
                  program="program.shoal")
        self.until(lambda: self.knows("0.json"))

    def test_learning_goes_on_in_an_update_that_keeps_the_reward(self):
        self.shoal("keygen", "--signing", "owner.key")
        node = self.pupil(0, True, "--listen", self.address(), "--update-key", "owner.key.pub", "--updates", "updates")
        self.until(lambda: self.knows("0.json"))

        def update(release, *options):
            self.shoal("compile", "program.agg", "--sensor", "taught=true", "-o", "next.shoal", *options)
            self.shoal("sign", "next.shoal", "--key", "owner.key", "--release", release, "-o", "next.update")
            (self.folder / "next.update").rename(self.folder / f"updates/{release}.update")
            self.until(lambda: node.latest("release") == release)

        update(1, "--learn", "pick")
        before = node.latest("learning")["updates"]
        self.until(lambda: node.latest("learning")["updates"] > before)
        counts = [line["learning"]["updates"] for line in node.rounds]
        self.assertEqual(counts, sorted(counts))
        update(2)
        self.until_says(node, "goes on without learning")
        self.assertNotIn("learning", node.rounds[-1])

    def test_values_that_are_not_finite_are_dropped(self):
        with nodes.udp_socket() as ear:
            teacher = self.pupil(1, True, "--listen", self.address(), "--peer", f"{LOOPBACK}:{ear.getsockname()[1]}",
                                 "--bind", "pick=" + str(self.write("half.json", json.dumps(
                                     {"format": "shoal-policy", "version": 1, "hole": "pick", "observations": [],
                                      "actions": ["low", "high"], "training": {"centred": True}, "states": [
                                          {"observed": [], "action": "high", "values": [0.25, 0.75], "visits": [9, 9]}]
                                      }))), "--sensor", "taught=false")
            # The teacher also sends its program's messages, which have another mark.
            heard = (ear.recv(65536) for _ in range(1000))
            message = next(datagram for datagram in heard if datagram[0] == 0xE1)
            teacher.stop()
            port = self.port()
            node = self.pupil(0, False, "--listen", f"{LOOPBACK}:{port}")
            self.more_rounds(node, 1)
            body = message[5:-4].replace(struct.pack("<d", 0.75), struct.pack("<d", float("inf")))
            self.assertNotEqual(body, message[5:-4])
            ear.sendto(message[:5] + body + struct.pack("<I", zlib.crc32(body)), (LOOPBACK, port))
            self.until(lambda: node.dropped("unlearnable") == 1)
            self.more_rounds(node, 6)
            self.assertEqual(self.stored("0.json")["states"], [])
            ear.sendto(message, (LOOPBACK, port))
            self.until(lambda: self.knows("0.json"))

    def test_the_log_has_each_decision_and_the_rewards_that_a_device_can_know(self):
        self.write("program.agg", """
hole gain(n) { observe round = n; choose g = n in 0..1.5; reward chosen => 10 * chosen }
hole told(n) { observe word = "a"; action no = 0; action yes = 1; when n == 2; reward _ => oracle("truth") }
val n = counter()
gain(n) + told(n)
""")
        for _ in range(2):
            self.shoal("node", "program.agg", "--id", 7, "--listen", self.address(), "--rounds", 2, "--period", 0.01,
                       "--bind", "told=yes", "--log-holes", "log.jsonl")
        lines = harness.samples(self.read("log.jsonl"))
        self.assertLess(lines[0]["time"], lines[1]["time"])
        self.assertEqual([{key: line[key] for key in line if key != "time"} for line in lines], 2 * [
            {"device": 7, "hole": "gain", "observed": {"round": 1}, "default": [1], "chosen": [1], "reward": 10},
            {"device": 7, "hole": "gain", "observed": {"round": 2}, "default": [1.5], "chosen": [1.5], "reward": 15},
            {"device": 7, "hole": "told", "observed": {"word": "a"}, "action": "yes"}])
        refused = self.shoal("node", "program.agg", "--id", 7, "--listen", self.address(), "--learn", "told", status=1)
        self.assertIn("its reward reads an oracle", refused.stderr)


if __name__ == "__main__":
    harness.main()
