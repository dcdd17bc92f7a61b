#include "debug/macro_reader.h"

#include "debug/expression/builtins.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>

namespace kloupe::debug {
namespace {

void read(llvm::DIMacroNodeArray nodes, bool isCompilers, Symbols &symbols) {
  for (const llvm::DIMacroNode *node : nodes) {
    if (const auto *file = llvm::dyn_cast<llvm::DIMacroFile>(node)) {
      read(file->getElements(), file->getFile()->getFilename().ends_with("opencl-c-base.h"),
           symbols);
    } else if (node->getMacinfoType() == llvm::dwarf::DW_MACINFO_define) {
      const auto &macro = *llvm::cast<llvm::DIMacro>(node);
      // Clang's header writes as_float, NAN and the like with builtins that only Clang has.
      bool isOurs =
          macro.getName().contains('(') || builtinConstant(macro.getName(), symbols.types);
      if (!isCompilers || !isOurs)
        symbols.macros.define(macro.getName(), macro.getValue(), isCompilers);
    }
  }
}

} // namespace

void readMacros(const llvm::Module &module, Symbols &symbols) {
  for (const llvm::DICompileUnit *unit : module.debug_compile_units())
    read(unit->getMacros(), false, symbols);
}

} // namespace kloupe::debug
