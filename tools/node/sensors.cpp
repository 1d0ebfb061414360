#include "tools/node/sensors.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <csignal>
#include <limits>
#include <map>
#include <utility>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "io/usage.hpp"
#include "tools/node/warnings.hpp"

namespace shoal::node {
namespace {

/// A record has its components in the order written.
using Json = nlohmann::ordered_json;

constexpr std::size_t maxLineBytes = std::size_t{1} << 20U;
constexpr std::size_t bytesPerRead = std::size_t{1} << 16U;
/// So that endless input does not hold up the round.
constexpr int readsPerRound = 16;
/// Lets `echo … | shoal node` reach the first round.
constexpr int firstWaitMilliseconds = 50;
constexpr int maxDepth = 32;

/// Gives a discarded value for what is not JSON.
Json parseJson(const std::string& text) {
  const auto limitDepth = [](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
    if (depth > maxDepth) throw Error(fmt::format("the value nests more than {} deep", maxDepth));
    return true;
  };
  return Json::parse(text, limitDepth, false);
}

std::optional<double> specialNum(const std::string& text) {
  if (text == "inf") return std::numeric_limits<double>::infinity();
  if (text == "-inf") return -std::numeric_limits<double>::infinity();
  if (text == "nan") return std::numeric_limits<double>::quiet_NaN();
  return std::nullopt;
}

/// Reads `.5` and `5.`, which JSON does not.
std::optional<double> decimalNum(const std::string& text) {
  double num = 0;
  const char* last = text.data() + text.size();
  const auto [end, fault] = std::from_chars(text.data(), last, num, std::chars_format::fixed);
  if (fault != std::errc{} || end != last || text.find('.') == std::string::npos) return std::nullopt;
  return num;
}

/// The type of item `index` of an array that stands for a `type`.
Type itemType(const Type& type, std::size_t index) {
  const auto parts = type.parts();
  if (type.kind() == Type::Kind::Map) return Type::tuple({parts.begin(), parts.end()});
  if (type.kind() == Type::Kind::List) return parts.front();
  return index < parts.size() ? parts[index] : Type::never();
}

/// `expected` tells whether "inf" is a num or a string.
Value toValue(const Json& json, const Type& expected) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) {
    const auto& text = json.get_ref<const std::string&>();
    const auto num = expected.kind() == Type::Kind::Num ? specialNum(text) : std::nullopt;
    return num ? Value(*num) : Value(text);
  }
  if (json.is_object() && !json.empty()) {
    const auto names = expected.names();
    std::vector<std::pair<std::string, Value>> components;
    for (const auto& [name, member] : json.items()) {
      const auto index = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
      components.emplace_back(name, toValue(member, itemType(expected, index)));
    }
    return Value::record(std::move(components));
  }
  if (!json.is_array()) throw Error("a value is a number, `true`, `false`, a string, or an array or object of values");
  std::vector<Value> items;
  for (const Json& item : json) items.push_back(toValue(item, itemType(expected, items.size())));
  Value list = Value::list(items);
  return list.type() ? list : Value::tuple(std::move(items));
}

/// A program that reads neither `position()` nor `nbrVector()` can take either number of coordinates.
Position toPosition(const Json& json, const ProgramInfo& program) {
  const bool areNums = json.is_array() && std::ranges::all_of(json, [](const Json& item) { return item.is_number(); });
  const bool isFree = !program.readsPosition && !program.readsVectors;
  if (!areNums || (json.size() != program.dimensions && !(isFree && (json.size() == 2 || json.size() == 3)))) {
    throw Error(
        std::string("`position` must be an array of ") + (program.dimensions == 3 ? "three" : "two") + " numbers", {},
        areNums && json.size() == 3 ? "for three dimensions, start the node with --position X,Y,Z" : "");
  }
  return {json[0].get<double>(), json[1].get<double>(),
          json.size() == 3 ? std::optional(json[2].get<double>()) : std::nullopt};
}

/// The sensor's new value, or none for JSON's `null`, which clears it.
std::optional<Value> toReading(const ProgramInfo& program, const std::string& name, const Json& json) {
  const auto sensor = program.sensors.find(name);
  if (sensor == program.sensors.end()) {
    std::vector<std::string> known{"position"};
    for (const auto& entry : program.sensors) known.push_back(entry.first);
    throw Error("the program has no sensor `" + printable(name) + "`", {}, printable(didYouMean(name, known)));
  }
  if (json.is_null()) return std::nullopt;
  auto value = conform(toValue(json, sensor->second), sensor->second);
  if (!value) throw Error(fmt::format("the sensor `{}` needs a {}", printable(name), sensor->second.toString()));
  return value;
}

}  // namespace

Value parseFlagValue(const std::string& text) try {
  if (const auto num = specialNum(text)) return *num;
  if (const auto num = decimalNum(text)) return *num;
  const Json json = parseJson(text);
  if (!json.is_discarded()) return toValue(json, Type::never());
  if (text.find_first_of("[({\"") != 0) return text;
  // JSON has no way to write a tuple of nums, or a map.
  Device evaluator(Program::compile(text), 0);
  evaluator.run(0);
  return evaluator.result();
} catch (const Error& error) {
  throw io::UsageError(fmt::format("cannot read the value `{}`: {}", printable(text), error.diagnostic().message));
}

void offerSensor(Device& device, const std::string& name, const Value& value) {
  const auto& sensors = device.program().info().sensors;
  if (sensors.contains(name) && conform(value, sensors.at(name))) device.setSensor(name, value);
}

SensorInput::SensorInput() {
  // A node in the background of a terminal must not be stopped for reading.
  std::signal(SIGTTIN, SIG_IGN);
}

int SensorInput::descriptor() const { return ended_ || failed_ ? -1 : STDIN_FILENO; }

bool SensorInput::fill() {
  failed_ = false;
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN, .revents = 0};
  if (ended_ || poll(&input, 1, std::exchange(isFirstRead_, false) ? firstWaitMilliseconds : 0) <= 0) return false;
  std::array<char, bytesPerRead> buffer{};
  const ssize_t size = read(STDIN_FILENO, buffer.data(), buffer.size());
  failed_ = size < 0;
  if (failed_) return false;
  ended_ = size == 0;
  pending_.append(ended_ ? "\n" : std::string_view(buffer.data(), static_cast<std::size_t>(size)));
  return true;
}

void SensorInput::applyTo(Device& device, std::optional<Position>& position) {
  for (int reads = 0; reads < readsPerRound && fill(); ++reads) {
    std::size_t start = 0;
    for (std::size_t end = 0; (end = pending_.find('\n', start)) != std::string::npos; start = end + 1) {
      ++lineNumber_;
      try {
        applyLine(pending_.substr(start, end - start), device, position);
      } catch (const Error& error) {
        warn("skipped this line: " + error.diagnostic().message, {"standard input", lineNumber_},
             error.diagnostic().hint);
      }
    }
    // Of a line that is too long, only enough is kept to see that it is.
    pending_ = pending_.substr(start, maxLineBytes + 1);
  }
}

void SensorInput::applyLine(const std::string& line, Device& device, std::optional<Position>& position) {
  if (line.size() > maxLineBytes) throw Error("it is longer than 1 MiB");
  if (line.find_first_not_of(" \t\r") == std::string::npos) return;
  const Json json = parseJson(line);
  if (!json.is_object())
    throw Error("it is not a JSON object", {}, R"(write one on each line, such as {"source": true})");

  const ProgramInfo& program = device.program().info();
  std::optional<Position> moved = position;
  std::map<std::string, std::optional<Value>> readings;
  for (const auto& [name, value] : json.items()) {
    if (name == "position" && !program.sensors.contains(name)) {
      moved = toPosition(value, program);
    } else {
      readings[name] = toReading(program, name, value);
    }
  }
  position = moved;
  for (const auto& [name, value] : readings) {
    if (value) {
      device.setSensor(name, *value);
    } else {
      device.clearSensor(name);
    }
  }
}

}  // namespace shoal::node
