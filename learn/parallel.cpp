#include "learn/parallel.hpp"

#include <tbb/info.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

namespace shoal::learn {

unsigned usableThreads(unsigned threads) {
  const auto cores = static_cast<unsigned>(tbb::info::default_concurrency());
  return threads == 0 ? cores : std::min(threads, cores);
}

void forEach(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& job) {
  std::atomic<std::size_t> next = 0;
  std::mutex failureLock;
  std::size_t failedJob = count;
  std::exception_ptr failure;
  const auto work = [&] {
    for (std::size_t index = next++; index < count; index = next++) {
      try {
        job(index);
      } catch (...) {
        next = count;
        const std::scoped_lock lock(failureLock);
        if (index < failedJob) failure = std::current_exception();
        failedJob = std::min(failedJob, index);
      }
    }
  };

  const auto workers = static_cast<int>(std::min<std::size_t>(usableThreads(threads), count));
  if (workers <= 1) {
    work();
  } else {
    tbb::task_arena(workers).execute([&] {
      tbb::task_group group;
      for (int worker = 1; worker < workers; ++worker) group.run(work);
      group.run_and_wait(work);
    });
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace shoal::learn
