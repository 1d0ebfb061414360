// Runs cases/*.txt. A line `== title` starts a case, which has one of two forms:
//   - a program, then a line `-> a | b | c` for each round, with the results of devices that stand in a row, 1 apart,
//     hear only the next ones, and fire together;
//   - lines `expression ==> value`, each of which is a program of its own, on one device.
#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <set>

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "tests/lang/support.hpp"

namespace shoal::test {
namespace {

struct Case {
  std::string title;
  std::string program;
  std::string expected;
};

/// The expression with `mid()`, which is 0, added to each number, so that the compiler cannot work it out.
std::string hideNumbers(const std::string& expression) {
  const auto inWord = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.'; };
  std::string hidden;
  bool inString = false;
  for (std::size_t at = 0; at < expression.size();) {
    std::size_t length = 1;
    if (inString && expression[at] == '\\') length = 2;
    if (expression[at] == '"') inString = !inString;
    const bool number = !inString && std::isdigit(static_cast<unsigned char>(expression[at])) != 0 &&
                        (at == 0 || !inWord(expression[at - 1]));
    if (number) std::stod(expression.substr(at), &length);
    hidden += number ? "(mid() + " + expression.substr(at, length) + ")" : expression.substr(at, length);
    at += length;
  }
  return hidden;
}

std::vector<Case> readCases(const std::filesystem::path& file) {
  std::vector<Case> cases;
  std::ifstream input(file);
  std::string title;
  bool starts = true;
  for (std::string line; std::getline(input, line);) {
    if (line.starts_with("== ")) {
      title = file.stem().string() + ": " + line.substr(3);
      starts = true;
    } else if (const std::size_t arrow = line.find(" ==> "); arrow != std::string::npos) {
      const std::string expression = line.substr(0, arrow);
      for (const std::string& program : std::set{expression, hideNumbers(expression)}) {
        cases.push_back({.title = title, .program = program, .expected = line.substr(arrow + 5) + "\n"});
      }
    } else if (line.starts_with("-> ")) {
      cases.back().expected += line.substr(3) + "\n";
    } else if (!line.empty()) {
      if (std::exchange(starts, false)) cases.push_back({.title = title});
      cases.back().program += line + "\n";
    }
  }
  return cases;
}

void check(const Case& each) {
  INFO(each.title, "\n", each.program);
  const auto rounds = std::ranges::count(each.expected, '\n');
  REQUIRE(rounds > 0);
  const std::string scenario = fmt::format(
      "network = {{ layout = 'grid', rows = 1, columns = {}, spacing = 1, range = 1 }}\n"
      "rounds.schedule = 'sync'\nsensors.heat = 20\n",
      std::ranges::count(each.expected, '|') / rounds + 1);
  for (const Way& way : ways) {
    INFO(std::string(way.name));
    const std::string found = transcript(each.program, scenario, static_cast<int>(rounds), way);
    CHECK(found == each.expected);
    if (found != each.expected) break;
  }
}

TEST_CASE("programs give the results written beside them") {
  std::size_t count = 0;
  for (const auto& file : std::filesystem::directory_iterator("tests/lang/cases")) {
    for (const Case& each : readCases(file.path())) {
      check(each);
      ++count;
    }
  }
  CHECK(count > 0);
}

}  // namespace
}  // namespace shoal::test
