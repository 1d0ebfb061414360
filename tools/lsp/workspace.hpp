#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "io/json.hpp"
#include "lang/compiler.hpp"
#include "tools/lsp/scenarios.hpp"
#include "tools/lsp/text.hpp"
#include "tools/reference/reference.hpp"

namespace shoal::lsp {

/// A file that is open in the editor. Its *path* has no links in it, as that of an import has none; a document that
/// is no file has its URI for a path.
struct Document {
  std::string uri;
  std::string path;
  std::string text;
  io::Json version;
  Setup setup;
  lang::Analysis analysis;
  std::set<std::string> imports;  ///< The paths that the analysis asked for, even if there was no such file.
};

/// Texts that stand in for the files of these paths.
using Drafts = std::map<std::string, std::string>;

/// The open documents, and the files around them.
class Workspace {
 public:
  Document& open(const std::string& uri);
  void close(const Document& document) { documents_.erase(std::string(document.uri)); }
  /// Null if it is not open.
  Document* find(const std::string& uri);
  std::map<std::string, Document>& documents() { return documents_; }

  /// Brings the document's analysis up to date.
  void check(Document& document);
  /// Of another text in the document's place, and of `drafts` in that of its imports.
  lang::Analysis analyse(const Document& document, std::string text, lang::Depth depth, const Drafts& drafts = {},
                         std::set<std::string>* imports = nullptr) const;
  /// Binds the names of any file, open or not. It has no files if that cannot be read.
  lang::Analysis resolve(const std::string& path, const Drafts& drafts = {}) const;
  /// As the editor has it, or else the disk. Throws `shoal::Error`.
  lang::Source read(const std::string& path, const Drafts& drafts = {}) const;
  /// The open documents, and the programs in the workspace's folders and in that of `path`.
  std::set<std::string> programsAround(const std::string& path) const;

  /// An editor can open only files, so for a source of the library this first writes a copy of it to the cache.
  std::string uriOf(const lang::Source& source);
  std::string uriOf(const std::string& path) const;
  bool isLibraryCopy(const std::string& path) const;
  /// The library's public blocks and the built-ins, by name.
  const std::map<std::string, tools::ReferenceItem, std::less<>>& reference();

  std::vector<std::filesystem::path> folders;
  std::string scenarioSetting;  ///< Relative to the first of the folders.
  Scenarios scenarios;

 private:
  /// Drops the guessed types of the sensors, if they are the cause of an error.
  void reconsiderSensors(Document& document) const;
  /// Takes the program to be for three dimensions, if that mends some of its type errors.
  void reconsiderDimensions(Document& document) const;
  lang::Importer importer(const Drafts& drafts, std::set<std::string>* asked) const;
  const Document* withPath(const std::string& path) const;

  std::map<std::string, Document> documents_;  ///< By URI.
  std::filesystem::path libraryCopy_;
  std::map<std::string, tools::ReferenceItem, std::less<>> reference_;
};

io::Json rangeJson(const Lines& lines, std::size_t begin, std::size_t end);

}  // namespace shoal::lsp
