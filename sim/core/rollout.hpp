#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include <shoal/diagnostic.hpp>

#include "api/update_state.hpp"

namespace shoal::sim {

/// How far the updates of a run have come. Like a real node's folder of updates, it outlasts a device's restart.
struct Rollout {
  /// All are numbers of `Releases`.
  struct Holder {
    api::UpdateState state;
    std::uint32_t latest = 0;            ///< The last that it took, which waits, runs or has failed.
    std::vector<std::uint8_t> fallback;  ///< During a trial, its last record of the settled release, encoded.
    bool hasFallback = false;

    void offer(std::uint32_t release) {
      if (state.offer(release)) latest = release;
    }
  };
  struct Failures {
    std::size_t devices = 0;
    Diagnostic first;
  };

  std::vector<Holder> holders;                 ///< By vertex. Empty if the run has no updates.
  std::map<std::uint32_t, Failures> failures;  ///< By release.
};

}  // namespace shoal::sim
