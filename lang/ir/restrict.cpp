#include <map>
#include <utility>

#include "lang/ir/passes.hpp"

namespace shoal::lang::ir {
namespace {

class Restricter {
 public:
  explicit Restricter(Unit& unit) : unit_(unit), hoodOf_(unit.size()) {}

  void visit(Region& region, std::uint32_t hood, bool newHood) {
    const std::size_t knownBefore = knownKeys_.size();
    std::vector<Node> out;
    for (const Ref parameter : region.parameters) hoodOf_[parameter] = hood;
    for (Node& node : region.nodes) {
      for (Ref& operand : node.operands) operand = restricted(operand, hood, node.site, out);
      for (Region& inner : node.regions) visit(inner, node.changesHood() ? addHood() : hood, node.changesHood());
      for (const Ref result : node.results) hoodOf_[result] = node.is(vm::Op::GatherOracle) ? 0 : hood;
      out.push_back(std::move(node));
    }
    for (Ref& yielded : region.yields) yielded = restricted(yielded, hood, 0, out);
    if (newHood && counts_[hood] != none) out.insert(out.begin(), {.op = vm::Op::Count, .results = {counts_[hood]}});
    region.nodes = std::move(out);
    for (; knownKeys_.size() > knownBefore; knownKeys_.pop_back()) known_.erase(knownKeys_.back());
  }

  std::uint32_t addHood() {
    counts_.push_back(none);
    return static_cast<std::uint32_t>(counts_.size() - 1);
  }

 private:
  Ref restricted(Ref ref, std::uint32_t hood, vm::SiteId site, std::vector<Node>& out) {
    if (!unit_.isField(ref) || hoodOf_[ref] == hood) return ref;
    const auto [entry, isNew] = known_.try_emplace({ref, hood});
    if (isNew) {
      knownKeys_.push_back(entry->first);
      Ref& count = counts_[hoodOf_[ref]];
      if (count == none) count = unit_.fresh(false);
      entry->second = unit_.fresh(true);
      out.push_back({.op = vm::Op::Restrict, .site = site, .results = {entry->second}, .operands = {ref, count}});
    }
    return entry->second;
  }

  Unit& unit_;
  std::vector<std::uint32_t> hoodOf_;
  std::vector<Ref> counts_;  ///< For each neighbourhood, the value that holds its size, once one is needed.
  std::map<std::pair<Ref, std::uint32_t>, Ref> known_;
  std::vector<std::pair<Ref, std::uint32_t>> knownKeys_;
};

}  // namespace

void restrictFields(Unit& unit) {
  Restricter restricter(unit);
  restricter.visit(unit.body, restricter.addHood(), true);
}

}  // namespace shoal::lang::ir
