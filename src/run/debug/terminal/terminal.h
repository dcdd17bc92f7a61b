// The debugger in a terminal, with gdb's commands.
#pragma once

#include "debug/target.h"
#include "debug/terminal/script.h"
#include "engine/engine.h"

namespace kloupe::debug {

struct TerminalOptions {
  engine::RunOptions run;
  std::vector<ScriptLine> commands; ///< Run first. One that fails does not stop the others.
  bool batch = false;               ///< Leave after those, without reading standard input.
  std::function<void(std::string_view)> reportError;
};

/// Returns the exit status.
int runTerminal(std::unique_ptr<Target> target, const TerminalOptions &options);

} // namespace kloupe::debug
