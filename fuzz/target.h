// What each fuzz target defines.
#pragma once

#include "support/bytes.h"

namespace kloupe::fuzz {

/// Feeds `input` to one parser. Throwing an Error is a correct answer to bad input.
void run(const Bytes &input);

} // namespace kloupe::fuzz
