// Messages to the user, on standard error.
#pragma once

#include "support/diagnostics.h"

#include <string_view>

namespace kloupe::cli {

/// Prints "kloupe: warning: ..." and the like, with control characters escaped. Thread-safe.
const Diagnostics &messages();
void printError(std::string_view message);
/// Whether any input was reported as damaged. The program then exits 1 rather than 0.
bool sawDamage();

} // namespace kloupe::cli
