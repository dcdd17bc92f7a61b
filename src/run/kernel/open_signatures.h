// For a FrontEnd whose files need not say what a kernel takes, such as hand-written assembly.
#pragma once

#include "launch/launch.h"

namespace kloupe::engine {

class OpenSignatures {
public:
  virtual ~OpenSignatures() = default;

  /// If the launch's kernel is such a one, gives it the parameters that the arguments suggest.
  /// True if that has changed its signature.
  virtual bool adaptTo(const launch::Launch &launch) = 0;
};

} // namespace kloupe::engine
