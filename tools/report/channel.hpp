#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <shoal/sample.hpp>
#include <shoal/space.hpp>

#include "tools/report/colours.hpp"
#include "vm/program.hpp"

namespace shoal::report {

/// Something that the devices of a run can be drawn by: the result, an output, a sensor, or a component of one.
struct Channel {
  enum class Origin : std::uint8_t { Result, Output, Sensor };

  Origin origin = Origin::Result;
  std::string name;
  Type type;
  std::optional<std::size_t> component;
  std::string componentName;

  // Over the whole run.
  NumRange spread;
  std::set<Value> values;  ///< The first that were met, up to one more than the palette has colours.
  double longest = 0;      ///< Of a vector's finite values.

  std::string label() const;
  /// Without `output` or `sensor`.
  std::string shortLabel() const;
  bool isVector() const;
  void note(const Value& value);
  /// The values that have a shape of their own, in the order of `formPaths`.
  std::vector<Value> formed() const;
  std::size_t formOf(const std::optional<Value>& value) const;
  /// How many times the usual radius a num or a bool takes. The area grows with it.
  double sizeOf(const std::optional<Value>& value) const;
  std::optional<Value> read(const sim::Sample::Device& device, const std::map<std::string, Value>& sensors) const;
};

/// For a value of a channel that `isVector`.
sim::Point vectorOf(const Value& value);

/// The first is the one to show at the start, and the sensors come last. A tuple's components follow it.
std::vector<Channel> channelsOf(const vm::Program& program);

}  // namespace shoal::report
