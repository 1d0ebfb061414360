// [vary]: a draw is written into the settings, as `--set` would, and they are read again.

#include "sim/scenario/variation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "sim/models/randomness.hpp"

namespace shoal::sim {
namespace {

constexpr std::size_t maxVariedKeys = 256;
/// To check a choice, the whole scenario is read again. So any after these are checked only when they are drawn.
constexpr std::size_t mostChoicesChecked = 8;

struct VariedKey {
  std::string key;
  io::Setting values;  ///< The bounds, or the choices.
  bool isUniform = false;
  /// What `--set`, a sweep or an experiment gives this key, or keys within it. That is what the user wants.
  std::vector<std::pair<std::string, io::Setting>> overrides;

  bool isPinned() const { return !overrides.empty() && overrides.front().first == key; }

  /// `share` is in [0, 1).
  io::Setting at(double share) const {
    const std::span<const io::Setting> items = values.items();
    if (isUniform) return values.withNum(std::lerp(items[0].num(), items[1].num(), share));
    return items[static_cast<std::size_t>(share * static_cast<double>(items.size()))];
  }
};

VariedKey readVariedKey(const std::string& key, const io::Setting& table) {
  if (table.kind() != io::Setting::Kind::Table || table.entries().size() != 1) {
    table.fail(fmt::format("`{}` needs one way to be drawn", key),
               "write `{ uniform = [low, high] }` or `{ choice = [a, b, …] }`");
  }
  table.allow({"uniform", "choice"});
  const std::string section = key.substr(0, key.find('.'));
  if (section == "seed" || section == "vary" || section == "limits" || key == "params" || key == "metrics")
    throw Error(fmt::format("`{}` cannot vary", key), table.keyLocation());
  const io::Setting& values = table.entries().front();
  const bool isUniform = values.key() == "uniform";
  if (isUniform && (values.items().size() != 2 || values.items()[0].num() > values.items()[1].num()))
    values.fail("`uniform` is written as [low, high]");
  if (values.items().empty()) values.fail("there is nothing to choose from");
  return {key, values, isUniform};
}

/// A key without quotes, such as `network.loss`, is a table within a table.
void collectVariedKeys(const io::Setting& table, const std::string& prefix, std::vector<VariedKey>& keys) {
  const auto isTable = [](const io::Setting& setting) { return setting.kind() == io::Setting::Kind::Table; };
  for (const io::Setting& entry : table.entries()) {
    const std::string key = prefix + entry.key();
    if (isTable(entry) && std::ranges::any_of(entry.entries(), isTable)) {
      collectVariedKeys(entry, key + '.', keys);
      continue;
    }
    std::erase_if(keys, [&](const VariedKey& earlier) { return earlier.key == key; });
    keys.push_back(readVariedKey(key, entry));
    if (keys.size() > maxVariedKeys)
      throw Error(fmt::format("more keys vary than the limit of {}", maxVariedKeys), entry.keyLocation());
  }
}

void collectOverrides(const io::Setting& given, const std::string& path, const io::Setting& root, VariedKey& varied) {
  const Location place = given.location();
  const bool isTable = given.kind() == io::Setting::Kind::Table;
  // `--set a.b=1` may have made the table `a` on its way, which then stands where its key does.
  const bool isWhole = !isTable || place.column != given.keyLocation().column;
  if (isWhole && place.file != root.location().file &&
      (place.file == "--set" || varied.values.location().file != "--set")) {
    varied.overrides.emplace_back(path, given);
  } else if (isTable) {
    for (const io::Setting& entry : given.entries())
      collectOverrides(entry, path + '.' + io::tomlKey(entry.key()), root, varied);
  } else if (given.kind() == io::Setting::Kind::Array) {
    for (std::size_t item = 0; item < given.items().size(); ++item)
      collectOverrides(given.items()[item], fmt::format("{}.{}", path, item), root, varied);
  }
}

struct Variation {
  io::Setting settings;  ///< Without `[vary]`.
  std::vector<VariedKey> keys;
  Scenario (*read)(const io::Setting&) = nullptr;

  Scenario readWith(const std::function<double(const VariedKey&)>& shareOf, const std::string& occasion) const {
    io::Setting chosen = settings;
    std::vector<std::string> drawn;
    try {
      for (const VariedKey& varied : keys) {
        const io::Setting value = varied.at(shareOf(varied));
        drawn.push_back(varied.key + '=' + value.toString());
        chosen.set(varied.key, value);
        for (const auto& [path, given] : varied.overrides) chosen.set(path, given);
      }
      Scenario scenario = read(chosen);
      scenario.drawn = std::move(drawn);
      return scenario;
    } catch (const Error& error) {
      Diagnostic fault = error.diagnostic();
      fault.notes.push_back({.message = fmt::format("{} {}", occasion, fmt::join(drawn, ", "))});
      throw Error(std::move(fault));
    }
  }

  /// Each key has a stream of its own, so adding one leaves the draws of the others.
  Scenario draw(std::uint64_t seed) const {
    const auto shareOf = [&](const VariedKey& varied) {
      return uniform(mixText(streamKey(seed, Purpose::Vary), varied.key));
    };
    Scenario scenario = readWith(shareOf, fmt::format("the seed {} draws", seed));
    scenario.seed = scenario.drawnFor = seed;
    return scenario;
  }

  /// A value that only some seeds draw should not wait for them to be refused, hours into a training.
  void checkExtremes() const {
    std::size_t tries = 0;
    for (const VariedKey& varied : keys) tries = std::max(tries, varied.values.items().size());
    for (std::size_t turn = 0; turn < std::min(tries, mostChoicesChecked); ++turn) {
      const auto shareOf = [&](const VariedKey& varied) {
        const std::size_t count = varied.values.items().size();
        if (varied.isUniform) return turn % 2 == 0 ? 1e-6 : 1 - 1e-6;
        return (static_cast<double>(turn % count) + 0.5) / static_cast<double>(count);
      };
      readWith(shareOf, "[vary] can draw");
    }
  }
};

}  // namespace

Scenario readVaried(const io::Setting& root, Scenario (*read)(const io::Setting&)) {
  auto variation = std::make_shared<Variation>(Variation{.settings = root, .read = read});
  variation->settings.erase("vary");
  collectVariedKeys(root.table("vary"), "", variation->keys);
  for (VariedKey& varied : variation->keys) {
    if (const io::Setting* given = root.findPath(varied.key)) collectOverrides(*given, varied.key, root, varied);
  }
  std::erase_if(variation->keys, std::mem_fn(&VariedKey::isPinned));
  if (variation->keys.empty()) return read(variation->settings);
  Scenario scenario = variation->draw(root.wholeOr("seed", Scenario().seed));
  variation->checkExtremes();
  scenario.draw = [variation](std::uint64_t seed) { return variation->draw(seed); };
  return scenario;
}

void amend(Scenario& scenario, const std::function<void(Scenario&)>& change) {
  change(scenario);
  if (!scenario.draw) return;
  scenario.draw = [draw = std::move(scenario.draw), change](std::uint64_t seed) {
    Scenario drawn = draw(seed);
    change(drawn);
    return drawn;
  };
}

bool Scenario::varies(std::string_view key) const {
  return std::ranges::any_of(drawn, [&](std::string_view assignment) {
    return assignment.starts_with(key) && (assignment[key.size()] == '=' || assignment[key.size()] == '.');
  });
}

Scenario Scenario::withSeed(std::uint64_t other) const {
  Scenario result = !draw || drawnFor == other ? *this : draw(other);
  result.seed = other;
  result.draw = draw;
  // Tools and hosts set these after loading.
  const auto isDrawn = [&](const NamedValue& param) { return varies("params." + param.name); };
  std::erase_if(result.params, std::not_fn(isDrawn));
  std::ranges::remove_copy_if(params, std::back_inserter(result.params), isDrawn);
  if (!varies("duration")) result.duration = duration;
  result.limits = limits;
  return result;
}

}  // namespace shoal::sim
