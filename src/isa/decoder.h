// Code to instructions, behind one interface for every instruction set.
#pragma once

#include "model/instruction.h"
#include "model/module.h"
#include "support/diagnostics.h"

#include <functional>
#include <memory>
#include <vector>

namespace kloupe::isa {

enum class Syntax : uint8_t { Llvm, Amd, Intel };

struct DecodeOptions {
  Syntax syntax = Syntax::Llvm;
  /// Whether unit, memory access and register use are wanted. Control flow always is.
  bool effects = true;
  Diagnostics diagnostics;
};

/// Decodes the functions of one module, which must outlive it. Not thread-safe.
class Decoder {
public:
  /// The instruction is valid only during the call.
  using Sink = std::function<void(const model::Instruction &)>;

  virtual ~Decoder() = default;
  /// Gives every byte of the function to `sink` in address order, undecodable ones as data.
  virtual void decode(const model::Function &function, const Sink &sink) = 0;

  std::vector<model::Instruction> decodeAll(const model::Function &function);
};

/// Fails, saying why, if the module's code cannot be decoded.
std::unique_ptr<Decoder> makeDecoder(const model::Module &module, const DecodeOptions &options);

} // namespace kloupe::isa
