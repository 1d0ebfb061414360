#include "sim/scenario/reading.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "io/tables/times.hpp"
#include "sim/models/layout.hpp"

namespace shoal::sim {

void refuse(const io::Setting& table, io::Setting::Words keys, std::string_view reason) {
  for (const std::string_view key : keys) {
    if (const io::Setting* found = table.find(key))
      throw Error(fmt::format("`{}` {}", key, reason), found->keyLocation());
  }
}

NamedValue declareSensor(const io::Setting& entry, Scenario& scenario) {
  NamedValue sensor{entry.key(), entry.value(), entry.keyLocation()};
  const Type type = sensor.value.type().value_or(Type::never());
  Type& known = scenario.sensorTypes[sensor.name];
  if (const auto joined = join(known, type)) {
    known = *joined;
  } else if (auto conformed = conform(sensor.value, known)) {
    sensor.value = std::move(*conformed);
  } else {
    entry.fail(fmt::format("the sensor `{}` is a {}, but this is a {}", sensor.name, known.toString(), type.toString()),
               "a sensor keeps the type of its first value");
  }
  return sensor;
}

std::string readSensorName(const io::Setting& setting, bool mayBeNum, const Scenario& scenario) {
  const DeviceTable* file = tableOf(scenario.network);
  const SensorColumn* column = file != nullptr ? file->findColumn(setting.text()) : nullptr;
  const std::string& name = column != nullptr ? column->name : setting.text();
  const auto found = scenario.sensorTypes.find(name);
  if (found == scenario.sensorTypes.end()) {
    std::vector<std::string> known;
    known.reserve(scenario.sensorTypes.size());
    for (const auto& sensor : scenario.sensorTypes) known.push_back(sensor.first);
    const auto nearest = nearestWord(name, known);
    setting.fail(fmt::format("the scenario has no sensor `{}`", name),
                 nearest ? fmt::format("did you mean `{}`?", *nearest) : "give it a first value in [sensors]");
  }
  if (found->second != Type::boolean() && (!mayBeNum || found->second != Type::num())) {
    setting.fail(fmt::format("`{}` needs a {} sensor, but `{}` is a {}", setting.key(),
                             mayBeNum ? "num or bool" : "bool", name, found->second.toString()));
  }
  return name;
}

io::Instant readStart(const io::Setting& start, io::Instant::Form form) {
  const bool isText = start.kind() == io::Setting::Kind::String;
  const std::optional<io::Instant> time = isText ? io::parseIsoTime(start.text()) : io::Instant{.rest = start.num()};
  if (!time || time->form != form)
    start.fail(fmt::format("`start` must be {}, as the file's times are", io::describe(form)));
  return *time;
}

io::Instant settleOrigin(const io::Instant& origin, const Location& place, Scenario& scenario) {
  if (origin.form == io::Instant::Form::Seconds) return origin;
  if (!scenario.start) scenario.start = std::make_shared<const io::Instant>(origin);
  if (scenario.start->form != origin.form) {
    throw Error(fmt::format("this is {}, but another file of the scenario starts at {}", io::describe(origin.form),
                            io::describe(scenario.start->form)),
                place, "write the times of both files in one way");
  }
  return *scenario.start;
}

DeviceReader::DeviceReader(const Network& network) : network_(&network), file_(tableOf(network)) {
  if (file_ == nullptr) return;
  std::map<std::string_view, std::size_t> uses;
  for (const std::string& label : file_->labels) ++uses[label];
  for (std::size_t device = 0; device < std::min(file_->names.size(), file_->labels.size()); ++device) {
    if (const std::string& label = file_->labels[device]; !label.empty() && uses[label] == 1)
      idsByName_[label] = device;
  }
  for (std::size_t device = 0; device < file_->names.size(); ++device) idsByName_[file_->names[device]] = device;
}

DeviceId DeviceReader::read(const io::Setting& item) const {
  if (item.kind() == io::Setting::Kind::String && !idsByName_.empty()) {
    if (const auto named = idsByName_.find(item.text()); named != idsByName_.end()) return named->second;
    item.fail(fmt::format("no device is named `{}`", item.text()), didYouMean(item.text(), file_->names));
  }
  const DeviceId id = item.whole(0, maxDeviceId);
  if (indexOfId(*network_, id)) return id;
  item.fail(fmt::format("no device has the id {}", id),
            fmt::format("the lowest id is {} and the highest {}", file_ != nullptr ? file_->ids.front() : 0,
                        file_ != nullptr ? file_->ids.back() : network_->deviceCount() - 1));
}

}  // namespace shoal::sim
