// The labels that a listing gives to branch targets.
#pragma once

#include "isa/decoder.h"

#include <algorithm>
#include <span>

namespace kloupe::render {

class Labels {
public:
  /// `functionNumber` keeps the labels of a module apart, except in the vendor's syntax.
  Labels(isa::Decoder &decoder, const model::Module &module, const model::Function &function,
         size_t functionNumber, isa::Syntax syntax);

  /// Walks along the labels, in step with the instructions.
  class Cursor {
  public:
    explicit Cursor(std::span<const uint64_t> addresses) : rest(addresses) {}
    /// Whether an instruction has a label. Must be asked in address order.
    bool marks(uint64_t address) { return nextFrom(address) == address; }
    /// The first label at the address or after it, under the same rule.
    std::optional<uint64_t> nextFrom(uint64_t address) {
      while (!rest.empty() && rest.front() < address)
        rest = rest.subspan(1);
      return rest.empty() ? std::nullopt : std::optional(rest.front());
    }

  private:
    std::span<const uint64_t> rest;
  };

  Cursor from(uint64_t address) const {
    return Cursor({std::ranges::lower_bound(addresses, address), addresses.end()});
  }
  std::string name(uint64_t address) const;
  /// The instruction's operands with a label for its target, if that has one.
  std::string operandsOf(const model::Instruction &instruction) const;

private:
  std::vector<uint64_t> addresses;

  std::string prefix;
  std::optional<uint64_t> vendorOrigin;
  /// A dump names its targets even where it has lost them.
  bool namesAnyTarget = false;
};

/// The address that the vendor's offsets count from.
uint64_t vendorOriginOf(const model::Module &module, const model::Function &function);

} // namespace kloupe::render
