#include <string>

#include <doctest/doctest.h>

#include "lang/names/library.hpp"
#include "lang/names/modules.hpp"
#include "lang/syntax/parser.hpp"

namespace shoal::lang {
namespace {

std::string verdict(const std::string& text) {
  Sources sources;
  try {
    parse(sources, sources.add({.name = "input", .text = text}));
  } catch (const IncompleteInput&) {
    return "incomplete";
  } catch (const Error&) {
    return "faulty";
  }
  return "complete";
}

TEST_CASE("input that more lines could mend is told from input that none could") {
  for (const std::string text : {"f(1,\n", "def f(x) {\n", "[1, [2]", "val x =\n", "1 +\n", "x =>", "if (a)\n",
                                 "if (a) b else\n", "/* open", "def f(x)\n", "hole h() {\n action a = 1\n"}) {
    CHECK_MESSAGE(verdict(text) == "incomplete", text);
  }
  for (const std::string text : {"f(1]", "1 2", ")", "\"open", "val 1 =", "a ? b", "1 + ;"}) {
    CHECK_MESSAGE(verdict(text) == "faulty", text);
  }
  for (const std::string text : {"", "\n", "// only a comment", "if (a) b\n", "val x = 1;"}) {
    CHECK_MESSAGE(verdict(text) == "complete", text);
  }
}

TEST_CASE("a program loads only the library files that it needs") {
  CHECK(loadModules({.name = "main", .text = "sumHood(nbr(1))"}, {}).files.size() == 1);
  CHECK(loadModules({.name = "main", .text = "def gradient(x) = x; gradient(1)"}, {}).files.size() == 1);
  CHECK(loadModules({.name = "main", .text = "clamp(1, 2, 3)"}, {}).files.size() < libraryFiles().size() / 2);
}

TEST_CASE("the library has only defs, holes and constants, which a program finds by their names") {
  Sources sources;
  std::string everyName;
  for (const EmbeddedFile& file : libraryFiles()) {
    const auto parsed = parse(sources, sources.add({.name = std::string(file.name), .text = std::string(file.text)}));
    for (const ast::Statement& statement : std::get<ast::Block>(parsed->body->node).statements) {
      const std::string name = statement.function ? statement.function->name : statement.pattern.name;
      if (!name.starts_with('_')) everyName += name + "\n";
    }
  }
  const Modules modules = loadModules({.name = "main", .text = everyName}, {});
  REQUIRE(modules.files.size() == libraryFiles().size() + 1);
  for (const auto& file : std::span(modules.files).first(libraryFiles().size())) {
    for (const ast::Statement& statement : std::get<ast::Block>(file->body->node).statements) {
      CHECK_MESSAGE((statement.function || (statement.kind == ast::Statement::Kind::Val && statement.constant)),
                    modules.sources->locate(statement.span).sourceLine);
    }
  }
}

}  // namespace
}  // namespace shoal::lang
