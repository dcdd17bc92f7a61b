// AMD assembly as input to the commands that read binaries.
#pragma once

#include "assemble/program.h"
#include "model/part.h"
#include "support/diagnostics.h"

namespace kloupe::assemble {

/// Whether the part is AMD assembly, such as Clang's .s and Triton's .amdgcn files. Listings are
/// not: they have a reader of their own.
bool isAssembly(const model::Part &file);

/// The container that the source describes, or else a new one of the kind that its directives suit.
std::vector<uint8_t> package(Program &program, const Diagnostics &diagnostics);

/// The container that the source describes, or else its object file, which need not link.
/// `arch` may be empty if the source names its GPU. The caller must have no other threads.
Bytes assembleToRead(const std::string &path, const Bytes &text, const std::string &arch,
                     const Diagnostics &diagnostics);

} // namespace kloupe::assemble
