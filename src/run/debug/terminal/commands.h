// The terminal's commands. Each file of them gives one table.
#pragma once

#include "debug/terminal/arguments.h"

namespace kloupe::debug {

struct TerminalCommand {
  std::string_view name;    ///< One word, or two such as "info locals".
  std::string_view aliases; ///< Separated by commas. They win over other commands' prefixes.
  std::string_view usage;
  std::string_view help; ///< The first line is the summary.
  void (*run)(Console &, std::string_view arguments);
  bool repeats = false; ///< An empty line gives it again.
};

std::span<const TerminalCommand> runningCommands();
std::span<const TerminalCommand> breakpointCommands();
std::span<const TerminalCommand> dataCommands();
std::span<const TerminalCommand> stackCommands();
std::span<const TerminalCommand> workItemCommands();
std::span<const TerminalCommand> codeCommands();

/// For `x/i`.
void examineInstructions(Console &console, std::string_view address, uint64_t count);

/// Runs one line, and returns what an empty line after it should run.
std::string execute(Console &console, std::string_view line);
/// The words that could follow `before` and start with `word`.
std::vector<std::string> completions(Console &console, std::string_view before,
                                     std::string_view word);

} // namespace kloupe::debug
