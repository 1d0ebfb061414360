"""Each kind of report in real Chromium, against what `--format json` prints. SCREENSHOTS=FOLDER keeps pictures."""
import json
import re
from typing import Any

import harness
from tools.report.browser import PageTest

PROGRAM = """
val d = gradient(sense("source"))
output("near", d < 3)
output("odd", if (mid() == 1) 0 / 0 else if (mid() == 2) -infinity else mid())
d
"""
SCENARIO = """
duration = 16
network = { layout = "grid", columns = 7, rows = 5, range = 1.5 }
sensors = { source = false }
events = [{ at = 0, devices = [0], set = { source = true } }, { at = 8, devices = [8], alive = false }]
oracles.ideal.distance_from = "source"
metrics.error = "min(abs(result - ideal), 20)"
"""
EXPERIMENT = harness.ROOT / "examples" / "rising" / "share.toml"
QUICK = ("--set", "learner.episodes=12", "--set", "evaluation.episodes=6", "--set", "params.buckets=2",
         "--format", "json", "--report", "page.html")
ATTACK = "</script><img src=x onerror=alert(1)><!--"


class PagesTest(PageTest):
    def open_run(self, program: str = PROGRAM, scenario: str = SCENARIO) -> list[harness.Sample]:
        samples = self.simulate(program, scenario, "--every", 1, "--report", "page.html")
        self.open()
        return samples

    def assert_shows(self, sample: harness.Sample, device: int) -> None:
        self.assertEqual(self.browser.texts("#clock"), [f"{sample['time']} s"])
        shown = self.readings("values")
        wanted = next(each for each in sample["devices"] if each["id"] == device)
        self.assertEqual(shown["id"], str(device))
        self.assertEqual(float(shown["result"]), float(wanted["result"]))
        self.assertEqual(shown["output near"], json.dumps(wanted["outputs"]["near"]))
        self.assertEqual(float(self.readings("metrics")["error"]), sample["metrics"]["error"])

    def spacing(self) -> float:
        """The pixels between two devices of the 7 by 5 grid, before any zoom."""
        width, height = self.browser.run("const c = document.getElementById('devices');"
                                         "return [c.clientWidth, c.clientHeight]")
        return float(min((width - 48) / 6, (height - 48) / 4))

    def colour_at(self, right: float, down: float) -> list[int]:
        return list(self.browser.run("""const c = document.getElementById('devices');
            const [x, y] = [c.width / 2 + arguments[0], c.height / 2 + arguments[1]];
            return Array.from(c.getContext('2d').getImageData(x, y, 1, 1).data.slice(0, 3))""", right, down))

    def assert_estimate(self, cell: str, estimate: Any) -> None:
        shown = [float(num) for num in re.findall(r"-?[\d.]+(?:e[+-]\d+)?", cell)]
        for found, wanted in zip(shown, [estimate["value"], estimate["low"], estimate["high"]], strict=True):
            self.assertAlmostEqual(found, wanted, delta=abs(wanted) / 1000)

    def test_the_browser_would_notice_an_error_and_a_request(self) -> None:
        self.write("style.css", "")
        self.write("page.html", '<link rel="stylesheet" href="style.css"><script type="module">missing()</script>')
        self.open()
        error, request = self.browser.complaints()
        self.assertIn("missing is not defined", error)
        self.assertEqual(request, (self.folder / "style.css").as_uri())

    def test_run_plays_scrubs_and_clicks(self) -> None:
        samples = self.open_run()
        step = self.spacing()
        self.browser.drag("#devices", (2 * step, step))
        self.assert_shows(samples[-1], 26)
        self.assertEqual(self.readings("values")["neighbours"], "18, 19, 20, 25, 27, 32, 33, 34")

        self.browser.type("#time", "Home", "Right", "Right")
        self.assert_shows(samples[2], 26)
        self.browser.drag("#time", (-200, 0), (1, 0))
        self.assert_shows(samples[8], 26)

        self.browser.run("""const clock = document.getElementById('clock');
            window.seen = new Set();
            new MutationObserver(() => seen.add(clock.value)).observe(clock, {childList: true, subtree: true})""")
        self.browser.click("#play")
        self.browser.wait_for("document.getElementById('play').textContent === 'Play'")
        self.assertEqual(self.browser.run("return [...seen].slice(-7)"), [f"{time} s" for time in range(10, 17)])
        self.assert_shows(samples[-1], 26)

    def test_run_colours_by_value_and_tells_odd_ones_apart(self) -> None:
        self.open_run()
        step = self.spacing()
        self.browser.click("#rescale")
        self.assertEqual(self.colour_at(-3 * step, -2 * step), [0x44, 0x01, 0x54])
        self.assertEqual(self.colour_at(3 * step, 2 * step), [0xFD, 0xE7, 0x25])
        self.browser.click("#channel option:nth-child(2)")
        self.assertEqual(self.browser.texts("#legend li"), ["false (27)", "true (7)", "dead (1)"])
        self.browser.click("#channel option:nth-child(3)")
        self.assertEqual(self.browser.texts("#legend li")[1:], ["NaN (1)", "-infinity (1)", "dead (1)"])
        pictures = self.browser.run("return [...document.querySelectorAll('#legend canvas')].map(c => c.toDataURL())")
        self.assertEqual(len(set(pictures)), 3)

    def test_run_marks_events_and_zooms(self) -> None:
        self.open_run()
        self.assertEqual(self.browser.texts("#events button"),
                         ["0 s · device 0: source = true", "8 s · device 8: killed"])
        self.browser.click("#marks span:nth-child(2)")
        self.assertEqual(self.browser.texts("#clock"), ["9 s"])
        step = self.spacing()
        self.browser.click("#zoom-in")
        self.browser.drag("#devices", (0, 0), (40, 0))
        self.browser.drag("#devices", (40 - 3 * step, -1.5 * step))
        self.assertLessEqual({"id": "8", "state": "dead"}.items(), self.readings("values").items())

    def test_run_works_by_keyboard(self) -> None:
        samples = self.open_run()
        self.browser.type("#devices", "Right", "Right", "Down", ",", ",", ".")
        self.assert_shows(samples[-2], 25)
        self.browser.type("#device", "Home", "1")
        self.assertEqual(self.browser.texts("#values dt"), ["No such device is shown."])

    def test_back_shows_what_the_controls_say(self) -> None:
        samples = self.open_run()
        self.browser.click("#channel option:nth-child(2)")
        self.browser.click("#outlines label:last-child input")
        self.browser.type("#device", "26")
        self.browser.type("#time", "Home", "Right", "Right")
        before = (self.picture(), self.browser.texts("#legend li"))
        # A page with this listener is not kept in memory, so Back builds it anew, as after a longer absence.
        self.browser.run("addEventListener('unload', () => {}); window.isOld = true")
        self.browser.call("/url", {"url": "about:blank"})
        self.browser.call("/back", {})
        self.browser.wait_for("document.getElementById('clock').value === '3 s'")
        self.assertIsNone(self.browser.run("return window.isOld"))
        self.assert_shows(samples[2], 26)
        self.assertEqual((self.picture(), self.browser.texts("#legend li")), before)

    def test_a_phone_steps_taps_pinches_and_scrolls(self) -> None:
        self.browser.be_phone()
        self.addCleanup(self.browser.be_phone, False)
        samples = self.open_run()
        self.assertEqual(self.browser.run("return document.documentElement.scrollWidth"), 375)
        step = self.spacing()
        self.browser.touch("#devices", [(2 * step, step)])
        self.browser.wait_for("document.getElementById('device').value === '26'")
        for part in ("#devices", "#previous", "#next", "#values"):
            self.assertGreaterEqual(self.browser.box(part)["top"], 0, part)
            self.assertLessEqual(self.browser.box(part)["bottom"], 600, part)
        for button, time in [("#previous", 15), ("#previous", 14), ("#next", 15)]:
            self.assertGreaterEqual(min(self.browser.box(button)[side] for side in ("width", "height")), 44)
            self.browser.touch(button)
            self.browser.wait_for(f"document.getElementById('clock').value === '{time} s'")
            self.assert_shows(samples[time - 1], 26)

        self.browser.touch("#devices", *([(-gap, 0), (gap, 0)] for gap in (40, 55, 70, 80)))
        self.browser.touch("#devices", [(2 * step, 0)])
        self.browser.wait_for("document.getElementById('device').value !== '26'")
        self.assertEqual(self.readings("values")["id"], "18")
        self.assertEqual(self.browser.run("return visualViewport.scale"), 1)

        picture, scrolled = self.picture(), self.browser.run("return scrollY")
        self.browser.touch("#devices", *([(0, -y)] for y in range(0, 100, 20)))
        self.browser.wait_for(f"scrollY > {scrolled}")
        self.assertEqual(self.picture(), picture)

    def test_a_crowd_hides_neither_a_rare_value_nor_an_outline(self) -> None:
        self.open_run('(sense("exit"), sense("fire"), sense("person"))._1', """
            duration = 3
            network = { layout = "grid", columns = 7, rows = 5, range = 1.5 }
            sensors = { exit = false, fire = false, person = false }
            events = [{ at = 0, devices = [0], set.exit = true }, { at = 0, devices = [34], set.fire = true },
                      { at = 0, devices = [8, 9, 10], set.person = true, move = [0.12, 0] },
                      { at = 0, devices = [7], move = [0, 0] }]""")
        step = self.spacing()
        self.assertEqual(self.colour_at(-3 * step, -2 * step), [0xD5, 0x5E, 0x00])
        self.browser.drag("#devices", (-3 * step, -2 * step))
        self.assertEqual(self.readings("values")["id"], "0")
        self.assertEqual(self.browser.texts("#outlines label:has(:checked)"),
                         ["sensor exit", "sensor fire", "sensor person"])
        self.browser.type("#devices", "Escape")
        pictures = {self.picture()}
        for place in (2, 3, 4):
            self.browser.click(f"#outlines label:nth-child({place}) input")
            pictures.add(self.picture())
        self.assertEqual(len(pictures), 4)

    def test_fit_holds_the_whole_run_and_zoom_keeps_the_chosen_device(self) -> None:
        # The devices are back at the start at every quarter of the run.
        self.open_run('''val t = rep(0) { n => n + 1 }
            output("velocity", (10 * cos(t * pi / 5), 10 * sin(t * pi / 5)))
            mid() == 0''', """
            duration = 41
            network = { layout = "grid", columns = 2, rows = 2, range = 1.5 }
            mobility.model = "program"
            """)
        self.browser.type("#time", "Home", *["Right"] * 5)
        self.browser.click("#zoom-fit")
        self.assertTrue(self.pixels(0xD55E00))
        self.browser.type("#device", "0")
        self.browser.type("#devices", *"++++++")
        self.assertTrue(self.pixels(0xD55E00))
        self.browser.type("#devices", *"...")
        self.assertTrue(self.pixels(0xD55E00))

    def test_values_shown_together_differ_in_colour_and_the_buttons_stay(self) -> None:
        self.open_run('val t = rep(0) { n => n + 1 }\n'
                      'output("pair", (mid() % t, "a long name that fills the legend"))\n'
                      'if (mid() < 20) (0, 0) else (t, 1)', SCENARIO[:SCENARIO.index("oracles")])
        self.browser.type("#time", "Home")
        swatches = self.browser.run("""return Array.from({length: 16}, () => {
              const shown = [...document.querySelectorAll('#legend canvas')].map(c => c.toDataURL());
              document.getElementById('devices').dispatchEvent(new KeyboardEvent('keydown', {key: '.'}));
              return shown;
            })""")
        self.assertEqual([len(set(frame[:2])) for frame in swatches], [2] * 16)
        self.assertEqual(len({frame[0] for frame in swatches}), 1)
        self.browser.click("#channel option:nth-child(4)")
        place, legend = self.browser.box("#play"), self.browser.box("#legend")
        self.browser.type("#time", "Home")
        self.assertLess(self.browser.box("#legend")["height"], legend["height"])
        self.assertEqual(self.browser.box("#play"), place)

    def test_the_legend_tells_its_ends_apart(self) -> None:
        self.open_run('output("a", infinity)\noutput("b", 1 + mid() / 1e9)\noutput("c", 7)\n1700000000 + mid()')
        for place, wanted in enumerate([["1700000000", "1700000034"], ["infinity (34)"], ["1", "1.000000034"], ["7"]]):
            self.browser.click(f"#channel option:nth-child({place + 1})")
            self.assertEqual(self.browser.run("return [...document.querySelector('#legend li').childNodes]"
                                              ".map(node => node.textContent).filter(Boolean)"), wanted)

    def test_names_are_shown_and_searched(self) -> None:
        names = ["gateway", "Pump house", "0"]
        self.write("n.graphml", "<graphml><graph>" + "".join(f'<node id="{name}"/>' for name in names) +
                   '<edge source="gateway" target="Pump house"/></graph></graphml>')
        self.open_run("mid()", 'network = { layout = "file", path = "n.graphml" }\nduration = 2')
        self.assertIn("positions are made up", self.browser.texts("#map-notes")[0])
        self.assertCountEqual(self.browser.texts("#names option"), names)
        self.assertTrue(self.pixels(0xFFFFFF), "each name has a white rim")
        for typed, name in [("0", "0"), ("#0", "gateway"), ("pump", "Pump house")]:
            self.browser.run("document.getElementById('device').value = ''")
            self.browser.type("#device", typed)
            self.assertEqual(self.readings("values")["name"], name)
        self.assertEqual(self.readings("values")["neighbours"], "gateway")
        self.assertNotIn("position", self.readings("values"))

    def test_text_stays_text(self) -> None:
        quoted = json.dumps(ATTACK)
        self.write("<i>.agg", f'// {ATTACK}\noutput({quoted}, sense({quoted}))\n{quoted} + "\\u001b"')
        self.write("s.toml", f"network = {{ layout = 'grid', columns = 2, rows = 1, range = 1 }}\n"
                             f"sensors.{quoted} = ''\nevents = [{{ at = 1, set.{quoted} = {quoted} }}]\n"
                             f"metrics.{quoted} = '1'")
        self.shoal("run", "<i>.agg", "-s", "s.toml", "--report", "page.html")
        self.open()
        self.browser.type("#device", "0")
        self.assertEqual(self.browser.texts("img, i"), [])
        self.assertEqual(self.browser.texts("h1"), ["<i>.agg"])
        self.assertIn(f"// {ATTACK}", self.browser.texts("pre")[0])
        self.assertEqual(self.readings("values")[f"output {ATTACK}"], quoted)
        self.assertEqual(json.loads(self.readings("values")["result"]), ATTACK + "\x1b")
        self.assertEqual(self.readings("metrics"), {ATTACK: "1"})

    @harness.lengthy
    def test_a_large_run_is_thinned_and_says_so(self) -> None:
        big = "duration = 200\nnetwork = { layout = 'grid', columns = 100, rows = 100, range = 1.5 }"
        sample, = self.simulate("hopDistance(mid() == 0) + random()", big, "--report", "page.html")
        self.assertLess((self.folder / "page.html").stat().st_size, 26 << 20)
        self.open()
        self.assertIn("Thinned: the player has one sample in 2, and the last: 101 of 200.", self.browser.texts(".note"))
        self.browser.type("#device", "9876")
        self.assertEqual(float(self.readings("values")["result"]), harness.results(sample)[9876])

    def test_a_training_shows_its_table_and_curves(self) -> None:
        self.shoal("train", EXPERIMENT, "-o", "policy.json", *QUICK)
        policy = json.loads(self.read("policy.json"))
        self.open()
        names = [observation["name"] for observation in policy["observations"]]
        shown = {tuple(json.loads(row[name]) for name in names): row["action"] for row in self.rows()}
        self.assertEqual(shown, {tuple(state["observed"]): state["action"] for state in policy["states"]})
        self.assertEqual(self.browser.texts("figure:first-child .line title"), ["line", "grid"])
        self.assertIn("greedy, on validation seeds", self.browser.texts("figure:nth-child(2) .line title"))
        self.assertEqual(len(self.browser.texts("figure:first-child circle")), 12)

        untried = {(tuple(json.loads(row[name]) for name in names), action) for row in self.rows()
                   for action in policy["actions"] if row[f"value of {action}"] == "untried"}
        self.assertEqual(untried, {(tuple(state["observed"]), action) for state in policy["states"]
                                   for action, visits in zip(policy["actions"], state["visits"]) if visits == 0})
        self.assertTrue(untried)

        self.browser.type("th:last-child button", "Enter")
        visits = [int(row["visits"]) for row in self.rows()]
        self.assertEqual(visits, sorted(sum(state["visits"]) for state in policy["states"]))

    def test_a_network_is_plotted_with_its_validations(self) -> None:
        task = harness.ROOT / "examples" / "tasks" / "follow" / "task.toml"
        self.shoal("train", task, "-o", "policy.json", "--report", "page.html", "--set", "duration=5",
                   "--set", "learner={ episodes = 64, population = 8, validation = 2 }")
        shown, = json.loads(self.shoal("policy", "show", "policy.json", "--format", "json").stdout)["policies"]
        ranked = sorted(shown["observations"], key=lambda observation: -float(observation["importance"]))
        self.open()
        self.assertEqual(self.browser.texts(".charts:first-of-type .line title"),
                         ["greedy, on validation seeds", "exploring", "the default, on those seeds"])
        labels = "return [...document.querySelectorAll('.charts:last-of-type svg')].map(svg => svg.ariaLabel)"
        self.assertEqual(self.browser.run(labels)[1:], [f"Along {each['name']}" for each in ranked])
        for share, observation in zip(self.browser.texts(".bar text"), ranked, strict=True):
            self.assertAlmostEqual(float(share), 100 * observation["importance"], delta=0.06)
        plots = self.browser.texts(".charts:last-of-type")
        self.shoal("policy", "show", "policy.json", "--report", "page.html")
        self.open()
        self.assertEqual(self.browser.texts(".charts"), plots)

    def test_an_evaluation_shows_the_scores_of_its_contenders(self) -> None:
        self.shoal("train", EXPERIMENT, "-o", "policy.json", *QUICK)
        evaluation = json.loads(self.shoal("eval", EXPERIMENT, "--policy", "policy.json", "--tuning", *QUICK).stdout)
        self.open()
        facts = dict(zip(self.browser.texts(".facts dt"), self.browser.texts(".facts dd")))
        self.assertEqual(facts["Policy"], "policy.json")
        self.assertIn("params.buckets=2", facts["Set"])
        self.assertIn("tuning episodes", self.browser.texts(".note")[0])
        for row, contender in zip(self.rows(), evaluation["contenders"], strict=True):
            self.assertEqual(row["contender"], contender["name"])
            self.assert_estimate(row["all scenarios"], contender["total"]["mean"])
        self.assertEqual(len(self.browser.texts(".bar")), 2 * len(evaluation["contenders"]))
        self.assertEqual(len(self.browser.texts(".box")), 2 * len(evaluation["contenders"]))
        self.browser.click("th:nth-child(2) button")
        best = min(evaluation["contenders"], key=lambda contender: float(contender["total"]["mean"]["value"]))
        self.assertEqual(self.rows()[0]["contender"], best["name"])

    def test_a_sweep_ranks_its_settings(self) -> None:
        grid = 'sweep={ "learner.gamma" = [0.4, 0.9], "learner.alpha" = [0.1, 0.3, 0.5] }'
        sweep = json.loads(self.shoal("sweep", EXPERIMENT, "-o", "out", "--set", grid, *QUICK).stdout)
        self.open()
        ranked = sorted(sweep["settings"], key=lambda setting: float(setting["total"]["value"]))
        for row, setting in zip(self.rows(), ranked, strict=True):
            self.assert_estimate(row["score"], setting["total"])
        self.assertEqual([title.split(":")[0] for title in self.browser.texts(".box title")],
                         ["0.4", "0.9", "0.1", "0.3", "0.5"])
        self.assertIn("learner.gamma=0.4,", self.browser.texts("figure:last-child text"))

    def test_settings_that_tie_share_a_rank(self) -> None:
        self.write("p.agg", "param cost = 1\nparam idle = 0\ncost")
        self.write("s.toml", 'duration = 2\nmetrics.paid = "result"\n'
                             'network = { layout = "grid", columns = 2, rows = 1, range = 1 }')
        for costs, ranks, marked, note in [([2, 1], ["1 (tie)"] * 2 + ["3 (tie)"] * 2, 2, "2 settings tie"),
                                           ([1], ["1 (tie)"] * 2, 0, "all 2 settings tie")]:
            self.write("e.toml", 'program = "p.agg"\nscenarios = ["s.toml"]\nevaluation.episodes = 2\n'
                                 f"sweep.params = {{ cost = {costs}, idle = [0, 1] }}")
            self.assertIn(note, self.shoal("sweep", "e.toml", "-o", "out", "--report", "page.html").stdout)
            self.open()
            self.assertEqual([row["rank"] for row in self.rows()], ranks)
            self.assertEqual(len(self.browser.texts("mark")), marked)
            self.assertIn(note, self.browser.texts(".note")[0])


if __name__ == "__main__":
    harness.main()
