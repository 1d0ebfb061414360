"""The script `dev`, on a project that stands in for Shoal and takes no time to build."""
import shutil
import subprocess

import harness

PROJECT = """cmake_minimum_required(VERSION 3.22)
project(stand_in NONE)
add_custom_target(shoal_product COMMAND cat ${PROJECT_SOURCE_DIR}/source.txt)
"""


class DevTest(harness.ShoalTest):
    def build(self, checkout: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([self.folder / checkout / "dev", "build"], capture_output=True, encoding="utf-8",
                              timeout=harness.TIMEOUT_SECONDS, check=False)

    def test_a_copied_checkout_does_not_build_the_original(self) -> None:
        self.write("first/CMakeLists.txt", PROJECT)
        self.write("first/source.txt", "the original's source")
        for name in ("dev", "CMakePresets.json"):
            shutil.copy(harness.ROOT / name, self.folder / "first")
        self.assertIn("the original's source", self.build("first").stderr)
        (self.folder / "link").symlink_to("first")
        self.assertEqual(self.build("link").returncode, 0)

        shutil.copytree(self.folder / "first", self.folder / "a copy")
        self.write("a copy/source.txt", "the copy's source")
        refused = self.build("a copy")
        self.assertEqual(refused.returncode, 1)
        subprocess.run(refused.stderr.partition("to start afresh: ")[2], shell=True, cwd=self.folder, check=True)
        self.assertIn("the copy's source", self.build("a copy").stderr)


if __name__ == "__main__":
    harness.main()
