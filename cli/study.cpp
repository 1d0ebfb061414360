#include <fmt/core.h>

#include <shoal/report.hpp>
#include <shoal/study.hpp>

#include "cli/commands.hpp"
#include "cli/frame/experiments.hpp"
#include "cli/frame/inputs.hpp"
#include "cli/frame/outputs.hpp"
#include "io/columns.hpp"
#include "io/files.hpp"
#include "io/usage.hpp"

namespace shoal::cli {
namespace {

/// Reads `KEY=A,B,…`. A comma within brackets or quotes belongs to its value.
learn::StudyPlan::Axis parseStudyAxis(const std::string& text) {
  const std::size_t sign = text.find('=');
  if (sign == 0 || sign == std::string::npos) {
    throw io::UsageError(fmt::format("expected KEY=VALUE,VALUE,…, found `{}`", text));
  }
  learn::StudyPlan::Axis axis{text.substr(0, sign), {""}};
  int depth = 0;
  char quote = 0;
  bool escaped = false;
  for (const char byte : text.substr(sign + 1)) {
    if (quote != 0) {
      if (byte == quote && !escaped) quote = 0;
      escaped = quote == '"' && byte == '\\' && !escaped;
    } else if (byte == '"' || byte == '\'') {
      quote = byte;
    } else if (byte == ',' && depth == 0) {
      axis.values.emplace_back();
      continue;
    } else {
      depth += static_cast<int>(byte == '(' || byte == '[' || byte == '{') -
               static_cast<int>(byte == ')' || byte == ']' || byte == '}');
    }
    axis.values.back() += byte;
  }
  if (depth != 0 || quote != 0) throw io::UsageError(fmt::format("brackets or quotes do not pair in `{}`", text));
  for (std::string& value : axis.values) {
    value.erase(value.find_last_not_of(' ') + 1).erase(0, value.find_first_not_of(' '));
    if (value.empty()) throw io::UsageError(fmt::format("a value is empty in `{}`", text));
  }
  return axis;
}

std::string studySummary(const learn::Study& study, std::size_t seeds) {
  constexpr std::size_t mostShown = 40;
  std::vector<std::vector<std::string>> rows(1);
  for (const std::string& key : study.keys) rows[0].push_back(printable(key));
  for (const std::string& metric : study.metrics) rows[0].insert(rows[0].end(), {printable(metric), "95% interval"});
  for (const auto& setting : std::span(study.settings).first(std::min(study.settings.size(), mostShown))) {
    std::vector<std::string>& row = rows.emplace_back();
    for (const std::string& value : setting.values) row.push_back(printable(value));
    for (std::size_t metric = 0; metric < study.metrics.size(); ++metric) {
      const learn::Estimate mean = study.mean(setting, setting.times.size() - 1, metric);
      row.insert(row.end(), {io::shortNum(mean.value, 4), intervalText(mean, 4)});
    }
  }
  const std::size_t more = study.settings.size() + 1 - rows.size();
  return fmt::format("{} by {}{}; the means at the end\n\n{}{}", io::counted(study.settings.size(), "setting"),
                     io::counted(seeds, "seed"),
                     study.reused > 0 ? fmt::format(" ({} already finished)", io::counted(study.reused, "run")) : "",
                     io::alignColumns(rows, "r"), more > 0 ? "… and " + io::counted(more, "more setting") + '\n' : "");
}

class StudyCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.argument("PROGRAM", "An .agg file", program_);
    scenario_.declareWithoutSeed(options);
    declareBindings(options, bindings_);
    options.add("--seeds", "N", "Run each setting with the seeds 1 to N (default: 10)",
                wholeInto(seeds_, 1, learn::maxStudyRuns));
    options
        .add("--sweep", "KEY=A,B", "Try each of these values for a key of the scenario, or for bind.HOLE",
             [this](const std::string& text) { plan_.sweep.push_back(parseStudyAxis(text)); })
        .repeatable();
    options.add("--every", "SECONDS", "Sample on the way, and not only at the end", positiveInto(plan_.every));
    options.add("-o,--output", "FILE.csv", "Write the table: a row for each run and sample",
                outputInto(output_, ".csv"));
    options.add("--runs", "FOLDER", "Keep finished runs here, and skip those that it holds (default: FILE.csv.runs)",
                into(folder_));
    options.add("--report", "FILE.html", "Write a page with each metric's mean in its 95% band",
                reportInto(report_, {".html"}));
    options.add("--format", "FORMAT", "What to print: table (a summary, the default), csv, json or none",
                choiceInto(format_, {"table", "csv", "json", "none"}));
    declareThreads(options, threads_);
  }

  int run() override {
    completePlan();
    if (folder_.empty() && !output_.empty() && !io::isStream(output_)) folder_ = output_ + ".runs";
    const auto checkOutputs = [this] {
      for (const std::string& file : {output_, report_}) {
        if (!file.empty()) io::checkWritable(file);
      }
    };
    tools::ConsoleMonitor monitor;
    io::catchInterrupts();
    const std::optional<learn::Study> study = learn::study(plan_, {.folder = folder_,
                                                                   .threads = threads_,
                                                                   .monitor = monitor.hooks(),
                                                                   .stop = io::interrupted,
                                                                   .joinCluster = true,
                                                                   .beforeRuns = checkOutputs});
    monitor.clear();
    if (!study && !io::interrupted()) return 0;
    if (!study) {
      io::tell(folder_.empty() ? "stopped\n" : "stopped; run the same command to go on\n");
      return exitInterrupted;
    }

    if (!output_.empty()) io::writeFile(output_, study->csv());
    if (!report_.empty()) io::writeFile(report_, report::studyReport(plan_, *study));
    if (format_ == "csv") io::print(study->csv());
    if (format_ == "json") io::print(study->json());
    if (format_ == "table" && (output_.empty() || !io::isStream(output_))) io::print(studySummary(*study, plan_.seeds));
    return 0;
  }

 private:
  void completePlan() {
    if (program_.ends_with(".toml") && scenario_.file.empty()) {
      throw io::UsageError("a study takes a program and then its scenario, as in `PROGRAM.agg -s SCENARIO.toml`");
    }
    plan_.program = program_;
    plan_.scenario = scenario_.file;
    plan_.overrides = scenario_.overrides;
    plan_.seeds = seeds_.value_or(plan_.seeds);
    for (const std::string& binding : bindings_) {
      const std::size_t sign = binding.find('=');
      plan_.bindings.push_back(
          {.hole = binding.substr(0, sign), .action = binding.substr(sign + 1), .origin = {.file = "--bind"}});
    }
  }

  learn::StudyPlan plan_;
  std::string program_;
  ScenarioOptions scenario_;
  std::vector<std::string> bindings_;
  std::optional<std::uint64_t> seeds_;
  std::string output_;
  std::string folder_;
  std::string report_;
  std::string format_ = "table";
  unsigned threads_ = 0;
};

}  // namespace

CommandEntry studyCommand() {
  return {"study", "Run a program over many seeds and settings, on all cores or under mpirun",
          "shoal study program.agg -s scenario.toml --seeds 20 --every 1 -o results.csv --report results.html\n"
          "shoal study program.agg -s scenario.toml --sweep network.loss=0,0.1,0.3 --sweep params.grain=2,4",
          std::make_unique<StudyCommand>()};
}

}  // namespace shoal::cli
