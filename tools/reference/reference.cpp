#include "tools/reference/reference.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <sstream>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <shoal/diagnostic.hpp>

#include "base/text.hpp"
#include "lang/names/builtins.hpp"
#include "lang/names/library.hpp"
#include "lang/outline.hpp"

namespace shoal::tools {
namespace {

constexpr std::size_t terminalWidth = 100;
constexpr std::size_t markdownWidth = 120;
constexpr std::string_view exampleNetwork =
    "five devices in a row, 1 apart, with ids 0 to 4 and a range of 1.5, after 30 synchronous rounds of 1 second";
constexpr std::array<std::string_view, 7> labels{"Stabilises", "Takes", "Sends", "Pace", "Credit", "Example", "Gives"};

struct Entry {
  struct Fact {
    std::string label;
    std::string text;

    bool isCode() const { return label == "Example" || label == "Gives"; }
  };

  std::string name;
  std::string signature;
  std::string description;
  std::vector<Fact> facts;
};

struct Group {
  std::string title;
  std::string introduction;
  std::vector<Entry> entries;
};

void append(std::string& text, std::string_view more) {
  more.remove_prefix(std::min(more.find_first_not_of(' '), more.size()));
  if (!text.empty() && !more.empty()) text += ' ';
  text += more;
}

void readComment(std::string_view line, Entry& entry) {
  for (const std::string_view label : labels) {
    const std::string opening = fmt::format(" {}:", label);
    if (line.starts_with(opening)) {
      entry.facts.push_back({std::string(label), ""});
      line.remove_prefix(opening.size());
    }
  }
  append(entry.facts.empty() ? entry.description : entry.facts.back().text, line);
}

/// The first line of a file's own comment is its title. Files with the same title make one group.
void readFile(const EmbeddedFile& file, std::vector<Group>& groups) {
  const lang::Outline outline = lang::outlineOf({std::string(file.name), std::string(file.text)});
  std::string title;
  append(title, outline.doc.empty() ? file.name : outline.doc.front());
  auto group = std::ranges::find(groups, title, &Group::title);
  if (group == groups.end()) group = groups.insert(group, {.title = title});
  for (std::size_t line = 1; line < outline.doc.size(); ++line) append(group->introduction, outline.doc[line]);

  for (const lang::Definition& definition : outline.definitions) {
    if (definition.signature.empty() || definition.name.starts_with('_')) continue;
    const bool isHole = definition.kind == lang::Definition::Kind::Hole;
    Entry entry{.name = definition.name, .signature = (isHole ? "hole " : "") + definition.signature};
    for (const std::string& line : definition.doc) readComment(line, entry);
    group->entries.push_back(std::move(entry));
  }
}

std::vector<Group> libraryGroups() {
  std::vector<Group> groups;
  for (const EmbeddedFile& file : lang::libraryFiles()) readFile(file, groups);
  std::ranges::sort(groups, {}, &Group::title);
  return groups;
}

Group builtinGroup() {
  Group group{.title = "Built-ins"};
  for (const lang::BuiltinInfo& builtin : lang::builtins()) {
    const std::string name(builtin.name);
    group.entries.push_back({name,
                             builtin.has(lang::trait::isValue) ? name : fmt::format("{}({})", name, builtin.parameters),
                             std::string(builtin.summary)});
  }
  return group;
}

std::vector<Group> allGroups() {
  std::vector<Group> groups = libraryGroups();
  groups.push_back(builtinGroup());
  return groups;
}

/// `text` in lines of at most `width`, the first after `opening` and the others indented as far.
std::string wrap(std::string_view opening, const std::string& text, std::size_t width) {
  std::string lines(opening);
  std::size_t column = opening.size();
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (column > opening.size()) {
      const bool fits = column + 1 + word.size() <= width;
      lines += fits ? " " : '\n' + std::string(opening.size(), ' ');
      column = fits ? column + 1 : opening.size();
    }
    lines += word;
    column += word.size();
  }
  return lines + '\n';
}

/// A terminal follows no link, so `[Results](results.md)` becomes `Results (docs/results.md)`.
std::string withPlainLinks(std::string text) {
  for (std::size_t end = text.find("]("); end != std::string::npos; end = text.find("](", end)) {
    text.replace(end, 2, " (docs/");
    if (const std::size_t start = text.rfind('[', end); start != std::string::npos) text.erase(start, 1);
  }
  return text;
}

std::string asText(const Entry& entry) {
  std::string text = entry.signature + '\n' + wrap("  ", withPlainLinks(entry.description), terminalWidth);
  if (!entry.facts.empty()) text += '\n';
  for (const Entry::Fact& fact : entry.facts) {
    const std::string opening = fmt::format("  {:12}", fact.label + ':');
    text += fact.isCode() ? opening + fact.text + '\n' : wrap(opening, fact.text, terminalWidth);
    if (fact.label == "Gives") {
      text += wrap(std::string(opening.size(), ' '), fmt::format("on {}", exampleNetwork), terminalWidth);
    }
  }
  return text;
}

std::string asMarkdown(const Entry& entry) {
  std::string facts;
  std::string example;
  for (const Entry::Fact& fact : entry.facts) {
    if (fact.isCode()) {
      example += fmt::format("{}{}\n", fact.label == "Gives" ? "// gives " : "", fact.text);
    } else {
      facts += wrap("- ", fmt::format("**{}:** {}", fact.label, fact.text), markdownWidth);
    }
  }
  std::string text = wrap("", entry.description, markdownWidth);
  if (!facts.empty()) text += '\n' + facts;
  if (!example.empty()) text += fmt::format("\n```agg\n{}```\n", example);
  return text;
}

}  // namespace

std::string referenceEntry(std::string_view name) {
  std::vector<std::string> names;
  for (const Group& group : allGroups()) {
    for (const Entry& entry : group.entries) {
      if (entry.name == name) return asText(entry);
      names.push_back(entry.name);
    }
  }
  std::vector<std::string> holding;
  std::ranges::copy_if(names, std::back_inserter(holding), [&](const std::string& each) {
    return name.size() > 2 && lowerCase(each).find(lowerCase(name)) != std::string::npos;
  });
  const std::string hint = holding.size() > 1 ? fmt::format("these names contain it: `{}`", fmt::join(holding, "`, `"))
                                              : didYouMean(name, names);
  throw Error(fmt::format("no block or built-in is named `{}`", printable(name)), {},
              hint.empty() ? "`shoal doc` lists them all" : hint);
}

std::vector<ReferenceItem> referenceItems() {
  std::vector<ReferenceItem> items;
  for (const Group& group : allGroups()) {
    for (const Entry& entry : group.entries)
      items.push_back({entry.name, entry.signature, entry.description, asMarkdown(entry)});
  }
  return items;
}

std::string referenceIndex() {
  std::string text;
  for (const Group& group : allGroups()) {
    std::string names;
    for (const Entry& entry : group.entries) append(names, entry.name);
    text += wrap(fmt::format("{:12} ", group.title), names, terminalWidth);
  }
  return text;
}

std::string referenceMarkdown() {
  const std::vector<Group> groups = libraryGroups();
  std::string text = fmt::format(
      R"(# The standard library

<!-- Made from the comments in stdlib/ by: shoal doc --markdown > docs/library.md -->

These blocks are in scope in every program, and a program's own names hide them. All are `.agg` source in
[`stdlib/`](../stdlib). `shoal doc NAME` prints an entry, also for a [built-in](language.md).

- A block **stabilises** if, from any earlier state, it reaches its stated value and stays there once the network and
  the inputs stop changing. Lost messages only slow it down, as long as `retain` outlasts the gaps.
- **Takes** counts synchronous rounds. **Sends** is what the block adds to each message.
- A block also stabilises where devices [sleep or keep silent](pace.md), and once it has settled it lets a `reactive`
  device rest and a `"changed"` one fall silent. **Pace** tells where that is not so.
- `metric` is a function of no arguments that gives the field of link lengths, which must not be negative.
{}
| group | blocks |
|---|---|
)",
      wrap("- ", fmt::format("Each example gives its results on {}.", exampleNetwork), markdownWidth));
  for (const Group& group : groups) {
    std::string anchor = lowerCase(group.title);
    std::ranges::replace(anchor, ' ', '-');
    text += fmt::format("| [{}](#{}) |", group.title, anchor);
    for (const Entry& entry : group.entries) text += fmt::format(" [`{}`](#{})", entry.name, lowerCase(entry.name));
    text += " |\n";
  }
  for (const Group& group : groups) {
    text += fmt::format("\n## {}\n\n{}", group.title, wrap("", group.introduction, markdownWidth));
    for (const Entry& entry : group.entries) {
      text += fmt::format("\n### {}\n\n`{}`\n\n{}", entry.name, entry.signature, asMarkdown(entry));
    }
  }
  return text;
}

}  // namespace shoal::tools
