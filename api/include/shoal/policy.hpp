#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <shoal/program.hpp>

namespace shoal {

namespace vm {
class Decider;
struct Hole;
}  // namespace vm

/// What `shoal train` learned for a hole. It never changes, copies are cheap, and devices and threads may share one.
class Policy {
 public:
  /// Each throws `shoal::Error` for a policy that is damaged, or newer than this library.
  static Policy parse(std::string_view json, const std::string& name = "policy.json");
  static Policy load(const std::string& path);

  /// The name of the hole that it was trained for: the first, if several were trained together.
  const std::string& hole() const;
  /// All the holes that it was trained for. Bind it to each of them in turn.
  std::vector<std::string> holes() const;

  /// Throws `shoal::Error`, naming the difference, unless it fits that hole of the program. Gives a warning for each
  /// param, for the bounds, and for the `period` between rounds, if it has changed since training.
  std::vector<Diagnostic> check(const Program& program, std::string_view hole, std::optional<double> period = {}) const;

  /// What one of `holes()` observed and chose when the policy was made. Throws `shoal::Error` for another name.
  HoleInfo info(std::string_view hole) const;
  /// What it makes of one decision's observations: the correction to each component of a continuous choice, or else a
  /// score for each action, of which the first highest is taken. A table gives 1 for its action and 0 for the others.
  /// Throws `shoal::Error` unless the observations fit `info(hole)`.
  std::vector<double> evaluate(std::string_view hole, std::span<const Value> observations) const;

  /// For Shoal's other libraries. Throws like `check`.
  std::shared_ptr<vm::Decider> deciderFor(const vm::Hole& hole) const;
  struct Contents;
  const std::shared_ptr<const Contents>& contents() const { return contents_; }

 private:
  explicit Policy(std::shared_ptr<const Contents> contents);

  std::shared_ptr<const Contents> contents_;
};

}  // namespace shoal
