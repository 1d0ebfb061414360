#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "sim/engine/crew.hpp"
#include "sim/simulation.hpp"

namespace shoal::sim {

/// Numbered records of one program. They have heaps only if the program needs them.
class Records {
 public:
  Records() = default;
  Records(const vm::Program& program, std::size_t count)
      : hasHeaps_(program.uses.heap), rows_(0, program.recordWidth()) {
    resize(count);
  }

  std::size_t width() const { return rows_.width(); }
  vm::Cell* operator[](std::size_t record) { return rows_[record]; }
  const vm::Cell* operator[](std::size_t record) const { return rows_[record]; }
  /// `spare` stands in where records need no heap.
  vm::Heap& heap(std::size_t record, vm::Heap& spare) { return hasHeaps_ ? heaps_[record] : spare; }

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

  /// Runs the window's rounds. A failure is left with the crew.
  virtual void run(World& world, const Inputs& inputs, Crew& crew, const Window& window) = 0;
  /// The device stops or restarts now, and loses all that has reached it.
  virtual void forget(const World& world, Slot slot) = 0;

  /// For a device that `hasRecord()`.
  virtual const vm::Cell* record(Slot slot) const = 0;
  /// What a round of this live device would see now, by rising id.
  virtual std::vector<Heard> heard(const World& world, Slot slot) const = 0;

  /// A copy for another program, or for the same one.
  virtual std::unique_ptr<Delivery> converted(const vm::Program& program, const RecordConverter& converter) const = 0;
};

/// Rounds read their neighbours' own records. It serves while the plan `deliversAtOnce()` and the links are the first.
std::unique_ptr<Delivery> deliverInPlace(const World& world);

/// Each device has an inbox. It serves always. It starts with what `before` holds, if that is given, which must have
/// no message in transit.
std::unique_ptr<Delivery> deliverToInboxes(const World& world, const Delivery* before = nullptr);

}  // namespace shoal::sim
