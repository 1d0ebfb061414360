#include "cli/commands.hpp"

int main(int argc, char** argv) {
  using namespace shoal::cli;
  std::vector<CommandEntry> commands;
  commands.push_back(runCommand());
  commands.push_back(checkCommand());
  commands.push_back(replCommand());
  commands.push_back(docCommand());
  commands.push_back(trainCommand());
  commands.push_back(evalCommand());
  commands.push_back(sweepCommand());
  commands.push_back(policyShowCommand());
  commands.push_back(nodeCommand());
  commands.push_back(keygenCommand());
  commands.push_back(plotCommand());
  return dispatch(commands, argc, argv);
}
