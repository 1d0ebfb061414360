#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <shoal/learning.hpp>

namespace shoal::learn {

/// What came of one setting.
struct Finding {
  std::string digest;  ///< Of all that went into it. It names the files, so they serve any grid that has the setting.
  std::vector<std::string> scenarios;
  Sweep::Setting figures;    ///< Without the values of the keys.
  std::string policyDigest;  ///< Of the policy's text; empty if nothing was trained.
};

/// The finding on one line, then its policy's text, if it has one.
std::string packFinding(const Finding& finding, const std::string& policy);

/// A sweep's folder: `settings/` and `policies/` with a file for each finished setting, `results.csv` and `best.json`.
class SweepStore {
 public:
  explicit SweepStore(std::filesystem::path folder);

  /// Nothing for a setting that is not finished. A damaged file counts as none, with a warning.
  std::optional<Finding> load(const std::string& digest, const Monitor& monitor) const;
  Finding save(const std::string& digest, const std::string& packed) const;
  void saveSummary(const Sweep& sweep) const;

 private:
  std::filesystem::path findingFile(const std::string& digest) const;

  std::filesystem::path folder_;
};

}  // namespace shoal::learn
