#pragma once

#include <span>

#include <shoal/host_function.hpp>

#include "vm/image/parts.hpp"
#include "vm/program.hpp"

namespace shoal::vm {

template <>
struct Stored<Hole::Continuous> {
  static auto members(auto& choice) { return std::tie(choice.name, choice.type, choice.low, choice.high); }
};

/// All of a program but its source and what its holes are bound to.
void writeProgram(ImageWriter& out, const Program& program);

/// Throws `Malformed`, or `shoal::Error` if this release lacks an instruction or the host lacks a function.
Program readProgram(ImageReader& in, std::span<const HostFunction> functions);

/// Throws `Malformed` unless each low bound has a high one above it, and all are finite.
void checkBounds(std::span<const double> low, std::span<const double> high);

}  // namespace shoal::vm
