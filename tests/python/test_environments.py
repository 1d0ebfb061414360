"""`parallel_env` and `vector_env`."""
import importlib.util
import pickle
import unittest

import gymnasium
import harness
import numpy as np
from python.support import DUTY, REACT, ROW, SYNC, PackageTest, play, random_policy

import shoal

MOST_STEPS = 10_000
COUNTER = """
hole h(count) {
  observe count = count
  observe id = mid()
  action stay = count
  action rise = count + 1
  reward chosen => 10 * mid() + chosen
}
rep(0) { count => h(count) }
"""
# It decides for each link, with a string, a `when`, chance, and a reward that has state and reads an oracle.
LINKS = """
hole h(level) {
  observe gap = level - self(level)
  observe far = nbrRange() > 1
  observe mood = if (self(level) > 0.6) "high" else if (self(level) > 0.3) "fair" else "low"
  observe before = lastAction()
  choose weight = (0.3, nbrRange()) in -1..2
  when nbrId() % 5 != 0
  reward chosen => -abs(chosen._1) + rep(0) { n => n + 1 } - oracle("spread")
}
share(random()) { level =>
  if (random() < 0.8) { val w = h(level); 0.5 * random() + tanh(meanHood(w._1 * level + w._2 / 10)) / 2 } else 0.5
}
"""
WORLD = """
duration = 8.5
network = { layout = "random", devices = 14, width = 3, height = 3, range = 1.4 }
rounds = { schedule = "sync", period = 0.7, retain = 1.5 }
events = [{ at = 2.1, pick = 3, alive = false }, { at = 3.3, pick = 2, alive = false },
          { at = 4.9, pick = 6, alive = true }]
metrics = { spread = "abs(result - 0.4)" }
"""
# Each takes another path through the simulator.
WORLDS = {
    "fixed": "",
    "lossy": "[scenario.network]\nloss = 0.3\ndelay = 0.9",
    "moving": "[scenario]\nmobility = { model = 'waypoint', speed = 0.4 }\nnetwork.loss = 0.1",
    "noisy": "[scenario.network]\nranging_noise = 0.1\nloss = 0.2\nburst = 2",
    "quiet": "[scenario.rounds]\nsend = 'changed'",
    "walled": "[scenario]\nobstacles = [{ circle = [1.5, 1.5, 0.4] }]\nmobility = { model = 'waypoint', speed = 1 }",
    "drained": "[scenario.energy]\nround = 1\nreceived = 1\ncapacity = 30",
    "paced": "[scenario.rounds]\ndevice_period = '0.7 * (1 + id % 2)'",
    "varied": "[scenario.vary]\n'network.range' = { uniform = [1, 1.5] }",
}


class ScoreTest(PackageTest):
    def assert_scores_as_eval(self, experiment, settings, policy=None):
        settings = settings | {"evaluation.episodes": 4}
        env = shoal.parallel_env(experiment, set=settings, evaluation=True)
        policy = policy or random_policy(env)
        episodes = self.command_scores(experiment, policy, settings)
        scores = [score for _, _, score in episodes]
        self.assertGreater(len(set(scores)), 1)
        stepped = [play(env, policy, seed=seed, options={"scenario": name}) for name, seed, _ in episodes]
        self.assertEqual(stepped, scores)

        vector = shoal.vector_env(experiment, 4, set=settings, evaluation=True, threads=2)
        observations, _ = vector.reset(seed=[seed for _, seed, _ in episodes])
        found: dict[int, float] = {}
        for _ in range(MOST_STEPS):
            observations, _, _, _, info = vector.step(policy(vector.hole.decode(observations)))
            for copy in np.flatnonzero(info.get("_score", [])[::vector.slots]):
                found.setdefault(copy, info["score"][copy * vector.slots])
            if len(found) == 4:
                break
        self.assertEqual([found.get(copy) for copy in range(4)], scores)

        function = shoal.evaluate(experiment, lambda rows: policy(rows), set=settings, threads=2)
        self.assertEqual(function.contenders["policy"].scores.tolist(), scores)

    def test_a_table_of_actions(self):
        policy = shoal.train(DUTY, set={"learner.episodes": 10}, threads=1).policy
        self.assert_scores_as_eval(DUTY, SYNC | {"duration": 10, "network.loss": 0.3}, policy)

    def test_a_choice(self):
        self.assert_scores_as_eval(REACT, {})

    def test_links_that_come_and_go_in_two_scenarios(self):
        for name, more in WORLDS.items():
            with self.subTest(name):
                small = WORLD.replace("devices = 14", "devices = 9").replace("8.5", "6.3")
                self.assert_scores_as_eval(self.experiment(LINKS, WORLD, small, more=more),
                                           {"score.from": 2, "score.metric": "spread"})

    def test_signals(self):
        program = COUNTER.replace("id = mid()", 'heat = sense("heat")').replace("10 * mid()", 'oracle("heat")')
        signal = '[signals.heat]\nvalue = "sin(x + time())"\nnoise = 2'
        self.assert_scores_as_eval(self.experiment(program, ROW + signal), {})

    def test_another_hole_keeps_its_binding(self):
        program = "hole g() { action no = 0; action yes = random() }" + COUNTER.replace("h(count) }", "h(count+g()) }")
        self.assert_scores_as_eval(self.experiment(program), {"bind.g": "yes"})


class ParallelTest(PackageTest):
    def test_each_step_shows_the_next_period_and_rewards_the_last(self):
        env = shoal.parallel_env(self.experiment(COUNTER))
        names = [f"device_{id}" for id in range(4)]
        self.assertEqual((env.possible_agents, env.agents), (names, []))
        self.assertEqual(env.action_space("device_0"), gymnasium.spaces.Discrete(2))
        observations, _ = env.reset()
        for step in range(1, 7):
            self.assertEqual(env.agents, names)
            observations, rewards, terminations, truncations, _ = env.step(dict(zip(names, [0, 1, 0, 1])))
            self.assertEqual([observations[name].tolist() for name in names], [[id % 2 * step, id] for id in range(4)])
            self.assertEqual([rewards[name] for name in names], [10 * id + id % 2 * step for id in range(4)])
            self.assertEqual((set(terminations.values()), set(truncations.values())), ({False}, {step == 6}))
        self.assertEqual((env.agents, env.episode.score, env.episode.is_over), ([], 42, True))

    def history(self, env):
        """For each step, the agents that it terminated, truncated and brought."""
        env.reset()
        steps = []
        while before := env.agents:
            _, rewards, terminations, truncations, _ = env.step(dict.fromkeys(before, 0))
            self.assertEqual(set(rewards), {*before, *env.agents})
            steps.append(tuple([agent.split("_", 1)[1] for agent in rewards if chosen(agent)] for chosen in
                               (terminations.get, truncations.get, lambda agent: agent not in before)))
        return steps

    def test_devices_come_and_go(self):
        program = COUNTER.replace("h(count) }", "if (mid() == 0 && time() == 1) 0 else h(count) }")
        events = "events = [{ at = 2, devices = [1], alive = false }, { at = 4, devices = [1, 2], alive = true }]"
        self.assertEqual(self.history(shoal.parallel_env(self.experiment(program, ROW + events))), [
            (["0"], [], []), ([], ["1"], ["0#2"]), ([], [], []), ([], ["2"], ["1#2", "2#2"]), ([], [], []),
            ([], ["3", "0#2", "1#2", "2#2"], [])])

    def test_links_start_with_the_first_messages_and_end_when_these_expire(self):
        program = "hole h() { observe r = nbrRange(); action a = 0; action b = 1; reward _ => nbrId() }\nsumHood(h())"
        env = shoal.parallel_env(self.experiment(program, ROW + "events = [{ at = 2, cut = [[0, 1]] }]"))
        _, infos = env.reset()
        self.assertEqual((env.episode.time, infos["link_2_3"]), (1, {"device": 2, "neighbour": 3, "decides": True}))
        self.assertEqual(env.step(dict.fromkeys(env.agents, 1))[1],
                         {"link_0_1": 1, "link_1_0": 0, "link_1_2": 2, "link_2_1": 1, "link_2_3": 3, "link_3_2": 2})
        self.assertEqual(self.history(env)[:3], [([], [], []), ([], ["0_1", "1_0"], []), ([], [], [])])

    def test_a_correction_is_added_to_the_default_where_the_hole_decides(self):
        program = "hole h() { observe odd = mid() % 2 == 1; choose x = mid() in 0..4; when !odd; reward x => x }\nh()"
        env = shoal.parallel_env(self.experiment(program))
        self.assertEqual(env.action_space("device_0"), gymnasium.spaces.Box(-4, 4, (1,), np.float64))
        self.assertEqual(env.observation_space("device_0"), gymnasium.spaces.Box(0, 1, (1,), np.float64))
        _, infos = env.reset()
        self.assertEqual([(info["decides"], *info["default"]) for info in infos.values()],
                         [(True, 0), (False, 1), (True, 2), (False, 3)])
        rewards = env.step({"device_0": [0.25], "device_1": [1], "device_2": np.float32([9])})[1]
        self.assertEqual(list(rewards.values()), [0.25, 1, 4, 3])

    def test_the_score_can_be_the_reward(self):
        env = shoal.parallel_env(self.experiment(COUNTER.replace("reward", "//")), set={"learner.reward": "score"})
        env.reset()
        self.assertEqual(set(env.step(dict.fromkeys(env.agents, 1))[1].values()), {-4})

    def test_a_default_that_would_fail_does_not_stop_another_action(self):
        program = COUNTER.replace("h(count) }", "val n = h(count); if (count == 2) [n][n - 3] else n }")
        env = shoal.parallel_env(self.experiment(program))
        env.reset()
        for _ in range(3):
            env.step(dict.fromkeys(env.agents, 1))
        env.reset()
        with self.refused("on device 0 at time 2"):
            for action in (1, 1, 0):
                env.step(dict.fromkeys(env.agents, action))
        with self.refused("call `reset`"):
            env.step(dict.fromkeys(env.agents, 1))
        self.assertEqual(env.reset()[0]["device_1"].tolist(), [0, 1])

    def test_a_seed_repeats_this_episode_and_the_next(self):
        env = pickle.loads(pickle.dumps(shoal.parallel_env(REACT)))
        policy = random_policy(env)
        scores = [[play(env, policy, seed=seed), play(env, policy)] for seed in (5, 6, 5)]
        self.assertEqual(scores[0], scores[2])
        self.assertEqual(len({*scores[0], *scores[1]}), 4)

    def test_a_faulty_step_changes_nothing(self):
        for experiment, settings, right, wrongs in [
                (DUTY, SYNC, 1, [2, -1, 0.5, 1.0, True, "wake", None, [1], np.nan, 2**70, {}, [[1], 2]]),
                (REACT, {}, [0.1], [0.1, [np.nan], [0.1, 0.2], [[0.1]], ["0.1"], None, [1j], [True]])]:
            env, untouched = (shoal.parallel_env(experiment, set=settings) for _ in range(2))
            with self.refused("no episode to step"):
                env.step({})
            env.reset(seed=1)
            untouched.reset(seed=1)
            actions = dict.fromkeys(env.agents, right)
            for wrong in wrongs:
                with self.subTest(wrong=wrong), self.refused("the action of `device_7`"):
                    env.step(actions | {"device_7": wrong})
            for wrong, pattern in [(actions | {"nobody": right}, "no agent 'nobody'"), ({}, "has no action"),
                                   ([], "dict")]:
                with self.refused(pattern):
                    env.step(wrong)
            for reset in [{"seed": -1}, {"seed": 1.5}, {"options": {"scenario": "moon"}}]:
                with self.assertRaises(shoal.Error):
                    env.reset(**reset)
            np.testing.assert_equal(env.step(actions), untouched.step(actions))
            while env.agents:
                env.step(actions)
            with self.refused("the episode is over"):
                env.step(actions)

    def test_what_cannot_be_stepped_is_refused_with_the_reason(self):
        for program, named, pattern in [
                (COUNTER, {"set": {"rounds.schedule": "async"}}, "schedule is not `sync`"),
                (COUNTER.replace("reward", "//"), {}, "has no `reward`"),
                (COUNTER.replace("h(count) }", "h(h(count)) }"), {}, "more than once in a round"),
                (COUNTER.replace("h(count) }", "size(spawn([1, 2]) { k => (h(k), true) }) }"), {}, "more than once"),
                (COUNTER, {"set": {"hole": ["h", "g"]}}, "cannot be stepped together"),
                (COUNTER, {"set": {"hole": "g"}}, "no hole `g`"),
                (COUNTER, {"bind": {"h": np.sum}}, "bound to a function"),
                (COUNTER, {"strings": {"id": ["a"]}}, "observes no string `id`")]:
            for make in shoal.parallel_env, shoal.vector_env:
                with self.subTest(pattern), self.refused(pattern):
                    make(self.experiment(program), **named)

    def test_a_second_call_that_only_an_action_reaches_is_refused_then(self):
        env = shoal.parallel_env(self.experiment(COUNTER.replace("h(count) }", "if (h(count) > 0) h(0) else 0 }")))
        env.reset()
        with self.refused("more than once in a round"):
            env.step(dict.fromkeys(env.agents, 1))

    def test_a_string_has_a_column_for_each_value(self):
        experiment = self.experiment(COUNTER.replace("id = mid()", 'kind = if (count > 0) "risen" else "flat"'))
        self.assertEqual(shoal.parallel_env(experiment).hole.columns, ["count", "kind=flat", "kind=risen"])
        env = shoal.parallel_env(experiment, strings={"kind": ["other", "flat"]})
        self.assertEqual(env.reset()[0]["device_0"].tolist(), [0, 0, 1])
        with self.assertWarnsRegex(shoal.ShoalWarning, '"risen", which has no column'):
            self.assertEqual(env.step(dict.fromkeys(env.agents, 1))[0]["device_0"].tolist(), [1, 0, 0])

    @unittest.skipUnless(importlib.util.find_spec("pettingzoo"), "PettingZoo is not installed")
    def test_pettingzoo_accepts_it(self):
        from pettingzoo.test import parallel_api_test, parallel_seed_test
        links = self.experiment(LINKS, WORLD, more=WORLDS["moving"])
        for experiment, settings in [(DUTY, SYNC), (REACT, {}), (links, {})]:
            parallel_api_test(shoal.parallel_env(experiment, set=settings))
            parallel_seed_test(lambda: shoal.parallel_env(experiment, set=settings))


class VectorTest(PackageTest):
    def test_an_episode_ends_and_the_next_starts_in_one_step(self):
        short = ROW.replace("columns = 4", "columns = 2").replace("duration = 6", "duration = 2")
        env = shoal.vector_env(self.experiment(COUNTER, ROW, short), 2)
        self.assertIsInstance(env, gymnasium.vector.VectorEnv)
        first, info = env.reset(seed=7)
        self.assertIn(first, env.observation_space)
        self.assertEqual(info["present"].tolist(), [True] * 6 + [False] * 2)
        self.assertEqual([(episode.scenario, episode.seed) for episode in env.episodes], [("s0", 7), ("s1", 8)])
        self.assertNotIn("final_obs", env.step(np.ones(8, int))[4])
        observations, rewards, terminated, truncated, info = env.step([1] * 8)
        self.assertEqual(rewards.tolist(), [2, 12, 22, 32, 2, 12, 0, 0])
        self.assertEqual((terminated.tolist(), truncated.tolist()), ([False] * 8, [False] * 4 + [True] * 4))
        self.assertEqual(observations[:, 0].tolist(), [2] * 4 + [0] * 4)
        self.assertEqual(info["final_obs"][4:6].tolist(), [[2, 0], [2, 1]])
        self.assertEqual(info["score"][info["_score"]].tolist(), [6] * 4)
        self.assertTrue(info["present"].all())
        self.assertEqual(first[:, 0].tolist(), [0] * 8)

    def test_no_result_depends_on_the_threads(self):
        def steps(threads):
            env = shoal.vector_env(self.experiment(LINKS, WORLD, more=WORLDS["moving"]), 3, threads=threads)
            env.action_space.seed(1)
            return [env.reset(seed=1)] + [env.step(env.action_space.sample()) for _ in range(30)]
        np.testing.assert_equal(steps(1), steps(3))

    def test_a_faulty_step_changes_nothing(self):
        env = shoal.vector_env(self.experiment(COUNTER))
        with self.refused("no episode to step"):
            env.step([0] * 4)
        env.reset()
        for wrong, pattern in [([1, 1, 1, 2], "slot 3 is 2"), ([1] * 3, r"shape \(4,\)"), (np.ones(4), "whole")]:
            with self.refused(pattern):
                env.step(wrong)
        self.assertEqual(env.step([1] * 4)[1].tolist(), [1, 11, 21, 31])

    def test_the_slots_suffice_for_seeds_that_give_more_agents(self):
        links = "hole h() { observe r = nbrRange(); action a = 0; action b = 1; reward _ => 1 }\nsumHood(h())"
        scattered = WORLD.replace("8.5", "1.4").replace("events", "#").replace("{ at = 4.9", "#")
        for program, scenario in [(links, scattered),
                                  (COUNTER, ROW + "vary.network.columns = { choice = [2, 3, 4, 5, 6, 30] }")]:
            env = shoal.vector_env(self.experiment(program, scenario), 8, threads=1)
            env.reset()
            agents = {env.step(np.zeros(env.num_envs, int))[4]["present"].sum() for _ in range(300)}
            self.assertGreater(len(agents), 5)

    def test_too_few_slots_are_an_error(self):
        env = shoal.vector_env(self.experiment(COUNTER), slots=3)
        with self.refused("needs 4 slots, but has 3"):
            env.reset()
        with self.refused("past the limit"):
            shoal.vector_env(self.experiment(COUNTER), 10**12)


if __name__ == "__main__":
    harness.main()
