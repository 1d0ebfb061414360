#include "cli/commands.hpp"
#include "cli/frame/outputs.hpp"
#include "io/console.hpp"
#include "io/files.hpp"
#include "tools/report/policy_view.hpp"

namespace shoal::cli {
namespace {

class PolicyShow final : public Command {
 public:
  void declare(Options& options) override {
    options.argument("FILE", "A policy, as `shoal train` writes it", file_);
    declareFormat(options, format_);
    options.add("--report", "FILE.html", "Write a page, with plots of what a network does",
                reportInto(report_, {".html"}));
  }

  int run() override {
    if (!report_.empty()) io::checkWritable(report_);
    const auto policies = policy::parsePolicies(io::readText(file_, policy::maxPolicyBytes, "policy"), file_);
    if (!report_.empty()) {
      report::Page page(std::filesystem::path(file_).filename().string(), {});
      report::addPolicies(page, policies);
      io::writeFile(report_, page.html());
    }
    if (format_ == "table") io::print(report::policyText(policies));
    if (format_ == "csv") io::print(report::policyCsv(policies, file_));
    if (format_ == "json") io::print(report::policyJson(policies));
    return 0;
  }

 private:
  std::string file_;
  std::string format_ = "table";
  std::string report_;
};

}  // namespace

CommandEntry policyShowCommand() {
  return {"policy show", "Tell what a policy does",
          "shoal policy show policy.json\nshoal policy show network.json --report network.html",
          std::make_unique<PolicyShow>()};
}

}  // namespace shoal::cli
