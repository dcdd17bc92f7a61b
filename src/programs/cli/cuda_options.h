// The options by which `check`, `capture` and `debug` stand in for an NVIDIA GPU. The replayer has
// no engine, so there these do nothing.
#pragma once

#include "cli/command.h"
#include "serve/session.h"

namespace kloupe::check {
class Checker;
struct CheckOptions;
} // namespace kloupe::check

namespace kloupe::cuda {
class Machine;
}

namespace kloupe::render {
class Json;
}

namespace kloupe::cli {

struct CudaOptions {
  std::string arch;
  bool real = false;
  std::shared_ptr<cuda::Machine> machine; ///< Null if CUDA is left to the driver.

  void declare(Arguments &arguments);
  /// Launches go to the session's handler.
  void attach(serve::Application &application);
  /// The same, but all messages go to `notices`.
  void attach(serve::Application &application, const Diagnostics &notices);
  /// Launches are checked, and `checker` gets the results.
  void attach(serve::Application &application, check::Checker &checker,
              const check::CheckOptions &options);
  /// Writes the field "cuda", if the application used CUDA.
  void writeJson(render::Json &json) const;
  /// Names what the application called and kloupe lacks.
  void summarize() const;
  /// Whether some of the application's code could not run at all.
  bool hasRefused() const;
};

} // namespace kloupe::cli
