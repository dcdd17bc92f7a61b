// The Decoder of every AMD GPU from gfx6 on.
#pragma once

#include "isa/decoder.h"
#include "isa/gcn/reader.h"

namespace kloupe::isa::gcn {

/// A decoder for those that want little but text.
class TextDecoder : public Decoder {
public:
  /// May take instructions from the start of `code` with Reader::writePlain. Gives their bytes.
  using Shortcut = std::function<size_t(Reader &, Code code, uint64_t address)>;

  /// As decode(), but `sink` only gets what `shortcut` leaves. The syntax must be LLVM's.
  virtual void decodeWith(const model::Function &function, const Shortcut &shortcut,
                          const Sink &sink) = 0;
};

/// Calls and far jumps through s_getpc are followed only with DecodeOptions::effects.
std::unique_ptr<Decoder> makeAmdDecoder(const model::Module &module, const DecodeOptions &options);

} // namespace kloupe::isa::gcn
