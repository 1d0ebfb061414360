#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "sim/core/clock.hpp"

namespace shoal::sim {

/// Room for lists that are written one after another, and are dropped in about the same order. A page whose lists have
/// all been dropped is the next to be written, while it is still in the cache. Lists never move.
template <class Item>
class Pages {
 public:
  struct Page {
    std::vector<Item> items;
    std::size_t used = 0;
    std::size_t lists = 0;  ///< Those not yet dropped.
    Tick period = 0;
    const Pages* owner = nullptr;
  };

  Pages() = default;
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;

  /// Drops every list.
  void clear() { startPeriod(period_ + 2); }
  /// Drops all lists but those of the period before. Later ones belong to this period.
  void startPeriod(Tick period) {
    period_ = period;
    open_ = nullptr;
    free_.clear();
    for (const std::unique_ptr<Page>& page : pages_) {
      if (page->lists == 0 || page->period != period - 1) recycle(*page);
    }
  }

  /// Where the next list goes, if it has at most this many items.
  Item* room(std::size_t count) {
    if (open_ == nullptr || open_->used + count > open_->items.size()) [[unlikely]]
      turnPage(count);
    return open_->items.data() + open_->used;
  }
  /// Keeps so many items of the last `room` as a list.
  Page* keep(std::size_t count) {
    open_->used += count;
    ++open_->lists;
    return open_;
  }
  /// For a list of the period before. If another thread wrote it, it stays until its time is up.
  void drop(Page& page) {
    if (page.owner == this && --page.lists == 0 && &page != open_) recycle(page);
  }

 private:
  static constexpr std::size_t pageItems = 16384 / sizeof(Item);

  void recycle(Page& page) {
    page.used = page.lists = 0;
    free_.push_back(&page);
  }

  void turnPage(std::size_t count) {
    if (free_.empty()) recycle(*pages_.emplace_back(std::make_unique<Page>(Page{.owner = this})));
    open_ = free_.back();
    free_.pop_back();
    open_->period = period_;
    open_->items.resize(std::max({open_->items.size(), pageItems, 8 * count}));
  }

  std::vector<std::unique_ptr<Page>> pages_;
  std::vector<Page*> free_;
  Page* open_ = nullptr;
  Tick period_ = 0;
};

}  // namespace shoal::sim
