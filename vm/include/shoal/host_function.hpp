#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include <shoal/value.hpp>

namespace shoal {

/// A function of the host that .agg code can call. Given fields, it is called entry by entry. It runs on the thread
/// of the round; an exception, or a result of another type, fails that round.
struct HostFunction {
  std::string name;
  std::vector<Type> parameters;
  Type result;
  std::function<Value(std::span<const Value>)> call;
};

}  // namespace shoal
