#include "policy/learners/online/sharing.hpp"

#include <algorithm>
#include <utility>

#include "base/random.hpp"
#include "vm/convert.hpp"

namespace shoal::policy {
namespace {

/// As in a device's message, the low four bits are the version.
constexpr std::uint8_t learnerMark = 0xE1;
constexpr std::size_t learnerTagBytes = sizeof(OnlinePlan::tag);
/// What a UDP datagram holds, less room for a node's position and seal.
constexpr std::size_t mostLearnerBytes = 65'000;
/// A neighbour is still counted when one of its messages is lost.
constexpr double updatesRetained = 2.5;

DeviceOptions sharingOptions(const OnlinePlan& plan) {
  DeviceOptions options{
      .retain = updatesRetained * std::max(plan.every, plan.period), .epoch = 0, .period = plan.every};
  options.limits.messageBytes = mostLearnerBytes;
  return options;
}

Value listOf(std::span<const double> nums) { return Value::list({nums.begin(), nums.end()}); }

Nums numsIn(vm::Cell list) {
  Nums nums(list.items().size());
  std::ranges::transform(list.items(), nums.begin(), &vm::Cell::num);
  return nums;
}

/// A row travels behind a random rank, by which the program keeps an even sample.
std::vector<Nums> rowsIn(vm::Cell list) {
  std::vector<Nums> rows;
  for (const vm::Cell ranked : list.items()) {
    Nums& row = rows.emplace_back(numsIn(ranked));
    if (!row.empty()) row.erase(row.begin());
  }
  return rows;
}

/// Of a list or a map whose entries start with a key and its values.
std::vector<ModelPart> partsIn(vm::Cell collection, const Type& type) {
  std::vector<ModelPart> parts;
  const std::span<const vm::Cell> cells = collection.items();
  for (std::size_t i = 0; i < cells.size(); i += vm::stride(type)) {
    parts.push_back({numsIn(cells[i]), numsIn(cells[i + 1])});
  }
  return parts;
}

}  // namespace

std::optional<std::span<const std::uint8_t>> insideLearnerMessage(std::span<const std::uint8_t> bytes) {
  if (bytes.size() <= 1 + learnerTagBytes || bytes.front() != learnerMark) return std::nullopt;
  return bytes.subspan(1 + learnerTagBytes);
}

Type Sharing::modelType() { return Type::map(Type::list(Type::num()), Type::list(Type::num())); }
Type Sharing::experienceType() { return Type::list(Type::list(Type::num())); }

Sharing::Sharing(const OnlinePlan& plan, DeviceId id)
    : plan_(plan),
      fingerprint_(vm::messageFingerprint(*plan.sharing)),
      device_(plan.sharing, id, sharingOptions(plan)) {}

Receipt Sharing::receive(std::span<const std::uint8_t> bytes, double time, const OnlineModel& model) {
  if (bytes.size() > mostLearnerBytes + 1 + learnerTagBytes) return {Drop::Oversized};
  const auto message = insideLearnerMessage(bytes);
  const vm::OpenedMessage opened = message ? vm::openMessage(*message) : vm::OpenedMessage();
  if (opened.state == vm::OpenedMessage::State::Damaged) return {Drop::Corrupt};
  if (opened.state == vm::OpenedMessage::State::OtherVersion) return {Drop::Foreign};
  const vm::Header& header = opened.header;
  if (vm::ByteReader(bytes.subspan(1)).fixed(learnerTagBytes) != plan_.tag || header.fingerprint != fingerprint_) {
    return {Drop::Foreign, header.sender};
  }
  if (header.lifetime > 0 || !isSound(opened.body, model)) return {Drop::Corrupt, header.sender};
  return device_.receive(*message, time);
}

/// In both programs, each map that is sent holds the parts of a model, and each list of lists holds experience.
bool Sharing::isSound(std::span<const std::uint8_t> body, const OnlineModel& model) const {
  const vm::Program& program = *plan_.sharing;
  vm::OwnedRecord record{std::vector<vm::Cell>(program.recordWidth()), {}};
  record.heap.clear(Limits{}.memoryBytes);
  try {
    vm::decodeBody(program, body, record.cells.data(), record.heap);
  } catch (const vm::Malformed&) {
    return false;
  } catch (const vm::HeapExhausted&) {
    return false;
  }
  const auto isSoundOne = [&](const auto& one) { return model.isSound(one); };
  const Type experience = experienceType();
  return std::ranges::all_of(program.layouts.front().places, [&](const vm::Place& place) {
    if (!place.sent || place.kind != vm::Place::Kind::Local) return true;
    const vm::Cell cell = record.cells[place.slot];
    if (place.type == experience) return std::ranges::all_of(rowsIn(cell), isSoundOne);
    if (place.type.kind() != Type::Kind::Map) return true;
    // For averaging, a count follows each part's values, and a device counts its own once.
    const std::size_t stride = vm::stride(place.type);
    for (std::size_t count = 2; stride > 2 && count < cell.items().size(); count += stride) {
      if (cell.items()[count].num != 1) return false;
    }
    return std::ranges::all_of(partsIn(cell, place.type), isSoundOne);
  });
}

Sharing::Outcome Sharing::run(double time, std::span<const ModelPart> parts, std::span<const Nums> experience,
                              std::uint64_t key) {
  const vm::Program& program = *plan_.sharing;
  std::vector<std::pair<Value, Value>> entries;
  entries.reserve(parts.size());
  for (const ModelPart& part : parts) entries.emplace_back(listOf(part.key), listOf(part.values));
  const Value model = Value::map(std::move(entries));
  device_.setSensor(*findPort(program.sensors, "model"), &model);

  if (const vm::Port* port = findPort(program.sensors, "experience")) {
    constexpr std::uint64_t ranks = 1U << 16U;
    std::vector<Value> rows;
    for (const Nums& row : experience) {
      std::vector<Value> ranked{mix(key, rows.size()) % ranks};
      ranked.insert(ranked.end(), row.begin(), row.end());
      rows.push_back(Value::list(std::move(ranked)));
    }
    const Value list = Value::list(std::move(rows));
    device_.setSensor(*port, &list);
  }

  device_.run(time);
  Outcome outcome;
  for (const vm::Port& output : program.outputs) {
    if (!output.isSet(device_.record())) continue;
    const vm::Cell cell = *output.cells(device_.record());
    if (output.name == "learn") outcome.experience = rowsIn(cell);
    if (output.name == "adopt") outcome.parts = partsIn(cell, output.type);
  }
  return outcome;
}

void Sharing::writeMessage(vm::Stamp stamp, std::vector<std::uint8_t>& bytes) const {
  std::vector<std::uint8_t> message;
  vm::encodeMessage(*plan_.sharing, {fingerprint_, device_.state().id, stamp}, device_.record(), message);
  bytes.clear();
  vm::ByteWriter out(bytes);
  out.byte(learnerMark);
  out.fixed(plan_.tag, learnerTagBytes);
  bytes.insert(bytes.end(), message.begin(), message.end());
}

}  // namespace shoal::policy
