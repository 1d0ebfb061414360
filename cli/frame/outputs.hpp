#pragma once

#include <string>
#include <vector>

#include "cli/frame/command.hpp"

namespace shoal::cli {

/// For the name of a file that is written in a `format`, such as ".csv". It refuses a name that claims another format,
/// since other programs would misread the file.
Options::Reader outputInto(std::string& target, const std::string& format);

/// For the name of a report. It refuses every extension but these, so that a slip cannot overwrite a source file.
Options::Reader reportInto(std::string& target, const std::vector<std::string>& formats);

/// `--format`, for a command that prints its results.
void declareFormat(Options& options, std::string& format);

}  // namespace shoal::cli
