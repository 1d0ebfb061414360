#include "sim/fast/sending_grid.hpp"

#include <algorithm>
#include <cmath>

#include "base/prefetch.hpp"

namespace shoal::sim {

void SendingGrid::Points::list(std::span<const LastSendings> byVertex, CausalOrder::Task vertices, const Plan& plan,
                               Tick now) {
  const double reach = reachIn(plan);
  const Tick oldest = now - plan.clock.ticksPerPeriod();
  points.clear();
  owners.clear();
  widest = 0;
  const auto add = [&](Point point, Owner owner) __attribute__((always_inline)) {
    // Filled where they lie: copying one whose members have just been written stalls the processor.
    points.emplace_back() = point;
    owners.emplace_back() = owner;
  };
  for (Vertex vertex = vertices.begin; vertex < vertices.end; ++vertex) {
    const auto& [earlier, later] = byVertex[vertex];
    if (later.tick < oldest) continue;
    const double squared = squaredDistance(earlier.point, later.point);
    const bool shares = earlier.tick >= oldest && squared <= reach * reach;
    add(shares ? (earlier.point + later.point) * 0.5 : later.point, {vertex, shares, true, later.tick >= now});
    if (shares) widest = std::max(widest, squared);
    if (!shares && earlier.tick >= oldest) add(earlier.point, {.vertex = vertex, .hasEarlier = true});
  }
}

void SendingGrid::build(std::span<LastSendings> byVertex, const Plan& plan, Tick now, std::uint32_t firstRow,
                        const Sharing& sharing) {
  parts_.resize(sharing.parts);
  sharing.forEachPart(byVertex.size(), [&](std::size_t part, CausalOrder::Task vertices) {
    parts_[part].list(byVertex, vertices, plan, now);
  });
  Points& all = parts_.front();
  for (const Points& part : std::span(parts_).subspan(1)) {
    all.points.insert(all.points.end(), part.points.begin(), part.points.end());
    all.owners.insert(all.owners.end(), part.owners.begin(), part.owners.end());
    all.widest = std::max(all.widest, part.widest);
  }
  slack_ = std::sqrt(all.widest) / 2 * (1 + 1e-9);
  // Receivers have gone about as far as senders.
  grid_.build(all.points, reachIn(plan) + 2 * slack_);

  const std::vector<std::uint32_t>& order = grid_.order();
  byRank_.resize(order.size());
  rows_.resize(order.size());
  senders_.resize(order.size());
  std::uint32_t count = 0;
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    const Owner owner = byRank_[rank] = all.owners[order[rank]];
    rows_[rank] = firstRow + count;
    senders_[count] = {owner.vertex, static_cast<std::uint32_t>(rank)};
    count += static_cast<std::uint32_t>(owner.isAboutToSend);
  }
  senders_.resize(count);

  filed_.resize(order.size(), plan.scenario.network.space.dimensions() == 3);
  sharing.forEachPart(order.size(), [&](std::size_t /*part*/, CausalOrder::Task ranks) {
    for (std::size_t rank = ranks.begin; rank < ranks.end; ++rank) {
      if (constexpr std::size_t ahead = 16; rank + ahead < ranks.end)
        prefetch(&byVertex[byRank_[rank + ahead].vertex], 1);
      const Owner owner = byRank_[rank];
      LastSendings& both = byVertex[owner.vertex];
      Sending earlier = both[0];
      earlier.tick = owner.hasEarlier && owner.hasLater ? earlier.tick : never;
      // An earlier one that has a point to itself stands where a scan looks first.
      Sending later = both[owner.hasLater ? 1 : 0];
      if (owner.isAboutToSend) both[1].row = later.row = rows_[rank];
      filed_.put(rank, earlier, later);
    }
  });
}

}  // namespace shoal::sim
