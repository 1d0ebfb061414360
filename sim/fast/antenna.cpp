#include "sim/fast/antenna.hpp"

#include <algorithm>
#include <utility>

namespace shoal::sim {

Antenna::Antenna(const Plan& plan, std::uint64_t seed, bool tellsAll)
    : ticksPerPeriod_(plan.clock.ticksPerPeriod()),
      delay_(plan.delay),
      period_(plan.scenario.rounds.period),
      reach_(reachIn(plan)),
      loss_(plan.loss ? 1 : plan.scenario.network.loss, seed),
      curve_(LossCurve::of(plan)),
      walls_(plan.terrain.radio),
      needsVectors_(tellsAll || plan.program->uses.vectors),
      needsPlaces_(tellsAll || loss_.isPossible() || walls_ || delay_ > 0) {
  if (walls_) sweep_.emplace(*walls_);
}

/// It is a little too large, to allow for rounding.
[[gnu::always_inline]] inline Bounds Antenna::boxInReach(const Listening& listening) const {
  const Bounds way = listening.trail.between(listening.time * (1 - 1e-14) - period_, listening.time);
  const double farthest =
      std::max(-way.low.x, way.high.x) + std::max(-way.low.y, way.high.y) + std::max(-way.low.z, way.high.z);
  return way.grown(reach_ * (1 + 1e-9) + 1e-14 * farthest);
}

/// Returns how many there are, and makes room for what a scan of them may find.
std::size_t Antenna::listRuns(const SendingGrid& grid, std::span<const Listening> batch) {
  std::size_t ranks = 0;
  Run* next = runs_.data();
  const Run* full = next + runs_.size();
  for (std::uint32_t i = 0; i < batch.size(); ++i) {
    grid.forEachRun(boxInReach(batch[i]), [&](std::uint32_t begin, std::uint32_t end) __attribute__((always_inline)) {
      if (next == full) [[unlikely]] {
        runs_.resize(2 * runs_.size());
        next = &runs_[runs_.size() / 2];
        full = runs_.data() + runs_.size();
      }
      *next++ = {begin, end, i};
      ranks += end - begin;
    });
  }
  if (keys_.size() < ranks + scanPadding) makeRoom(2 * ranks + scanPadding);
  return static_cast<std::size_t>(next - runs_.data());
}

void Antenna::makeRoom(std::size_t count) {
  keys_.resize(count);
  ranges_.resize(count);
  for (std::vector<double>& axis : vector_) axis.resize(count);
  places_.resize(count);
}

void Antenna::hear(const SendingGrid& grid, std::span<const Listening> batch, const std::array<SendingKey, 2>& marks) {
  const std::size_t runs = listRuns(grid, batch);
  const Scan scan{grid.filed(), reach_ * reach_, marks};
  const Found found{keys_.data(),
                    ranges_.data(),
                    {needsVectors_ ? vector_[0].data() : nullptr, vector_[1].data(), vector_[2].data()},
                    needsPlaces_ ? places_.data() : nullptr,
                    &starts_[1]};
  scanner_(scan, batch, std::span(runs_).first(runs), found);
  for (std::size_t i = 0; i < batch.size(); ++i) {
    std::size_t end = starts_[i + 1];
    if (loss_.isPossible()) end = dropLost(grid, starts_[i], end, batch[i]);
    if (sweep_) end = dropBlocked(grid, starts_[i], end, batch[i]);
    firstInTransit_[i] = delay_ > 0 ? putArrivedFirst(grid, starts_[i], end, batch[i].until - delay_) : end;
    ends_[i] = end;
  }
}

/// With no branch, since the processor cannot guess which stay.
std::size_t Antenna::keep(std::size_t begin, std::size_t end, const auto& stays) {
  std::size_t kept = begin;
  for (std::size_t heard = begin; heard < end; ++heard) {
    const bool isKept = stays(heard);
    keys_[kept] = keys_[heard];
    ranges_[kept] = ranges_[heard];
    places_[kept] = places_[heard];
    if (needsVectors_) {
      for (std::vector<double>& axis : vector_) axis[kept] = axis[heard];
    }
    kept += static_cast<std::size_t>(isKept);
  }
  return kept;
}

std::size_t Antenna::dropLost(const SendingGrid& grid, std::size_t begin, std::size_t end, const Listening& listening) {
  const std::uint32_t receiver = listening.trail.index;
  const Tick period = listening.until / ticksPerPeriod_;
  const std::array periods{loss_.sendingKey(period - 1), loss_.sendingKey(period)};
  const auto dropIf = [&](const auto& strikes) {
    return keep(begin, end, [&](std::size_t heard) {
      const bool isOfThisPeriod = sending(grid, heard).tick >= period * ticksPerPeriod_;
      return !strikes(loss_.linkKey(indexIn(keys_[heard]), receiver), periods[static_cast<std::size_t>(isOfThisPeriod)],
                      ranges_[heard]);
    });
  };
  if (!curve_)
    return dropIf([&](std::uint64_t link, std::uint64_t sent, double /*range*/) { return loss_.strikes(link, sent); });
  return dropIf(
      [&](std::uint64_t link, std::uint64_t sent, double range) { return curve_->strikes(loss_, link, sent, range); });
}

std::size_t Antenna::dropBlocked(const SendingGrid& grid, std::size_t begin, std::size_t end,
                                 const Listening& listening) {
  const Bounds box = boxInReach(listening);
  sweep_->moveTo(boxOf(box.low, box.high));
  if (sweep_->isClear()) return end;
  return keep(begin, end, [&](std::size_t heard) {
    const Sending sent = sending(grid, heard);
    return !sweep_->separates(sent.point, listening.trail.whenHearing(sent.index, sent.tick, sent.time));
  });
}

/// Returns the end of those that were sent until `newest`. Like `keep`, it has no branch.
std::size_t Antenna::putArrivedFirst(const SendingGrid& grid, std::size_t begin, std::size_t end, Tick newest) {
  std::size_t arrived = begin;
  for (std::size_t heard = begin; heard < end; ++heard) {
    const bool hasArrived = sending(grid, heard).tick <= newest;
    std::swap(keys_[arrived], keys_[heard]);
    std::swap(ranges_[arrived], ranges_[heard]);
    std::swap(places_[arrived], places_[heard]);
    if (needsVectors_) {
      for (std::vector<double>& axis : vector_) std::swap(axis[arrived], axis[heard]);
    }
    arrived += static_cast<std::size_t>(hasArrived);
  }
  return arrived;
}

}  // namespace shoal::sim
