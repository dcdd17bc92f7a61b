// The options of one build: what the driver gets of them, and what the layer does itself.
#pragma once

#include "clsource/option_words.h"
#include "launch/program.h"
#include "layer/driver.h"

namespace kloupe::layer {

class BuildOptions {
public:
  /// `options` may be null. `device` tells whose driver it is.
  BuildOptions(const char *options, cl_device_id device);

  std::string text() const { return original ? original : ""; }
  const char *forDriver() const { return reduced ? reduced->c_str() : original; }
  bool differForDriver() const { return reduced.has_value(); }
  const clsource::BuildOption *find(std::string_view flag) const;
  bool has(std::string_view flag) const { return find(flag) != nullptr; }
  /// The options that bear on which macros the compiler defines.
  std::string dialect() const;

  bool savesTemps() const { return has("-save-temps"); }
  /// Writes PREFIX_N_DEVICE.cl and .bin, named as AMD's driver names them, and lets kloupe add
  /// more.
  void saveTemps(const launch::Program &program, const std::vector<uint8_t> &binary) const;

private:
  const char *original;
  std::vector<clsource::BuildOption> words;
  std::optional<std::string> reduced;
};

} // namespace kloupe::layer
