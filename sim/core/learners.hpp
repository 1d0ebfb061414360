#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "sim/core/clock.hpp"
#include "sim/models/layout.hpp"
#include "vm/hole.hpp"

namespace shoal::policy {
class DeviceLearner;
struct OnlinePlan;
}  // namespace shoal::policy

namespace shoal::sim {

struct World;

/// Gives each device the learner that a real one has, and is what their hole is bound to. A learner's message is real
/// bytes. It leaves with the device's own message, and reaches those whom that one reaches, at the same time.
class Learners final : public vm::Decider {
 public:
  Learners(const World& world, std::size_t hole, const std::shared_ptr<const policy::OnlinePlan>& plan);
  ~Learners() override;

  vm::Choice choose(const vm::Question& question) override;
  void learn(DeviceId device, bool firstRound, std::span<const vm::Step> steps,
             std::span<const std::uint64_t> reached) override;

  /// After a round whose message is sent. Returns the size of the learner's, or 0 if it has none.
  std::size_t update(Vertex vertex, Tick now, double time);
  /// For each device that the message of that round will reach. Returns whether the learner's goes with it.
  bool post(const World& world, Vertex to, Tick now);
  /// Like a node with a state file, a device that stops keeps what it has learned, and nothing else.
  void stop(Vertex vertex);

  std::size_t hole() const { return hole_; }
  std::string policy(Vertex vertex) const;

 private:
  using Bytes = std::shared_ptr<const std::vector<std::uint8_t>>;
  struct InTransit {
    Tick arrival = 0;
    double time = 0;
    Bytes bytes;
  };
  struct Member {
    std::unique_ptr<policy::DeviceLearner> learner;
    std::deque<InTransit> inbox;  ///< By arrival.
    std::uint32_t sent = 0;
  };

  static void deliver(Member& member, Tick now);

  std::size_t hole_;
  std::vector<Member> members_;  ///< By vertex.
  std::unordered_map<DeviceId, Vertex> vertices_;
  Bytes leaving_;
};

}  // namespace shoal::sim
