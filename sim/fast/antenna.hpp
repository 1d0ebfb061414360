#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim/fast/loss_curve.hpp"
#include "sim/fast/scan.hpp"
#include "sim/fast/sending_grid.hpp"
#include "sim/models/loss.hpp"

namespace shoal::sim {

/// Works out which sendings have reached a device, on one thread.
class Antenna {
 public:
  /// So many devices listen at a time. Each step is then taken for all, so that one's waits overlap another's work.
  static constexpr std::size_t batchSize = 16;

  /// Unless it `tellsAll`, it gives vectors only for a program that reads them, and no `sending`.
  Antenna(const Plan& plan, std::uint64_t seed, bool tellsAll = false);

  /// `marks` are as in `Scan`.
  void hear(const SendingGrid& grid, std::span<const Listening> batch, const std::array<SendingKey, 2>& marks);
  /// What one of the batch has heard is from its start up to its end, in no particular order.
  std::size_t start(std::size_t listener) const { return starts_[listener]; }
  std::size_t end(std::size_t listener) const { return ends_[listener]; }
  /// But those that a delay keeps from its round come last, from here on.
  std::size_t firstInTransit(std::size_t listener) const { return firstInTransit_[listener]; }
  const SendingKey* keys() const { return keys_.data(); }
  const double* ranges() const { return ranges_.data(); }
  Point vector(std::size_t heard) const { return {vector_[0][heard], vector_[1][heard], vector_[2][heard]}; }
  [[gnu::always_inline]] Sending sending(const SendingGrid& grid, std::size_t heard) const {
    return grid.filed().at(places_[heard]);
  }

 private:
  Bounds boxInReach(const Listening& listening) const;
  std::size_t listRuns(const SendingGrid& grid, std::span<const Listening> batch);
  void makeRoom(std::size_t count);
  std::size_t keep(std::size_t begin, std::size_t end, const auto& stays);
  std::size_t dropLost(const SendingGrid& grid, std::size_t begin, std::size_t end, const Listening& listening);
  std::size_t dropBlocked(const SendingGrid& grid, std::size_t begin, std::size_t end, const Listening& listening);
  std::size_t putArrivedFirst(const SendingGrid& grid, std::size_t begin, std::size_t end, Tick newest);

  Scanner scanner_ = scanners().back();
  Tick ticksPerPeriod_;
  Tick delay_;
  double period_;
  double reach_;
  Loss loss_;
  std::optional<LossCurve> curve_;  ///< If there is one, it gives the chances.
  std::shared_ptr<const Walls> walls_;
  std::optional<Walls::Sweep> sweep_;
  bool needsVectors_;
  bool needsPlaces_;

  std::vector<Run> runs_ = std::vector<Run>(1);
  std::array<std::size_t, batchSize + 1> starts_{};
  std::array<std::size_t, batchSize> firstInTransit_{};
  std::array<std::size_t, batchSize> ends_{};
  // As in `Found`.
  std::vector<SendingKey> keys_;
  std::vector<double> ranges_;
  std::array<std::vector<double>, 3> vector_;
  std::vector<std::int64_t> places_;
};

}  // namespace shoal::sim
