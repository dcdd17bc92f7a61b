// What a PTX kernel takes. PTX gives little more than sizes, so the rest is read from the kernel's
// mangled name and from what it does with each parameter.
#pragma once

#include "front/ptx/program.h"
#include "kernel/signature.h"

namespace kloupe::engine::ptx {

/// A parameter that is known to be a pointer has a `baseType`, which is "void" if no more is known.
Signature signatureOf(const LinkedProgram &program, const Routine &kernel);

} // namespace kloupe::engine::ptx
