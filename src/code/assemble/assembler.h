// AMD assembly, in LLVM's syntax or the vendor's, to machine code.
#pragma once

#include "assemble/program.h"
#include "assemble/source.h"
#include "support/diagnostics.h"
#include "support/error.h"

#include <functional>

namespace kloupe::assemble {

struct Options {
  std::string arch; ///< LLVM's name. It stands in for the source's own.
  std::vector<std::string> includeFolders;
  std::vector<std::pair<std::string, int64_t>> symbols;
  /// Whether to refuse a source that expands to too much.
  bool limited = true;
  /// If `limited`, this is told how many bytes of text and of filling there are in all, before
  /// they are taken in.
  std::function<void(uint64_t text, uint64_t filling)> onWork;
  Diagnostics diagnostics;
  bool keepsLines = false; ///< Whether Assembly::lines is wanted.
};

/// Faults in the source, each with its line and a caret.
class SourceError : public Error {
public:
  using Error::Error;
};

struct Assembly {
  /// Without `.kernel` or `.function`, each function symbol is a function, or else all code is one.
  /// Registers are not yet counted.
  Program program;
  bool hasBlocks = false;    ///< Whether the source has `.kernel` or `.function`.
  std::string object;        ///< LLVM's relocatable ELF file.
  std::vector<uint8_t> code; ///< All of it, in order.
  /// Not empty if the code holds an address that only a linker can fill in: the error to report.
  std::string unresolved;

  /// Where an instruction lies in `object`, and where in `files` it was written.
  struct Line {
    std::string section;
    uint64_t offset = 0;
    model::SourcePosition position;
  };
  std::vector<Line> lines;
  std::vector<model::SourceFile> files;
};

/// What a kernel is called when its source gives no name.
constexpr std::string_view defaultKernelName = "main";

/// Throws SourceError, or Error if no GPU is named.
Assembly assemble(const Source &source, const Options &options);

/// Fills in what each function's code uses.
void countRegisters(Program &program);

} // namespace kloupe::assemble
