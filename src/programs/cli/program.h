// From main() to a command, for kloupe and for the replayer.
#pragma once

#include <string_view>

namespace kloupe::cli {

struct Identity {
  std::string_view name;
  std::string_view tagline;
  std::string_view builtWith; ///< Further lines for --version.
};

const Identity &identity();

/// Runs the registered command that the arguments name, prints any error, and returns the status.
int runProgram(const Identity &program, int argc, char **argv);

} // namespace kloupe::cli
