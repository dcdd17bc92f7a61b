// Code for Evergreen and Northern Islands GPUs, in AMD's syntax.
//
// A program is a list of control-flow instructions, and after it lie the clauses that they start.
// Like AMD's listings, the decoder puts each clause after the instruction that starts it. So the
// instructions come in the order in which they run, and their addresses do not ascend.
#pragma once

#include "isa/decoder.h"

namespace kloupe::isa::terascale {

/// An instruction, and its place in a listing.
struct Line {
  enum class Kind : uint8_t { Control, ControlWithColon, Alu, Fetch };

  /// The last instruction of a bundle also has the bytes of the literals, and the last of a clause
  /// takes the branch that follows the clause.
  model::Instruction instruction;
  Kind kind = Kind::Control;
  /// Control-flow instructions are counted apart from bundles and fetches. Of a bundle, only the
  /// first instruction has the number.
  std::optional<uint32_t> number;
  char slot = 0;      ///< x, y, z, w or t.
  unsigned depth = 0; ///< Of loops.
  bool endsProgram = false;
};

/// Fails, saying why, if the module's GPU is not named or is older than Evergreen.
std::vector<Line> decodeLines(const model::Module &module, const model::Function &function,
                              const Diagnostics &diagnostics);

std::unique_ptr<Decoder> makeDecoder(const model::Module &module, const DecodeOptions &options);

} // namespace kloupe::isa::terascale
