#include "lang/specialise/ports.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/finally.hpp"
#include "base/text.hpp"
#include "lang/specialise/checks.hpp"
#include "lang/specialise/conditionals.hpp"
#include "lang/specialise/records.hpp"

namespace shoal::lang {
namespace {

const Type* declaredType(const Options& options, const std::string& sensor) {
  if (const auto exact = options.sensors.find(sensor); exact != options.sensors.end()) return &exact->second;
  const auto column = options.columns.find(lowerCase(sensor));
  return column == options.columns.end() ? nullptr : &column->second;
}

bool holdsRecord(const Type& type) { return !type.names().empty() || std::ranges::any_of(type.parts(), holdsRecord); }

/// TOML has only arrays and tables, so a sensor's default says when one stands for a tuple or a record.
bool standsFor(const Type& declared, const Type& ofDefault) {
  if (declared.kind() == Type::Kind::List && ofDefault.kind() == Type::Kind::Tuple) return true;
  return !declared.parts().empty() && holdsRecord(ofDefault) && !join(declared, ofDefault);
}

const std::string& literalName(Cursor& at, const Argument& name, std::string_view what) {
  const auto* literal = name.expr == nullptr ? nullptr : std::get_if<ast::String>(&name.expr->node);
  if (literal == nullptr) {
    at.demand(Fault::NameNotLiteral, name.span, fmt::format("the name of {}", what), "a string literal", {},
              "write it in quotes here: names are fixed before the first round");
  }
  return literal->value;
}

std::string suggestPort(const std::string& name, const std::map<std::string, Type>& declared, std::string otherwise) {
  std::vector<std::string> names;
  for (const auto& entry : declared) names.push_back(entry.first);
  const std::optional<std::string> nearest = nearestWord(name, names);
  return nearest ? fmt::format("did you mean \"{}\"?", *nearest) : std::move(otherwise);
}

}  // namespace

vm::Port& Ports::findOrAdd(Row Rows::* kind, const std::string& name, const Type& type) {
  Row& row = current_->*kind;
  const std::vector<vm::Port>& known = (program_.*kind).ports;
  b_.charge(std::max(row.ports.size(), known.size()) / 16);
  if (const auto found = std::ranges::find(row.ports, name, &vm::Port::name); found != row.ports.end()) return *found;
  if (const vm::Port* original = isDraft() ? vm::findPort(known, name) : nullptr)
    return row.ports.emplace_back(*original);
  b_.checkSize(type);
  row.ports.push_back({name, type, row.width});
  row.width += static_cast<std::uint32_t>(row.ports.back().width());
  return row.ports.back();
}

Term Ports::sense(const Arguments& arguments) {
  return sense(literalName(b_, arguments[0], "a sensor"), arguments.size() > 1 ? &arguments[1] : nullptr,
               arguments[0].span);
}

Term Ports::sense(const std::string& name, const Argument* fallback, Span span) {
  const Type* declared = declaredType(options_, name);
  if (declared == nullptr && fallback == nullptr) {
    b_.hasUnknowns = b_.hasUnknowns || options_.anySensor;
    if (isDraft() || options_.anySensor) return {};
    b_.fail({Fault::UnknownSensor, name}, span, fmt::format("there is no sensor named \"{}\"", name), {},
            suggestPort(name, options_.sensors,
                        fmt::format("declare it (under [sensors] in a scenario, or with --sensor for `node` and "
                                    "`compile`), or give a default: sense(\"{}\", …)",
                                    name)));
  }
  if (fallback != nullptr) expectData(b_, *fallback, "be sensed");
  if (const auto other = options_.otherColumnTypes.find(lowerCase(name));
      other != options_.otherColumnTypes.end() && fallback != nullptr && fallback->value.type() == other->second) {
    declared = &other->second;
  }
  const bool typedByDefault =
      declared == nullptr || (fallback != nullptr && standsFor(*declared, fallback->value.type()));
  vm::Port& port = findOrAdd(&Rows::sensors, name, typedByDefault ? fallback->value.type() : *declared);
  std::uint32_t slot = port.valueSlot();
  if (fallback == nullptr) {
    port.required = true;
    b_.effect(Op::Require, {}, {static_cast<std::uint32_t>(&port - current_->sensors.ports.data())});
  }
  Term value = Term::assemble(port.type, [&] { return Leaf{b_.local(Op::Sense, {}, {slot++})}; });
  if (fallback == nullptr) return value;
  if (!join(port.type, fallback->value.type())) {
    b_.fail({Fault::SensorType, name}, fallback->span,
            fmt::format("the sensor \"{}\" and its default must have one type", name),
            fmt::format("expected {}, found {}", port.type.toString(), fallback->value.toString()),
            recordHint(port.type, fallback->value.type()));
  }
  return select(b_, {b_.local(Op::Sense, {}, {port.slot})}, value, fallback->value);
}

Term Ports::output(const Argument& name, const Argument& value) {
  const std::string& text = literalName(b_, name, "an output");
  expectData(b_, value, "be output");
  expectLocal(b_, value, "an output");
  vm::Port& port = findOrAdd(&Rows::outputs, text, value.value.type());
  port.type = commonType(b_, port.type, value, fmt::format("all values of the output \"{}\"", text));
  b_.effect(Op::Output, {b_.num(1)}, {port.slot});
  std::uint32_t slot = port.valueSlot();
  for (const Leaf leaf : value.value.leaves()) b_.effect(Op::Output, {leaf.own}, {slot++});
  b_.effects.add({.acts = b_.site()});
  return Term::unit();
}

Term Ports::oracle(const Argument& name, bool ofNeighbours, const std::string& hole) {
  const std::string& text = literalName(b_, name, "an oracle");
  if (options_.trainsOnDevices && !isDraft()) {
    b_.fail({Fault::UnknownOracle, text}, name.span,
            fmt::format("devices cannot learn the hole `{}`, since its reward reads an oracle", hole), {},
            "only a simulator has oracles: write a reward from what a device senses and hears, or use `shoal train`");
  }
  const auto declared = options_.oracles.find(text);
  if (declared == options_.oracles.end()) {
    if (isDraft()) return {};
    b_.fail({Fault::UnknownOracle, text}, name.span,
            fmt::format("the scenario has no oracle, sensor or metric named \"{}\"", text), {},
            suggestPort(text, options_.oracles, fmt::format("declare it under [oracles.{}]", text)));
  }
  std::uint32_t next = findOrAdd(&Rows::oracles, text, declared->second).valueSlot();
  return Term::assemble(declared->second, [&] {
    const std::uint32_t slot = next++;
    return Leaf{b_.local(Op::Oracle, {}, {slot}), ofNeighbours ? b_.field(Op::GatherOracle, {}, {slot}) : ir::none};
  });
}

void Ports::inDraft(const std::function<void()>& body) {
  Rows draft;
  Rows* outer = std::exchange(current_, &draft);
  const Finally back([&] { current_ = outer; });
  body();
}

std::uint32_t Ports::moveInto(vm::Program& program, std::uint32_t outputBase) {
  program.sensors = std::move(program_.sensors.ports);
  program.sensorWidth = program_.sensors.width;
  program.oracles = std::move(program_.oracles.ports);
  program.oracleWidth = program_.oracles.width;
  program.outputs = std::move(program_.outputs.ports);
  for (vm::Port& port : program.outputs) port.slot += outputBase;
  return program_.outputs.width;
}

}  // namespace shoal::lang
