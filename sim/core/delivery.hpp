#pragma once

#include <algorithm>
#include <bit>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/prefetch.hpp"
#include "sim/core/runner.hpp"

namespace shoal::sim {

/// Numbered records of one program. They have heaps only if the program needs them.
class Records {
 public:
  Records() = default;
  Records(const vm::Program& program, std::size_t count)
      : hasHeaps_(program.uses.heap), rows_(0, program.recordWidth()) {
    resize(count);
  }

  /// Without its strings and collections.
  static double bytesOfOne(const vm::Program& program) {
    return static_cast<double>(sizeof(vm::Cell) * program.recordWidth() + (program.uses.heap ? 256 : 0));
  }

  std::size_t width() const { return rows_.width(); }
  vm::Cell* operator[](std::size_t record) { return rows_[record]; }
  const vm::Cell* operator[](std::size_t record) const { return rows_[record]; }
  /// `spare` stands in where records need no heap.
  vm::Heap& heap(std::size_t record, vm::Heap& spare) { return hasHeaps_ ? heaps_[record] : spare; }

  /// Heaps lie all over memory, where the processor would not look ahead by itself.
  [[gnu::always_inline]] void prefetchHeap(std::size_t record) const {
    constexpr std::size_t mostBytes = 4096;
    const vm::Heap::Mark end = heaps_[record].mark();
    const std::size_t bytes = std::bit_cast<std::uintptr_t>(end.top) - std::bit_cast<std::uintptr_t>(end.chunk);
    prefetch(reinterpret_cast<const char*>(end.chunk), std::min(bytes, mostBytes));
  }

  /// The cells may move.
  void resize(std::size_t count) {
    rows_.resize(count);
    if (hasHeaps_) heaps_.resize(count);
  }
  /// Fills a record that is still empty.
  void convert(std::size_t record, const vm::Cell* from, const RecordConverter& converter) {
    vm::Heap spare;
    converter(from, (*this)[record], heap(record, spare));
  }
  /// The same for each record that has a time of sending.
  void convertSent(const Records& from, std::span<const Tick> sentAt, const RecordConverter& converter) {
    for (std::size_t record = 0; record < sentAt.size(); ++record) {
      if (sentAt[record] != never) convert(record, from[record], converter);
    }
  }

 private:
  bool hasHeaps_ = false;
  Rows rows_;
  std::vector<vm::Heap> heaps_;
};

/// The converter that copies a record of this program.
inline RecordConverter recordCopier(const vm::Program& program) {
  return [width = program.recordWidth()](const vm::Cell* from, vm::Cell* to, vm::Heap& heap) {
    heap.copy({from, width}, to);
  };
}

/// Keeps the devices' records, runs their rounds, and gets their messages to their neighbours.
class Delivery {
 public:
  Delivery() = default;
  Delivery(const Delivery&) = delete;
  Delivery& operator=(const Delivery&) = delete;
  virtual ~Delivery() = default;

  virtual void bind(std::size_t hole, const std::shared_ptr<vm::Decider>& decider) = 0;
  /// Runs the window's rounds. Throws `shoal::Error` for the first in time that fails.
  virtual void run(World& world, const Inputs& inputs, const Window& window) = 0;
  /// Under `sync`, at the start of a period: gives `play` each round that `run` would run at this very time, by rising
  /// id, with only its neighbours and its previous record filled in. It changes nothing that a later round could tell.
  virtual void draft(World& world, const Inputs& inputs, const std::function<void(Vertex, vm::Round&)>& play) = 0;
  /// Makes the devices' bends up to a time between two windows.
  virtual void advance(World& world, double time) { world.topology.advance(time); }
  /// The device stops or restarts now, and loses all that has reached it.
  virtual void forget(const World& world, Vertex vertex) = 0;

  /// For a device that `hasRecord()`.
  virtual const vm::Cell* record(const World& world, Vertex vertex) const = 0;
  /// The record of its last message, if it sends only changes and has sent one.
  virtual const vm::Cell* lastSent(Vertex /*vertex*/) const { return nullptr; }
  /// The messages that the device holds or has yet to get, in the order of sending. Some that have
  /// expired or been replaced may be among them.
  virtual std::vector<Message> posted(const World& world, Vertex vertex) const = 0;

  virtual Statistics statistics() const = 0;
  /// If so, it must be replaced before an event moves a device, or cuts or joins a link.
  virtual bool isShortCut() const = 0;
  /// Asked before each window. If not, the plain delivery would be faster from here on.
  virtual bool pays(const World& /*world*/) const { return true; }

  /// A copy for a copy of the world, which may have another program. It has no bindings and has counted nothing. With
  /// no converter, it has no records or messages either.
  virtual std::unique_ptr<Delivery> converted(const World& world, const RecordConverter& converter) const = 0;
};

/// The plain delivery, which serves any scenario: each device has an inbox, and rounds run one by one from a queue.
/// `latestOnly` is as in `ShortCuts`.
std::unique_ptr<Delivery> deliverToInboxes(const World& world, bool latestOnly);
/// The same with no short cut, going on from `before`, like `Delivery::converted`.
std::unique_ptr<Delivery> deliverToInboxes(const World& world, const Delivery& before,
                                           const RecordConverter& converter);

/// The memory that a run with inboxes needs.
Footprint footprintOfInboxes(const Plan& plan);

}  // namespace shoal::sim
