#include "lang/names/modules.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include "base/finally.hpp"
#include "base/text.hpp"
#include "io/files.hpp"
#include "lang/names/library_names.hpp"
#include "lang/names/well_formed.hpp"
#include "lang/syntax/parser.hpp"

namespace shoal::lang {
namespace {

constexpr std::size_t maxImports = 1024;
constexpr std::size_t maxUnusedWarnings = 50;
constexpr const char* readsDeviceNote = "this val reads the device, so it is not imported; make it a `def`";

/// For each name, what it means at the end of each loaded file that defines it.
using Exports = std::unordered_map<std::string_view, std::vector<Meaning>>;

std::uint32_t fileOf(const Meaning& meaning) { return meaning.definer->span.file; }

bool canBeImported(const Meaning& meaning) {
  return meaning.kind == ast::Name::Kind::Function || meaning.definer->constant;
}

/// The files that one file imports, by their sources.
struct Imports {
  std::vector<bool> plain;
  std::map<std::string_view, std::uint32_t> byAlias;
};

/// What a file of the program sees: its imports, then the surroundings, then the public part of the library.
class ProgramNames final : public OuterNames {
 public:
  ProgramNames(const Sources& sources, const Exports& exports, Imports imported, const Surroundings& surroundings,
               LibraryNames& library)
      : sources_(sources), exports_(exports), imported_(std::move(imported)), library_(library) {
    surround(surroundings.ambient, ast::Name::Kind::Ambient);
    surround(surroundings.hostFunctions, ast::Name::Kind::Host);
  }

  std::optional<Meaning> find(std::string_view name, Span use) override {
    if (imported_.byAlias.contains(name)) {
      throw errorOf(Fault::Misplaced, fmt::format("`{}` is the name of an import, and has no value", name),
                    sources_.locate(use), fmt::format("use one of its definitions, as in `{}.name`", name));
    }
    if (const Meaning* meaning = findImported(name, use)) return *meaning;
    if (const auto found = surroundings_.find(name); found != surroundings_.end()) return found->second;
    return name.starts_with('_') && !sources_[use.file].inLibrary ? std::nullopt : library_.find(name, use);
  }

  std::optional<Meaning> findIn(std::string_view alias, const ast::Label& name) override {
    const auto file = imported_.byAlias.find(alias);
    if (file == imported_.byAlias.end()) return std::nullopt;
    const Meaning* meaning = definedIn(file->second, name.name);
    if (meaning != nullptr && canBeImported(*meaning)) return *meaning;
    Diagnostic error{.message = fmt::format("the import `{}` has no `{}`", alias, name.name),
                     .location = sources_.locate(name.span)};
    std::vector<std::string> names;
    for (const auto& [other, meanings] : exports_) {
      if (definedIn(file->second, other) != nullptr) names.emplace_back(other);
    }
    std::ranges::sort(names);
    if (meaning != nullptr) {
      error.notes.push_back({readsDeviceNote, sources_.locate(meaning->definer->span)});
    } else {
      error.hint = didYouMean(name.name, names);
    }
    throw errorOf({Fault::UnknownName, name.name}, std::move(error));
  }

  std::vector<std::string> all() const override {
    std::vector<std::string> names;
    for (const auto& [alias, file] : imported_.byAlias) names.emplace_back(alias);
    for (const auto& [name, meanings] : exports_) {
      if (std::ranges::any_of(meanings, [&](const Meaning& each) { return sees(each); })) names.emplace_back(name);
    }
    for (const auto& [name, meaning] : surroundings_) names.emplace_back(name);
    std::ranges::sort(names);
    std::ranges::move(library_.all(), std::back_inserter(names));
    return names;
  }

  std::optional<Diagnostic::Note> whyHidden(std::string_view name) const override {
    const auto found = exports_.find(name);
    if (found == exports_.end()) return library_.whyHidden(name);
    for (const auto& [alias, file] : imported_.byAlias) {
      if (const Meaning* meaning = definedIn(file, name); meaning != nullptr && canBeImported(*meaning)) {
        return Diagnostic::Note{fmt::format("it is imported as `{}.{}`", alias, name),
                                sources_.locate(meaning->definer->span)};
      }
    }
    const Meaning& meaning = found->second.back();
    return Diagnostic::Note{.message = canBeImported(meaning)
                                           ? "it is defined in a file that this one does not import itself"
                                           : readsDeviceNote,
                            .location = sources_.locate(meaning.definer->span)};
  }

 private:
  void surround(const std::vector<std::string>& names, ast::Name::Kind kind) {
    for (std::uint32_t i = 0; i < names.size(); ++i) surroundings_.emplace(names[i], Meaning{.kind = kind, .index = i});
  }

  const Meaning* definedIn(std::uint32_t file, std::string_view name) const {
    const auto found = exports_.find(name);
    if (found == exports_.end()) return nullptr;
    const auto meaning = std::ranges::find(found->second, file, fileOf);
    return meaning == found->second.end() ? nullptr : &*meaning;
  }

  bool sees(const Meaning& meaning) const {
    return fileOf(meaning) < imported_.plain.size() && imported_.plain[fileOf(meaning)] && canBeImported(meaning);
  }

  const Meaning* findImported(std::string_view name, Span use) const {
    const auto found = exports_.find(name);
    if (found == exports_.end()) return nullptr;
    const Meaning* first = nullptr;
    for (const Meaning& meaning : found->second) {
      if (!sees(meaning)) continue;
      if (first != nullptr) {
        throw errorOf({Fault::DuplicateName, name},
                      {.message = fmt::format("`{}` is imported from two files", name),
                       .location = sources_.locate(use),
                       .notes = {{.message = "one defines it here", .location = sources_.locate(first->definer->span)},
                                 {.message = "and the other here", .location = sources_.locate(meaning.definer->span)}},
                       .hint = "rename one of them"});
      }
      first = &meaning;
    }
    return first;
  }

  const Sources& sources_;
  const Exports& exports_;
  Imports imported_;
  std::unordered_map<std::string_view, Meaning> surroundings_;
  LibraryNames& library_;
};

class Loader {
 public:
  Loader(const Surroundings& surroundings, Faults* faults, NameIndex* index)
      : surroundings_(surroundings), faults_(faults), index_(index) {}

  Modules run(Source main) && {
    const Location whole{.file = main.name};
    load(std::move(main), whole);
    Modules modules{.sources = sources_,
                    .files = library_.takeFiles(),
                    .tokens = std::move(tokens_),
                    .warnings = std::move(warnings_)};
    std::ranges::move(files_, std::back_inserter(modules.files));
    return modules;
  }

 private:
  /// Loads a file after those that it imports, and returns its source.
  std::uint32_t load(Source source, const Location& blamed) {
    bytes_ += source.text.size();
    if (bytes_ > maxSourceBytes) {
      throw errorOf(
          Fault::LimitExceeded,
          fmt::format("the program, with its imports, is larger than the limit of {}", bytesText(maxSourceBytes)),
          blamed);
    }
    const std::uint32_t index = sources_->add(std::move(source));
    loaded_.emplace((*sources_)[index].name, index);
    std::unique_ptr<ast::Function> file = parseFile(index);

    Imports imported;
    for (ast::Statement& statement : std::get<ast::Block>(file->body->node).statements) {
      if (statement.kind != ast::Statement::Kind::Import || statement.faulty) continue;
      std::uint32_t other = 0;
      statement.faulty = !attempt(faults_, [&] { other = import(statement); });
      if (statement.faulty) continue;
      if (index_ != nullptr) index_->imports.push_back({&statement, other});
      imported.plain.resize(std::max<std::size_t>(imported.plain.size(), other + 1));
      if (statement.alias.name.empty())
        imported.plain[other] = true;
      else
        imported.byAlias.emplace(statement.alias.name, other);
    }
    resolveFile(*file, std::move(imported));
    files_.push_back(std::move(file));
    return index;
  }

  std::unique_ptr<ast::Function> parseFile(std::uint32_t source) {
    try {
      return parse(tokens_[source] = tokenise(*sources_, source, faults_), faults_);
    } catch (const IncompleteInput& error) {
      if (importing_.empty()) throw;
      throw Error(error.diagnostic());  // No further text in the main file could mend it.
    }
  }

  std::uint32_t import(const ast::Statement& statement) {
    const Location place = sources_->locate(statement.span);
    if (!surroundings_.importer) throw errorOf(Fault::BadImport, "nothing can be imported here", place);
    if (++imports_ > maxImports) {
      throw errorOf(Fault::LimitExceeded, fmt::format("the program has more imports than the limit of {}", maxImports),
                    place);
    }
    Source source;
    try {
      source = surroundings_.importer(statement.path, (*sources_)[statement.span.file].name);
    } catch (const Error& error) {
      if (error.diagnostic().location.line > 0) throw;
      Diagnostic placed = error.diagnostic();
      placed.location = place;
      throw errorOf(Fault::BadImport, std::move(placed));
    }

    importing_.push_back(&statement);
    const Finally imported([&] { importing_.pop_back(); });
    const auto known = loaded_.find(source.name);
    if (known != loaded_.end()) rejectCycle(known->second);
    return known != loaded_.end() ? known->second : load(std::move(source), place);
  }

  void rejectCycle(std::uint32_t source) const {
    auto step = std::ranges::find(importing_, source, [](const ast::Statement* each) { return each->span.file; });
    if (step == importing_.end()) return;
    Diagnostic error{.message = fmt::format("these imports form a cycle, back to `{}`", (*sources_)[source].name),
                     .location = sources_->locate(importing_.back()->span),
                     .hint = "move what the files share into one that imports neither"};
    for (; step + 1 != importing_.end(); ++step) {
      error.notes.push_back({.message = "it comes through this import", .location = sources_->locate((*step)->span)});
    }
    throw errorOf(Fault::BadImport, std::move(error));
  }

  void resolveFile(ast::Function& file, Imports imported) {
    const std::vector<TopLevelName> defined = declare(file);
    if (!imported.byAlias.empty()) attempt(faults_, [&] { checkAliases(file, *sources_); });
    ProgramNames outer(*sources_, exports_, std::move(imported), surroundings_, library_);
    const std::vector<const ast::Pattern*> unused = resolve(file, *sources_, outer, constants_, faults_, index_);
    library_.resolveNeeded();
    constants_.markConstants(file, *sources_, faults_);

    const bool isMain = importing_.empty();
    for (const auto& [name, meaning] : defined) {
      if (meaning.function->kind == ast::Function::Kind::Hole) {
        const Span span = meaning.span;
        attempt(faults_, [&] { holes_.add(sources_->text(span), span); });
      }
      if (isMain) continue;
      std::vector<Meaning>& meanings = exports_[name];
      if (!meanings.empty() && fileOf(meanings.back()) == fileOf(meaning)) meanings.pop_back();
      meanings.push_back(meaning);
    }
    for (const ast::Pattern* val : unused) {
      if (isMain || !isExported(*val)) warnUnused(*val);
    }
  }

  bool isExported(const ast::Pattern& val) const {
    const auto found = exports_.find(val.name);
    if (found == exports_.end()) return false;
    const Meaning& meaning = found->second.back();
    const Span pattern = meaning.definer->pattern.span;
    return canBeImported(meaning) && pattern.file == val.span.file && pattern.begin <= val.span.begin &&
           val.span.end <= pattern.end;
  }

  void warnUnused(const ast::Pattern& val) {
    if (warnings_.size() == maxUnusedWarnings) return;
    warnings_.push_back({.severity = Diagnostic::Severity::Warning,
                         .message = fmt::format("unused val `{}`", val.name),
                         .location = sources_->locate(val.span),
                         .hint = fmt::format("remove it, or name it `_{}` to keep it", val.name),
                         .code = Fault::UnusedVal,
                         .subject = val.name});
  }

  const Surroundings& surroundings_;
  Faults* faults_;
  NameIndex* index_;
  std::shared_ptr<Sources> sources_ = std::make_shared<Sources>();
  Constants constants_;
  LibraryNames library_{*sources_, constants_, surroundings_.libraryReplacements};
  UniqueNames holes_{*sources_, "holes"};
  Exports exports_;
  std::unordered_map<std::string, std::uint32_t> loaded_;
  std::vector<const ast::Statement*> importing_;  ///< The imports that led to the file at hand.
  std::vector<std::unique_ptr<ast::Function>> files_;
  std::map<std::uint32_t, Tokens> tokens_;
  std::vector<Diagnostic> warnings_;
  std::size_t bytes_ = 0;
  std::size_t imports_ = 0;
};

}  // namespace

Source readSource(const std::string& path) {
  return {.name = path, .text = io::readFile(path, maxSourceBytes, "program")};
}

Source importFromDisk(const std::string& path, const std::string& importer) {
  namespace fs = std::filesystem;
  const fs::path written = fs::path(importer).parent_path() / path;
  std::error_code failure;
  if (path.find('\0') != std::string::npos || fs::is_other(written, failure)) {
    throw Error(fmt::format("cannot import `{}`: it is not an ordinary file", path));
  }
  // Links are followed, so that one file has one name; it stays relative, as the user would write it.
  const fs::path name =
      fs::path(importer).is_absolute() ? fs::weakly_canonical(written, failure) : fs::proximate(written, failure);
  return readSource((failure ? written : name).string());
}

Modules loadModules(Source main, const Surroundings& surroundings, Faults* faults, NameIndex* index) {
  return Loader(surroundings, faults, index).run(std::move(main));
}

}  // namespace shoal::lang
