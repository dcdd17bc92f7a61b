// The command line, parsed by a command's declarations.
#pragma once

#include "cli/command.h"

namespace kloupe::cli {

/// Stores `words` (those after the command's name) in the targets of `arguments`.
/// Returns false if they ask for help instead. Fails on wrong usage.
bool parseArguments(const std::string &command, Arguments &arguments,
                    std::vector<std::string> words);

} // namespace kloupe::cli
