#pragma once

#include <vector>

#include "lang/names/modules.hpp"
#include "lang/specialise/sites.hpp"

namespace shoal::lang {

/// Gives each place its `vm::Identity`. Images store these, so a change to the hashes would cost devices their state
/// at their next update.
void identifyPlaces(std::vector<vm::RecordLayout>& layouts, const Sites& sites, const Modules& modules);

}  // namespace shoal::lang
