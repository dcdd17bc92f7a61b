// The options of the commands that run an application: which one, and which of its launches.
#pragma once

#include "cli/command.h"
#include "serve/filter.h"
#include "serve/session.h"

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

  serve::Application application() const;
  serve::Filter filter() const { return {kernels, launches}; }
  /// Says what is odd about a session that has ended: a crash, no OpenCL, or no selected launch.
  void reportEnd(const serve::Session &session, ExitStatus status, const serve::Filter &selection,
                 uint64_t selected) const;
};

} // namespace kloupe::cli
