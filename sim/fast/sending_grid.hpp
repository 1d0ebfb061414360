#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/core/plan.hpp"
#include "sim/fast/filed_sendings.hpp"
#include "sim/fast/workers.hpp"
#include "sim/models/spatial_grid.hpp"

namespace shoal::sim {

/// A device's last two sendings, the later one second. They are at least a period apart.
using LastSendings = std::array<Sending, 2>;

inline double reachIn(const Plan& plan) { return reachOf(plan.scenario.network.range.value_or(0)); }

/// The recent sendings of all devices, filed by place. A device's two share a point of the grid, unless they are far
/// apart.
class SendingGrid {
 public:
  /// A device that is about to send.
  struct Sender {
    Vertex vertex = 0;
    std::uint32_t rank = 0;
  };

  /// Files the sendings from a period before `now` on. Those from `now` on have no records yet, and get rows from
  /// `firstRow` on, in the grid's order. So records that are read together lie together, however devices have mixed.
  void build(std::span<LastSendings> byVertex, const Plan& plan, Tick now, std::uint32_t firstRow,
             const Sharing& sharing);

  /// In the order of their rows.
  std::span<const Sender> senders() const { return senders_; }
  /// A sending that is filed elsewhere, or too old, has the tick `never`.
  const FiledSendings& filed() const { return filed_; }
  /// As `SpatialGrid::forEachRun`, for the sendings in a box.
  [[gnu::always_inline]] void forEachRun(const Bounds& box, const auto& visit) const {
    grid_.forEachRun(box.grown(slack_), visit);
  }

 private:
  /// Whose sendings a point stands for.
  struct Owner {
    Vertex vertex = 0;
    bool hasEarlier = false;
    bool hasLater = false;
    bool isAboutToSend = false;
  };
  /// Its alignment keeps threads off each other's cache lines.
  struct alignas(128) Points {
    std::vector<Point> points;
    std::vector<Owner> owners;
    double widest = 0;  ///< The greatest squared distance between two sendings that share a point.

    void list(std::span<const LastSendings> byVertex, CausalOrder::Task vertices, const Plan& plan, Tick now);
  };

  SpatialGrid grid_;
  double slack_ = 0;           ///< No sending is farther than this from its point.
  std::vector<Points> parts_;  ///< The first gets the points of all.
  std::vector<Owner> byRank_;
  std::vector<std::uint32_t> rows_;  ///< By rank, for a device that is about to send.
  FiledSendings filed_;
  std::vector<Sender> senders_;
};

}  // namespace shoal::sim
