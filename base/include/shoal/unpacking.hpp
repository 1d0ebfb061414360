#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

// Hosts write `auto [range, x, y] = link`, which names every member, and so would not compile once there are more. A
// struct that has grown specialises `std::tuple_size` and `std::tuple_element` with these, and unpacks as it did.
namespace shoal {

template <auto... Members>
struct UnpacksInto : std::integral_constant<std::size_t, sizeof...(Members)> {
  static constexpr std::tuple unpacked{Members...};
};

template <std::size_t Index, class Struct>
  requires requires { std::tuple_size<std::remove_cvref_t<Struct>>::unpacked; }
constexpr auto&& get(Struct&& whole) {
  return std::forward<Struct>(whole).*std::get<Index>(std::tuple_size<std::remove_cvref_t<Struct>>::unpacked);
}

template <std::size_t Index, class Struct>
using UnpackedMember = std::remove_reference<decltype(shoal::get<Index>(std::declval<Struct>()))>;

// A structured binding looks for `get` in the namespace of its struct.
namespace sim {
using shoal::get;
}  // namespace sim

}  // namespace shoal
