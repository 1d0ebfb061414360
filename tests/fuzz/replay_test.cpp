#include <doctest/doctest.h>

#include "tests/fuzz/targets/targets.hpp"

namespace shoal::fuzz {
namespace {

TEST_CASE("each fuzzer's inputs are accepted or refused, and some get through") {
  for (const Target& target : targets()) {
    INFO(std::string(target.name));
    int accepted = 0;
    for (const std::string& input : target.inputs()) {
      INFO(input);
      CHECK_NOTHROW(accepted += target.accepts(input) ? 1 : 0);
    }
    CHECK(accepted > 0);
  }
}

}  // namespace
}  // namespace shoal::fuzz
