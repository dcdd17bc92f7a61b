// The directives of code object version 2 that LLVM has dropped. It still reads .amd_kernel_code_t,
// for Mesa, so such a source is assembled as Mesa's, and these add the notes that make it HSA's.
#pragma once

#include "assemble/session.h"

#include <llvm/MC/MCParser/MCTargetAsmParser.h>

namespace kloupe::assemble {

/// NoMatch if `directive` is none of them.
llvm::ParseStatus parseVersion2Directive(Session &session, const llvm::AsmToken &directive);

/// Gives an object that was assembled as Mesa's the ELF identity of a version 2 code object.
void markAsVersion2(std::string &object);

} // namespace kloupe::assemble
