// Compares two files of code, function by function, and prints the result.
#pragma once

#include "model/module.h"
#include "support/diagnostics.h"
#include "support/files.h"

namespace kloupe::inspect {

struct ComparisonOptions {
  /// If set, only the functions whose names it takes are compared.
  std::function<bool(const std::string &)> wantsFunction;
  bool json = false;
  /// The number of unchanged instructions around a change. Without it, the text shows no code.
  std::optional<size_t> context;
  Diagnostics diagnostics;
};

enum class Verdict : uint8_t { NothingToCompare, Same, Different };

/// The modules must have all their functions, so that calls keep their names.
Verdict compareFiles(Output &output, std::span<const model::Module> first,
                     std::span<const model::Module> second, const ComparisonOptions &options);

} // namespace kloupe::inspect
