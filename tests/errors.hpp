#pragma once

#include <string>

#include <shoal/diagnostic.hpp>

namespace shoal {

/// What the `shoal::Error` that `work` throws says, or nothing if it throws none.
template <typename Work>
std::string errorOf(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace shoal
