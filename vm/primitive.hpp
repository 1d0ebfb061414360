#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <shoal/host_function.hpp>

#include "vm/heap.hpp"
#include "vm/layout.hpp"
#include "vm/order.hpp"

namespace shoal::vm {

/// Copying is far quicker than running an instruction.
inline constexpr std::size_t cellsPerStep = 8;

/// Thrown by an instruction that fails. The machine adds the location.
struct Failure {
  std::string message;
  std::string hint;
  std::optional<SiteId> site;  ///< If it is not that of the instruction.
};

/// A built-in over strings or collections, or a host function, fitted to the types of one call.
struct Primitive {
  enum class Kind : std::uint8_t {
    MakeList,  ///< cells…
    MakeMap,   ///< cells…
    Append,    ///< collection, cells…
    Join,      ///< a, b
    Compare,   ///< a, b: -1, 0, 1, or NaN if they are unordered
    Find,      ///< collection, key…: the position of that index or key among the cells, or -1
    Demand,    ///< Like `Find`, but fails where that gives -1.
    Search,    ///< list, element…: its position, or -1
    Put,       ///< map, key…, value…
    Remove,    ///< map, key…
    Keys,
    Values,
    Range,
    Take,
    Drop,
    Sort,
    Distinct,
    Zip,       ///< a, b: the pairs of their elements. The type is that of a map from those of `a` to those of `b`.
    SortKeys,  ///< Pairs, with such a type, by rising key. Those with one key keep their order.
    Merge,     ///< a, b: the entries of both maps; for a key of both, that of `b`
    AddLists,  ///< This and the next four are in list_maths.hpp.
    SubtractLists,
    MultiplyList,  ///< list, num
    DivideList,    ///< list, num
    DotLists,
    ToString,
    Host,
  };

  using Body = void (*)(const Primitive&, std::span<const Cell> arguments, Cell* results, Heap&, Meter&);

  Kind kind = Kind::MakeList;
  Type type;  ///< Of the collection, or of `ToString`'s argument.
  Body body;
  std::uint32_t stride = 1;
  std::uint32_t keyWidth = 0;
  NanOrder order = NanOrder::Last;
  std::shared_ptr<const HostFunction> host;

  Primitive(Kind kind, Type type);
  std::string_view name() const;
  bool operator==(const Primitive&) const = default;
  /// Whether it can fail on some arguments, or calls the host, so that the optimiser must not drop or move it.
  bool hasEffect() const {
    return kind == Kind::Demand || kind == Kind::Range || kind == Kind::Host || kind == Kind::AddLists ||
           kind == Kind::SubtractLists || kind == Kind::DotLists;
  }
  /// Whether it builds nothing.
  bool onlyLooks() const {
    return kind == Kind::Compare || kind == Kind::Find || kind == Kind::Demand || kind == Kind::Search ||
           kind == Kind::DotLists;
  }

  void run(std::span<const Cell> arguments, Cell* results, Heap& heap, Meter& meter) const {
    body(*this, arguments, results, heap, meter);
  }
};

}  // namespace shoal::vm
