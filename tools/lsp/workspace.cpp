#include "tools/lsp/workspace.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <utility>

#include <fmt/core.h>

#include "base/random.hpp"
#include "io/files.hpp"
#include "lang/names/library.hpp"

namespace shoal::lsp {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view libraryFolderPrefix = "shoal-stdlib-";

std::string withoutLinks(const fs::path& path) {
  std::error_code failure;
  const fs::path canonical = fs::weakly_canonical(path, failure);
  return (failure ? path : canonical).string();
}

/// Leaves a file that is right as it is, since an editor may have it open.
void copyLibraryTo(const fs::path& folder) {
  fs::create_directories(folder);
  for (const EmbeddedFile& file : lang::libraryFiles()) {
    const fs::path copy = folder / file.name;
    std::ifstream existing(copy, std::ios::binary);
    if (std::string(std::istreambuf_iterator<char>(existing), {}) == file.text) continue;
    fs::remove(copy);
    io::writeFile(copy, file.text);
    fs::permissions(copy, fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write,
                    fs::perm_options::remove);
  }
}

/// The folder is named after the library's text, so that several versions of Shoal can share a cache.
fs::path copyLibrary() {
  std::uint64_t digest = 0;
  for (const EmbeddedFile& file : lang::libraryFiles()) digest = mixText(digest, file.text);
  const std::string name = fmt::format("{}{:x}", libraryFolderPrefix, digest);
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  fs::path folder = cache != nullptr ? cache : "";
  if (!folder.is_absolute()) folder = fs::path(home != nullptr ? home : "") / ".cache";
  if (!folder.is_absolute()) {
    std::string scratch = (fs::temp_directory_path() / "shoal-XXXXXX").string();
    if (::mkdtemp(scratch.data()) == nullptr) throw Error("there is no folder for a copy of the library: set HOME");
    folder = scratch;
  }
  copyLibraryTo(folder / "shoal" / name);
  return withoutLinks(folder / "shoal" / name);
}

void addProgramsUnder(const fs::path& folder, std::set<std::string>& programs) {
  constexpr std::size_t mostEntries = 200'000;
  std::error_code failure;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, failure);
  for (std::size_t seen = 0; !failure && entry != fs::end(entry) && seen < mostEntries;
       entry.increment(failure), ++seen) {
    const std::string name = entry->path().filename().string();
    if (name.starts_with('.') || name == "node_modules") entry.disable_recursion_pending();
    if (name.ends_with(".agg")) programs.insert(withoutLinks(entry->path()));
  }
}

}  // namespace

Document& Workspace::open(const std::string& uri) {
  Document& document = documents_[uri];
  document.uri = uri;
  const std::optional<std::string> path = pathOfUri(uri);
  document.path = path ? withoutLinks(*path) : uri;
  return document;
}

Document* Workspace::find(const std::string& uri) {
  const auto found = documents_.find(uri);
  if (found != documents_.end()) return &found->second;
  // One file has many URIs, which differ in what they escape.
  const std::optional<std::string> path = pathOfUri(uri);
  const Document* same = path ? withPath(withoutLinks(*path)) : nullptr;
  return same != nullptr ? &documents_.at(same->uri) : nullptr;
}

const Document* Workspace::withPath(const std::string& path) const {
  const auto found =
      std::ranges::find(documents_, path, [](const auto& entry) -> const std::string& { return entry.second.path; });
  return found == documents_.end() ? nullptr : &found->second;
}

lang::Source Workspace::read(const std::string& path, const Drafts& drafts) const {
  lang::Source source{.name = path, .inLibrary = isLibraryCopy(path)};
  if (const auto draft = drafts.find(path); draft != drafts.end()) {
    source.text = draft->second;
  } else if (const Document* document = withPath(path)) {
    source.text = document->text;
  } else {
    source.text = lang::importFromDisk(path, path).text;
  }
  return source;
}

lang::Importer Workspace::importer(const Drafts& drafts, std::set<std::string>* asked) const {
  return [this, &drafts, asked](const std::string& written, const std::string& from) {
    if (written.find('\0') != std::string::npos) return lang::importFromDisk(written, from);
    // A document that has no file yet imports from the workspace's folder.
    const bool isFile = fs::path(from).is_absolute();
    const fs::path folder = isFile || folders.empty() ? fs::path(from).parent_path() : folders.front();
    const std::string path = withoutLinks(fs::absolute(folder / written));
    if (asked != nullptr) asked->insert(path);
    return read(path, drafts);
  };
}

void Workspace::check(Document& document) {
  const bool inLibrary = isLibraryCopy(document.path);
  fs::path chosen = scenarioSetting;
  if (!chosen.empty()) chosen = (folders.empty() ? fs::path(document.path).parent_path() : folders.front()) / chosen;
  document.setup = inLibrary ? Setup() : scenarios.setupFor(document.path, chosen);
  // With no scenario, the program is taken to have the two sensors of the default one.
  const bool guessesSensors = !inLibrary && document.setup.scenario.empty();
  if (guessesSensors) document.setup.options.sensors = {{"source", Type::boolean()}, {"target", Type::boolean()}};
  document.imports.clear();
  document.analysis = analyse(document, document.text, lang::Depth::Types, {}, &document.imports);
  if (guessesSensors) reconsiderSensors(document);
  if (document.setup.options.anySensor && document.setup.options.dimensions == 2) reconsiderDimensions(document);
}

void Workspace::reconsiderSensors(Document& document) const {
  const auto isAboutTypes = [](const Diagnostic& error) {
    return error.code == DiagnosticCode::TypeMismatch || error.code == DiagnosticCode::SensorType;
  };
  if (std::ranges::none_of(document.analysis.errors, isAboutTypes)) return;
  auto guessed = std::exchange(document.setup.options.sensors, {});
  lang::Analysis untyped = analyse(document, document.text, lang::Depth::Types);
  // One fault hides the others in its statement, so it is not enough to count them.
  if (std::ranges::equal(untyped.errors, document.analysis.errors, lang::samePlace, &Diagnostic::location,
                         &Diagnostic::location)) {
    document.setup.options.sensors = std::move(guessed);
  } else {
    document.analysis = std::move(untyped);
  }
}

void Workspace::reconsiderDimensions(Document& document) const {
  if (std::ranges::count(document.analysis.errors, DiagnosticCode::TypeMismatch, &Diagnostic::code) == 0) return;
  document.setup.options.dimensions = 3;
  lang::Analysis inSpace = analyse(document, document.text, lang::Depth::Types);
  if (inSpace.errors.size() < document.analysis.errors.size()) {
    document.analysis = std::move(inSpace);
  } else {
    document.setup.options.dimensions = 2;
  }
}

lang::Analysis Workspace::analyse(const Document& document, std::string text, lang::Depth depth, const Drafts& drafts,
                                  std::set<std::string>* imports) const {
  lang::Options options = document.setup.options;
  options.importer = importer(drafts, imports);
  return lang::analyse({document.path, std::move(text), isLibraryCopy(document.path)}, options, depth);
}

lang::Analysis Workspace::resolve(const std::string& path, const Drafts& drafts) const {
  try {
    return lang::analyse(read(path, drafts), {.importer = importer(drafts, nullptr)}, lang::Depth::Names);
  } catch (const Error&) {
    return {};
  }
}

std::set<std::string> Workspace::programsAround(const std::string& path) const {
  std::set<std::string> programs;
  for (const auto& entry : documents_) programs.insert(entry.second.path);
  for (const fs::path& folder : folders) addProgramsUnder(folder, programs);
  if (fs::path(path).is_absolute()) addProgramsUnder(fs::path(path).parent_path(), programs);
  return programs;
}

std::string Workspace::uriOf(const lang::Source& source) {
  if (!source.inLibrary || isLibraryCopy(source.name)) return uriOf(source.name);
  const fs::path name = fs::path(source.name).filename();
  if (libraryCopy_.empty() || !fs::exists(libraryCopy_ / name)) libraryCopy_ = copyLibrary();
  return uriOf((libraryCopy_ / name).string());
}

std::string Workspace::uriOf(const std::string& path) const {
  const Document* document = withPath(path);
  return document != nullptr ? document->uri : uriOfPath(path);
}

bool Workspace::isLibraryCopy(const std::string& path) const {
  return fs::path(path).parent_path().filename().string().starts_with(libraryFolderPrefix);
}

const std::map<std::string, tools::ReferenceItem, std::less<>>& Workspace::reference() {
  if (reference_.empty()) {
    for (const tools::ReferenceItem& item : tools::referenceItems()) reference_.emplace(item.name, item);
  }
  return reference_;
}

io::Json rangeJson(const Lines& lines, std::size_t begin, std::size_t end) {
  const auto json = [](Position at) { return io::Json{{"line", at.line}, {"character", at.character}}; };
  return {{"start", json(lines.positionOf(begin))}, {"end", json(lines.positionOf(end))}};
}

}  // namespace shoal::lsp
