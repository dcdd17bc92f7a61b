// Host assembly to an object file. Private to this folder.
#pragma once

#include "hostcode/link/program.h"

#include <functional>
#include <map>

namespace kloupe::hostcode {

/// The names wanted from each library.
using Imports = std::map<std::string, std::vector<std::string>>;

struct AssembledObject {
  Imports imports; ///< From `.import LIBRARY, NAME...`.
  std::string warnings;
};

/// Called before a file is read for .include or .incbin.
using IncludeObserver = std::function<void(const std::string &path, uint64_t size)>;

/// Writes the object to `outputPath`, or throws AssemblyError.
AssembledObject assembleObject(const ProgramSource &source, const std::string &triple,
                               const std::string &outputPath,
                               const IncludeObserver &onInclude = {});

} // namespace kloupe::hostcode
