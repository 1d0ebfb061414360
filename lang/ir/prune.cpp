#include <algorithm>
#include <utility>

#include "lang/ir/passes.hpp"

namespace shoal::lang::ir {
namespace {

class Pruner {
 public:
  explicit Pruner(Unit& unit) : unit_(unit), live_(unit.size()) {}

  /// Uses follow definitions, so one walk backwards finds all that is live.
  void prune(Region& region) {
    for (const Ref yielded : region.yields) live_[yielded] = true;
    std::vector<Node> kept;
    for (auto node = region.nodes.rbegin(); node != region.nodes.rend(); ++node) {
      if (!pruneInside(*node)) continue;
      for (const Ref operand : node->operands) live_[operand] = true;
      kept.push_back(std::move(*node));
    }
    std::ranges::reverse(kept);
    region.nodes = std::move(kept);
  }

 private:
  /// False if the whole node can go.
  bool pruneInside(Node& node) {
    if (node.kind == Node::Kind::If || node.kind == Node::Kind::EntryIf) {
      dropDeadResults(node);
      for (Region& arm : node.regions) prune(arm);
      return !node.results.empty() || !node.regions[0].nodes.empty() || !node.regions[1].nodes.empty();
    }
    if (std::ranges::none_of(node.results, [this](Ref ref) { return live_[ref]; }) && !anyEffect(node)) return false;
    for (Region& region : node.regions) prune(region);
    return true;
  }

  bool anyEffect(const Node& node) const {
    return unit_.hasEffect(node) || std::ranges::any_of(node.regions, [this](const Region& region) {
             return std::ranges::any_of(region.nodes, [this](const Node& inner) { return anyEffect(inner); });
           });
  }

  void dropDeadResults(Node& node) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < node.results.size(); ++i) {
      if (!live_[node.results[i]]) continue;
      for (Region& arm : node.regions) arm.yields[kept] = arm.yields[i];
      node.results[kept++] = node.results[i];
    }
    node.results.resize(kept);
    for (Region& arm : node.regions) arm.yields.resize(kept);
  }

  const Unit& unit_;
  std::vector<bool> live_;
};

}  // namespace

void prune(Unit& unit) { Pruner(unit).prune(unit.body); }

}  // namespace shoal::lang::ir
