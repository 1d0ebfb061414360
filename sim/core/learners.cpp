#include "sim/core/learners.hpp"

#include "api/lookup.hpp"
#include "api/online/planning.hpp"
#include "api/parts.hpp"
#include "policy/learners/online/device_learner.hpp"
#include "sim/core/engine.hpp"

namespace shoal::sim {

Learners::Learners(const World& world, std::size_t hole, const std::shared_ptr<const policy::OnlinePlan>& plan)
    : hole_(hole), members_(world.devices.size()) {
  for (Vertex vertex = 0; vertex < members_.size(); ++vertex) {
    const DeviceId id = vm::idOf(world.devices[vertex].id);
    members_[vertex].learner = std::make_unique<policy::DeviceLearner>(plan, id, world.seed);
    vertices_[id] = vertex;
  }
}

Learners::~Learners() = default;

vm::Choice Learners::choose(const vm::Question& question) {
  return members_[vertices_.at(question.device)].learner->choose(question);
}

void Learners::learn(DeviceId device, bool firstRound, std::span<const vm::Step> steps,
                     std::span<const std::uint64_t> reached) {
  members_[vertices_.at(device)].learner->learn(device, firstRound, steps, reached);
}

void Learners::deliver(Member& member, Tick now) {
  for (; !member.inbox.empty() && member.inbox.front().arrival <= now; member.inbox.pop_front()) {
    member.learner->receive(*member.inbox.front().bytes, member.inbox.front().time);
  }
}

std::size_t Learners::update(Vertex vertex, Tick now, double time) {
  Member& member = members_[vertex];
  deliver(member, now);
  const std::span<const std::uint8_t> message = member.learner->update(time, {.sequence = ++member.sent});
  leaving_ = message.empty() ? nullptr : std::make_shared<std::vector<std::uint8_t>>(message.begin(), message.end());
  return message.size();
}

bool Learners::post(const World& world, Vertex to, Tick now) {
  if (!leaving_ || !world.devices[to].alive) return leaving_ != nullptr;
  // A long sleep must not let the messages pile up.
  deliver(members_[to], now);
  members_[to].inbox.push_back({now + world.plan->transit, world.plan->clock.time(now + world.plan->delay), leaving_});
  return true;
}

void Learners::stop(Vertex vertex) {
  members_[vertex].inbox.clear();
  members_[vertex].learner->restart();
}

std::string Learners::policy(Vertex vertex) const { return members_[vertex].learner->policy(); }

void Engine::learn(std::size_t hole, const std::shared_ptr<const policy::OnlinePlan>& plan) {
  if (world_.learners && world_.learners->hole() != hole) throw Error("simulated devices learn one hole at a time");
  if (!world_.rollout.holders.empty()) throw Error("simulated devices cannot learn in a scenario that has updates");
  auto learners = std::make_shared<Learners>(world_, hole, plan);
  // The plain engine's paced rounds come one by one in the order of their times, and tell of each message.
  if (!world_.pacing) world_.pacing.emplace(world_);
  usePlainDelivery();
  bind(hole, learners);
  world_.learners = std::move(learners);
}

void Simulation::learn(std::string_view hole, const OnlineOptions& options, const Policy* start) {
  const std::size_t index = api::holeIndex(program(), hole);
  const vm::Hole& found = program().holes[index];
  const auto first = start != nullptr ? api::policyFor(*start, found) : api::shippedPolicy(found);
  engine_->learn(index, api::planLearning(program(), index, first.get(), options, scenario().rounds.period));
}

std::string Simulation::learnedPolicy(std::size_t index) const {
  const World& world = engine_->world();
  if (!world.learners) throw Error("the devices of this simulation do not learn");
  return world.learners->policy(world.vertices.at(index));
}

}  // namespace shoal::sim
