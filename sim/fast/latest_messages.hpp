#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "sim/core/message_pool.hpp"

namespace shoal::sim {

/// The short cut for devices that sleep or keep silent. Over fixed links that neither lose nor delay, a device holds
/// each neighbour's latest message. So nothing need be posted: a round reads that message where it lies.
class LatestMessages {
 public:
  explicit LatestMessages(std::size_t devices) : latest_(devices), placeOfReplaced_(devices), hearsSince_(devices) {}

  /// The device loses all that has reached it.
  void forget(Vertex vertex, Tick now) { hearsSince_[vertex] = now; }

  void send(World& world, MessagePool& pool, Vertex vertex, MessageNumber message) {
    MessagePool::Header& header = pool.headers[message];
    ++header.references;
    if (header.sentAt != lastTick_) {
      for (const Sent& old : replaced_) pool.release(old.message);
      replaced_.clear();
      lastTick_ = header.sentAt;
    }
    placeOfReplaced_[vertex] = static_cast<std::uint32_t>(replaced_.size());
    replaced_.push_back(std::exchange(latest_[vertex], {header.sentAt, message, header.lifetime}));
    if (!world.plan->countsReceived) return;
    const FirstLinks& links = world.topology.firstLinks();
    for (std::size_t link = links.start[vertex]; link < links.start[vertex + 1]; ++link) {
      world.pacing->chargeReceiver(world, links.to[link], header.sentAt);
    }
  }

  /// Visits the messages that a round of this device sees, by rising id. They have no vectors.
  [[gnu::always_inline]] void forEachHeld(const World& world, const MessagePool& pool, Vertex vertex, Tick now,
                                          const auto& visit) const {
    const FirstLinks& links = world.topology.firstLinks();
    const Tick since = hearsSince_[vertex];
    const Tick surelyHeld = std::max(since, now - world.plan->retain);
    // Copies, which the compiler knows that `visit` cannot change.
    const Sent* latest = latest_.data();
    const vm::Cell* length = links.lengths.data() + links.start[vertex];
    const vm::Cell* records = pool.records[0];
    const std::size_t width = pool.records.width();
    const auto usualAges = static_cast<std::uint64_t>(now - surelyHeld);
    for (const Vertex from :
         std::span(links.to).subspan(links.start[vertex], links.start[vertex + 1] - links.start[vertex])) {
      const double range = length++->num;
      const Sent* sent = &latest[from];
      // One unsigned comparison finds both the messages that may have expired and those of this very tick.
      if (static_cast<std::uint64_t>(sent->at - surelyHeld) >= usualAges) [[unlikely]] {
        // A round does not see a message of its own tick.
        if (sent->at == now && now == lastTick_) sent = &replaced_[placeOfReplaced_[from]];
        if (sent->at < surelyHeld && (sent->at < since || Pacing::expiry(*world.plan, sent->at, sent->lifetime) < now))
          continue;
      }
      visit(Message{.from = from,
                    .sentAt = sent->at,
                    .range = range,
                    .record = records + sent->message * width,
                    .lifetime = sent->lifetime});
    }
  }

  /// In a network that does not fit in the cache, waiting for memory would take longer than the rounds. What a round
  /// reads is three pointers deep, so each step is asked for a few rounds before the next.
  [[gnu::always_inline]] void prefetchFor(const World& world, const MessagePool& pool, const RoundQueue& queue) const {
    const FirstLinks& links = world.topology.firstLinks();
    if (const DueRound* next = queue.peek(6)) {
      prefetch(&links.start[next->vertex], 2);
      prefetch(&latest_[next->vertex], 1);
      prefetch(&hearsSince_[next->vertex], 1);
    }
    if (const DueRound* next = queue.peek(4)) {
      prefetch(links.to.data(), 17, links.start[next->vertex]);
      prefetch(links.lengths.data(), 16, links.start[next->vertex]);
      prefetch(&pool.headers[latest_[next->vertex].message], 1);
      prefetch(pool.records[latest_[next->vertex].message], 1);
    }
    if (const DueRound* next = queue.peek(2); next != nullptr && latest_.size() > mostCached) {
      for (std::size_t link = links.start[next->vertex]; link < links.start[next->vertex + 1]; ++link) {
        prefetch(&latest_[links.to[link]], 1);
      }
    }
    if (const DueRound* next = queue.peek(0)) {
      for (std::size_t link = links.start[next->vertex]; link < links.start[next->vertex + 1]; ++link) {
        prefetch(pool.records[latest_[links.to[link]].message], 1);
      }
    }
  }

 private:
  /// With up to this many devices, `latest_` stays in the cache.
  static constexpr std::size_t mostCached = 20'000;

  struct Sent {
    Tick at = never;
    MessageNumber message = noMessage;
    float lifetime = 0;
  };

  // By vertex.
  std::vector<Sent> latest_;
  std::vector<std::uint32_t> placeOfReplaced_;
  std::vector<Tick> hearsSince_;
  /// What the messages of the last tick have replaced. Later rounds get these records, while they are still cached.
  std::vector<Sent> replaced_;
  Tick lastTick_ = never;
};

}  // namespace shoal::sim
