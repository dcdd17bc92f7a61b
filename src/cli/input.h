// The FILE argument of the commands that read code, with the options that select within it.
#pragma once

#include "cli/command.h"
#include "formats/format.h"

#include <functional>

namespace kloupe::cli {

struct Input {
  std::string path;
  std::string kernel;
  std::string arch;
  std::string buildOptions;
  bool raw = false;
  bool lines = false; ///< Set by the command, if it wants line tables.

  /// Declares FILE and the selection.
  void declare(Arguments &arguments);
  /// Declares --kernel, --arch, --options and --raw alone.
  void declareSelection(Arguments &arguments);

  /// With --arch, OpenCL source is compiled first.
  model::Part open() const;
  formats::ReadOptions readOptions() const;
  /// Whether --arch admits code for `moduleArch`.
  bool selects(const std::string &moduleArch) const;
  /// Drops the functions that --kernel does not match.
  void selectFunctions(model::Module &module) const;

  /// Visits each selected module of `root`, one at a time, with only the selected functions.
  /// Fails, saying what the file holds instead, if there is none.
  void forEachModule(const model::Part &root,
                     const std::function<void(model::Module &)> &visit) const;
};

} // namespace kloupe::cli
