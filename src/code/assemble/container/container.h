// Assembled kernels into AMD containers, and containers into source.
#pragma once

#include "assemble/program.h"
#include "formats/format.h"

namespace kloupe::assemble::container {

/// Writes source from which rebuild() makes the same file. Functions that `options.wantsFunction`
/// refuses, and code for other GPUs than `options.arch`, stay in it as data.
void describe(const model::Part &file, const formats::ReadOptions &options, SourceSink &sink);

/// The format of the container that the source describes, or empty.
std::string describedFormat(const Program &program);
/// The container that the source describes, with the source's code and resources.
std::vector<uint8_t> rebuild(const Program &program, const Diagnostics &diagnostics);

/// `original` with the source's functions in place of those of the same names. Register counts
/// are raised to what changed code uses.
std::vector<uint8_t> replaceInto(const model::Part &original, const Program &program,
                                 const Diagnostics &diagnostics);

/// An executable-only Catalyst OpenCL 1.2 file. `device` is the GPU as the user named it, since
/// Catalyst tells apart devices that share an LLVM name; it may be empty.
std::vector<uint8_t> newCatalyst(const Program &program, std::string_view device,
                                 const Diagnostics &diagnostics);
/// A linked HSA code object of version 5.
std::vector<uint8_t> newHsa(const Program &program, const Diagnostics &diagnostics);

} // namespace kloupe::assemble::container
