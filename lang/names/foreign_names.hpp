#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// For those who come from Protelis, ScaFi, FCPP, Collektive or a general language.
namespace shoal::lang {

/// Our way of saying a name that another language has; or nothing.
std::string_view foreignNameHint(std::string_view name);

/// What stands before a dot. It is a function in `self.name`, which related languages write.
enum class BeforeDot : std::uint8_t { Field, List, Function, Other };

/// The same for `value.name`, where the value is no record.
std::string methodHint(std::string_view name, BeforeDot before, bool called);

}  // namespace shoal::lang
