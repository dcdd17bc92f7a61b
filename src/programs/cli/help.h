// --help, made from the commands' declarations.
#pragma once

#include "cli/command.h"

#include <string_view>

namespace kloupe::cli {

std::string_view groupTitle(Group group);
/// "kloupe disasm [OPTIONS] FILE".
std::string usageLine(const CommandInfo &command, const Arguments &arguments);
/// "-o, --output FILE".
std::string argumentHeading(const ArgumentSpec &spec);

std::string programHelp();
std::string commandHelp(const CommandInfo &command, const Arguments &arguments);

} // namespace kloupe::cli
