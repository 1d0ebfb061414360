#include "sim/engine/crew.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

namespace shoal::sim {

Diagnostic onDevice(Diagnostic diagnostic, const Device& device, double time) {
  diagnostic.message += fmt::format(" (on device {} at time {:.9g})", static_cast<DeviceId>(device.id), time);
  return diagnostic;
}

void NeighbourFacts::resize(std::size_t count, const vm::Uses& uses) {
  const std::size_t size = count + vm::fieldBlock;
  if (uses.ids) ids.resize(size);
  if (uses.lags) lags.resize(size);
  if (uses.vectors) {
    vectorsX.resize(size);
    vectorsY.resize(size);
  }
  if (uses.neighbourOracles) oracles.resize(size);
}

void Worker::fail(const Error& error, const Device& device) {
  failure = {device.firedAt, device.index, onDevice(error.diagnostic(), device, round.time)};
}

struct Crew::Threads {
  tbb::task_arena arena;
};

Crew::Crew(const std::shared_ptr<const vm::Program>& program, unsigned threads) {
  workers_.reserve(threads);
  while (workers_.size() < threads) workers_.emplace_back(program);
  if (threads > 1) threads_ = std::make_unique<Threads>(Threads{tbb::task_arena(static_cast<int>(threads))});
}

Crew::Crew(Crew&& other) noexcept = default;
Crew& Crew::operator=(Crew&& other) noexcept = default;
Crew::~Crew() = default;

unsigned Crew::available(unsigned threads) {
  if (threads == 1) return 1;
  const auto cores = static_cast<unsigned>(tbb::info::default_concurrency());
  return threads == 0 ? cores : std::min(threads, cores);
}

void Crew::run(const CausalOrder::Stage& stage, const std::function<void(Worker&, CausalOrder::Task)>& work) {
  if (threads_ == nullptr || stage.size() == 1) {
    for (const CausalOrder::Task task : stage) work(workers_.front(), task);
  } else {
    threads_->arena.execute([&] {
      tbb::parallel_for(
          std::size_t{0}, stage.size(),
          [&](std::size_t task) {
            work(workers_[static_cast<std::size_t>(tbb::this_task_arena::current_thread_index())], stage[task]);
          },
          tbb::simple_partitioner());
    });
  }
  std::optional<Failure> earliest;
  for (const Worker& worker : workers_) {
    if (worker.failure && (!earliest || worker.failure->precedes(earliest->tick, earliest->index))) {
      earliest = worker.failure;
    }
  }
  for (Worker& worker : workers_) worker.failure = earliest;
}

void Crew::checkFailure() const {
  if (const std::optional<Failure>& failure = workers_.front().failure) throw Error(failure->diagnostic);
}

}  // namespace shoal::sim
