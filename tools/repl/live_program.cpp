#include "tools/repl/live_program.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tools/repl/bridge.hpp"

namespace shoal::repl {
namespace {

/// Starts the names of the outputs that hold vals.
constexpr std::string_view portPrefix = "repl__";

std::string portName(EntryId id) { return fmt::format("{}{}", portPrefix, id); }

/// One statement, which gives the entry's packed value the name of its port.
void addInScope(Assembly& assembly, const Entry& entry, const Findings::Val& val) {
  assembly.add(fmt::format("val {} = repl__scope(() => {{", portName(entry.id)));
  assembly.add(entry);
  assembly.add(packed(val.type, val.pattern) + " })");
}

/// Whether the function that a val gives can leave a scope, which it cannot if it holds a field made there.
bool fitsScope(const Script& script, const lang::Options& options, const Entry& entry, const Findings::Val& val) {
  Assembly assembly;
  const EntryIds needed = script.neededBy({entry.id});
  for (const Entry& other : script.entries()) {
    if (other.id == entry.id) {
      addInScope(assembly, entry, val);
    } else if (needed.contains(other.id)) {
      assembly.add(other);
    }
  }
  lang::Options bridged = script.adapt(options);
  importBridge(assembly, bridged, "");
  try {
    api::compile(assembly.source(), bridged);
  } catch (const Error&) {
    return false;
  }
  return true;
}

}  // namespace

bool Findings::isLocal(const Script& script, const std::string& name) const {
  const Entry* entry = script.find(name);
  if (entry == nullptr || !vals.contains(entry->id)) return false;
  const auto index = static_cast<std::size_t>(std::ranges::find(entry->names, name) - entry->names.begin());
  return vals.at(entry->id).types[index].isLocal();
}

Findings examine(const Script& script, const lang::Options& options, const std::optional<EntryIds>& only) {
  Assembly assembly;
  std::vector<const Entry*> owners;  // Of each statement.
  for (const Entry& entry : script.entries()) {
    if (only && !only->contains(entry.id)) continue;
    assembly.add(entry);
    owners.push_back(&entry);
    if (entry.kind != Entry::Kind::Val && entry.kind != Entry::Kind::Param) continue;
    // A later input may use the val, so it must not be reported as unused.
    for (const std::string& name : entry.names) {
      assembly.add("val _ = " + name);
      owners.push_back(&entry);
    }
  }
  assembly.add("val _ = ()");
  const lang::Compiled compiled =
      assembly.guard([&] { return api::compile(assembly.source(), script.adapt(options)); });

  Findings findings{.holes = compiled.program->holes};
  for (const lang::Definition& definition : compiled.outline.definitions) {
    if (definition.type) findings.vals[owners[definition.statement]->id].types.push_back(*definition.type);
  }
  for (auto& [id, val] : findings.vals) {
    const std::vector<std::string>& names = script[id].names;
    val.pattern = names.size() == 1 ? names.front() : fmt::format("({})", fmt::join(names, ", "));
    val.type = names.size() == 1 ? val.types.front() : lang::StaticType::tuple(val.types);
  }
  for (const vm::Place& place : compiled.program->layouts.front().places) {
    findings.aggregate.insert(owners.at(place.statement)->id);
  }
  for (const Diagnostic& warning : compiled.warnings) findings.warnings.push_back(assembly.restore(warning));
  return findings;
}

LiveProgram::LiveProgram(const Script& script, const lang::Options& options) : findings(examine(script, options)) {
  std::string keepers;
  std::map<std::size_t, EntryId> scoped;  // By the number of the statement.
  std::size_t statement = 0;
  for (const Entry& entry : script.entries()) {
    const auto found = findings.vals.find(entry.id);
    const bool hasNames = found != findings.vals.end();
    const Findings::Val val = hasNames ? found->second : Findings::Val{.pattern = "()", .type = {Type::unit()}};
    const bool isAggregate = findings.aggregate.contains(entry.id);
    const bool isData = !val.type.hasFunction;
    std::string value = val.pattern;
    if (isAggregate && (isData || fitsScope(script, options, entry, val))) {
      value = portName(entry.id);
      scoped[statement++] = entry.id;
      addInScope(assembly, entry, val);
      assembly.add(fmt::format("val {} = {}", hasNames ? val.pattern : "_", unpacked(val.type, value)));
    } else {
      hasLooseState = hasLooseState || isAggregate;
      assembly.add(entry);
    }
    ++statement;
    // A field that needs no scope is cheap to work out again.
    if (hasNames && isData && (!entry.constant || val.pattern == followedName) && entry.kind == Entry::Kind::Val &&
        (isAggregate || !val.type.hasField)) {
      keepers += fmt::format("def repl__keep{}(value) = output(\"{}\", value)\n", entry.id, portName(entry.id));
      assembly.add(fmt::format("repl__keep{}({})", entry.id, value));
      ++statement;
    }
  }
  lang::Options bridged = script.adapt(options);
  importBridge(assembly, bridged, keepers);
  // A scenario's `where` may name the result.
  assembly.add(findings.isLocal(script, "result") ? "result" : "()");
  program = assembly.guard([&] { return api::compile(assembly.source(), bridged); }).program;
  for (const vm::Place& place : program->layouts.front().places) {
    if (const auto owner = scoped.find(place.statement); owner != scoped.end()) scopes[owner->second] = &place;
  }
}

const vm::Port* LiveProgram::portOf(EntryId id) const { return findPort(program->outputs, portName(id)); }

std::vector<const vm::Port*> LiveProgram::outputs() const {
  std::vector<const vm::Port*> ports;
  for (const vm::Port& port : program->outputs) {
    if (!port.name.starts_with(portPrefix)) ports.push_back(&port);
  }
  return ports;
}

sim::RecordConverter LiveProgram::converterFrom(const LiveProgram& before, const EntryIds& unchanged) const {
  struct Stretch {
    std::size_t from = 0;
    std::size_t to = 0;
    std::size_t cells = 0;
  };
  std::vector<Stretch> stretches;
  const auto carry = [&](const vm::Port* port) {
    const vm::Port* old = port == nullptr ? nullptr : findPort(before.program->outputs, port->name);
    if (old != nullptr && old->type == port->type) stretches.push_back({old->slot, port->slot, 1 + port->type.width()});
  };
  for (const EntryId id : unchanged) {
    if (scopes.contains(id) && before.scopes.contains(id)) {
      stretches.push_back({before.scopes.at(id)->slot, scopes.at(id)->slot, 1});
    }
    carry(portOf(id));
  }
  for (const vm::Port* port : outputs()) carry(port);
  if (before.program->resultType == program->resultType) {
    stretches.push_back({before.program->resultSlot, program->resultSlot, program->resultType.width()});
  }
  return [stretches](const vm::Cell* from, vm::Cell* to, vm::Heap& heap) {
    for (const Stretch& stretch : stretches) heap.copy({from + stretch.from, stretch.cells}, to + stretch.to);
  };
}

}  // namespace shoal::repl
