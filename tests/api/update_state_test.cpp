// The rules of docs/updates.md, which nodes and the simulator share.
#include "api/update_state.hpp"

#include <doctest/doctest.h>

namespace shoal::api {
namespace {

TEST_CASE("a release is settled by the last round of its trial, and lower failures are then forgotten") {
  UpdateState state(1, {2, 9});
  CHECK_FALSE(state.offer(1));
  CHECK_FALSE(state.offer(2));
  CHECK(state.offer(4));
  CHECK_FALSE(state.offer(3));
  CHECK(state.running() == 1);
  state.beginTrial(2);
  CHECK(state.running() == 4);
  CHECK_FALSE(state.countRound());
  CHECK(state.settled() == 1);
  CHECK(state.countRound());
  CHECK(state.settled() == 4);
  CHECK_FALSE(state.countRound());
  CHECK(state.standing().refused == std::set<std::uint64_t>{9});
}

TEST_CASE("a device that goes back takes a release that it had skipped, and never the failed one") {
  UpdateState state;
  state.offer(3);
  state.beginTrial(10);
  state.refuse(3);
  CHECK(state.running() == 0);
  CHECK_FALSE(state.hasCandidate());
  CHECK_FALSE(state.offer(3));
  CHECK(state.offer(2));
}

TEST_CASE("a candidate and the release on trial fail apart from each other") {
  UpdateState state;
  state.offer(1);
  state.beginTrial(10);
  state.offer(2);
  state.refuse(2);
  CHECK(state.running() == 1);
  CHECK_FALSE(state.hasCandidate());
  state.offer(3);
  state.refuse(1);
  CHECK(state.running() == 0);
  CHECK(state.standing().floor == 3);
}

}  // namespace
}  // namespace shoal::api
