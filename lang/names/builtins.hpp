#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace shoal::lang {

// clang-format off
enum class Builtin : std::uint8_t {
  Nbr, Rep, Share, Exchange, Mux, Self, Branch, AlignedOn, Spawn,
  MinHood, MaxHood, SumHood, MeanHood, CountHood, AnyHood, AllHood,
  MinHoodPlus, MaxHoodPlus, SumHoodPlus, MeanHoodPlus, CountHoodPlus, AnyHoodPlus, AllHoodPlus,
  Foldhood, FoldhoodPlus, MinHoodPlusBy, MaxHoodPlusBy,
  Mid, Time, DeltaTime, Position, Random, NbrId, NbrRange, NbrVector, NbrLag,
  Sense, Output, LastAction, Oracle, NbrOracle,
  Abs, Min, Max, Floor, Ceil, Round, Sqrt, Pow, Exp, Log, Sin, Cos, Tan, Atan2, IsFinite, IsNaN, Pi,
  Size, Contains, Get, Put, Remove, Keys, Values, Range, Take, Drop, Sort, Distinct, Map, Filter, Fold, ToString,
};
// clang-format on

struct BuiltinInfo {
  Builtin id;
  std::string_view name;
  std::string_view parameters;  ///< Separated by ", ". Only `sense` may be called without its last; `pi` is a num.
  bool readsDevice;             ///< So a constant cannot use it.
  std::string_view summary;     ///< One sentence, for `shoal doc`.
};

/// In the order of `Builtin`.
std::span<const BuiltinInfo> builtins();

inline const BuiltinInfo& info(Builtin builtin) { return builtins()[static_cast<std::size_t>(builtin)]; }

}  // namespace shoal::lang
