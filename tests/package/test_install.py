"""Hosts build against an installed Shoal, even one that has been moved."""
import harness
from package.hosts import BUILD, DISTANCES, HostTest


class InstallTest(HostTest):
    def setUp(self) -> None:
        super().setUp()
        self.call("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        self.prefix = (self.folder / "first").rename(self.folder / "moved")

    def test_the_examples(self) -> None:
        self.assert_serves_the_examples(self.prefix)
        guide = (harness.ROOT / "docs/embedding.md").read_text(encoding="utf-8")
        self.assertIn((self.examples / "host.cpp").read_text(encoding="utf-8"), guide)

    def test_the_manual_comes_with_its_index(self) -> None:
        manual = next(self.prefix.rglob("tutorial.md")).parent.parent
        self.assertLessEqual({"README.md", "SECURITY.md"}, {file.name for file in manual.iterdir()})

    def test_pkg_config(self) -> None:
        libraries = next(self.prefix.rglob("libshoal.so")).parent
        flags = self.call("pkg-config", "--cflags", "--libs", "shoal", PKG_CONFIG_PATH=f"{libraries}/pkgconfig").split()
        for compiler in ["cc -std=c99 -Wall -Wextra -pedantic -Werror embed/host.c", "c++ -std=c++20 embed/host.cpp"]:
            self.call(*compiler.split(), *flags)
            self.assertEqual(self.call("./a.out", LD_LIBRARY_PATH=str(libraries)), DISTANCES)

    def test_a_c_host_needs_no_other_package(self) -> None:
        project = self.project("find_package(shoal 0.1 REQUIRED COMPONENTS c)\nadd_executable(host ../embed/host.c)\n"
                               "target_link_libraries(host shoal::c)", "C")
        built = self.build(project, f"-DCMAKE_PREFIX_PATH={self.prefix}", "-DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON")
        self.assertEqual(self.call(built / "host"), DISTANCES)

    def test_the_runtime_is_a_library(self) -> None:
        project = self.project("find_package(shoal REQUIRED COMPONENTS runtime)\n"
                               f'add_executable(host "{harness.ROOT}/tests/api/runtime/host.c")\n'
                               "target_link_libraries(host shoal::runtime)", "C CXX")
        built = self.build(project, f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.assertIn("failed cleanly", self.call(built / "host", harness.ROOT / "tests/fixtures/image-v1.shoal"))

    def test_a_component_whose_packages_are_missing_is_fatal_only_if_it_is_required(self) -> None:
        for missing in ["fmt", "pugixml"]:
            flags = [f"-DCMAKE_PREFIX_PATH={self.prefix}", f"-DCMAKE_DISABLE_FIND_PACKAGE_{missing}=ON"]
            project = self.project("find_package(shoal REQUIRED COMPONENTS c OPTIONAL_COMPONENTS sim)\n"
                                   'message(STATUS "c: ${shoal_c_FOUND}, sim: ${shoal_sim_FOUND}")')
            self.assertIn("c: TRUE, sim: FALSE", self.call("cmake", "-S", project, "-B", missing, *flags))
            project = self.project("find_package(shoal REQUIRED COMPONENTS c sim)")
            self.assertIn(f"not found: {missing}", self.call("cmake", "-S", project, "-B", missing, status=1))

    def test_the_simulator_and_the_trainer_are_libraries(self) -> None:
        project = self.project("find_package(shoal REQUIRED COMPONENTS sim learn)\n"
                               f'add_executable(study "{harness.ROOT}/tests/package/study.cpp")\n'
                               "target_link_libraries(study shoal::sim shoal::learn)")
        built = self.build(project, f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.assertEqual(self.call(built / "study", self.examples / "policy"), "follow: 30\npolicy: 61\n")


if __name__ == "__main__":
    harness.main()
