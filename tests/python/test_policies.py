"""Policies from other learners, and functions that are bound to holes."""
import dataclasses
import pickle
import sys

import harness
import numpy as np
import torch
from python.support import REACT, PackageTest, random_policy
from torch import nn

import shoal

STEER = """
hole steer() {
  observe at = (mid() / 7 - 6, sin(mid()) * 20)
  observe odd = mid() % 2 == 1
  choose push = (1, -2) in -1000..1000
}
steer()
"""
PICK = """
hole pick() {
  observe kind = if (mid() % 3 == 0) "a" else if (mid() % 3 == 1) "b" else "c"
  observe level = sin(mid())
  action low = 0
  action middle = 1
  action high = 2
}
pick()
"""
IDS = np.arange(100)
STEER_SEES = np.column_stack([IDS / 7 - 6, np.sin(IDS) * 20, IDS % 2])


def torch_outputs(model, rows):
    return model.eval()(torch.as_tensor(rows, dtype=torch.float32)).detach().numpy()


class ExportTest(PackageTest):
    def setUp(self):
        super().setUp()
        torch.manual_seed(1)
        self.steer = shoal.Program(STEER).holes["steer"]

    def results_by_command(self, program, hole, policy):
        policy.save(self.folder / "policy.json")
        sample, = self.simulate(program, None, "--bind", f"{hole}=policy.json")
        return np.array(list(harness.results(sample).values()))

    def test_devices_compute_what_pytorch_does(self):
        for activation in [nn.ReLU(), nn.Tanh(), nn.Sigmoid(), nn.Softsign(), nn.LeakyReLU(0.2), nn.ELU(), nn.GELU(),
                           nn.SiLU(), nn.Softplus(), nn.Identity()]:
            with self.subTest(activation):
                model = nn.Sequential(nn.Flatten(), nn.Sequential(nn.Linear(3, 64), activation), nn.Dropout(),
                                      nn.Linear(64, 33, bias=False), activation, nn.Linear(33, 2), activation)
                policy = shoal.Policy.from_torch(model, self.steer)
                wanted = torch_outputs(model, STEER_SEES)
                np.testing.assert_allclose(policy(STEER_SEES), wanted, rtol=0, atol=1e-5)
                np.testing.assert_allclose(self.results_by_command(STEER, "steer", policy), wanted + [1, -2], rtol=0,
                                           atol=1e-5)

    def test_scaled_strings_choose_among_actions(self):
        hole = dataclasses.replace(shoal.Program(PICK).holes["pick"], strings={"kind": ["b", "a"]})
        seen = [["abc"[id % 3], np.sin(id)] for id in IDS]
        columns = np.column_stack([IDS % 3 == 1, IDS % 3 == 0, np.sin(IDS)])
        np.testing.assert_array_equal(hole.encode(seen), columns)
        model = nn.Sequential(nn.Linear(3, 8), nn.ReLU(), nn.Linear(8, 3, bias=False))
        centre, scale = [0.3, 0.4, 0.1], [0.1, 0.5, 0.2]
        policy = shoal.Policy.from_torch(model, hole, centre=centre, scale=scale, limit=4)
        wanted = torch_outputs(model, np.clip((columns - centre) / scale, -4, 4))
        self.assertGreater(len(set(wanted.argmax(axis=1))), 1)
        np.testing.assert_allclose(policy.outputs(hole.decode(columns)), wanted, rtol=0, atol=1e-5)
        np.testing.assert_array_equal(self.results_by_command(PICK, "pick", policy), wanted.argmax(axis=1))

    def test_an_infinite_observation_saturates_and_nan_counts_as_0(self):
        policy = shoal.Policy.from_layers([([[1, 0, 0]], [0.5]), "tanh", ([[2], [3]], None)], self.steer)
        np.testing.assert_allclose(policy([[np.inf, np.inf, 0], [np.nan, 0, 0]]), np.outer([1, np.tanh(0.5)], [2, 3]))
        np.testing.assert_array_equal(pickle.loads(pickle.dumps(policy))([1, 0, 0]), policy([1, 0, 0]))

    def test_what_a_policy_cannot_compute_is_refused(self):
        class Doubled(nn.Linear):
            def forward(self, input):
                return 2 * super().forward(input)
        for part in [nn.LayerNorm(2), nn.Softmax(1), nn.ELU(2), nn.GELU("tanh"), Doubled(2, 2)]:
            with self.subTest(part), self.refused("cannot compute"):
                shoal.Policy.from_torch(nn.Sequential(nn.Linear(3, 2), part), self.steer)
        right = np.ones((2, 3)), None
        for layers, pattern in [
                ([], "no layer"), ([(np.ones((2, 4)), None)], "units, 3"), ([(np.ones((3, 3)), None)], "2 outputs"),
                ([(right[0], [1])], "biases of layer 0"), ([(right[0] * np.nan, None)], "finite"), ([7], "layer 0"),
                (["relu", right], "must follow"), ([right, "relu", "tanh"], "follow"), ([right, "swish"], "one of"),
                ([(np.ones((300, 3)), None), (np.ones((2, 300)), None)], "cannot hold this network: .* limit of 256")]:
            with self.subTest(pattern), self.refused(pattern):
                shoal.Policy.from_layers(layers, self.steer)
        with self.refused("must be a bool"):
            shoal.Policy.from_layers([right], self.steer)([0, 0, 0.5])

    def test_an_export_keeps_the_names_of_a_chosen_record(self):
        text = "hole h() { observe id = mid(); choose c = (u = 0, v = 0) in 0..9 }\nh()"
        hole = shoal.Program(text).holes["h"]
        policy = shoal.Policy.from_layers([([[1], [2]], None)], hole)
        self.assertEqual((hole.components, policy.holes["h"].components), (("u", "v"), ("u", "v")))
        self.assertEqual(shoal.run(shoal.Program(text), bind={"h": policy}).devices["result"][3], {"u": 3, "v": 6})
        with self.refused("component"):
            shoal.run(shoal.Program(text.replace("u = 0, v = 0", "v = 0, u = 0")), bind={"h": policy})

    def test_a_search_can_polish_an_export_and_keeps_its_activations(self):
        start = random_policy(shoal.vector_env(REACT))
        few = {"learner.episodes": 64, "learner.validation": 2, "duration": 5, "events": []}
        with self.refused("only a search can train"):
            shoal.train(REACT, start=start, set=few | {"learner.algorithm": "ppo"})
        polished = shoal.train(REACT, start=start, set=few)
        self.assertLess(polished.score, polished.validations["score"][0])
        self.assertIn('"tanh"', polished.policy.text)

    def test_pytorch_is_imported_only_on_demand_and_can_be_afterwards(self):
        code = "import shoal, sys; assert not {'torch', 'gymnasium', 'pandas'} & set(sys.modules); import torch"
        self.execute(sys.executable, "-c", code)

    def test_the_example_beats_the_default(self):
        done = self.execute(sys.executable, REACT.with_name("ppo.py"), "-o", "react.json")
        # It prints how far the exported policy's outputs are from PyTorch's.
        self.assertLess(float(done.stdout.split()[4]), 1e-5)
        self.assertIn("policy is better than default", self.shoal("eval", REACT, "--policy", "react.json").stdout)


class FunctionTest(PackageTest):
    def test_a_batch_is_a_period_under_sync_and_otherwise_one_decision(self):
        for schedule, sizes in [("sync", [100] * 3), ("async", [1] * 300)]:
            batches = []

            def steer(rows):
                batches.append(len(rows))
                return rows[:, :2] * rows[:, 2:]
            run = shoal.run(shoal.Program(STEER), set={"rounds.schedule": schedule, "duration": 3},
                            bind={"steer": steer})
            np.testing.assert_allclose(run.devices["result"], STEER_SEES[:, :2] * STEER_SEES[:, 2:] + [1, -2])
            self.assertIn("<html", run.html())
            self.assertEqual(batches, sizes)

    def test_a_decision_may_depend_on_one_of_the_same_round(self):
        program = shoal.Program("hole h(x) { observe x = x; choose y = 0 in 0..1e6 }\nh(h(mid()))")
        run = shoal.run(program, set={"rounds.schedule": "sync", "duration": 2},
                        bind={"h": lambda rows: 2 * rows[:, 0] + 1})
        np.testing.assert_array_equal(run.devices["result"], 4 * IDS + 3)

    def test_strings_come_as_objects(self):
        run = shoal.run(shoal.Program(PICK), set={"duration": 1}, bind={"pick": lambda rows: rows[:, 0] == "b"})
        np.testing.assert_array_equal(run.devices["result"], IDS % 3 == 1)

    def test_its_exception_comes_out_as_it_is(self):
        for schedule in "sync", "async":
            simulation = shoal.Simulation(shoal.Program(PICK), set={"rounds.schedule": schedule})
            simulation.bind("pick", lambda rows: 1 // 0)
            with self.assertRaises(ZeroDivisionError):
                simulation.step()
            with self.refused("cannot go on"):
                simulation.devices
        with self.assertRaises(ZeroDivisionError):
            shoal.evaluate(REACT, lambda rows: 1 // 0, threads=2)

    def test_a_faulty_answer_is_an_error(self):
        for program, hole, answer, pattern in [
                (PICK, "pick", [3], "numbered 0 to 2"), (PICK, "pick", [-1], "indices"), (PICK, "pick", [0.5], "whole"),
                (PICK, "pick", None, "whole"), (STEER, "steer", [1, 2], "shape"),
                (STEER, "steer", [[1, np.nan]], "NaN")]:
            with self.subTest(pattern), self.refused(pattern):
                shoal.run(shoal.Program(program), bind={hole: lambda rows: answer})
            device = shoal.Device(shoal.Program(program), 1)
            device.bind(hole, lambda rows: answer)
            with self.subTest(pattern), self.refused(pattern):
                device.run(0)

    def test_it_cannot_use_what_is_calling_it(self):
        simulation = shoal.Simulation(shoal.Program(PICK))
        simulation.bind("pick", lambda rows: simulation.bind("pick", "low"))
        with self.refused("busy"):
            simulation.step()


if __name__ == "__main__":
    harness.main()
