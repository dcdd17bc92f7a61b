// LLD as a library.
#pragma once

#include "support/bytes.h"

#include <string_view>

namespace kloupe::compile {

/// An amdgcn object file as a code object that a runtime can load. Fails with LLD's message.
Bytes linkCodeObject(std::string_view object);

} // namespace kloupe::compile
