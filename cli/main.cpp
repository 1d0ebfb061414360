#include "cli/commands.hpp"

int main(int argc, char** argv) {
  using namespace shoal::cli;
  std::vector<CommandEntry> commands;
  commands.push_back(runCommand());
  commands.push_back(checkCommand());
  commands.push_back(docCommand());
  return dispatch(commands, argc, argv);
}
