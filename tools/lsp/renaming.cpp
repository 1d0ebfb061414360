#include <algorithm>
#include <filesystem>
#include <ranges>

#include <fmt/core.h>

#include "lang/syntax/tokens.hpp"
#include "tools/lsp/features.hpp"
#include "tools/lsp/symbols.hpp"

namespace shoal::lsp {
namespace {

/// Tells one definition from all others, in any analysis of the same texts.
std::string identityOf(const lang::Analysis& analysis, const lang::Meaning& meaning) {
  if (meaning.kind == MeaningKind::Builtin) return fmt::format("built-in {}", meaning.index);
  if (!hasDefinition(meaning)) return {};
  const lang::Source& source = (*analysis.modules.sources)[meaning.span.file];
  // A file of the library has one name as a part of a program, and another as a copy that is open.
  return fmt::format("{} {}", source.inLibrary ? std::filesystem::path(source.name).filename().string() : source.name,
                     meaning.span.begin);
}

/// All the places where one name is written, in every program that can see it.
class NameSearch {
 public:
  /// It also takes in the programs that have the word `other`.
  NameSearch(const Caret& caret, const Occurrence& target, const std::string& other = {}) {
    const lang::Analysis& own = caret.document.analysis;
    const lang::Meaning& meaning = target.meaning;
    name = own.modules.sources->text(target.span);
    identity_ = identityOf(own, meaning);
    const std::string home = hasDefinition(meaning) ? (*own.modules.sources)[meaning.span.file].name : "";
    const bool isParameter = meaning.kind == MeaningKind::Variable && statementOf(own, meaning) == nullptr;
    std::set<std::string> paths{caret.document.path};
    if (meaning.definer != nullptr || isParameter || meaning.kind == MeaningKind::Builtin) {
      paths.merge(caret.workspace.programsAround(home.starts_with('/') ? home : caret.document.path));
    }
    const bool isEverywhere = home.empty() || (*own.modules.sources)[meaning.span.file].inLibrary;
    for (const std::string& path : paths) {
      if (!mentions(caret.workspace, path, other)) continue;
      lang::Analysis analysis = caret.workspace.resolve(path);
      if (!analysis.modules.sources) continue;
      const auto isHome = [&](const auto& import) { return (*analysis.modules.sources)[import.source].name == home; };
      if (!isEverywhere && path != home && std::ranges::none_of(analysis.names.imports, isHome)) continue;
      collect(analysis);
      programs.emplace(path, std::move(analysis));
    }
  }

  struct File {
    const lang::Source* source = nullptr;
    std::map<std::uint32_t, bool> isDefinitionAt;  ///< By the offset of each occurrence.
  };

  std::string name;
  std::map<std::string, lang::Analysis> programs;
  std::map<std::string, File> files;

 private:
  bool mentions(const Workspace& workspace, const std::string& path, const std::string& other) const {
    try {
      const std::string text = workspace.read(path).text;
      return text.find(name) != text.npos || (!other.empty() && text.find(other) != text.npos);
    } catch (const Error&) {
      return false;
    }
  }

  void collect(const lang::Analysis& analysis) {
    for (const Occurrence& each : occurrencesIn(analysis)) {
      const lang::Sources& sources = *analysis.modules.sources;
      if (sources.text(each.span) != name || identityOf(analysis, each.meaning) != identity_) continue;
      File& file = files[sources[each.span.file].name];
      file.source = &sources[each.span.file];
      file.isDefinitionAt[each.span.begin] = each.isDefinition();
    }
  }

  std::string identity_;
};

std::string placeText(const lang::Analysis& analysis, lang::Span span) {
  const Location at = analysis.modules.sources->locate(span);
  return fmt::format("line {} of {}", at.line, std::filesystem::path(at.file).filename().string());
}

Occurrence renameTarget(const Caret& caret) {
  const lang::Analysis& analysis = caret.document.analysis;
  const std::optional<Occurrence> target = occurrenceAt(analysis, caret.offset);
  if (!target) throw Refusal("there is no name here to rename");
  const lang::Sources& sources = *analysis.modules.sources;
  const std::string name(sources.text(target->span));
  if (target->meaning.kind == MeaningKind::Builtin) throw Refusal(fmt::format("`{}` is built in", name));
  if (!hasDefinition(target->meaning)) throw Refusal(fmt::format("the definition of `{}` is not known", name));
  const lang::Source& home = sources[target->meaning.span.file];
  if (home.inLibrary) throw Refusal(fmt::format("`{}` belongs to the standard library", name));

  using Kind = lang::ast::Statement::Kind;
  const lang::ast::Statement* statement = statementOf(analysis, target->meaning);
  const Setup& setup = caret.document.setup;
  if (statement != nullptr && statement->kind == Kind::Param && setup.options.params.contains(name)) {
    throw Refusal(fmt::format("{} sets the param `{}`; take it out of there first", setup.scenario, name));
  }
  if (statement != nullptr && statement->kind == Kind::Action &&
      home.text.find('"' + name + '"') != std::string::npos) {
    throw Refusal(fmt::format("the action `{}` is also named in a string, which would no longer match", name));
  }
  return *target;
}

bool canBeName(const std::string& text) try {
  lang::Sources sources;
  const lang::Tokens tokens = lang::tokenise(sources, sources.add({"name", text}));
  return lang::isName(tokens.kind(0)) && tokens.text(0) == text && text != "_";
} catch (const Error&) {
  return false;
}

/// Refuses where it cannot be told which definition one of the two names means.
void checkAllAreKnown(const lang::Analysis& analysis, const std::string& oldName, const std::string& newName,
                      bool isParameter) {
  const lang::Sources& sources = *analysis.modules.sources;
  const auto isEither = [&](lang::Span span) { return sources.text(span) == oldName || sources.text(span) == newName; };
  for (const auto& use : analysis.names.uses) {
    const auto holdsUse = [&](lang::Span skipped) { return lang::encloses(skipped, use.span); };
    if (isEither(use.span) && std::ranges::any_of(analysis.names.skipped, holdsUse)) {
      throw Refusal(fmt::format("first mend the syntax error near {}", placeText(analysis, use.span)));
    }
  }
  for (const auto& argument : analysis.names.namedArguments) {
    const auto* callee = std::get_if<lang::ast::Name>(&argument.callee->node);
    if (isParameter && isEither(argument.span) && (callee == nullptr || callee->kind == MeaningKind::Variable)) {
      throw Refusal(fmt::format("on {}, `{}` is given by name to a function value, which may be this function",
                                placeText(analysis, argument.span), sources.text(argument.span)));
    }
  }
}

/// For each occurrence in turn, what it means, in terms that renaming does not change.
std::vector<std::string> bindingsOf(const lang::Analysis& analysis, const std::vector<Occurrence>& all) {
  std::map<std::string, std::size_t> ranks;
  for (const Occurrence& each : all) {
    if (each.isDefinition()) ranks.emplace(identityOf(analysis, each.meaning), ranks.size());
  }
  std::vector<std::string> bindings;
  for (const Occurrence& each : all) {
    const std::string identity = identityOf(analysis, each.meaning);
    bindings.push_back(ranks.contains(identity) ? std::to_string(ranks.at(identity)) : identity);
  }
  return bindings;
}

void checkNoNewError(const lang::Analysis& before, const lang::Analysis& after, const std::string& newName) {
  if (after.errors.size() <= before.errors.size()) return;
  const auto isNew = [&](const Diagnostic& error) {
    return error.subject == newName || std::ranges::count(before.errors, error.message, &Diagnostic::message) == 0;
  };
  const auto error = std::ranges::find_if(after.errors, isNew);
  throw Refusal("that would be an error: " + (error != after.errors.end() ? *error : after.errors.back()).message);
}

/// Binds the names of the renamed program afresh, which finds every kind of capture and clash by one rule.
void checkMeansTheSame(const lang::Analysis& before, const lang::Analysis& after, const std::string& newName) {
  const std::vector<Occurrence> old = occurrencesIn(before);
  const std::vector<std::string> was = bindingsOf(before, old);
  const std::vector<std::string> is = bindingsOf(after, occurrencesIn(after));
  const auto changed = static_cast<std::size_t>(std::ranges::mismatch(was, is).in1 - was.begin());
  checkNoNewError(before, after, newName);
  if (changed < old.size()) {
    throw Refusal(fmt::format("`{}` on {} would then mean something else",
                              before.modules.sources->text(old[changed].span), placeText(before, old[changed].span)));
  }
}

}  // namespace

io::Json references(const Caret& caret, bool withDefinition) {
  io::Json locations = io::Json::array();
  const std::optional<Occurrence> target = occurrenceAt(caret.document.analysis, caret.offset);
  if (!target || identityOf(caret.document.analysis, target->meaning).empty()) return locations;
  const NameSearch search(caret, *target);
  for (const auto& [path, file] : search.files) {
    const Lines lines(file.source->text);
    for (const auto& [offset, isDefinition] : file.isDefinitionAt) {
      if (isDefinition && !withDefinition) continue;
      locations.push_back(
          {{"uri", caret.workspace.uriOf(path)}, {"range", rangeJson(lines, offset, offset + search.name.size())}});
    }
  }
  return locations;
}

io::Json highlights(const Caret& caret) {
  io::Json ranges = io::Json::array();
  const lang::Analysis& analysis = caret.document.analysis;
  const std::optional<Occurrence> target = occurrenceAt(analysis, caret.offset);
  if (!target) return ranges;
  const std::string identity = identityOf(analysis, target->meaning);
  if (identity.empty()) return ranges;
  const Lines lines(caret.document.text);
  for (const Occurrence& each : occurrencesIn(analysis)) {
    if (each.span.file != lang::mainSource || each.meaning.span != target->meaning.span ||
        identityOf(analysis, each.meaning) != identity)
      continue;
    ranges.push_back({{"range", rangeJson(lines, each.span.begin, each.span.end)}});
  }
  return ranges;
}

io::Json prepareRename(const Caret& caret) {
  const lang::Span span = renameTarget(caret).span;
  return {{"range", rangeJson(Lines(caret.document.text), span.begin, span.end)},
          {"placeholder", std::string(caret.document.analysis.modules.sources->text(span))}};
}

io::Json rename(const Caret& caret, const std::string& newName) {
  const Occurrence target = renameTarget(caret);
  if (!canBeName(newName)) throw Refusal(fmt::format("`{}` cannot be a name", printable(newName)));
  const NameSearch search(caret, target, newName);
  Drafts drafts;
  io::Json changes = io::Json::object();
  for (const auto& [path, file] : search.files) {
    const Lines lines(file.source->text);
    std::string& draft = drafts[path];
    io::Json& edits = changes[caret.workspace.uriOf(path)];
    std::size_t copied = 0;
    for (const auto& entry : file.isDefinitionAt) {
      draft += file.source->text.substr(copied, entry.first - copied) + newName;
      copied = entry.first + search.name.size();
      edits.push_back({{"range", rangeJson(lines, entry.first, copied)}, {"newText", newName}});
    }
    draft += file.source->text.substr(copied);
  }
  const bool isParameter = statementOf(caret.document.analysis, target.meaning) == nullptr;
  for (const auto& [path, before] : search.programs) {
    checkAllAreKnown(before, search.name, newName, isParameter);
    checkMeansTheSame(before, caret.workspace.resolve(path, drafts), newName);
  }
  // Types depend on a name where a record is taken apart by position.
  const Document& document = caret.document;
  const std::string renamed = caret.workspace.read(document.path, drafts).text;
  checkNoNewError(document.analysis, caret.workspace.analyse(document, renamed, lang::Depth::Types, drafts), newName);
  return {{"changes", std::move(changes)}};
}

}  // namespace shoal::lsp
