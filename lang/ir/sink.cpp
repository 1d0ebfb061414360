#include <algorithm>
#include <deque>
#include <iterator>
#include <utility>

#include "lang/ir/passes.hpp"

namespace shoal::lang::ir {
namespace {

class Sinker {
 public:
  explicit Sinker(Unit& unit) : unit_(unit), homes_(unit.size()) {}

  void run() {
    visit(unit_.body, nullptr, false);
    for (Place& place : places_) {
      place.region->nodes.clear();
      std::move(place.reversed.rbegin(), place.reversed.rend(), std::back_inserter(place.region->nodes));
    }
  }

 private:
  /// A region, and its nodes to be.
  struct Place {
    Region* region;
    Place* parent;
    std::size_t depth;
    bool isArm;
    std::vector<Node> reversed;
  };

  void visit(Region& region, Place* parent, bool isArm) {
    Place* here = &places_.emplace_back(Place{&region, parent, parent == nullptr ? 0 : parent->depth + 1, isArm});
    for (const Ref yielded : region.yields) use(yielded, here);
    for (auto node = region.nodes.rbegin(); node != region.nodes.rend(); ++node) {
      for (Region& inner : node->regions) visit(inner, here, node->kind == Node::Kind::If);
      Place* target = canMove(*node) ? deepestArm(homes_[node->results[0]], here) : here;
      for (const Ref operand : node->operands) use(operand, target);
      target->reversed.push_back(std::move(*node));
    }
  }

  bool canMove(const Node& node) const {
    return node.kind == Node::Kind::Plain && node.results.size() == 1 && !unit_.hasEffect(node);
  }

  void use(Ref ref, Place* place) {
    Place*& home = homes_[ref];
    while (home != nullptr && home != place) {
      Place*& deeper = home->depth >= place->depth ? home : place;
      deeper = deeper->parent;
    }
    home = place;
  }

  /// The last place on the way from `here` to `home` that only arms lead to: a loop would repeat the work, and a
  /// scope would change its meaning.
  static Place* deepestArm(Place* home, Place* here) {
    Place* target = home;
    for (; home != nullptr && home != here; home = home->parent) {
      if (!home->isArm) target = home->parent;
    }
    return home == here ? target : here;
  }

  Unit& unit_;
  std::deque<Place> places_;
  std::vector<Place*> homes_;  ///< For each value, the innermost place around all its uses.
};

}  // namespace

void sink(Unit& unit) { Sinker(unit).run(); }

}  // namespace shoal::lang::ir
