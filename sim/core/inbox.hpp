#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "sim/core/message_pool.hpp"
#include "vm/wire/same_record.hpp"

namespace shoal::sim {

/// Sorts entries by sender, where the first `sorted` are in order already.
template <class Entry>
[[gnu::always_inline]] inline void sortNewSenders(std::span<Entry> all, std::size_t sorted) {
  if (constexpr std::size_t few = 8; all.size() - sorted > few) {
    std::ranges::sort(all, {}, &Entry::from);
    return;
  }
  for (std::size_t i = sorted; i < all.size(); ++i) {
    const Entry entry = all[i];
    std::size_t at = i;
    for (; at > 0 && all[at - 1].from > entry.from; --at) all[at] = all[at - 1];
    all[at] = entry;
  }
}

/// The messages of one device. An `Entry` has the sender's index in `from`, and its `message` in the pool.
///
/// The first `held` entries are by rising id, one for each sender. The others came later or are still in transit, in
/// the order of sending: senders only append, and the owner sorts when it fires and has the inbox in its cache anyway.
/// It is aligned for the same reason as a `Device`.
template <class Entry>
struct alignas(32) Inbox {
  std::vector<Entry> entries;
  std::uint32_t held = 0;
  MessageNumber own = noMessage;  ///< The owner's latest record.

  /// Brings the held entries up to date with those sent until `newest`. Old ones are dropped last, so that a known
  /// sender's message takes the position of its previous one even if that has just expired, and only new senders need
  /// sorting. `entryOfSender` is scratch space, by index. It is not cleared between inboxes, so each use checks it.
  [[gnu::always_inline]] void receive(MessagePool& pool, std::span<std::uint32_t> entryOfSender, Tick newest,
                                      const auto& hasExpired) {
    const std::span<Entry> all = entries;
    const std::uint32_t known = held;
    for (std::uint32_t at = 0; at < known; ++at) entryOfSender[all[at].from] = at;

    std::uint32_t senders = known;
    std::size_t next = known;
    for (; next < all.size() && pool.headers[all[next].message].sentAt <= newest; ++next) {
      const Entry entry = all[next];
      // A new sender's entry goes after the others, and so replaces itself.
      all[senders] = entry;
      std::uint32_t at = std::min(entryOfSender[entry.from], senders);
      at += (senders - at) * static_cast<std::uint32_t>(all[at].from != entry.from);
      pool.release(all[at].message, at < senders);
      all[at] = entry;
      entryOfSender[entry.from] = at;
      senders += static_cast<std::uint32_t>(at == senders);
    }
    sortNewSenders(all.first(senders), known);

    std::uint32_t kept = 0;
    for (const Entry entry : all.first(senders)) {
      const bool expired = hasExpired(pool.headers[entry.message]);
      pool.release(entry.message, expired);
      all[kept] = entry;
      kept += static_cast<std::uint32_t>(!expired);
    }
    held = kept;
    entries.erase(entries.begin() + kept, entries.begin() + static_cast<std::ptrdiff_t>(next));
  }

  void discardSentBefore(MessagePool& pool, Tick time) {
    held = 0;
    std::erase_if(entries, [&](const Entry& entry) {
      const bool arrived = pool.headers[entry.message].sentAt < time;
      if (arrived) pool.release(entry.message);
      return arrived;
    });
  }

  /// Whether an entry that is not held yet is from a new neighbour, or differs from its sender's last.
  bool isNews(std::size_t position, const MessagePool& pool, const vm::Program& program) const {
    const Entry& entry = entries[position];
    while (position-- > 0) {
      if (entries[position].from != entry.from) continue;
      return !sameRecord(program, vm::Places::Sent, pool.records[entries[position].message],
                         pool.records[entry.message]);
    }
    return true;
  }
};

}  // namespace shoal::sim
