"""What CMake does with the sources, short of compiling them."""
import json
import tarfile

import harness
from package.hosts import BUILD, HostTest


class ConfigureTest(HostTest):
    def configure(self, *flags, status=0):
        return self.call("cmake", "-S", harness.ROOT, "-B", "build", "-DSHOAL_TESTS=OFF", "-DSHOAL_MPI=OFF", *flags,
                         status=status)

    def test_a_missing_library_of_headers_is_named(self):
        no_headers = [f"-DCMAKE_FIND_ROOT_PATH={self.folder}", "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY"]
        self.assertIn("utf8.h", self.configure(*no_headers, status=1))
        self.assertIn("highway.h", self.configure(f"-DUTFCPP_INCLUDE_DIR={self.folder}", status=1))
        self.assertIn("asio.hpp", self.configure(f"-DHIGHWAY_INCLUDE_DIR={self.folder}", status=1))

    def test_the_optimisation_level_is_the_users(self):
        self.configure("-DCMAKE_CXX_FLAGS_RELEASE=-Os")
        commands = json.loads(self.read("build/compile_commands.json"))
        levels = {word for entry in commands for word in entry["command"].split() if word.startswith("-O")}
        self.assertEqual(levels, {"-Os"})

    def test_the_source_package_holds_nothing_that_was_built(self):
        self.call("cpack", "--config", BUILD / "CPackSourceConfig.cmake", "-G", "TGZ", "-B", self.folder)
        with tarfile.open(next(self.folder.glob("shoal-*-Source.tar.gz"))) as archive:
            names = [name.split("/", 1)[1] for name in archive.getnames()]
        self.assertIn("lang/syntax/builder.cpp", names)
        self.assertEqual([name for name in names if name.startswith(("build", ".git/"))], [])


if __name__ == "__main__":
    harness.main()
