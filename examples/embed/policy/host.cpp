// Deploys a trained policy on three devices, and rebinds their hole while they run.
// Run it from this folder. It fails unless the policy recovers sooner than the plain gradient.
#include <array>
#include <cstdio>
#include <vector>

#include <shoal/shoal.hpp>

namespace {

constexpr std::array<double, 2> ranges{1, 60};
constexpr int patience = 200;

class Row {
 public:
  explicit Row(const shoal::Program& program) {
    for (shoal::DeviceId id = 0; id < 3; ++id) devices_.emplace_back(program, id);
    devices_[2].setSensor("source", true);
  }

  /// To an action's name, a policy or a callback.
  template <typename Choice>
  void bind(const Choice& choice) {
    for (shoal::Device& device : devices_) device.bind("rise", choice);
  }

  /// Turns the near source on and off, and counts the rounds until the distances are those to the far one.
  int recover() {
    devices_[0].setSensor("source", true);
    for (int i = 0; i < 5; ++i) round();
    devices_[0].setSensor("source", false);
    int rounds = 0;
    for (; rounds < patience && (devices_[0].result() != 61 || devices_[1].result() != 60); ++rounds) round();
    return rounds;
  }

 private:
  void round() {
    time_ += 1;
    for (std::size_t i = 0; i < devices_.size(); ++i) {
      devices_[i].run(time_);
      if (i > 0) devices_[i - 1].receive(devices_[i].message(), time_, {.range = ranges[i - 1]});
      if (i < ranges.size()) devices_[i + 1].receive(devices_[i].message(), time_, {.range = ranges[i]});
    }
  }

  std::vector<shoal::Device> devices_;
  double time_ = 0;
};

}  // namespace

int main() try {
  Row row(shoal::Program::compileFile("rise.agg"));

  row.bind(shoal::Policy::load("rise.json"));
  const int learned = row.recover();
  row.bind("follow");
  const int plain = row.recover();

  std::printf("rounds to recover: %d with the policy, %d without\n", learned, plain);
  return learned < plain && plain < patience ? 0 : 1;
} catch (const shoal::Error& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
