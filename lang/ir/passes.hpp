#pragma once

#include "lang/ir/ir.hpp"

namespace shoal::lang::ir {

/// Folds constants, merges repeated work, and turns small conditionals into selections.
void simplify(Unit& unit);

/// Removes what nothing needs.
void prune(Unit& unit);

/// Moves work that only one arm of an `if` needs into that arm.
void sink(Unit& unit);

/// Restricts each field that is used in a narrower neighbourhood than it was made in. Code generation needs this.
void restrictFields(Unit& unit);

/// Joins instructions into fused ones, reads messages in place, and lightens scopes that use no neighbour.
/// It comes after `restrictFields`, when every field that a node uses is of that node's neighbourhood.
void fuse(Unit& unit);

}  // namespace shoal::lang::ir
