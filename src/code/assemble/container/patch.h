// Puts new code and resources into one module, whichever AMD container it is.
#pragma once

#include "assemble/container/elf_editor.h"
#include "assemble/container/references.h"
#include "assemble/container/resources.h"

namespace kloupe::assemble::container {

struct Replacement {
  const model::Function *old = nullptr;
  Bytes code;
  /// Nothing if the source states none, and they are to be carried over from the old code.
  std::optional<std::vector<Reference>> references;
  std::vector<FieldWrite> writes;
};

/// The module's container, with the replacements in it.
std::string patchModule(const model::Module &module, const std::vector<Replacement> &replacements,
                        const Diagnostics &diagnostics);

/// The module's ELF object with new code. `object` is that file with the fields that keep their
/// size already written; `resized` are the other fields.
std::string patchObject(const model::Module &module, const elf::File &object,
                        const std::vector<Replacement> &replacements,
                        const std::vector<FieldWrite> &resized, const Diagnostics &diagnostics);

/// Puts `bytes` in place of `old`, which is a piece of `file`.
Splice spliceOf(const elf::File &file, const Bytes &old, std::string bytes);

} // namespace kloupe::assemble::container
