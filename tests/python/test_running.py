"""Runs, studies, simulations, devices and Shoal's own learners, beside the commands that do the same."""
import copy
import csv
import io
import json
import math
import os
import pickle
import signal
import sys
import threading

import harness
import numpy as np
from python.support import DUTY, REACT, PackageTest

import shoal

GRADIENT = 'gradient(sense("source"))'
ROW = {"duration": 10, "network": {"layout": "grid", "columns": 4, "rows": 1}, "sensors": {"source": False},
       "events": [{"at": 0, "devices": [0], "set": {"source": True}}],
       "oracles": {"ideal": {"distance_from": "source"}},
       "metrics": {"far": {"value": "result", "reduce": "max"}}}


class RunTest(PackageTest):
    def test_it_gives_the_samples_of_the_command(self):
        program, scenario = DUTY.with_name("duty.agg"), DUTY.with_name("field.toml")
        run = shoal.run(program, scenario, seed=3, every=10, set={"network.loss": 0.2}, bind={"duty": "sleep"})
        printed = self.shoal("run", program, "-s", scenario, "--seed", 3, "--every", 10, "--set", "network.loss=0.2",
                             "--bind", "duty=sleep", "--format", "csv").stdout
        rows = list(csv.DictReader(io.StringIO(printed)))
        frame = pickle.loads(pickle.dumps(run)).to_pandas()
        self.assertEqual(list(frame), list(rows[0]))
        for column in frame:
            self.assertEqual(frame[column].tolist(), [json.loads(row[column]) for row in rows])
        self.assertEqual((run.devices["result"].dtype, run.metrics["time"].tolist()), (bool, [10, 20, 30]))

    def test_each_type_has_its_column(self):
        program = shoal.Program("""
            output("x", (mid(), 2))
            output("names", [toString(mid()), "b"])
            if (mid() == 1) { output("rare", 5); output("flag", true) }
            [[1, 2]: ("a", mid() > 0)]""")
        devices = shoal.run(program, set={"network.columns": 2, "network.rows": 1}).devices
        self.assertEqual(devices["outputs.x"].tolist(), [[0, 2], [1, 2]])
        self.assertEqual(devices["names"].tolist(), [["0", "b"], ["1", "b"]])
        np.testing.assert_equal(devices["rare"], [math.nan, 5])
        self.assertEqual(devices["flag"].tolist(), [None, True])
        self.assertEqual(devices["result"].tolist(), [{(1, 2): ("a", False)}, {(1, 2): ("a", True)}])
        self.assertEqual(devices.to_pandas()["outputs.x._2"].tolist(), [2, 2])

    def test_heights_and_names_have_columns(self):
        nodes = self.write("nodes.csv", "id,x,y,z\nhall,0,0,0\nroof,0,0,3\n")
        network = {"path": nodes, "range": 5, "dimensions": 3}
        simulation = shoal.Simulation(shoal.Program("position()"), {"network": network})
        simulation.apply(devices=["roof"], move=(1, 2, 4))
        simulation.step()
        devices = simulation.devices
        self.assertEqual((devices["name"].tolist(), devices["z"].tolist()), (["hall", "roof"], [0, 4]))
        self.assertEqual(devices["result"].tolist(), [[0, 0, 0], [1, 2, 4]])

    def test_a_record_is_a_dict(self):
        text = 'param p = (cost = 1, way = "a")\n(p = p, s = sense("s"))'
        given = {"s": {"x": 1, "y": 2}, "p": {"way": "b", "cost": 3}}
        program = shoal.Program(text, params={"p": given["p"]}, sensors={"s": {"x": float, "y": float}})
        device = shoal.Device(program, 1)
        device.set_sensor("s", {"y": 2, "x": 1})
        self.assertEqual(device.run(0), given)
        run = shoal.run(shoal.Program(text.replace('"s")', '"s", (x = 1, y = 2))'), params={"p": given["p"]}))
        self.assertEqual(run.devices["result"][0], given)

    def test_params_imports_and_strings_arrive_as_they_are(self):
        text = 'say "x"\n\\ \x7f é 🐟'
        self.write("other.agg", "def twice(x) = 2 * x")
        program = shoal.Program('import "other.agg"\nparam a = 0\nparam b = 0\nparam s = ""\n(twice(a), b, s)',
                                params={"a": 1, "b": 1}, name=self.folder / "main.agg")
        run = shoal.run(program, {"params": {"a": 5}}, set={"params.b": np.float32(0.5), "params.s": text})
        self.assertEqual(run.devices["result"][0], (2, 0.5, text))
        self.assertEqual(pickle.loads(pickle.dumps(program)).params, {"a": 1, "b": 1, "s": ""})

    def test_a_notebook_gets_the_replay_of_the_command(self):
        file = self.write("program.agg", GRADIENT)
        self.shoal("run", file, "--report", "run.html", "--show", "trails=3")
        self.shoal("run", file, "--report", "plain.html")
        run, plain = shoal.run(file, show={"trails": 3}), shoal.run(file)
        file.unlink()
        self.assertEqual(run.html(), self.read("run.html"))
        self.assertEqual(plain.html(), self.read("plain.html"))
        self.assertRegex(run._repr_html_(), '^<iframe [^<]*srcdoc="[^<>"]*"></iframe>$')

    def test_an_error_carries_its_diagnostic(self):
        with self.assertRaises(shoal.Error) as caught:
            shoal.Program("1 +\n  gradiant(true)", name="mine.agg")
        diagnostic = pickle.loads(pickle.dumps(caught.exception)).diagnostic
        self.assertEqual((diagnostic.code, diagnostic.subject, diagnostic.location),
                         ("unknown-name", "gradiant", shoal.Location("mine.agg", 2, 3)))
        self.assertIn("gradient", diagnostic.hint)
        with self.assertWarns(shoal.ShoalWarning) as warned:
            shoal.run(shoal.Program("1"), {"duration": 1, "events": [{"at": 9, "alive": False}]})
        self.assertEqual(warned.filename, __file__)

    def test_faulty_arguments_are_errors(self):
        itself: list[object] = []
        itself.append(itself)
        program = shoal.Program("param p = 1\np")
        for named in [{"seed": -1}, {"every": 0}, {"every": math.nan}, {"every": 1e-12}, {"threads": 0}, {"set": [1]},
                      {"set": {"nothing": 1}}, {"set": {"params.p": itself}}, {"set": {"params.p": object()}},
                      {"set": {"params.p": "\ud800"}}, {"set": {"\ud800": 1}}, {"bind": {"h": "a"}}, {"bind": {"h": 3}},
                      {"set": {"params.p": 10**400}},
                      {"every": 10**400}, {"every": np.float32("inf")}, {"show": {"nothing": 1}},
                      {"scenario": "absent.toml"}, {"scenario": 3}, {"scenario": "a\0b"}, {"scenario": "\udc80.toml"}]:
            with self.subTest(named=list(named)), self.assertRaises(shoal.Error):
                shoal.run(program, **named)
        for wrong, pattern in [(GRADIENT, "shoal.Program"), ("absent.agg", "cannot read"), (self.folder, "cannot read"),
                               (self.write("bad.agg", b"1\n\xff"), "line 2"), (None, "must be a path")]:
            with self.refused(pattern):
                shoal.run(wrong)
        with self.refused("nested"):
            shoal.Program("param p = 1\np", params={"p": itself})

    def test_a_likely_slip_is_told_what_was_meant(self):
        with self.refused("`Program.load` reads a file"):
            shoal.Program("examples/gradient.agg")
        with self.refused("give its `policy`"):
            shoal.evaluate(DUTY, shoal.train(DUTY, set={"learner.episodes": 1}))
        with self.refused("no sensor named") as refusal:
            shoal.Device(shoal.Program('gradient(sense("door"))'), 1)
        self.assertIn('sensors={"door": bool}', refusal.exception.__notes__[0])

    def test_a_study_gives_the_table_of_the_command(self):
        program, scenario = DUTY.with_name("coin.agg"), DUTY.with_name("field.toml")
        study = shoal.study(program, scenario, seeds=3, every=2, set={"duration": 4},
                            sweep={"network.loss": [0, 0.5], "rounds.schedule": ["sync", "async"]})
        self.shoal("study", program, "-s", scenario, "--seeds", 3, "--every", 2, "--set", "duration=4", "-o", "all.csv",
                   "--sweep", "network.loss=0,0.5", "--sweep", "rounds.schedule=sync,async")
        rows = list(csv.DictReader(self.read("all.csv").splitlines()))
        self.assertEqual(list(study.to_pandas()), list(rows[0]))
        for name, column in study.metrics.items():
            self.assertEqual(column.tolist(), [column.dtype.type(row[name]) for row in rows])
        self.assertIn("<svg", pickle.loads(pickle.dumps(study)).html())


class SimulationTest(PackageTest):
    def test_it_can_be_stepped_changed_and_copied(self):
        simulation = shoal.Simulation(shoal.Program(GRADIENT), ROW)
        simulation.step(5)
        self.assertEqual((simulation.time, simulation.devices["result"].tolist()), (5, [0, 1, 2, 3]))
        before = simulation.copy()
        self.assertEqual(simulation.apply(where="result > 2", set={"source": True}), [3])
        simulation.apply(cut=[(0, 1)])
        simulation.apply(devices=[1], move=(0.75, 0))
        simulation.run_until(30)
        before.run_until(30)
        self.assertEqual(simulation.devices["result"].tolist(), [0, 2.25, 1, 0])
        self.assertEqual((simulation.metrics, before.metrics), ({"far": 2.25}, {"far": 3}))
        self.assertEqual((simulation.sensors(3), simulation.oracles(1)), ({"source": True}, {"ideal": 2.25}))
        self.assertEqual(simulation.links.to_pandas().values.tolist(), [[1, 2, 1.25], [2, 3, 1]])
        simulation.apply(set={"heat": 20})
        simulation.reload(shoal.Program('sense("heat") + mid()'))
        simulation.step()
        self.assertEqual(simulation.devices["result"].tolist(), [20, 21, 22, 23])

    def test_numbers_may_be_those_of_numpy(self):
        simulation = shoal.Simulation(shoal.Program(GRADIENT), ROW)
        device = shoal.Device(shoal.Program("(time(), position())"), np.int64(1), period=np.float32(2))
        for time in np.linspace(0, 3, 3):
            simulation.run_until(time)
            device.set_position(*np.float32([1, time]))
            self.assertEqual((simulation.time, device.run(time)), (time, (time, (1, time))))
        self.assertEqual(shoal.run(shoal.Program("1"), every=np.float64(30)).metrics["time"].tolist(), [30, 60])

    def test_a_faulty_change_changes_nothing(self):
        simulation = shoal.Simulation(shoal.Program(GRADIENT), ROW)
        simulation.step(5)
        for event in [{}, {"devices": [9], "alive": False}, {"where": "1 +", "alive": False}, {"set": {"source": 3}},
                      {"move": (1, math.nan)}, {"move": (1, 2, 3)}, {"cut": [(1, 1)]},
                      {"cut": [(0, 1)], "alive": True}]:
            with self.subTest(event), self.assertRaises(shoal.Error):
                simulation.apply(**event)
        for call in [lambda: simulation.run_until(1), lambda: simulation.run_until(math.inf),
                     lambda: simulation.sensors(4), lambda: simulation.reload(shoal.Program('"text"'))]:
            self.assertRaises(shoal.Error, call)
        simulation.step()
        self.assertEqual(simulation.devices["result"].tolist(), [0, 1, 2, 3])

    def assert_ctrl_c_stops(self, call):
        """The timer's thread can send it only if the call has released the GIL."""
        # A shell starts its background jobs with this signal ignored, and Python leaves it so.
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
        with self.assertRaises(KeyboardInterrupt):
            timer.start()
            call()
            timer.join()
            self.fail("it ended by itself")

    def test_ctrl_c_stops_each_long_call(self):
        """Each would take many minutes."""
        endless = {"duration": 1e8}
        simulation = shoal.Simulation(shoal.Program(GRADIENT))
        tunable = self.experiment("param p = 1 in 0..2\np")
        for call in [lambda: simulation.run_until(1e8), lambda: shoal.run(shoal.Program(GRADIENT), set=endless),
                     lambda: shoal.study(shoal.Program(GRADIENT), ROW, set=endless, threads=2),
                     lambda: shoal.train(REACT, set=endless, threads=2), lambda: shoal.tune(tunable, set=endless),
                     lambda: shoal.evaluate(DUTY, bind={"duty": "wake"}, set=endless),
                     lambda: shoal.vector_env(REACT, set=endless)]:
            self.assert_ctrl_c_stops(call)
        stopped_at = simulation.time
        simulation.step()
        self.assertEqual(simulation.time, stopped_at + 1)

    def test_ctrl_c_stops_a_call_whose_own_thread_has_no_work_left(self):
        """Only that thread sees signals. It takes the first job, which is short, and another takes the endless one."""
        scenes = [f'duration = {duration}\nmetrics.m = "result"' for duration in (1000, 1e8)]
        experiment = self.experiment("hole h() { action a = 0; action b = 1 }\nh()", *scenes,
                                     more="evaluation.episodes = 2")
        for call in [lambda: shoal.evaluate(experiment, bind={"h": "b"}, threads=2),
                     lambda: shoal.train(experiment, set={"learner.reward": "score"}, threads=2),
                     lambda: shoal.study(self.folder / "program.agg", self.folder / "s0.toml", seeds=1, every=1e8,
                                         sweep={"duration": [1000, 1e8]}, threads=2)]:
            self.assert_ctrl_c_stops(call)

    def test_a_forked_process_can_step_and_drop_what_has_threads(self):
        self.execute(sys.executable, "-W", "ignore", "-c", """if True:
            import os, shoal, signal, sys
            env = shoal.vector_env(sys.argv[1], 4, threads=2)
            env.reset()
            simulation = shoal.Simulation(shoal.Program("sumHood(nbr(1))"), set={"network.rows": 1000}, threads=2)
            simulation.step()
            if os.fork() == 0:
                signal.alarm(30)
                env.step([[0]] * 80)
                del env, simulation
                sys.exit()
            sys.exit(os.wait()[1] != 0)
            """, REACT)

    def test_python_can_exit_while_daemon_threads_are_in_calls(self):
        self.execute(sys.executable, "-c", """if True:
            import shoal, threading, time
            program = shoal.Program("hole h() { action a = 0; action b = 1 }; h()")
            for choice in "b", lambda rows: [1] * len(rows):
                named = {"set": {"duration": 1e8}, "bind": {"h": choice}}
                threading.Thread(target=shoal.run, args=[program], kwargs=named, daemon=True).start()
            time.sleep(0.2)
            # An interpreter that is slow to end gives them time to ask for the GIL.
            slow = type("Slow", (), {"__del__": lambda self, sleep=time.sleep: sleep(0.2)})()
            """)


class DeviceTest(PackageTest):
    def test_an_image_runs_on_a_device_with_the_params_that_it_was_compiled_with(self):
        source = self.write("twice.agg", "param factor = 2\nfactor * mid()")
        image = self.folder / "twice.shoal"
        self.shoal("compile", source, "--param", "factor=3", "-o", image)
        self.assertEqual(shoal.Program.load(image).params, {"factor": 3})
        device = shoal.Device(image, 5)
        device.run(0)
        self.assertEqual(device.result, 15)
        for call, words in [(lambda: shoal.Simulation(shoal.Program.load(image)), "no source"),
                            (lambda: shoal.Program.load(image, params={"factor": 4}), "cannot be changed"),
                            (lambda: shoal.Program.load(self.write("cut.shoal", image.read_bytes()[:-1])), "damaged")]:
            self.assertRaisesRegex(shoal.Error, words, call)

    def test_devices_that_exchange_messages_find_their_distances(self):
        program = shoal.Program(f'output("way", sumHoodPlus(nbrVector()))\n{GRADIENT}', sensors={"source": bool})
        devices = [shoal.Device(program, id) for id in range(3)]
        for device in devices:
            device.set_sensor("source", np.bool_(device.id == 0))
        for time in range(4):
            results = [device.run(time) for device in devices]
            for near, far in zip(devices, devices[1:]):
                self.assertIsNone(far.receive(near.message, time, range=2, vector=(-2, 0)))
        self.assertEqual((results, devices[2].neighbours, devices[2].outputs), ([0, 2, 4], [1], {"way": (-2, 0)}))
        self.assertEqual([devices[1].receive(message, 4) for message in (devices[0].message, b"junk")],
                         ["replayed", "corrupt"])
        again = shoal.Device(program, 2)
        again.restore(devices[2].snapshot())
        self.assertEqual((again.run(4), again.rounds), (4, 5))
        self.assertRaisesRegex(TypeError, "snapshot", copy.copy, again)
        for call in [lambda: again.restore(b"junk"), lambda: again.set_sensor("source", 1), lambda: again.run(0),
                     lambda: shoal.Device(shoal.Program(GRADIENT), 1), lambda: shoal.Device(program, -1)]:
            self.assertRaises(shoal.Error, call)

    def test_it_inherits_what_a_new_program_has_not_changed(self):
        old = shoal.Device(shoal.Program("counter()"), 1)
        old.run(0)
        new = shoal.Device(shoal.Program("(rep(10) { n => n + 1 }, counter())"), 1)
        for wrong in [new, old.snapshot(), shoal.Device(shoal.Program("counter()"), 2)]:
            self.assertRaisesRegex(shoal.Error, "can inherit only", new.inherit, wrong)
        new.inherit(old)
        self.assertEqual(new.run(1), (11, 2))

    def test_it_tells_when_to_run_and_whether_to_send(self):
        program = shoal.Program("nextRound(2.5)\nsend(time() == 0)\nposition()", dimensions=3)
        device = shoal.Device(program, 1)
        device.set_position(1, 2, 3)
        self.assertEqual((device.run(0), device.next_round, device.should_send), ((1, 2, 3), 2.5, True))
        device.run(device.next_round)
        self.assertEqual((device.next_round, device.should_send), (5, False))


class LearningTest(PackageTest):
    def test_train_and_evaluate_give_what_the_commands_do(self):
        few = {"learner.episodes": 10, "evaluation.episodes": 3}
        shares = []
        training = shoal.train(DUTY, seed=4, set=few, progress=lambda done, news: shares.append(done))
        self.shoal("train", DUTY, "--seed", 4, "--set", "learner.episodes=10", "-o", "duty.json")
        self.assertEqual(training.policy.text, shoal.Policy.load(self.folder / "duty.json").text)
        self.assertEqual((training.to_pandas()["episode"].tolist(), shares[-1]), (list(range(1, 11)), 1))
        evaluation = shoal.evaluate(DUTY, self.folder / "duty.json", set=few)
        frame = evaluation.to_pandas().set_index("contender")
        self.assertEqual(list(frame.loc["policy"].itertuples(index=False, name=None)),
                         self.command_scores(DUTY, training.policy, few))
        self.assertEqual(evaluation.contenders["always"].by_scenario["field"].mean.value, 30)

    def test_tune_finds_the_best_param_for_a_bound_hole(self):
        program = "param p = 0 in 0..4\nhole h() { action one = 1; action three = 3 }\nabs(p - h())"
        experiment = self.experiment(program, more="learner.episodes = 600\nevaluation.baselines.own.bind = 'one'")
        self.assertAlmostEqual(shoal.tune(experiment, bind={"h": "three"}).params["p"], 3, delta=0.05)
        contenders = shoal.evaluate(experiment, bind={"h": "three"}).contenders
        self.assertEqual({name: outcome.mean.value for name, outcome in contenders.items()}, {"policy": 72, "own": 24})

    def test_an_exception_in_progress_ends_the_call(self):
        with self.assertRaises(ZeroDivisionError):
            shoal.train(DUTY, progress=lambda done, news: 1 // 0)


if __name__ == "__main__":
    harness.main()
