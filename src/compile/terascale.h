// Reading what LLVM's TeraScale back end wrote.
#pragma once

#include "model/module.h"

#include <string_view>

namespace kloupe::compile {

/// The kernels of an object file, with their code, registers and local memory.
model::Module readTeraScaleObject(const Bytes &object);

/// One kernel's part of a listing. Empty if it has none.
std::string_view teraScaleListingOf(std::string_view listing, std::string_view kernel);

} // namespace kloupe::compile
