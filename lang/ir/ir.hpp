#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <unordered_map>
#include <vector>

#include "vm/code.hpp"

// The specialised program: one cell or field for each value, each defined once, in nested regions.
//
// A value is mostly used inside the region that defines it, but need not be: a scope has no results, and a function
// that is chosen at run time keeps what it captured in an arm. Such a use always runs after the definition has.
namespace shoal::lang::ir {

using Ref = std::uint32_t;
inline constexpr Ref none = std::numeric_limits<Ref>::max();

struct ValueInfo {
  vm::Mode mode = vm::Mode::Local;
  bool isConstant = false;
  bool mayPoint = false;   ///< For the parameters and results of loops and functions: it can be a string or collection.
  std::uint32_t slot = 0;  ///< For `Mode::Message`.
  vm::Cell constant;
};

struct Node;

struct Region {
  std::vector<Ref> parameters;
  std::vector<Node> nodes;
  std::vector<Ref> yields;
};

struct Node {
  enum class Kind : std::uint8_t {
    Plain,  ///< One instruction.
    /// Runs one of two regions by its operand. The results are that region's yields.
    If,
    /// The operands are a field's own entry and its neighbours'. Each of two regions runs for its entries, and the
    /// results are the fields that their yields make together.
    EntryIf,
    /// `op` enters a scope, which lasts for the region.
    Scope,
    /// The operands are the count and the first values; the region's parameters are the index and the current values.
    Loop,
    /// Defines the recursive function `immediates[0]`.
    Function,
  };

  Kind kind = Kind::Plain;
  vm::Op op = vm::Op::Halt;
  bool guarded = false;  ///< An `If` whose regions may read values that exist only if they are taken.
  vm::SiteId site = 0;
  std::array<std::uint32_t, 3> immediates{};
  std::vector<Ref> results;
  std::vector<Ref> operands;
  std::vector<Region> regions;

  bool is(vm::Op wanted) const { return kind == Kind::Plain && op == wanted; }
  /// Whether its regions have other neighbourhoods than the one around it.
  bool changesHood() const { return kind == Kind::EntryIf || kind == Kind::Scope || kind == Kind::Function; }
};

class Unit {
 public:
  /// The first values are the machine's inputs.
  Unit();

  static Ref input(vm::Input which) { return static_cast<Ref>(which); }
  Ref add(ValueInfo value);
  Ref fresh(bool isField) { return add({isField ? vm::Mode::Field : vm::Mode::Local}); }
  /// An object must be in `constants`.
  Ref constant(vm::Cell cell);

  std::size_t size() const { return values_.size(); }
  const ValueInfo& operator[](Ref ref) const { return values_[ref]; }
  bool isField(Ref ref) const { return values_[ref].mode != vm::Mode::Local; }
  bool isConstant(Ref ref, double num) const { return values_[ref].isConstant && values_[ref].constant.num == num; }
  /// Whether a node has a field among its operands or results.
  bool touchesField(const Node& node) const;
  /// Whether a node must run even if nothing uses its results. It does not look inside regions.
  bool hasEffect(const Node& node) const;

  Region body;
  std::vector<vm::Primitive> primitives;
  vm::Heap constants;
  std::uint32_t functionCount = 0;
  std::uint32_t outputBase = 0;  ///< The slots of `Op::Output` count from here.

 private:
  std::vector<ValueInfo> values_;
  std::unordered_map<std::uint64_t, Ref> constantsByBits_;
};

/// Calls `visit` on every node of a region, before the nodes inside it.
template <typename AnyRegion, typename Visit>
void forEachNode(AnyRegion& region, const Visit& visit) {
  for (auto& node : region.nodes) {
    visit(node);
    for (auto& inner : node.regions) forEachNode(inner, visit);
  }
}

/// How often each value is an operand or a yield.
std::vector<std::uint32_t> countUses(const Unit& unit);

}  // namespace shoal::lang::ir
