// Finds the addresses that the instructions of one function use, and names them. Private.
#pragma once

#include "isa/host/machine.h"

#include <map>

namespace kloupe::isa::host {

class Resolver {
public:
  Resolver(const Machine &, const formats::host::Image &, const model::Function &);

  /// Sets step.references. Takes the function's instructions in order.
  void resolve(Step &step);

private:
  void addRelocated(Step &step, const formats::host::Relocation &relocation) const;
  void addX86(Step &step) const;
  void addArm(Step &step);
  void add(Step &step, uint64_t address, uint64_t field, uint8_t fieldSize) const;
  Reference blank(const Step &step) const;
  void name(Reference &reference) const;

  const Machine &machine;
  const formats::host::Image &image;
  formats::host::Place first;
  uint64_t size;
  std::span<const formats::host::Relocation> relocations;
  std::map<unsigned, uint64_t> pages; ///< What the last ADRP put in each register.
};

} // namespace kloupe::isa::host
