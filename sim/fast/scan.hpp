#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/fast/filed_sendings.hpp"
#include "sim/fast/trail.hpp"

// The innermost loop of a run of moving devices: which of some sendings were in range. It takes several at a time.
namespace shoal::sim {

/// Asks what has reached a device, of the sendings from `from` up to `until`. That is at most a period later.
struct Listening {
  Trail trail;
  Tick from = 0;
  Tick until = 0;
  double time = 0;  ///< Of `until`.
  Tick young = 0;   ///< See `Scan::marks`.
};

/// A run of the grid's ranks, in which one of a batch of `Listening`s is to look.
struct Run {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  std::uint32_t listener = 0;
};

struct Scan {
  /// Of a point's two sendings, the later counts if it is before `until`.
  const FiledSendings& sendings;
  double squaredReach = 0;
  /// The receiver's bits for a key: the first for a sending before `young`, and the second for any other.
  std::array<SendingKey, 2> marks{};
};

/// What a scan has found. Each array needs room for all the ranks of the runs.
struct Found {
  SendingKey* keys = nullptr;
  double* ranges = nullptr;
  std::array<double*, 3> vector{};  ///< Null unless it is wanted, as is the next.
  std::int64_t* places = nullptr;   ///< As in `FiledSendings`.
  std::size_t* ends = nullptr;      ///< For each listener. What the next has heard starts there.
};

/// Each of the batch must have a run, and the runs must be in the order of their listeners.
using Scanner = void (*)(const Scan&, std::span<const Listening> batch, std::span<const Run>, const Found&);

/// One for each width of vectors that this processor has, with the fastest last. All give the same bits.
std::vector<Scanner> scanners();

}  // namespace shoal::sim
