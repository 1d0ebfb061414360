#pragma once

#include "lang/ir/ir.hpp"
#include "vm/program.hpp"

namespace shoal::lang {

/// Gives `program`, whose layouts and ports are complete, its `code` and its `uses`.
void generate(ir::Unit unit, vm::Program& program);

}  // namespace shoal::lang
