#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include <shoal/scenario.hpp>

#include "io/settings/settings.hpp"
#include "io/tables/times.hpp"

namespace shoal::sim {

/// Throws for any of these keys, with the reason after its name.
void refuse(const io::Setting& table, io::Setting::Words keys, std::string_view reason);

/// Notes the sensor's type, which all its values share.
NamedValue declareSensor(const io::Setting& entry, Scenario& scenario);

/// The name of one of the scenario's bool sensors, or with `mayBeNum` of a num sensor.
std::string readSensorName(const io::Setting& setting, bool mayBeNum, const Scenario& scenario);

/// The key `start`: which moment of a file with times of this form is time 0.
io::Instant readStart(const io::Setting& start, io::Instant::Form form);

/// Time 0 for a file whose own would be `origin`. All of a scenario's dates are on one clock, which the first file with
/// dates starts. `place` is one of this file's times.
io::Instant settleOrigin(const io::Instant& origin, const Location& place, Scenario& scenario);

/// Reads the id or the name of one of a network's devices.
class DeviceReader {
 public:
  explicit DeviceReader(const Network& network);
  DeviceId read(const io::Setting& item) const;

 private:
  const Network* network_;
  const DeviceTable* file_;
  std::unordered_map<std::string_view, DeviceId> idsByName_;
};

}  // namespace shoal::sim
