// A function's bytes, with those left open that a linker fills in or rewrites.
#pragma once

#include "isa/host/decoder.h"

namespace kloupe::hostcode {

class CodePattern {
public:
  CodePattern(const formats::host::Image &image, const formats::host::Extent &function,
              isa::host::HostDecoder &decoder);

  /// Whether `code` starts with this function.
  bool matches(const Bytes &code) const;
  /// What tells code that matches from this function after all: another callee, or another
  /// floating-point constant. `used` are the references of that code, which starts at `start`.
  std::optional<std::string> objection(const formats::host::Image &other, uint64_t start,
                                       std::span<const isa::host::Reference> used) const;
  /// Without the padding at its end.
  uint64_t size() const { return open.size(); }

private:
  void leaveOpen(uint64_t address, uint64_t before, uint64_t count);

  const formats::host::Image &image;
  uint64_t first;
  Bytes bytes;
  std::vector<bool> open;
  std::vector<isa::host::Reference> references;
};

} // namespace kloupe::hostcode
