// Finds where calls and far jumps lead. AMD code computes such an address from s_getpc and a
// literal, which a relocation may fill in.
#pragma once

#include "isa/gcn/reader.h"
#include "model/module.h"

#include <map>

namespace kloupe::isa::gcn {

/// The functions of a module, by the address of their code.
using FunctionsByAddress = std::map<uint64_t, const model::Function *>;

/// Follows the code in address order, as compilers lay these sequences out.
class AddressTracker {
public:
  AddressTracker(const FunctionsByAddress &all, const model::Function &current)
      : functions(all), function(current) {}

  /// Takes each instruction in turn, with its registers, and completes its targets and callees.
  void follow(model::Instruction &instruction, AddressRole role, Code code);

private:
  struct Address {
    uint64_t value = 0;
    std::string symbol;
  };

  std::optional<Address> firstSource(const model::Instruction &instruction) const;
  void add(Address &address, const model::Instruction &instruction, Code code) const;
  void leadTo(const Address &address, model::Instruction &instruction) const;

  const FunctionsByAddress &functions;
  const model::Function &function;
  std::map<uint32_t, Address> known; ///< By the SGPR that holds the low half.
};

} // namespace kloupe::isa::gcn
