// The FILE argument of the commands that read code, with the options that select within it.
#pragma once

#include "cli/command.h"
#include "formats/format.h"
#include "support/error.h"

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

  /// AMD assembly is assembled first, and with --arch OpenCL source is compiled.
  model::Part open() const;
  formats::ReadOptions readOptions() const;
  /// Whether --arch admits code for `moduleArch`.
  bool selects(const std::string &moduleArch) const;
  /// Whether --kernel admits the function of that name.
  bool selectsFunction(const std::string &name) const;
  /// Drops the functions that --kernel does not match.
  void selectFunctions(model::Module &module) const;

  /// Visits each selected module of `root`, one at a time, with only the selected functions.
  /// Fails, saying what the file holds instead, if there is none.
  void forEachModule(const model::Part &root,
                     const std::function<void(model::Module &)> &visit) const;
  /// The same modules, but with all their functions.
  void forEachWholeModule(const model::Part &root,
                          const std::function<void(model::Module &)> &visit) const;
  /// Fails, saying what `root` holds instead of what was selected.
  [[noreturn]] void failOnNoMatch(const model::Part &root) const;
};

/// The modules that a command has to leave out, since they cannot be decoded.
class UndecodedModules {
public:
  void add(const model::Module &module, const Error &error);
  /// Gives one message for each cause, and fails unless `anyDecoded`.
  void report(bool anyDecoded, Severity severity) const;

private:
  struct Cause {
    std::string reason; ///< The message without the module's name.
    std::string firstMessage;
    size_t count = 0;
  };
  std::vector<Cause> causes;
};

} // namespace kloupe::cli
