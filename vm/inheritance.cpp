// How a device takes the place of one that ran another version of its program.

#include <algorithm>
#include <utility>

#include "vm/device.hpp"
#include "vm/wire/migration.hpp"

namespace shoal::vm {
namespace {

/// The row of `own`, in which each sensor that both programs read is as it is in `earlier`.
OwnedRecord inheritedSensors(const Program& from, const OwnedRecord& earlier, const Program& to,
                             const OwnedRecord& own) {
  OwnedRecord row{std::vector<Cell>(own.cells.size()), {}};
  for (const Port& port : to.sensors) {
    const Port* old = findPort(from.sensors, port.name);
    const Cell* cells = old != nullptr && old->type == port.type ? &earlier.cells[old->slot] : &own.cells[port.slot];
    row.heap.copy({cells, port.width()}, &row.cells[port.slot]);
  }
  return row;
}

Inbox inheritedInbox(const Program& from, const Inbox& earlier, const Program& to, const Inbox::Rules& rules) {
  Inbox inbox(to, rules);
  if (compareMessages(from, to) == MessageChange::NewValues) return inbox;
  std::vector<std::uint8_t> bytes;
  ByteWriter out(bytes);
  earlier.save(out, /*withHeights=*/true, /*withLifetimes=*/true);
  ByteReader in(bytes);
  inbox.load(in, from, /*withHeights=*/true, /*withLifetimes=*/true);
  return inbox;
}

}  // namespace

void Device::inherit(const Device& earlier) try {
  requireIdle();
  const DeviceState& before = earlier.state_;
  if (before.id != state_.id) throw Error("a device can inherit only from one with its own id");
  OwnedRecord sensors = inheritedSensors(*earlier.program_, before.sensors, *program_, state_.sensors);
  if (state_.rounds == 0) {
    OwnedRecord record{std::vector<Cell>(program_->recordWidth()), {}};
    record.heap.clear(state_.inbox.rules().memoryBytes);
    if (before.rounds > 0) {
      carryRecord(*earlier.program_, earlier.record(), *program_, Places::All, record.cells.data(), record.heap);
    }
    state_.inbox = inheritedInbox(*earlier.program_, before.inbox, *program_, state_.inbox.rules());
    inherited_ = std::move(record);
    inheritedRounds_ = before.rounds;
    state_.seed = before.seed;
    state_.time = before.time;
  }
  state_.sensors = std::move(sensors);
  state_.x = before.x;
  state_.y = before.y;
  state_.z = before.z;
  state_.stamp = std::max(state_.stamp, before.stamp);
  dropped_ = earlier.dropped_;
} catch (const HeapExhausted&) {
  throw Error("the inherited state needs more memory than the device's limit");
} catch (const Malformed&) {
  throw Error("the inherited state does not fit this program");
}

}  // namespace shoal::vm
