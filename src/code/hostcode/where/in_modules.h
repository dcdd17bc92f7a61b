// Addresses in code that is not linked into one address space: AMD code objects, cubins, PTX and
// host object files. The functions' own line tables answer.
#pragma once

#include "hostcode/where/answer.h"
#include "hostcode/where/query.h"
#include "model/module.h"

namespace kloupe::hostcode {

struct ModuleSearch {
  std::vector<model::Module> modules; ///< Read with their line tables.
  /// The user chose the functions, so an address may also be an offset into one.
  bool selected = false;
  std::optional<uint64_t> base;
  bool alwaysShowCode = false;
};

/// From a function's line table; empty if it has no line for the address.
std::vector<Frame> framesAt(const model::Module &module, const model::Function &function,
                            uint64_t address);

/// For PTX the number is a line of the text. Fails if it could be in several functions.
Answer locateInModules(const ModuleSearch &search, const Query &query);

} // namespace kloupe::hostcode
