#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/embedded_file.hpp"
#include "lang/names/name_index.hpp"
#include "lang/syntax/faults.hpp"
#include "lang/syntax/tokens.hpp"

namespace shoal::lang {

/// Gives the file that `import "path"` means in the file named `importer`. Two paths to one file must give one name.
/// It throws `shoal::Error` with the cause if there is none.
using Importer = std::function<Source(const std::string& path, const std::string& importer)>;

/// Reads a program from the file system. Throws `shoal::Error`.
Source readSource(const std::string& path);
/// An `Importer` over the file system.
Source importFromDisk(const std::string& path, const std::string& importer);

/// What a program can name besides its own names. These hide the library, which hides the built-ins.
struct Surroundings {
  std::vector<std::string> ambient;  ///< Device values that are named bare.
  std::vector<std::string> hostFunctions;
  Importer importer;  ///< If empty, an import is an error.
  std::span<const EmbeddedFile> libraryReplacements;
};

/// A program's files, parsed and with every name resolved.
struct Modules {
  std::shared_ptr<Sources> sources;
  /// The library's files that are needed, then each imported file before its importers; the main file is last.
  std::vector<std::unique_ptr<ast::Function>> files;
  std::map<std::uint32_t, Tokens> tokens;  ///< Of the main file and the imports, by source.
  std::vector<Diagnostic> warnings;
};

/// Throws `shoal::Error` for all that can be found without types, also in a def that is never called. With
/// `faults` it throws only at a limit, or if the main file is not text.
Modules loadModules(Source main, const Surroundings& surroundings, Faults* faults = nullptr,
                    NameIndex* index = nullptr);

}  // namespace shoal::lang
