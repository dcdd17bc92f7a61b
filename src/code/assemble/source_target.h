// Which GPU and runtime a source is for. LLVM must know both before it reads the first line.
#pragma once

#include "assemble/source.h"

namespace kloupe::assemble {

/// Sets the source's GPU, triple, features and kind of descriptors, from its text and from the
/// files that it includes.
void findTarget(Source &source, std::span<const std::string> includeFolders);

} // namespace kloupe::assemble
