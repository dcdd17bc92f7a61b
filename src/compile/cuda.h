// CUDA C++: Clang compiles the device side, with the headers and libdevice of an installed toolkit.
#pragma once

#include "compile/frontend.h"

namespace kloupe::compile {

/// Whether a source is CUDA rather than OpenCL C. A file for both counts as its name says.
bool isCudaSource(const SourceFile &source);

/// The `clang -cc1` arguments for the GPU that `request.device.cpu` names, without the input file.
/// Fails if there is no toolkit.
std::vector<std::string> cudaArguments(const Request &request);

/// LLVM's feature for the PTX version that the toolkit's headers are written for, such as "+ptx90".
std::string cudaPtxFeature(const std::string &gpu);

} // namespace kloupe::compile
