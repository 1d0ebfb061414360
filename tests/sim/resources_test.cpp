#include "sim/resources.hpp"

#include <cstdlib>
#include <map>
#include <string>

#include <doctest/doctest.h>
#include <sched.h>

#include "tests/scratch_folder.hpp"

namespace shoal::sim::testing {
namespace {

/// Reads a made-up file system. The names of `files` are from `sys/fs/cgroup`.
CgroupLimits limitsOf(const std::string& memberships, const std::map<std::string, std::string>& files) {
  const ScratchFolder root;
  root.write("proc/self/cgroup", memberships + '\n');
  for (const auto& [name, text] : files) root.write("sys/fs/cgroup/" + name, text + '\n');
  return readCgroupLimits(root.path());
}

}  // namespace

TEST_CASE("the tightest limits of a cgroup and of those above it count") {
  const CgroupLimits job = limitsOf("0::/batch/job", {{"batch/memory.max", "1000"},
                                                      {"batch/cpu.max", "max 100000"},
                                                      {"batch/job/memory.max", "2000"},
                                                      {"batch/job/cpu.max", "150000 100000"},
                                                      {"other/memory.max", "1"}});
  CHECK(job.memoryBytes == 1000);
  CHECK(job.cores == 1.5);

  const CgroupLimits container =
      limitsOf("5:memory:/docker/abc\n4:cpu,cpuacct:/docker/abc\n0::/", {{"memory/memory.limit_in_bytes", "4096"},
                                                                         {"cpu,cpuacct/cpu.cfs_quota_us", "200000"},
                                                                         {"cpu,cpuacct/cpu.cfs_period_us", "100000"}});
  CHECK(container.memoryBytes == 4096);
  CHECK(container.cores == 2);

  const CgroupLimits free = limitsOf(
      "1:cpu:/\n0::/", {{"memory.max", "max"}, {"cpu/cpu.cfs_quota_us", "-1"}, {"cpu/cpu.cfs_period_us", "100000"}});
  CHECK(!free.memoryBytes);
  CHECK(!free.cores);
}

TEST_CASE("threads stay within the process's cores, and within its share of a machine") {
  const unsigned alone = usableThreads(0);
  CHECK(usableThreads(1000) == alone);

  setenv("OMPI_COMM_WORLD_LOCAL_SIZE", "4096", 1);
  CHECK(usableThreads(0) == 1);
  unsetenv("OMPI_COMM_WORLD_LOCAL_SIZE");

  cpu_set_t all;
  REQUIRE(sched_getaffinity(0, sizeof all, &all) == 0);
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
  CHECK(usableThreads(0) == 1);
  REQUIRE(sched_setaffinity(0, sizeof all, &all) == 0);
}

}  // namespace shoal::sim::testing
