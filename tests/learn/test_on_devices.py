"""`shoal run --learn`: simulated devices go on learning."""
import itertools
import json
import statistics

import harness

WAYS = ("alone", "average", "leader")
WEAR = harness.ROOT / "examples/tasks/wear"
# The right answer is the side, until the sensor `turned` makes it the other.
RIGHT = """
hole guess(heads) {
  observe side = heads
  action no = false
  action yes = true
  reward said => if (said == (side != sense("turned"))) 0 else -1
}
val heads = random() < 0.5
guess(heads) == (heads != sense("turned"))
"""
TURNING = """
duration = 900
network = { rows = 3, columns = 3, loss = 0.2 }
sensors = { turned = false }
events = [{ at = 300, set = { turned = true } }]
metrics = { right = { value = "result", cumulative = true } }
"""
AIM = """
hole aim() {
  observe id = nbrId()
  choose x = 0 in -2..2
  reward chosen => -abs(chosen - (1 - id))
}
val aims = toMap(aim())
get(aims, 0, 0) - get(aims, 2, 0)
"""


class OnDevicesTest(harness.ShoalTest):
    def shares_right(self, *flags):
        """How often the devices were right in each 100 s."""
        totals = [0] + [sample["metrics"]["right"] for sample in self.simulate(RIGHT, TURNING, "--every", 100, *flags)]
        return [(after - before) / 100 for before, after in zip(totals, totals[1:])]

    def test_a_table_is_learned_and_learned_again_when_the_world_turns(self):
        for way in WAYS:
            with self.subTest(way):
                right = self.shares_right("--learn", "guess", "--share", way, "--learn-gamma", 0, "--explore", 0.2,
                                          "--learn-rate", 0.3, "--save-policy", "learned.json")
                # Half of the random actions are right.
                self.assertAlmostEqual(right[2], 0.9, delta=0.04)
                self.assertAlmostEqual(right[-1], 0.9, delta=0.04)
                self.assertEqual(self.shares_right("--bind", "guess=learned.json")[3:], [1] * 6)
        self.assertAlmostEqual(self.shares_right()[-1], 0.5, delta=0.1)

    def test_a_right_table_stays_right_whatever_is_added_to_its_rewards(self):
        self.write("right.json", json.dumps({
            "format": "shoal-policy", "version": 1, "hole": "guess", "actions": ["no", "yes"],
            "observations": [{"name": "side", "type": "bool"}],
            "states": [{"observed": [False], "action": "no"}, {"observed": [True], "action": "yes"}]}))
        for way, gamma, added in itertools.product(WAYS, (0, 0.9), (-20, 20)):
            with self.subTest(way=way, gamma=gamma, added=added):
                program = RIGHT.replace("0 else -1", f"{added} else {added - 1}")
                # The second run goes on from what the first has learned.
                for start, saved in [("right.json", "first.json"), ("first.json", "second.json")]:
                    run = self.simulate(program, TURNING.replace("900", "300"), "--bind", f"guess={start}", "--learn",
                                        "guess", "--share", way, "--learn-gamma", gamma, "--save-policy", saved)
                    self.assertAlmostEqual(run[0]["metrics"]["right"] / 300, 0.95, delta=0.03)

    def test_a_table_gives_up_a_reward_for_a_greater_one_later(self):
        # Saving pays only in the next round, and a round without a decision pays nothing.
        saving = """
hole act(saved) {
  observe rich = saved
  action spend = false
  action save = true
  reward saves => if (saved) 13 else if (saves) 10 else 11
}
rep(false) { saved => act(saved) }
"""
        quitting = """
hole act(playing) {
  observe open = playing
  action quit = false
  action stay = true
  when playing
  reward stays => if (stays) 10 else 11
}
rep(true) { playing => act(playing) || !playing }
"""
        for program, state, best in [(saving, False, "save"), (quitting, True, "stay")]:
            with self.subTest(best):
                self.simulate(program, "duration = 1000\nnetwork = { rows = 2, columns = 2 }", "--learn", "act",
                              "--explore", 0.3, "--save-policy", "learned.json")
                states = json.loads(self.read("learned.json"))["states"]
                self.assertEqual([each["action"] for each in states if each["observed"] == [state]], [best])

    def test_a_network_with_actions_unlearns_its_training(self):
        self.write("program.agg", RIGHT)
        self.write("before.toml", TURNING.replace("900", "20").replace("300", "20"))
        self.write("task.toml", 'program = "program.agg"\nhole = "guess"\nscenarios = ["before.toml"]\n'
                                'policy = { hidden = [4] }\nlearner = { algorithm = "ppo", episodes = 40, gamma = 0 }\n'
                                'scenario = { metrics = { wrong = "!result" } }\nscore = "wrong"')
        self.shoal("train", "task.toml", "-o", "trained.json")
        self.assertEqual(self.shares_right("--bind", "guess=trained.json")[-1], 0)
        for way in WAYS[1:]:
            with self.subTest(way):
                right = self.shares_right("--bind", "guess=trained.json", "--learn", "guess", "--share", way,
                                          "--explore", 0.4, "--learn-rate", 0.1)
                self.assertAlmostEqual(right[1], 0.8, delta=0.05)
                self.assertAlmostEqual(right[-1], 0.8, delta=0.05)

    def test_a_continuous_choice_is_learned_for_each_neighbour(self):
        scenario = "duration = 400\nnetwork = { rows = 1, columns = 3, range = 2 }"
        for way in WAYS:
            with self.subTest(way):
                self.simulate(AIM, scenario, "--learn", "aim", "--share", way, "--learn-rate", 0.03, "--learn-gamma", 0,
                              "--save-policy", "learned.json")
                aims = harness.results(self.simulate(AIM, scenario, "--bind", "aim=learned.json")[0])
                # Device 0, whose policy this is, hears only of the other two unless it shares.
                self.assertAlmostEqual(aims[0], 1, delta=0.4)
                if way != "alone":
                    self.assertAlmostEqual(aims[1], 2, delta=0.5)

    def test_exploration_stays_within_its_bound(self):
        program = "hole h() { choose x = 1 in -5..5; reward c => c }\nh()"
        run = self.simulate(program, "duration = 20", "--every", 1, "--learn", "h", "--explore", 0.05,
                            "--learn-every", 100)
        strays = [abs(x - 1) for sample in run for x in harness.results(sample).values()]
        self.assertAlmostEqual(max(strays), 0.5)
        self.assertGreater(statistics.median(strays), 0.1)

    def test_neighbours_recover_most_of_what_worn_thermometers_lose(self):
        self.shoal("train", WEAR / "task.toml", "--set", "learner.episodes=160", "--set", "learner.validation=4",
                   "-o", "deployed.json")

        def late(*flags):
            printed = self.shoal("run", WEAR / "thermometers.agg", "-s", WEAR / "deployed.toml", "--seed", 7,
                                 "--format", "json", *flags).stdout
            return json.loads(printed)["metrics"]["late"]

        frozen, learned = late("--bind", "react=deployed.json"), late("--bind", "react=deployed.json", "--learn=react")
        # A central training on the true error reaches 0.58 in such halls.
        self.assertGreater((frozen - learned) / (frozen - 0.58), 0.8)

    def test_sharing_is_paid_for_and_lost_with_the_messages_of_the_device(self):
        scenario = "duration = 11\nnetwork = { rows = 1, columns = 2 }\nsensors = { turned = false }\n" \
                   "metrics = { out = 'sent', size = 'sentBytes', heard = 'received' }"

        def costs(*flags):
            return self.simulate(RIGHT, scenario, *flags)[0]["metrics"]

        plain, shared = costs(), costs("--learn", "guess")
        self.assertEqual(costs("--learn", "guess", "--share", "alone"), plain)
        self.assertEqual((plain["out"], plain["heard"], shared["out"], shared["heard"]), (1, 1, 2, 2))
        self.assertGreater(shared["size"], plain["size"] + 25)

        def policy(*flags):
            self.simulate(AIM.replace("nbrId()", "mid()").replace("toMap(aim())", "[0: aim()]"),
                          "network = { rows = 1, columns = 2 }", "--learn", "aim", "--learn-rate", 0.01,
                          "--save-policy", "p.json", *flags)
            return json.loads(self.read("p.json"))["layers"]

        self.assertEqual(policy("--set", "network.loss=1"), policy("--share", "alone"))
        self.assertNotEqual(policy(), policy("--share", "alone"))

    def test_threads_and_sampling_change_nothing(self):
        flags = ("--learn", "guess", "--share", "leader", "--set", "duration=100", "--set", "network.rows=12")
        self.assertEqual(self.simulate(RIGHT, TURNING, *flags, "--threads", 1)[-1],
                         self.simulate(RIGHT, TURNING, *flags, "--threads", 4, "--every", 0.7)[-1])

    def test_learning_outlasts_the_leader(self):
        events = "events=[{at=200, devices=[0], alive=false}, {at=300, set={turned=true}}, " \
                 "{at=700, devices=[0], alive=true}]"
        right = self.shares_right("--learn", "guess", "--share", "leader", "--learn-gamma", 0, "--set", events,
                                  "--learn-rate", 0.3)
        self.assertGreater(min(right[-3:]), 0.87)

    def test_a_reward_that_is_not_finite_fails_no_round(self):
        program = "hole h() { choose x = 0 in -1..1; reward c => if (random() < 0.3) 0 / 0 else c }\nh()"
        last = self.simulate(program, "duration = 800\nnetwork = { rows = 2, columns = 2 }", "--learn", "h",
                             "--learn-rate", 0.03, "--learn-gamma", 0)[0]
        self.assertGreater(min(harness.results(last).values()), 0.7)

    def test_what_cannot_be_learned_is_refused(self):
        self.write("holes.agg", """hole told() { action a = 0; action b = 1; reward r => -abs(r - oracle("truth")) }
hole mute() { action a = 0; action b = 1 }
hole fine() { action a = 0; action b = 1; reward r => r }
told() + mute() + fine()
""")
        text = ""
        for flags, status in [("--learn told", 1), ("--learn mute", 1), ("--learn fin", 1), ("--share leader", 2),
                              ("--learn fine --bind fine=b", 1), ("--learn fine --explore 0", 2),
                              ("--learn fine --learn-gamma 1", 2), ("--learn fine --share all", 2)]:
            text += f"$ {flags}\n" + self.shoal("run", "holes.agg", *flags.split(), status=status).stderr
        self.assert_snapshot("on_devices", text)


if __name__ == "__main__":
    harness.main()
