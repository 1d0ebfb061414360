// Highway includes this file once for each instruction set. Only its headers are used, so the choice is made here.

#include "sim/fast/scan.hpp"

#ifndef HWY_TARGET_INCLUDE
#define HWY_IS_DEBUG_BUILD 0
#ifdef __x86_64__
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL)
#else
#define HWY_COMPILE_ONLY_STATIC
#endif
#define HWY_TARGET_INCLUDE "sim/fast/scan.cpp"
#endif
#include <hwy/foreach_target.h>
// It must come after the one above.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace shoal::sim::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Nums = hn::CappedTag<double, scanPadding>;
using Wholes = hn::RebindToSigned<Nums>;
using Num = hn::Vec<Nums>;

/// Moves the chosen lanes to the point of a leg at their times, by the very operations of `Leg::at`.
template <bool HasHeights>
HWY_INLINE void placeOn(const Motion::Leg& leg, Num time, hn::Mask<Nums> chosen, Num& x, Num& y, Num& z) {
  const Nums nums;
  const Num gone = hn::Sub(time, hn::Set(nums, leg.since));
  x = hn::IfThenElse(chosen, hn::Add(hn::Set(nums, leg.origin.x), hn::Mul(hn::Set(nums, leg.velocity.x), gone)), x);
  y = hn::IfThenElse(chosen, hn::Add(hn::Set(nums, leg.origin.y), hn::Mul(hn::Set(nums, leg.velocity.y), gone)), y);
  if (!HasHeights) return;
  z = hn::IfThenElse(chosen, hn::Add(hn::Set(nums, leg.origin.z), hn::Mul(hn::Set(nums, leg.velocity.z), gone)), z);
}

template <class Tag, class Item>
HWY_INLINE hn::Vec<Tag> loadEither(Tag tag, hn::Mask<Tag> takesLater, const Item* earlier, const Item* later) {
  return hn::IfThenElse(takesLater, hn::LoadU(tag, later), hn::LoadU(tag, earlier));
}

/// `CompressStore` is slow on some processors.
template <class Tag, class Item>
HWY_INLINE void storeChosen(Tag tag, hn::Vec<Tag> values, hn::Mask<Tag> chosen, Item* to) {
  hn::StoreU(hn::Compress(values, chosen), tag, to);
}

/// One loop takes all the runs of all the listeners, since the processor could not guess where each ends.
template <bool HasHeights, bool TellsMore>
HWY_INLINE void scanIn(const Scan& scan, const Listening* batch, std::span<const Run> runs, const Found found) {
  const Nums nums;
  const Wholes wholes;
  const FiledSendings::Block* blocks = scan.sendings.blocks();
  const Num squaredReach = hn::Set(nums, scan.squaredReach);
  const auto oldMark = hn::Set(wholes, scan.marks[0]);
  const auto youngMark = hn::Set(wholes, scan.marks[1]);
  const auto everyLane = hn::Eq(hn::Zero(nums), hn::Zero(nums));
  std::size_t count = 0;
  std::size_t passed = 0;
  for (const Run* run = runs.data(); run != runs.data() + runs.size();) {
    const std::size_t rank = run->begin + passed;
    const std::size_t left = run->end - rank;
    const std::uint32_t listener = run->listener;
    const auto goesOn = static_cast<std::size_t>(left > hn::Lanes(nums));
    passed = (passed + hn::Lanes(nums)) & -goesOn;
    run += 1 - goesOn;

    const auto& [earlier, later] = blocks[rank / FiledSendings::blockRanks].sendings;
    const std::size_t at = rank % FiledSendings::blockRanks;
    const Listening& listening = batch[listener];
    const Trail& trail = listening.trail;
    const auto until = hn::Set(wholes, listening.until);
    const auto self = hn::Set(wholes, trail.index);
    const auto isLater = hn::Lt(hn::LoadU(wholes, &later.tick[at]), until);
    const auto takesLater = hn::RebindMask(nums, isLater);
    const auto tick = loadEither(wholes, isLater, &earlier.tick[at], &later.tick[at]);
    const auto key = loadEither(wholes, isLater, &earlier.key[at], &later.key[at]);
    const auto index = hn::And(key, hn::Set(wholes, 0xFFFF'FFFF));
    const Num time = loadEither(nums, takesLater, &earlier.time[at], &later.time[at]);

    // As `Trail::whenHearing`.
    Num x = hn::Zero(nums);
    Num y = x;
    Num z = x;
    placeOn<HasHeights>(*trail.present, time, everyLane, x, y, z);
    if (!trail.past.empty()) {
      for (std::size_t leg = trail.past.size(); leg-- > 0;) {
        placeOn<HasHeights>(trail.past[leg].leg, time, hn::Lt(time, hn::Set(nums, trail.past[leg].until)), x, y, z);
      }
      const auto isBefore =
          hn::RebindMask(nums, hn::And(hn::Eq(tick, hn::Set(wholes, trail.first->tick)), hn::Lt(index, self)));
      x = hn::IfThenElse(isBefore, hn::Set(nums, trail.first->point.x), x);
      y = hn::IfThenElse(isBefore, hn::Set(nums, trail.first->point.y), y);
      z = hn::IfThenElse(isBefore, hn::Set(nums, trail.first->point.z), z);
    }

    x = hn::Sub(loadEither(nums, takesLater, &earlier.x[at], &later.x[at]), x);
    y = hn::Sub(loadEither(nums, takesLater, &earlier.y[at], &later.y[at]), y);
    Num squared = hn::Add(hn::Mul(x, x), hn::Mul(y, y));
    if (HasHeights) {
      z = hn::Sub(loadEither(nums, takesLater, &earlier.z[at], &later.z[at]), z);
      squared = hn::Add(squared, hn::Mul(z, z));
    }
    const auto isLeftOut = hn::Or(hn::Eq(index, self), hn::Lt(tick, hn::Set(wholes, listening.from)));
    const auto isHeard = hn::And(hn::And(hn::Le(squared, squaredReach), hn::FirstN(nums, std::min(left, scanPadding))),
                                 hn::RebindMask(nums, hn::AndNot(isLeftOut, hn::Lt(tick, until))));
    const auto isKept = hn::RebindMask(wholes, isHeard);

    const auto mark = hn::IfThenElse(hn::Lt(tick, hn::Set(wholes, listening.young)), oldMark, youngMark);
    storeChosen(wholes, hn::Or(key, mark), isKept, found.keys + count);
    storeChosen(nums, squared, isHeard, found.ranges + count);
    if (TellsMore && found.vector[0] != nullptr) {
      storeChosen(nums, x, isHeard, found.vector[0] + count);
      storeChosen(nums, y, isHeard, found.vector[1] + count);
      if (HasHeights) storeChosen(nums, z, isHeard, found.vector[2] + count);
    }
    if (TellsMore && found.places != nullptr) {
      const auto ranks = hn::Iota(wholes, static_cast<std::int64_t>(rank));
      storeChosen(wholes, hn::Add(hn::Add(ranks, ranks), hn::IfThenElseZero(isLater, hn::Set(wholes, 1))), isKept,
                  found.places + count);
    }
    count += hn::CountTrue(nums, isHeard);
    found.ends[listener] = count;
  }
  // Roots are slow, so only those that were heard get one.
  for (std::size_t at = 0; at < count; at += hn::Lanes(nums)) {
    hn::StoreU(hn::Sqrt(hn::LoadU(nums, found.ranges + at)), nums, found.ranges + at);
  }
}

void scanRuns(const Scan& scan, std::span<const Listening> batch, std::span<const Run> runs, const Found& found) {
  if (scan.sendings.hasHeights()) return scanIn<true, true>(scan, batch.data(), runs, found);
  if (found.vector[0] != nullptr || found.places != nullptr)
    return scanIn<false, true>(scan, batch.data(), runs, found);
  scanIn<false, false>(scan, batch.data(), runs, found);
}

}  // namespace
}  // namespace shoal::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shoal::sim {

std::vector<Scanner> scanners() {
  std::vector<Scanner> all{HWY_STATIC_DISPATCH(scanRuns)};
#if HWY_TARGETS & HWY_AVX2
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") || !__builtin_cpu_supports("fma")) return all;
  all.push_back(N_AVX2::scanRuns);
#endif
#if HWY_TARGETS & HWY_AVX3
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw")) {
    all.push_back(N_AVX3::scanRuns);
  }
#endif
  return all;
}

}  // namespace shoal::sim
#endif
