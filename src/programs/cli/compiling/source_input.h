// Lets the commands that read code take an OpenCL source instead.
#pragma once

#include "model/part.h"

#include <string>

namespace kloupe::cli {

/// If `file` is source text and `arch` names a target, its code object or PTX. Any other file comes
/// back as it is. `options` is a clBuildProgram string. If the source has errors, this prints the
/// log and ends the program with status 1.
model::Part compileIfSource(model::Part file, const std::string &arch, const std::string &options,
                            bool lineTables);

} // namespace kloupe::cli
