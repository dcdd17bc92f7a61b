// The common case of an image access, as a plain load or store.
#pragma once

#include "front/opencl/builtins.h"

namespace kloupe::engine {

/// For the call of `site`, if it can mostly do without the service.
bool lowerPlainImageAccess(BuiltinCall &builtin, ImageForms forms, const Site &site,
                           llvm::ArrayRef<llvm::Value *> operands);
/// The width or height of the first argument, or null if only the service can tell.
llvm::Value *knownImageSize(BuiltinCall &builtin, ImageForms forms, unsigned axis);

} // namespace kloupe::engine
