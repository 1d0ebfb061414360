#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>

namespace shoal::learn {

/// The processes that one mpirun or srun started. The first leads: it hands out jobs and gathers their results, so the
/// others need not share its disk for output.
class Cluster {
 public:
  using Work = std::function<std::string(std::size_t job)>;
  using Gather = std::function<void(std::size_t job, const std::string& result)>;

  /// Null if no launcher started this process. Throws `shoal::Error` if one did, and this build has no MPI.
  static std::unique_ptr<Cluster> join();
  virtual ~Cluster() = default;

  virtual bool leads() const = 0;
  /// Gives each job to the first process that is free, this one included. `gather` must be safe on two threads.
  virtual void lead(std::span<const std::size_t> jobs, const Work& work, const Gather& gather) = 0;
  /// Does the leader's jobs until it has no more.
  virtual void serve(const Work& work) = 0;
};

}  // namespace shoal::learn
