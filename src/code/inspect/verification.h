// Runs every check of `kloupe verify` on a file, and prints what they found.
#pragma once

#include "formats/format.h"
#include "model/problem.h"
#include "support/files.h"

#include <set>

namespace kloupe::inspect {

struct Verification {
  struct Finding {
    std::string module;
    model::Problem problem;
  };

  /// `options` selects GPUs and functions.
  Verification(const model::Part &root, const formats::ReadOptions &options);

  void writeText(Output &output) const;
  void writeJson(Output &output) const;

  std::vector<Finding> findings;
  size_t functionsChecked = 0;
  size_t containersChecked = 0;
  std::set<std::string> formatsUnchecked; ///< Of code for which there are no checks.
};

} // namespace kloupe::inspect
