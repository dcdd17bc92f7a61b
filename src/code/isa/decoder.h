// Code to instructions, behind one interface for every instruction set.
#pragma once

#include "model/instruction.h"
#include "model/module.h"
#include "support/diagnostics.h"

#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace kloupe::isa {

enum class Syntax : uint8_t { Llvm, Amd, Intel };

struct DecodeOptions {
  Syntax syntax = Syntax::Llvm;
  /// Whether unit, memory access and register use are wanted. Control flow always is.
  bool effects = true;
  Diagnostics diagnostics;
  /// Whether addresses outside the function are spelled as names, so that builds can be compared.
  bool symbolic = false;
  /// Whether Instruction::amd is wanted too. It needs `effects`.
  bool operands = false;
};

/// Decodes the functions of one module, which must outlive it. Not thread-safe.
class Decoder {
public:
  /// The instruction is valid only during the call.
  using Sink = std::function<void(const model::Instruction &)>;

  virtual ~Decoder() = default;
  /// Gives every byte of the function to `sink` in address order, undecodable ones as data.
  /// The exception is the padding.
  virtual void decode(const model::Function &function, const Sink &sink) = 0;
  /// How many bytes at the end of the function are zeros that only align the next one.
  virtual uint64_t paddingBytes(const model::Function &) { return 0; }
  /// The instructions that a branch with a `targetAt` leads to, in address order: where a listing
  /// needs labels of its own. Nothing if this decoder knows no faster way than to decode it all.
  virtual std::optional<std::vector<uint64_t>> findLabels(const model::Function &) {
    return std::nullopt;
  }

  std::vector<model::Instruction> decodeAll(const model::Function &function);
};

/// Fails, saying why, if the module's code cannot be decoded.
std::unique_ptr<Decoder> makeDecoder(const model::Module &module, const DecodeOptions &options);

} // namespace kloupe::isa
