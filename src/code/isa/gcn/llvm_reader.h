// gfx8 and later, through LLVM's disassembler.
#pragma once

#include "isa/gcn/reader.h"

namespace kloupe::isa::gcn {

std::unique_ptr<Reader> makeLlvmReader(const std::string &arch, unsigned waveSize);

constexpr const char *amdgpuTriple = "amdgcn-amd-amdhsa";

} // namespace kloupe::isa::gcn
