// Whatever needs a driver is done by kloupe-replay: a driver may load an LLVM of its own, and may
// crash.
#pragma once

#include "cli/command.h"

namespace kloupe::cli {

/// Runs the replayer with these words, passes on what it prints, and returns the exit status for
/// kloupe.
int runReplayer(std::vector<std::string> words, const std::string &outputPath);

/// Adds the option, if it has a value.
void addOption(std::vector<std::string> &words, const std::string &name, const std::string &value);
void addOption(std::vector<std::string> &words, const std::string &name,
               std::optional<uint64_t> value);
void addOption(std::vector<std::string> &words, const std::string &name,
               std::optional<double> value);
void addFlag(std::vector<std::string> &words, const std::string &name, bool given);

} // namespace kloupe::cli
