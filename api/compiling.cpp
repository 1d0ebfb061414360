// The functions of `Program` that need the compiler.

#include <utility>

#include "api/compile.hpp"
#include "api/lookup.hpp"
#include "api/parts.hpp"
#include "base/text.hpp"
#include "lang/names/library.hpp"

namespace shoal {
namespace {

lang::Options innerOptions(const CompileOptions& options, lang::Importer defaultImporter) {
  if (options.dimensions != 2 && options.dimensions != 3) throw Error("a program has 2 or 3 dimensions");
  lang::Options inner;
  inner.dimensions = options.dimensions;
  for (const auto& [name, value] : options.params) inner.params[name] = {value, {}};
  inner.sensors = options.sensors;
  for (const auto& [name, type] : options.columns) inner.columns[lowerCase(name)] = type;
  for (const auto& [name, type] : options.otherColumnTypes) inner.otherColumnTypes[lowerCase(name)] = type;
  inner.trainedHoles = options.learnedHoles;
  inner.trainsOnDevices = true;
  inner.hostFunctions = options.functions;
  inner.importer = std::move(defaultImporter);
  if (options.import) {
    inner.importer = [&options](const std::string& path, const std::string& importer) {
      auto file = options.import(path, importer);
      if (!file) throw Error("the host has no file `" + printable(path) + "`");
      return lang::Source{std::move(file->name), std::move(file->text)};
    };
  }
  return inner;
}

}  // namespace

/// All that a program was compiled from, for compiling it again.
struct Program::Source {
  lang::Source main;
  lang::Options options;
  std::map<std::pair<std::string, std::string>, lang::Source> imports;

  static Program compile(lang::Source main, const CompileOptions& given, lang::Importer defaultImporter) {
    const auto source =
        std::make_shared<Source>(Source{std::move(main), innerOptions(given, std::move(defaultImporter))});
    lang::Compiled compiled = source->compileFirst();
    // This throws for a name that is no hole's.
    for (const std::string& hole : given.learnedHoles) api::holeIndex(*compiled.program, hole);
    policy::Image image{.program = compiled.program, .unreadSensors = given.sensors};
    for (const vm::Port& port : compiled.program->sensors) image.unreadSensors.erase(port.name);
    return Program({std::move(image), std::move(compiled.warnings), [source] { return source->compileAsRelease1(); }});
  }

  lang::Compiled compileFirst() {
    if (const lang::Importer importer = options.importer) {
      options.importer = [this, importer](const std::string& path, const std::string& from) {
        return imports[{path, from}] = importer(path, from);
      };
    }
    lang::Compiled compiled = api::compile(main, options);
    // By the time of another compilation, the files may have changed, and the host's callback may be gone.
    options.importer = [this](const std::string& path, const std::string& from) { return imports.at({path, from}); };
    return compiled;
  }

  std::shared_ptr<const vm::Program> compileAsRelease1() const {
    lang::Options earlier = options;
    earlier.libraryReplacements = lang::release1Files();
    try {
      return api::compile(main, earlier).program;
    } catch (const Error&) {
      return nullptr;  // The program uses something newer.
    }
  }
};

Program Program::compile(std::string source, const CompileOptions& options, std::string name) {
  return Source::compile({std::move(name), std::move(source)}, options, nullptr);
}

Program Program::compileFile(const std::string& path, const CompileOptions& options) {
  return Source::compile(lang::readSource(path), options, lang::importFromDisk);
}

Program Program::compileAsFile(std::string source, const std::string& path, const CompileOptions& options) {
  return Source::compile({path, std::move(source)}, options, lang::importFromDisk);
}

}  // namespace shoal
