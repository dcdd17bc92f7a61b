// The functions of an ELF file of AMD GPU code. HSA code objects are such files, and Gallium and
// Catalyst 2.0 containers each hold one.
#pragma once

#include "formats/amd/hsa_metadata.h"
#include "formats/format.h"

namespace kloupe::formats::amd {

/// Adds the functions of `layout.object` to the module, in the order of their code.
void readFunctions(const HsaMetadata &metadata, const ReadOptions &options, Layout &layout,
                   model::Module &module);

/// The GPU of a file that may name none: then the one in `options`, if any.
const Gpu *gpuOrRequested(const Gpu *named, const ReadOptions &options);

/// "R_AMDGPU_REL32_LO", or the number if the type is not known.
std::string relocationName(uint32_t type);
std::optional<uint32_t> relocationType(std::string_view name);

/// Whether the word is one that compilers and linkers put between functions.
bool isPadding(uint32_t word);

} // namespace kloupe::formats::amd
