// The options of the commands that run an application: which one, and which of its launches.
#pragma once

#include "cli/command.h"
#include "session/filter.h"
#include "session/session.h"

namespace kloupe::cli {

struct ApplicationOptions {
  std::vector<std::string> command;
  std::vector<std::string> kernels;
  std::vector<std::string> launches;
  std::string injection = "auto";

  /// "-- APP ARG..." and --inject.
  void declareCommand(Arguments &arguments);
  /// Those, and --kernel and --launch.
  void declare(Arguments &arguments);

  session::Application application() const;
  session::Filter filter() const { return {kernels, launches}; }
  /// Says what is odd about a session that has ended: a crash, no OpenCL, or no selected launch.
  void reportEnd(const session::Session &session, ExitStatus status,
                 const session::Filter &selection, uint64_t selected) const;
};

} // namespace kloupe::cli
