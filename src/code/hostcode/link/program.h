// Host assembly to a program that runs, with LLVM's assembler and LLD. No SDK is needed: the
// libraries that a linker would ask for are made from the names of the imports.
#pragma once

#include "support/diagnostics.h"
#include "support/error.h"

#include <cstdint>
#include <string>
#include <vector>

namespace kloupe::hostcode {

struct ProgramSource {
  std::string path;
  std::string text;
  std::string format;               ///< "elf" or "pe".
  std::string arch;                 ///< "x86-64" (the default), "i386" or "aarch64".
  bool intel = false;               ///< The syntax that the source starts in.
  bool masm = false;                ///< Also found out from the text.
  std::vector<std::string> imports; ///< Each "LIBRARY:NAME,NAME".
  std::string entry;                ///< By default _start, start or main.
  bool windowed = false;            ///< For Windows: no console.
  std::vector<std::string> includeFolders;
  std::vector<std::pair<std::string, int64_t>> symbols; ///< Defined before the first line.
};

/// Faults in the source, as the assembler or the linker words them.
class AssemblyError : public Error {
public:
  using Error::Error;
};

/// The bytes of the program. The caller must have no other threads.
std::string assembleProgram(const ProgramSource &source, const Diagnostics &diagnostics);

} // namespace kloupe::hostcode
