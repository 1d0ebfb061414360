"""`shoal lsp`, through its standard input and output."""
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

import harness
from tools.lsp.client import ServerTest, covered, edited, position


class DiagnosticsTest(ServerTest):
    def test_all_are_given_in_utf16_with_any_line_ends(self) -> None:
        for end in "\n", "\r\n", "\r":
            lines = ['\ufeffval s = "😀é" + nope', "val 𝑥 = 1 + true", "val idle = 2", "(s, 𝑥, ?)"]
            self.open(end.join(lines), "a ü#%.agg")
            self.assertEqual(self.faults("a ü#%.agg"), [("unexpected-character", "?"), ("unknown-name", "nope"),
                                                        ("type-mismatch", "+"), ("unused-val", "idle")])

    def test_a_change_of_a_range_is_applied(self) -> None:
        text = 'val s = "😀"; s + 1'
        self.open(text)
        self.assertEqual(len(self.diagnostics()), 1)
        span = {"start": position(text, len(text) - 1), "end": {"line": 9, "character": 9}}
        self.tell("textDocument/didChange", {"textDocument": {"uri": self.uri("main.agg")},
                                             "contentChanges": [{"range": span, "text": "s"}]})
        self.assertEqual(self.diagnostics(), [])

    def test_an_import_is_read_as_the_editor_has_it(self) -> None:
        self.open('import "lib/a.agg"\nf(1)')
        self.assertEqual(self.faults(), [("bad-import", 'import "lib/a.agg"')])
        self.open("def f(x) = x", "lib/a.agg")
        self.assertEqual(self.faults(), [])
        self.open("def f(x) = x &&", "lib/a.agg")
        self.assertEqual(self.faults(), [("syntax", 'import "lib/a.agg"')])
        self.assertEqual(self.diagnostics()[0]["relatedInformation"][0]["location"]["uri"], self.uri("lib/a.agg"))
        self.write("lib/a.agg", "def f(x) = !x")
        self.tell("textDocument/didClose", {"textDocument": {"uri": self.uri("lib/a.agg")}})
        self.assertEqual(self.faults(), [("type-mismatch", "f(1)")])
        self.assertEqual(self.diagnostics("lib/a.agg"), [])

    def test_sensors_get_their_types_from_the_scenario(self) -> None:
        program = 'sense("heat") && sense("wet")'
        self.open(program)
        self.assertEqual(self.faults(), [])
        self.write("field.toml", "sensors.heat = 20")
        self.open(program)
        self.assertEqual(self.faults(), [("type-mismatch", 'sense("heat")')])
        self.write("main.toml", "sensors.heat = true")
        self.open(program)
        self.assertEqual(self.faults(), [("unknown-sensor", '"wet"')])
        self.write("other/chosen.toml", "sensors = { heat = true, wet = true }\nparams.absent = 1")
        self.tell("workspace/didChangeConfiguration", {"settings": {"shoal": {"scenario": "other/chosen.toml"}}})
        self.assertEqual(self.faults(), [])
        self.write("other/chosen.toml", "sensors = {")
        self.tell("workspace/didChangeWatchedFiles", {"changes": [{"uri": self.uri("other/chosen.toml"), "type": 2}]})
        [warning] = self.diagnostics()
        self.assertEqual(warning["severity"], 2)
        self.assertIn("in chosen.toml, line 1", warning["message"])

    def test_with_no_scenario_the_source_is_a_bool_if_it_can_be(self) -> None:
        program = 'if (sense("source")) 0 else gradient(sense("source"))'
        self.open(program)
        self.assertEqual(self.faults(), [("source-cut-off", program)])
        for program in 'sense("source") + 1', 'sense("target", "none")', 'sense("source")._3 + position()._3':
            self.open(program)
            self.assertEqual(self.faults(), [], program)

    def test_a_signal_is_a_sensor(self) -> None:
        self.write("main.toml", 'signals.warm.value = "x > 1"')
        self.open('sense("warm") + 1')
        self.assertEqual(self.faults(), [("type-mismatch", "+")])

    def test_dimensions_come_from_the_scenario(self) -> None:
        self.open("position()._3")
        self.assertEqual(self.faults(), [])
        self.write("main.toml", "duration = 1")
        self.open("position()._3")
        self.assertEqual(self.faults(), [("type-mismatch", "position()._3")])
        self.write("main.toml",
                   'network = { dimensions = 3, layout = "grid", rows = 2, columns = 2 }')
        self.open("position()._3")
        self.assertEqual(self.faults(), [])


class LookingTest(ServerTest):
    def hover(self, text: str) -> str:
        return self.at_caret("hover", text)["contents"]["value"]

    def test_hover_gives_the_type_and_the_comment(self) -> None:
        for text, *wanted in [
                ("/// How far.\nval d‸ = nbr(1)\nminHood(d)", "val d: field of num", "is a field", "How far."),
                ("val d = gradient(sense(\"s\"))\n‸d", "val d: num", "is a local value"),
                ("/// Twice.\ndef f(x) = x + x\n(f‸(1), f(\"a\"))", "def f(x): num\n", "Twice."),
                ("def f(x‸) = x + x\n(f(1), f(\"a\"))", "x: num | string"),
                ("rep([]) { l‸ => l + [1] }", "l: list of num\n"),
                ("def spare() = { val n‸ = nbrRange(); minHood(n) }", "val n: field of num"),
                ("val a = )\nval b‸ = (1, true)\nb", "val b: (num, bool)"),
                ("grad‸ient(true)", "gradient(source, metric = nbrRange): num", "shortest distance", "**Stabilises:**"),
                ("minHood(nb‸r(1))", "nbr(value): field of num", "gives a field", "Sends a local value"),
                ("val r = (cost = 1, who = \"a\")\nr.wh‸o", "r.who: string")]:
            with self.subTest(text):
                found = self.hover(text)
                self.assertEqual([part for part in wanted if part not in found], [], found)
        self.assertIsNone(self.at_caret("hover", "1 + // a ‸comment\n2"))

    def test_hover_gives_the_type_of_an_imported_val(self) -> None:
        self.write("lib.agg", "val limit = 3")
        self.assertIn("val limit: num", self.hover('import "lib.agg" as l\nl.li‸mit'))

    def test_definition_follows_scopes_and_imports(self) -> None:
        self.write("lib.agg", "\n/// Far.\ndef far(x, limit = 1) = x > limit")
        for text, file, line, character in [
                ("val x = 1\nval f = x => ‸x\nf(x)", "main.agg", 1, 8),
                ("val x = 1\nval x = ‸x + 1\nx", "main.agg", 0, 4),
                ("f‸()\ndef f() = ()", "main.agg", 1, 4),
                ('import "lib.agg"\nf‸ar(1)', "lib.agg", 2, 4),
                ('import "lib.agg"\nfar(1, li‸mit = 2)', "lib.agg", 2, 11),
                ('import "li‸b.agg"', "lib.agg", 0, 0),
                ('import "lib.agg" as l\nl.f‸ar(1)', "lib.agg", 2, 4),
                ('import "lib.agg" as l\n‸l.far(1)', "main.agg", 0, 20)]:
            with self.subTest(text):
                found = self.at_caret("definition", text)
                self.assertEqual((found["uri"], found["range"]["start"]),
                                 (self.uri(file), {"line": line, "character": character}))

    def test_definition_in_the_library_is_a_file_that_can_be_followed_on(self) -> None:
        found = self.at_caret("definition", "broad‸cast(true, 1)")
        copy = Path(unquote(urlparse(found["uri"]).path))
        text = copy.read_text(encoding="utf-8")
        self.assertEqual(text, (harness.ROOT / "stdlib" / copy.name).read_text(encoding="utf-8"))
        self.assertEqual(covered(text, found["range"]), "broadcast")
        name = str(copy.relative_to(self.folder))
        self.assertTrue(self.at_caret("definition", text.replace("_hopsInReach", "‸_hopsInReach", 1), name)["uri"]
                        .startswith(copy.parent.as_uri()))
        self.assertEqual(self.diagnostics(name), [])
        self.assertIn("library", self.at_caret("rename", text.replace("def G", "def ‸G"), name, newName="H"))

    def test_the_outline_nests_and_keeps_a_broken_def(self) -> None:
        def names(symbols: Any) -> Any:
            return [(each["name"], names(each["children"])) if each.get("children") else each["name"]
                    for each in symbols]
        text = ("param p = 1\nval (a, _) = (1, 2)\ndef f(x) = { val y = x; y }\ndef broken(z) = z + *\n"
                "hole h() { observe o = 1; action u = 1; action v = 2 }‸")
        self.assertEqual(names(self.at_caret("documentSymbol", text)),
                         ["p", "a", ("f", ["y"]), "broken", ("h", ["o", "u", "v"])])


class TypingTest(ServerTest):
    def labels(self, text: str) -> list[str]:
        return [item["label"] for item in self.at_caret("completion", text)]

    def test_names_in_scope(self) -> None:
        found = self.labels("val top = 1\ndef other(hidden) = 1\ndef f(given) = {\n  val mine = 1\n"
                            "  rep(0) { state => if (max(1, st‸\n  val later = 2\n}\ndef below() = 1\nval last = 1")
        self.assertLessEqual({"top", "other", "given", "mine", "state", "below", "gradient", "nbr", "b =", "true"},
                             set(found))
        self.assertEqual({"hidden", "later", "last", "_distance", "a =", "observe"} & set(found), set())
        self.assertEqual(len(found), len(set(found)))
        self.assertIn("observe", self.labels("hole h() {\n  ‸"))
        self.assertIn("gradient", self.labels("‸"))
        self.assertIn("gradient", self.labels("/* a // b */ ‸"))

    def test_members_strings_and_places_with_nothing(self) -> None:
        self.write("lib.agg", "def far(x) = x\nval limit = 1\nval own = mid()")
        self.write("main.toml", "sensors = { heat = 1, wet = true }")
        for text, wanted in [
                ('import "lib.agg" as l\nmax(l.‸', ["far", "limit"]),
                ("val r = (cost = 1, at = (1, 2))\nval c = r.‸\nc", ["cost", "at"]),
                ("val r = (cost = 1, at = (1, 2))\nr.at._‸", ["_1", "_2"]),
                ("def f(r) = {\n  max(1, r.c‸\n}\nf((cost = 1))", ["cost"]),
                ('sense("h‸")', ["heat", "wet"]), ('import "‸', ["lib.agg"]),
                ("1 // gr‸", []), ("/* gr‸", []), ('"gr‸"', []), ("val gr‸", []), ("1.‸", [])]:
            with self.subTest(text):
                self.assertEqual(self.labels(text), wanted)

    def test_signature_help_marks_the_argument_at_the_caret(self) -> None:
        self.write("lib.agg", "def far(x, limit) = x")
        for text, label, active in [
                ("G(true, [1, 2], ‸", "G(source, init, metric, accumulate)", "metric"),
                ('f(max(1, 2), "a,b", (1, ‸\ndef f(a, b = (1, 2), c = 3) = a', "f(a, b = (1, 2), c = 3)", "c = 3"),
                ("clamp(1, high = ‸)", "clamp(x, low, high)", "high"),
                ("mux(true) { 1 } { ‸", "mux(condition, ifTrue, ifFalse)", "ifFalse"),
                ("val x = rep(0) { n =>\n  def g(é, y) = y\n  g(‸", "g(é, y)", "é"),
                ('import "lib.agg" as l\nl.far(1, ‸', "far(x, limit)", "limit")]:
            with self.subTest(text):
                found = self.at_caret("signatureHelp", text)
                [signature] = found["signatures"]
                self.assertEqual((signature["label"], signature["parameters"][found["activeParameter"]]["label"]),
                                 (label, active))
        for text in "max(1, 2) + ‸", "def max(a, ‸", "val max = 1\nmax(‸":
            self.assertIsNone(self.at_caret("signatureHelp", text), text)


class RenamingTest(ServerTest):
    def renamed(self, text: str, new: str) -> str:
        answer = self.at_caret("rename", text, newName=new)
        if isinstance(answer, str):
            return answer
        return edited(text.replace("‸", ""), answer["changes"][self.uri("main.agg")])

    def test_only_the_same_name_changes(self) -> None:
        for text, wanted in [
                ('val x‸ = 1 // x\r\nval f = x => x\r\n("😀x", f(x), (x = x).x)',
                 'val y = 1 // x\r\nval f = x => x\r\n("😀x", f(y), (x = y).x)'),
                ("def f(‸x, z = x) = x\ndef g(x) = x\nf(x = g(x = 1))",
                 "def f(y, z = y) = y\ndef g(x) = x\nf(y = g(x = 1))"),
                ("val y = 1\ndef f(‸x) = x\nf(y)", "val y = 1\ndef f(y) = y\nf(y)"),
                ("hole h() { choose x = 0 in 0..1; reward _ => ‸x }",
                 "hole h() { choose y = 0 in 0..1; reward _ => y }"),
                ("val (cost = ‸x) = (cost = 1)\nval broken = * 2\nx",
                 "val (cost = y) = (cost = 1)\nval broken = * 2\ny")]:
            with self.subTest(text):
                self.assertEqual(self.renamed(text, "y"), wanted)

    def test_a_renaming_that_could_change_the_meaning_is_refused(self) -> None:
        self.write("main.toml", "params.speed = 1")
        for text, new, reason in [
                ("val y = 1\ndef f(‸x) = x + y\nf(1)", "y", "`y` on line 2 of main.agg would then mean something else"),
                ("val ‸x = 1\nmap([1], y => x + y)", "y", "would then mean something else"),
                ("val ‸x = 1\nmax(x, 2)", "max", "would then mean something else"),
                ("val (‸x, w) = (cost = 1, who = 2)\nx + w", "who", "`who` would get its `cost`"),
                ("def ‸f() = 1\ndef g() = 2", "g", "two functions in one block are named `g`"),
                ("grad‸ient(true)", "y", "standard library"), ("gradient(sou‸rce = true)", "y", "standard library"),
                ("m‸id()", "y", "built in"), ("no‸pe", "y", "not known"), ("1 +‸ 2", "y", "no name"),
                ("val ‸x = 1\nval z = x + * 2", "y", "syntax error near line 2"),
                ("def f(‸x) = x\nval g = f\ng(x = 1)", "y", "function value"),
                ("param ‸speed = 2", "y", "sets the param"),
                *(("val ‸x = 1", new, "cannot be a name") for new in ["", "_", "if", "1a", "a b", "a\n", "(", "a\0"])]:
            with self.subTest(text=text, new=new):
                self.assertIn(reason, self.renamed(text, new))

    def test_across_files_that_are_not_open(self) -> None:
        files = {"lib/far.agg": "def far(x, limit = 1) = x > limit",
                 "main.agg": 'import "lib/far.agg"\nfar(1, limit = 2)',
                 "b c.agg": 'import "lib/far.agg" as f\nf.far(2, limit = 3) && near(1, 1)',
                 "unrelated.agg": "def far(limit) = 1\nfar(limit = 1)"}
        for name, text in files.items():
            self.write(name, text)
        for old, new in ("far(", "distant"), ("limit", "bound"):
            text = files["main.agg"].replace(old, "‸" + old)
            changes = self.at_caret("rename", text, newName=new)["changes"]
            for name, text in files.items():
                wanted = text if name == "unrelated.agg" else text.replace(old, new + "(" * old.count("("))
                self.assertEqual(edited(text, changes.get(self.uri(name), [])), wanted)
        text = files["main.agg"].replace("far(", "‸far(")
        self.assertEqual(len(self.at_caret("references", text, context={"includeDeclaration": True})), 3)
        self.assertEqual(len(self.at_caret("references", text, context={"includeDeclaration": False})), 2)
        self.write("caller.agg", 'import "main.agg"\ntwice(n = 1)')
        self.assertIn("line 2 of caller.agg", self.renamed("val twice = ‸n => 2 * n", "m"))
        self.write("user.agg", 'import "lib/far.agg"\nnear(1, 1)')
        self.assertIn("line 2 of user.agg", self.at_caret("rename", text, newName="near"))
        self.assertEqual(self.renamed('import "lib/far.agg" as f\n‸f.far(1)', "g"),
                         'import "lib/far.agg" as g\ng.far(1)')


class ProtocolTest(ServerTest):
    def test_malformed_messages_are_answered(self) -> None:
        for body, code in [(b"{", -32700), (b"\xff", -32700), (b"[" * 100_000, -32700), (b"3", -32600), (b"[]", -32600),
                           (b'{"id":1}', -32600), (b'{"id":[],"method":"shutdown"}', -32600),
                           (b'{"id":1,"method":"nope"}', -32601), (b'{"id":1,"method":"initialize"}', -32600),
                           (b'{"id":"a","method":"textDocument/hover","params":7}', -32602)]:
            self.send(body)
            self.assertEqual(self.reply()["error"]["code"], code, body[:50])
        for header in b"Content-Length: x\r\n\r\n", b"Content-Length: 99999999999999\r\n\r\n", b"Other: 1\r\n\r\n":
            self.send(b"{}", header)
            self.assertEqual(self.reply()["error"]["code"], -32700)
        self.open("val x = 1\nx")
        document = {"uri": self.uri("main.agg")}
        for at in {"line": -1, "character": 0}, {"line": 0.5, "character": 0}, {"line": 0}, None:
            answer = self.ask("textDocument/hover", {"textDocument": document, "position": at})
            self.assertEqual(answer["error"]["code"], -32602)
        for method in "didOpen", "didChange", "didClose":
            for params in None, {"textDocument": 1}, {"textDocument": {"uri": "file:///%"}, "contentChanges": [1]}:
                self.tell(f"textDocument/{method}", params)
        far = {"textDocument": document, "position": {"line": 2**63, "character": 2**63}}
        self.assertIn("val x", self.ask("textDocument/hover", far)["result"]["contents"]["value"])

    def test_text_that_cannot_be_read_still_gets_answers(self) -> None:
        for text in "a\0b‸", "(" * 300 + "‸", "f(\n" * 200 + "‸", "}" * 3 + "‸", "nope\n" * 1100 + "‸":
            for method in "hover", "definition", "completion", "signatureHelp", "documentSymbol", "references":
                self.assertNotIsInstance(self.at_caret(method, text), str)
            self.assertNotEqual(self.diagnostics(), [])

    def test_it_ends_well_only_after_shutdown(self) -> None:
        self.assertIsNone(self.ask("shutdown", None)["result"])
        self.assertEqual(self.ask("shutdown", None)["error"]["code"], -32600)
        self.tell("exit", None)
        self.assertEqual(self.server.wait(), 0)
        self.shoal("lsp", "--stdio", stdin="Content-Length: 9\r\n\r\n{", status=1)


if __name__ == "__main__":
    harness.main()
