#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <array>
#include <csignal>
#include <new>
#include <span>

#include "cli/frame/command.hpp"
#include "io/console.hpp"
#include "io/files.hpp"
#include "io/usage.hpp"

namespace shoal::cli {
namespace {

constexpr const char* exitStatuses =
    "Exit status: 0 on success, 1 for a fault in a program, scenario or data file, 2 for a wrong command line.";

void addOption(CLI::App& app, const Options::Option& option) {
  if (option.isFlag) {
    app.add_flag_callback(option.names, [read = option.read] { read(""); }, option.help);
    return;
  }
  const auto readAll = [option](const CLI::results_t& texts) {
    try {
      if (texts.size() > 1 && !option.isRepeatable) throw io::UsageError("it is given more than once");
      for (const std::string& text : texts) option.read(text);
    } catch (const io::UsageError& error) {
      throw io::UsageError(fmt::format("{}: {}", option.names.substr(option.names.find(',') + 1), error.what()));
    }
    return true;
  };
  CLI::Option* added = app.add_option(option.names, readAll, option.help)->required(option.isRequired);
  if (!option.value.empty()) added->option_text(option.value + (option.isRepeatable ? " ..." : ""));
  if (option.isRepeatable || !added->get_positional()) added->take_all();
  if (option.isRepeatable && added->get_positional()) added->expected(1, -1)->allow_extra_args();
}

CLI::App* addCommand(CLI::App& program, const CommandEntry& entry) {
  const std::string examples = "Examples:\n  " + CLI::detail::find_and_replace(entry.example, "\n", "\n  ");
  CLI::App* parent = &program;
  const std::size_t space = entry.name.find(' ');
  if (space != std::string::npos) {
    parent = program.add_subcommand(entry.name.substr(0, space),
                                    fmt::format("{}, as `shoal {}`", entry.summary, entry.name));
    parent->require_subcommand(1);
    parent->footer(examples);
  }
  CLI::App* app = parent->add_subcommand(entry.name.substr(space + 1), entry.summary);
  app->footer(examples);
  Options options;
  entry.command->declare(options);
  for (const Options::Option& option : options.all()) addOption(*app, option);
  return app;
}

/// The innermost command that the line has named so far.
const CLI::App& namedCommand(const CLI::App& app) {
  const auto named = app.get_subcommands();
  return named.empty() ? app : namedCommand(*named.front());
}

std::string fullName(const CLI::App& app) {
  return app.get_parent() == nullptr ? app.get_name() : fullName(*app.get_parent()) + ' ' + app.get_name();
}

/// An option that users expect of a command, and what does its job there.
struct Substitute {
  std::string_view typed;
  std::string_view needs;  ///< An option that shows the command to be one where this serves.
  std::string_view meant;
};

constexpr std::array<Substitute, 8> substitutes{{{"--duration", "--set", "--set duration=SECONDS"},
                                                 {"--param", "--set", "--set params.NAME=VALUE"},
                                                 {"--sensor", "--set", "--set sensors.NAME=VALUE"},
                                                 {"--episodes", "--resume", "--set learner.episodes=N"},
                                                 {"--episodes", "--policy", "--set evaluation.episodes=N"},
                                                 {"--policy", "--resume", "--from POLICY"},
                                                 {"--policy", "--bind", "--bind HOLE=FILE"},
                                                 {"-o", "--report", "--format csv > FILE"}}};

/// What was probably meant by a word that is none of the `known` commands and options.
std::optional<std::string> meantBy(const std::string& word, const std::vector<std::string>& known) {
  const auto has = [&](std::string_view name) { return std::ranges::find(known, name) != known.end(); };
  for (const Substitute& substitute : substitutes) {
    if (word == substitute.typed && has(substitute.needs)) return std::string(substitute.meant);
  }
  if (word == "help") return "--help";
  if (word.ends_with(".agg") && has("run")) return "shoal run " + word;
  if (word.ends_with(".toml") && has("--scenario")) return "-s " + word;
  if (word.ends_with(".json") && has("--policy")) return "--policy " + word;
  if (word.ends_with(".json") && has("show")) return "show " + word;
  return nearestWord(word, known);
}

/// Refuses the first word that `app` did not understand. A misspelling also explains what else is missing.
void refuseUnknownWords(const CLI::App& app) {
  std::vector<std::string> unknown = app.remaining();
  std::erase(unknown, "--");
  if (unknown.empty()) return;
  const std::string word = unknown.front().substr(0, unknown.front().find('='));
  const auto commands = app.get_subcommands({});
  std::vector<std::string> known;
  known.reserve(commands.size());
  for (const CLI::App* command : commands) known.push_back(command->get_name());
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
  }
  std::string message = fmt::format("unexpected argument `{}`", unknown.front());
  if (word.starts_with('-') || !commands.empty()) {
    message = fmt::format("unknown {} `{}`", word.starts_with('-') ? "option" : "command", word);
  }
  if (const auto meant = meantBy(word, known)) message += fmt::format("; did you mean `{}`?", *meant);
  throw io::UsageError(message);
}

/// CLI11 gives an option with no value the next word, whatever that is. So after an unset shell variable, as in
/// `--topic=$TOPIC --tls` or `--topic $TOPIC --tls`, it would silently drop `--tls`.
void refuseMissingValues(const CLI::App& app, std::span<const char* const> words) {
  const auto optionIn = [&](const std::string& word) {
    return word.starts_with('-') ? app.get_option_no_throw(word.substr(0, word.find('='))) : nullptr;
  };
  for (std::size_t at = 0; at < words.size() && std::string_view(words[at]) != "--"; ++at) {
    const std::string word = words[at];
    const CLI::Option* option = optionIn(word);
    if (option == nullptr) continue;
    const std::size_t sign = word.find('=');
    if (sign == word.size() - 1) throw io::UsageError(word.substr(0, sign) + ": the value is empty");
    const bool takesNext = sign == std::string::npos && option->get_items_expected_max() > 0;
    if (takesNext && ++at < words.size() && optionIn(words[at]) != nullptr) {
      throw io::UsageError(word + ": the value is missing");
    }
  }
}

/// Otherwise the first file or socket to be opened would take the place of a closed stream, and be written to.
void occupyClosedStreams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);
  }
}

int parseAndRun(CLI::App& program, const std::vector<CommandEntry>& commands, int argc, const char* const* argv) {
  std::vector<const CLI::App*> apps;
  apps.reserve(commands.size());
  for (const CommandEntry& entry : commands) apps.push_back(addCommand(program, entry));
  const std::span words(argv + 1, argv + argc);
  try {
    try {
      program.parse(argc, argv);
    } catch (...) {
      // A word that was swallowed explains whatever else is wrong.
      refuseMissingValues(namedCommand(program), words);
      throw;
    }
    refuseMissingValues(namedCommand(program), words);
  } catch (const CLI::CallForVersion& version) {
    io::print(std::string(version.what()) + '\n');
    return 0;
  } catch (const CLI::Success&) {
    const CLI::App& app = namedCommand(program);
    io::print(app.help(app.get_parent() == nullptr ? "" : fullName(*app.get_parent())));
    return 0;
  } catch (const CLI::ArgumentMismatch& error) {
    const std::string_view message = error.what();
    throw io::UsageError(fmt::format("{}: the value is missing", message.substr(0, message.find(':'))));
  } catch (const CLI::ParseError& error) {
    refuseUnknownWords(program);
    refuseUnknownWords(namedCommand(program));
    throw io::UsageError(error.what());
  }
  for (std::size_t index = 0; index < apps.size(); ++index) {
    if (apps[index]->parsed()) return commands[index].command->run();
  }
  io::tell(program.help());
  return exitUsage;
}

}  // namespace

int dispatch(const std::vector<CommandEntry>& commands, int argc, const char* const* argv) {
  // A failed write should return its error, so that a draft file is removed.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  occupyClosedStreams();
  io::protectFiles();

  CLI::App program("Shoal runs, checks and trains aggregate programs (.agg).", "shoal");
  program.set_help_flag("-h,--help", "Show this help");
  program.set_version_flag("--version", "shoal " SHOAL_VERSION, "Show the version");
  program.require_subcommand(0, 1);
  program.group("Commands");
  program.get_formatter()->label("SUBCOMMAND", "COMMAND");
  program.footer(fmt::format("Start with `shoal run examples/gradient.agg`. `shoal COMMAND --help` tells more.\n{}",
                             exitStatuses));
  try {
    return parseAndRun(program, commands, argc, argv);
  } catch (const io::UsageError& error) {
    io::tell(
        Diagnostic{.message = error.what(), .hint = fmt::format("see `{} --help`", fullName(namedCommand(program)))});
    return exitUsage;
  } catch (const io::PipeClosed&) {
    return exitPipeClosed;
  } catch (const Error& error) {
    io::tell(error.diagnostic());
  } catch (const std::bad_alloc&) {
    io::tell("error: out of memory\n");
  } catch (const std::exception& error) {
    io::tell(Diagnostic{.message = error.what()});
  }
  return exitFault;
}

}  // namespace shoal::cli
