"""A real client: Neovim, set up with the very lines of the manual."""
import json
import os
import re
from pathlib import Path

import harness


class NeovimTest(harness.ShoalTest):
    def test_it_shows_errors_and_help_and_renames_a_val(self) -> None:
        [setup] = re.findall(r"```lua\n(.*?)```", (harness.ROOT / "docs/editors.md").read_text(encoding="utf-8"), re.S)
        self.write("init.lua", setup)
        self.write("session.lua", Path(__file__).with_name("session.lua").read_bytes())
        program = self.write("main.agg", '/// How far.\r\nval reach = gradient(mid() == 0) + true\r\n("😀é", nope)\r\n')
        homes = {f"XDG_{kind}_HOME": str(self.folder / "my home") for kind in ["CACHE", "CONFIG", "DATA", "STATE"]}
        path = f"{Path(harness.SHOAL).parent}:{os.environ['PATH']}"
        self.execute("nvim", "--headless", "-n", "-i", "NONE", "-u", "init.lua", "-c", "luafile session.lua",
                     env={**os.environ, **homes, "PATH": path})
        self.assertEqual(json.loads(self.read("seen.json")), {
            "errors": ["nope", "+", "reach"],
            "hover": ["```agg", "val reach: num", "```", "It is a local value.", "", "How far.", ""],
            "signature": "gradient(source, metric = nbrRange)",
            "completion": "reach",
            "library": ["gradients.agg", "gradient", "def "]})
        self.assertEqual(program.read_bytes().decode(),
                         '/// How far.\r\nval span = gradient(mid() == 0)\r\n("😀é", span)\r\n')


if __name__ == "__main__":
    harness.main()
