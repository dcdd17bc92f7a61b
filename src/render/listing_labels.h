// The labels that a listing gives to branch targets.
#pragma once

#include "isa/decoder.h"

namespace kloupe::render {

class Labels {
public:
  /// `functionNumber` keeps the labels of a module apart, except in the vendor's syntax.
  Labels(isa::Decoder &decoder, const model::Module &module, const model::Function &function,
         size_t functionNumber, isa::Syntax syntax);

  /// Whether an instruction has one. Must be asked in address order.
  bool marks(uint64_t address) {
    while (next < addresses.size() && addresses[next] < address)
      ++next;
    return next < addresses.size() && addresses[next] == address;
  }
  std::string name(uint64_t address) const;
  /// The instruction's operands with a label for its target, if that has one.
  std::string operandsOf(const model::Instruction &instruction) const;

private:
  std::vector<uint64_t> addresses;
  size_t next = 0;
  std::string prefix;
  std::optional<uint64_t> vendorOrigin;
  /// A dump names its targets even where it has lost them.
  bool namesAnyTarget = false;
};

/// The address that the vendor's offsets count from.
uint64_t vendorOriginOf(const model::Module &module, const model::Function &function);

} // namespace kloupe::render
