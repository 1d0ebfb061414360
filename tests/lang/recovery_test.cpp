#include <doctest/doctest.h>
#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "lang/compiler.hpp"
#include "lang/names/library.hpp"
#include "lang/syntax/tokens.hpp"
#include "tests/errors.hpp"

namespace shoal::lang {
namespace {

std::vector<Source> examplePrograms() {
  std::set<std::string> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator("examples")) {
    if (entry.path().extension() == ".agg") paths.insert(entry.path().string());
  }
  std::vector<Source> programs;
  for (const std::string& path : paths) programs.push_back(readSource(path));
  return programs;
}

std::string rendered(const std::vector<Diagnostic>& diagnostics) {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) text += render(diagnostic);
  return text;
}

std::string warningsOf(const std::string& program) {
  return rendered(
      compile({"main.agg", program}, {.sensors = {{"source", Type::boolean()}, {"wall", Type::boolean()}}}).warnings);
}

TEST_CASE("recovery: with any token left out, the first error is the one that is thrown, and mostly the only one") {
  std::size_t faulty = 0;
  std::size_t withMore = 0;
  std::size_t count = 0;
  for (const Source& program : examplePrograms()) {
    if (!analyse(program, {}).errors.empty()) continue;  // It needs its scenario's sensors.
    Sources sources;
    const Tokens tokens = tokenise(sources, sources.add(program));
    for (std::size_t at = 0; at < tokens.kinds.size(); ++at) {
      if (!tokens.isWritten(at) || ++count % (SHOAL_SANITIZED ? 47 : 7) != 0) continue;
      Source damaged = program;
      damaged.text.erase(tokens.extents[at].begin, tokens.text(at).size());
      const std::string thrown = shoal::errorOf([&] { compile(damaged); });
      const std::vector<Diagnostic> errors = analyse(damaged, {}).errors;
      CHECK((errors.empty() ? "" : render(errors.front())) == thrown);
      faulty += errors.empty() ? 0 : 1;
      withMore += errors.size() > 1 ? 1 : 0;
    }
  }
  CHECK(faulty > (SHOAL_SANITIZED ? 10 : 100));
  // A name that is left out of a definition is then truly unknown at each of its uses.
  CHECK(withMore * 8 < faulty);
}

TEST_CASE("warnings: no example has one, even with sensors of no known type") {
  for (const Source& program : examplePrograms()) {
    Analysis analysis = analyse(program, {.anySensor = true});
    if (!analysis.errors.empty()) analysis = analyse(program, {.dimensions = 3, .anySensor = true});
    // Some are only imported, and some show the stuck gradient on purpose.
    std::erase_if(analysis.warnings, [](const Diagnostic& each) { return each.code < Fault::SourceCutOff; });
    CHECK(rendered(analysis.errors) + rendered(analysis.warnings) == "");
  }
}

TEST_CASE("warnings: no file of the library has one, when it is checked as a program") {
  for (const EmbeddedFile& file : libraryFiles()) {
    // The marked copy may name the library's private helpers, and every def in it is uncalled.
    Analysis analysis = analyse({std::string(file.name), std::string(file.text), true}, {});
    std::erase_if(analysis.warnings, [](const Diagnostic& each) { return each.code == Fault::UnusedVal; });
    CHECK(rendered(analysis.errors) + rendered(analysis.warnings) == "");
  }
}

TEST_CASE("warnings: the sound relatives of each trap have none") {
  for (
      const char* program : {
          R"(if (sense("wall")) infinity else gradient(sense("source")))",
          R"(mux(sense("source")) { 0 } { gradient(sense("source")) })",
          R"(val s = sense("source"); val d = gradient(s); if (s) 0 else sumHood(nbr(d)))",
          R"(val s = sense("source"); if (s && sense("wall")) 0 else gradient(s))",
          R"(val s = sense("source"); G(s, 0, nbrRange, v => if (s) 0 else sumHood(nbr(1))))",
          R"(if (random() < 0.5) 0 else gradient(random() < 0.5))",
          R"(share(infinity) { d => if (sense("wall")) infinity else mux(sense("source")) { 0 } { minHoodPlus(d + 1) } })",
          R"(share(infinity) { d => mux(sense("source")) { 0 } { if (sense("wall")) 1e9 else minHoodPlus(d + 1) } })",
          R"(share(infinity) { d => val next = minHoodPlus(d + 1); if (sense("source")) 0 else next })",
          R"(share(mid()) { least => if (sense("wall")) 1e9 else minHood(least) })",
          R"(if (mid() < 3) 0 else gradient(3 < mid()))",
          R"(if (mid() <= 3) gradient(3 <= mid()) else 0)",
          R"(val s = sense("source"); if (s) 0 else gradient(s || sense("wall")))",
          R"(gradient(sense("source")) < 3 && gradient(sense("wall")) < 3)",
          R"(sense("wall") && anyHood(nbr(sense("source"))))",
          R"(sense("wall") && !trueFor(sense("source"), 5))",
          R"(sense("wall") && (mid() > 1 || anySince(sense("source"), true)) && somewhere(mid() == 0, 3))",
          R"(val sink = sense("source"); sink && collectSum(gradient(sink), 1) > 3)",
          R"(mid() == 0 && collectSum(gradient(mid() == 0), 1) > 3)",
          R"(val far = gradient(sense("source")) > 3; sense("wall") && far)",
          R"(val l = [1]; size(l) > 0 && l[0] > 1)",
          R"(def f(x, y) = (x + "a", y + [1], 2 * x, x / 2, (1, 2) - y, size(x) % y); 1)",
          R"(hole h(x) { observe o = x + 1; action a = 1; action b = 2; reward _ => nbrRange() }; 1)",
          R"(def f(x, g) = g(x + 1)._1 && sense("other"); 1)",
          R"(def f(n, g = abs) = if (n < 1) g(n) else f(n - 1); 1)",
          R"(def inReward() = oracle("error") + size(lastAction()); 1)",
      }) {
    CAPTURE(program);
    CHECK(warningsOf(program) == "");
  }
}

TEST_CASE("warnings: checking an uncalled def leaves the program as it is") {
  const std::string called = "sumHood(nbr(1))\n";
  const std::string spare = "def spare() = { output(\"o\", sense(\"s\", 1)); learnedGradient(true, 1) }\n";
  const auto with = compile({"main.agg", spare + called}).program;
  CHECK(vm::disassemble(*with) == vm::disassemble(*compile({"main.agg", "\n" + called}).program));
  CHECK(with->holes.size() + with->sensors.size() + with->outputs.size() == 0);
}

}  // namespace
}  // namespace shoal::lang
