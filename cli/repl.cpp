#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "cli/commands.hpp"
#include "cli/frame/console.hpp"
#include "cli/frame/inputs.hpp"
#include "cli/repl/shell.hpp"
#include "lang/syntax/parser.hpp"

namespace shoal::cli {
namespace {

std::string_view unindented(std::string_view line) {
  return line.substr(std::min(line.find_first_not_of(" \t"), line.size()));
}

bool isCommand(std::string_view line) {
  line = unindented(line);
  return line.size() > 1 && line[0] == ':' && std::isalpha(static_cast<unsigned char>(line[1])) != 0;
}

/// Gathers lines into whole inputs, gives them to the shell, and tells what went wrong.
class Dialogue {
 public:
  explicit Dialogue(repl::Shell& shell) : shell_(shell) {}

  bool awaitsMore() const { return unfinished_.has_value(); }
  bool hasFailed() const { return hasFailed_; }

  void feed(std::string line) {
    if (++lines_ == 1 && line.starts_with("\uFEFF")) line.erase(0, 3);
    if (isCommand(line)) finish();
    if (!awaitsMore() && continuesLast(line)) {
      shell_.retract();
    } else if (!awaitsMore()) {
      text_.clear();
      firstLine_ = lines_;
    }
    text_ += line + '\n';
    unfinished_.reset();
    lastFailed_ = false;
    try {
      shell_.execute(text_, firstLine_);
    } catch (const lang::IncompleteInput& error) {
      unfinished_ = error.diagnostic();
    } catch (const Error& error) {
      fail(error.diagnostic());
    } catch (const repl::Interrupted&) {
      tell("stopped\n");
    } catch (const std::bad_alloc&) {
      fail({.message = "out of memory"});
    } catch (const std::system_error& error) {
      fail({.message = error.what()});
    }
  }

  /// No more of the present input will come.
  void finish() {
    if (unfinished_) fail(*unfinished_);
    giveUp();
  }

  void giveUp() {
    unfinished_.reset();
    text_.clear();
  }

 private:
  /// The language lets a statement go on in a line that starts like this, though it looked complete.
  bool continuesLast(std::string_view line) const {
    line = unindented(line);
    if (text_.empty() || isCommand(text_)) return false;
    const auto starts = [&](std::string_view start) { return line.starts_with(start); };
    return line == "else" || std::ranges::any_of(std::array{"else ", "else{", ".", "&&", "||"}, starts) ||
           (starts("{") && lastFailed_);
  }

  void fail(const Diagnostic& diagnostic) {
    tell(diagnostic);
    hasFailed_ = lastFailed_ = true;
  }

  repl::Shell& shell_;
  std::string text_;
  std::size_t firstLine_ = 1;
  std::size_t lines_ = 0;
  std::optional<Diagnostic> unfinished_;  ///< What is wrong with `text_` if no more comes.
  bool lastFailed_ = false;
  bool hasFailed_ = false;
};

class Repl final : public Command {
 public:
  void declare(Options& options) override {
    options.add("PROGRAM", "", "An .agg file to start with", into(program_));
    scenario_.declare(options);
    options.flag("--strict", "Stop at the first error, with the exit status 1", strict_);
  }

  int run() override {
    repl::Shell shell(scenario_.load(), program_);
    const auto input = repl::openInput([&](std::string_view line) { return shell.complete(line); });
    if (repl::isInteractive()) print(shell.banner());
    Dialogue dialogue(shell);
    while (!shell.hasQuit() && !(strict_ && dialogue.hasFailed())) {
      try {
        std::optional<std::string> line = input->read(dialogue.awaitsMore() ? "  ...> " : "shoal> ");
        if (!line) break;
        dialogue.feed(*std::move(line));
      } catch (const repl::Interrupted&) {
        dialogue.giveUp();
      }
    }
    dialogue.finish();
    return strict_ && dialogue.hasFailed() ? exitFault : 0;
  }

 private:
  std::string program_;
  ScenarioOptions scenario_;
  bool strict_ = false;
};

}  // namespace

CommandEntry replCommand() {
  return {"repl", "Try ideas on a live network",
          "shoal repl\n"
          "shoal repl examples/gradient.agg --set network.columns=20\n"
          "shoal repl --strict < session.txt",
          std::make_unique<Repl>()};
}

}  // namespace shoal::cli
