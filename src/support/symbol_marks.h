// What compilers add to a function's name, and nobody types.
#pragma once

#include <string>
#include <string_view>

namespace kloupe {

/// Clang moves an OpenCL kernel's body into a function with this prefix, for other kernels to call.
constexpr const char *kernelBodyPrefix = "__clang_ocl_kern_imp_";

/// With -rdc, nvcc keeps each file's static symbols apart, as __nv_static_LENGTH_FILE_SYMBOL.
std::string_view withoutFilePrefix(std::string_view symbol);

/// "scale(int)" of the demangled "scale[abi:v1](int)". Numba gives each kernel such tags.
std::string withoutAbiTags(std::string name);

} // namespace kloupe
