// `run --device`: a launch on a real device, compared with the capture's or the engine's results.
#pragma once

#include "cli/checking.h"

namespace kloupe::cli {

struct DeviceRun {
  std::optional<uint64_t> device;
  std::optional<uint64_t> ulps;
  std::string reference;
  bool fromBinary = false;

  void declare(Arguments &arguments);
  /// Fails if the other options are given without --device.
  bool wanted() const;
  /// Returns the exit status.
  int run(const std::string &path, const Checking &checking, const std::string &outFolder,
          bool json, const std::string &outputPath) const;
};

} // namespace kloupe::cli
