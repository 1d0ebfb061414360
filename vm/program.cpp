#include "vm/program.hpp"

namespace shoal::vm {

std::optional<std::size_t> Program::findHole(std::string_view name) const {
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < holes.size(); ++i) {
    if (holes[i].name == name && (!found || !holes[i].inLibrary)) found = i;
  }
  return found;
}

}  // namespace shoal::vm
