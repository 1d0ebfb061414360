#pragma once

#include <cstdint>
#include <vector>

#include <shoal/type.hpp>

namespace shoal::vm {

/// An index into `Program::sites`.
using SiteId = std::uint32_t;

/// One place of the program that keeps or sends something, and the cells that it has in a record.
/// The optimiser never changes these, so stored formats may rest on them.
struct Place {
  enum class Kind : std::uint8_t {
    /// `type.width()` cells from `slot`.
    Local,
    /// A value for each neighbour. Cell `slot` is the list of their rising ids. Then come the own entry's
    /// `type.width()` cells, which are never sent, and `type.width()` lists: one cell for each id, for each component.
    PerNeighbour,
    /// Cell `slot` is 0 if the device was not here, else the number, from 1, of the one of `arms` that it took.
    /// Only that arm's cells have a meaning. They are in the same record.
    Branch,
    /// Cell `slot` is a list of records of the layout `record`, sorted by the key that each starts with: a `type`.
    /// It may be empty. For a recursive call the key is `()`, and `record` may be the layout that holds this place.
    Keyed,
  };

  Kind kind = Kind::Local;
  bool sent = false;  ///< Always true for `Branch` and `Keyed`.
  std::uint32_t slot = 0;
  Type type;
  std::vector<std::vector<Place>> arms;
  std::uint32_t record = 0;
  SiteId site = 0;
  std::uint32_t statement = 0;  ///< The top-level statement of the main file that reaches this place.
};

struct RecordLayout {
  std::uint32_t width = 0;  ///< In cells, with the key. At least 1.
  std::vector<Place> places;
};

}  // namespace shoal::vm
