// Lets the commands that read code take an OpenCL source instead.
#pragma once

#include "model/part.h"
#include "support/error.h"

#include <string>

namespace kloupe::cli {

/// The source has errors, and its log has been printed. The program should exit with 1.
class CompileError : public Error {
public:
  using Error::Error;
};

/// If `file` is OpenCL C, its code object or PTX for `arch`, which must be one target. Any other
/// file comes back as it is. `options` is a clBuildProgram string.
model::Part compileIfSource(model::Part file, const std::string &arch, const std::string &options,
                            bool lineTables);

} // namespace kloupe::cli
