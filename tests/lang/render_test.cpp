#include <string>
#include <vector>

#include <doctest/doctest.h>

#include <shoal/diagnostic.hpp>

namespace shoal {
namespace {

Diagnostic at(const std::string& line, std::size_t column, std::size_t length) {
  return {.message = "wrong",
          .location = {.file = "a.agg", .line = 7, .column = column, .length = length, .sourceLine = line}};
}

TEST_CASE("the caret stands under its character, after tabs, wide characters and escapes") {
  CHECK(render(at("\t距é\x1b bad", 6, 3)) ==
        "a.agg:7:6: error: wrong\n"
        " 7 |     距é\\x1b bad\n"
        "   |             ^^^\n");
}

TEST_CASE("a long line is cut down to a window around the fault") {
  CHECK(render(at(std::string(1000, 'a') + "!" + std::string(1000, 'b'), 1001, 1)) ==
        "a.agg:7:1001: error: wrong\n 7 | …" + std::string(60, 'a') + "!" + std::string(59, 'b') + "…\n   | " +
            std::string(61, ' ') + "^\n");
}

TEST_CASE("a long chain of notes loses its middle") {
  Diagnostic diagnostic{.message = "wrong"};
  for (int i = 1; i <= 100; ++i) diagnostic.notes.push_back({.message = std::to_string(i)});
  CHECK(render(diagnostic) ==
        "error: wrong\nnote: 1\nnote: 2\nnote: 3\nnote: 4\nnote: 5\n… 90 more notes …\n"
        "note: 96\nnote: 97\nnote: 98\nnote: 99\nnote: 100\n");
}

TEST_CASE("only colour puts escapes on the terminal") {
  const Diagnostic hostile{.message = "\x1b[2J",
                           .location = {.file = "\x1b", .line = 1, .column = 1, .sourceLine = "\x1b"},
                           .label = "\x1b",
                           .notes = {{.message = "\x1b"}},
                           .hint = "\x1b"};
  CHECK(render(hostile).find('\x1b') == std::string::npos);
  CHECK(render(hostile, true).find("\x1b[1;31merror:") != std::string::npos);
  CHECK(printable("a\n\xff\xc2\x9b\xe2\x80\xae é\xe2\x80") == "a\\n\\xff\\u009b\\u202e é\\xe2\\x80");
}

TEST_CASE("a suggestion is near, or there is none") {
  const std::vector<std::string> words = {"gradient", "minHood", "min", "x"};
  CHECK(nearestWord("gradeint", words) == "gradient");
  CHECK(nearestWord("MINHOOD", words) == "minHood");
  CHECK(nearestWord("mn1", words) == std::nullopt);
  CHECK(nearestWord("y", words) == std::nullopt);
}

}  // namespace
}  // namespace shoal
