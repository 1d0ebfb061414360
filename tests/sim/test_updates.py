"""An update spreads through a simulated network, while devices on the old and the new program run side by side."""
import harness

COUNT = "rep(0) { n => n + 1 }"
LINE = """
duration = 12
network = { layout = "grid", rows = 1, columns = 6, range = 1.1 }
rounds = { schedule = "sync" }
metrics = { updated = { value = "release == 1", reduce = "sum" } }
[[events]]
at = 3
devices = [0]
update = "new.agg"
"""


def column(samples, device, output=None):
    rows = [next(each for each in sample["devices"] if each["id"] == device) for sample in samples]
    return [row["outputs"].get(output) if output else row["result"] for row in rows]


class UpdateTest(harness.ShoalTest):
    def roll_out(self, old, new, more="", *arguments):
        self.write("new.agg", new)
        return self.simulate(old, LINE + more, "--every", 1, *arguments)

    def test_it_moves_a_hop_in_each_round_and_unchanged_state_goes_on(self):
        samples = self.roll_out(COUNT, f'output("since", rep(100) {{ n => n + 1 }})\n{COUNT}')
        self.assertEqual([sample["metrics"]["updated"] for sample in samples], [0, 0, 0, 1, 2, 3, 4, 5, 6, 6, 6, 6])
        for device in range(6):
            self.assertEqual(column(samples, device), list(range(1, 13)))
            self.assertEqual(column(samples, device, "since"), [None] * (3 + device) + list(range(101, 110 - device)))

    def test_who_hears_whom_depends_on_what_the_messages_hold(self):
        old = "sumHood(nbr(1))"
        # Device 2 switches in its sixth round. Device 1 sends the new messages from its fifth, and 3 from its seventh.
        for new, heard in [(f"{COUNT} * 0 + {old}", [3, 3, 3, 3, 3]),  # The same messages.
                           (f"maxHood(nbr(0)) + {old}", [3, 3, 2, 2, 3]),  # Another fingerprint.
                           ("sumHood(nbr(10))", [3, 3, 20, 20, 30])]:  # The same fingerprint, with another meaning.
            self.assertEqual(column(self.roll_out(old, new), 2)[3:8], heard, new)

    def test_the_messages_held_at_the_switch_are_carried_over(self):
        samples = self.roll_out("maxHood(nbr(0)) + sumHood(nbr(1))", "sumHood(nbr(1))")
        self.assertEqual(column(samples, 2)[3:8], [3, 3, 3, 2, 3])

    def test_a_device_whose_trial_fails_goes_back_and_still_passes_it_on(self):
        new = f'val age = rep(0) {{ k => k + 1 }}\n[0][if (mid() == 2 && age == 3) 1 else 0] + {COUNT}'
        samples = self.roll_out(COUNT, new)
        self.assertEqual(column(samples, 2, "release"), [0] * 5 + [1, 1] + [0] * 5)
        self.assertEqual(column(samples, 2), [1, 2, 3, 4, 5, 6, 7, 6, 7, 8, 9, 10])
        self.assertEqual(samples[-1]["metrics"]["updated"], 5)
        self.assert_snapshot("failed-update", self.shoal("run", "program.agg", "-s", "scenario.toml").stderr)
        late = self.shoal("run", "program.agg", "-s", "scenario.toml", "--set", "events.0.trial=2", status=1)
        self.assertIn("on device 2 at time 7", late.stderr)

    def test_it_passes_on_what_failed_after_it_has_taken_an_earlier_release(self):
        self.write("newer.agg", "[2][if (mid() == 2) 1 else 0]")
        more = "".join(f"[[events]]\nat = {at}\ndevices = [{device}]\n{what}\n" for at, device, what in [
            (0, 3, "alive = false"), (4, 2, 'update = "newer.agg"'), (6, 2, 'update = "new.agg"'),
            (8, 3, "alive = true")])
        self.assertEqual(harness.results(self.roll_out("0", "1", more)[-1]), {0: 2, 1: 2, 2: 1, 3: 2, 4: 2, 5: 2})

    def test_a_later_release_replaces_it_and_an_earlier_one_does_not(self):
        self.write("newer.agg", "2")
        more = '[[events]]\nat = 4\ndevices = [5]\nupdate = "newer.agg"\n[[events]]\nat = 10\nupdate = "new.agg"\n'
        self.assertEqual(set(harness.results(self.roll_out("0", "1", more)[-1]).values()), {2})

    def test_it_reaches_a_device_that_was_down_and_outlasts_a_restart(self):
        more = "".join(f"[[events]]\nat = {at}\ndevices = [{device}]\nalive = {alive}\n"
                       for at, device, alive in [(0, 3, "false"), (8, 3, "true"), (11, 0, "true")])
        samples = self.roll_out("0", COUNT, more)
        self.assertEqual(harness.results(samples[-1]), {0: 1, 1: 8, 2: 7, 3: 3, 4: 2, 5: 1})

    def test_collections_sleep_loss_and_delay_end_as_the_new_program_would(self):
        old = 'size(gossip([mid()], (a, b) => union(a, b)))'
        new = f'val far = spawn([0]) {{ k => (hopDistance(mid() == k), true) }}\noutput("far", far[0])\n{old}'
        for setting in ['rounds.schedule="reactive"', 'rounds.send="changed"', "network.loss=0.2", "network.delay=1.5"]:
            last = self.roll_out(old, new, "", "--set", "duration=150", "--set", setting)[-1]
            self.assertEqual([(each["result"], each["outputs"]) for each in last["devices"]],
                             [(6, {"far": hops, "release": 1}) for hops in range(6)], setting)

    def test_an_image_brings_its_policies(self):
        self.write("program.agg", "hole pick() { observe n = 1; action a = 1; action b = 2; action c = 3 }\npick()")
        self.shoal("compile", "program.agg", "--bind", "pick=c", "-o", "new.shoal")
        self.write("s.toml", LINE.replace("new.agg", "new.shoal"))
        done = self.shoal("run", "program.agg", "-s", "s.toml", "--bind", "pick=b", "--every", 1, "--format", "json")
        self.assertEqual(column(harness.samples(done.stdout), 1), [2] * 4 + [3] * 8)

    def test_an_update_may_drop_a_param(self):
        self.assertEqual(self.roll_out("param p = 1\np", "7", "", "--set", "params.p=2")[-1]["devices"][5]["result"], 7)

    def test_a_study_does_not_reuse_the_runs_of_an_update_that_has_changed(self):
        self.write("program.agg", "0")
        self.write("s.toml", LINE.replace("release == 1", "result"))
        self.write("new.agg", 'import "part.agg"\npart()')
        for part, total in [(111, "666"), (123, "738")]:
            self.write("part.agg", f"def part() = {part}")
            done = self.shoal("study", "program.agg", "-s", "s.toml", "--seeds", 2, "--runs", "runs")
            self.assertIn(total, done.stdout)

    def test_an_update_that_cannot_run_is_refused(self):
        self.write("program.agg", 'output("o", 1)\nsense("s", 1)')
        report = ""
        for keys, new in [('update = "none.agg"', ""), ('update = "new.agg"', "true"), ('update = "new.agg"', "1 +"),
                          ('update = "new.agg"', 'output("o", true)\n1'),
                          ('update = "new.agg"', 'size(sense("s", ""))'),
                          ("update = 3", ""), ('update = "new.agg"\ntrial = 0', ""), ("alive = true\ntrial = 3", "")]:
            self.write("new.agg", new)
            self.write("s.toml", f"[[events]]\nat = 1\n{keys}\n")
            report += f"--- {keys!r} {new!r}\n" + self.shoal("run", "program.agg", "-s", "s.toml", status=1).stderr
        self.assert_snapshot("update-faults", report)


if __name__ == "__main__":
    harness.main()
