// Private to this folder: the step that the device and the host share.
#pragma once

#include "compile/layout/reader.h"

namespace kloupe::compile::layout {

/// `arguments` are for `clang -cc1`.
Types readTypes(const Request &request, std::vector<std::string> arguments, const Wanted &wanted);

} // namespace kloupe::compile::layout
