#include "cli/command.h"

#include <algorithm>
#include <tuple>

namespace kloupe::cli {
namespace {

std::vector<CommandInfo> &registry() {
  static std::vector<CommandInfo> commands;
  return commands;
}

} // namespace

ArgumentSpec &Arguments::option(std::string names, std::string valueName,
                                ArgumentSpec::Target target, std::string help) {
  specs.push_back({std::move(names), std::move(valueName), std::move(help), target});
  return specs.back();
}

ArgumentSpec &Arguments::positional(std::string name, ArgumentSpec::Target target,
                                    std::string help) {
  return option(std::move(name), "", target, std::move(help)).required();
}

ArgumentSpec &Arguments::flag(std::string names, bool *target, std::string help) {
  return option(std::move(names), "", target, std::move(help));
}

ArgumentSpec &Arguments::json(bool *target) {
  return flag("--json", target, "Print the result as one JSON object");
}

ArgumentSpec &Arguments::output(std::string *target) {
  return option("-o,--output", "FILE", target, "Write to this file instead of standard output");
}

const std::vector<CommandInfo> &allCommands() { return registry(); }

void registerCommand(CommandInfo info) {
  auto before = [](const CommandInfo &a, const CommandInfo &b) {
    return std::tie(a.group, a.name) < std::tie(b.group, b.name);
  };
  auto place = std::ranges::upper_bound(registry(), info, before);
  registry().insert(place, std::move(info));
}

} // namespace kloupe::cli
