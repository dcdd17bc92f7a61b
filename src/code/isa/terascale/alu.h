// TeraScale's ALU instructions: 64 bits each, in bundles that are followed by their literals.
#pragma once

#include "isa/terascale/words.h"

#include <span>

namespace kloupe::isa::terascale {

class AluInstruction {
public:
  AluInstruction(uint64_t words, Family gpu);

  bool isValid() const { return !name.empty(); }
  bool endsBundle() const { return bit(first, 31); }
  /// How many of the bundle's four literals must be there for it.
  unsigned literalsNeeded() const;
  /// 0 to 3 for x to w, or 4 for t. `taken` has a bit for each slot that the bundle has filled.
  unsigned slot(unsigned taken) const;
  /// Sets the text, the unit and the memory access.
  void describe(std::span<const uint32_t> literals, unsigned slot, model::Instruction &out) const;

private:
  enum class Form : uint8_t { TwoSources, ThreeSources, LocalMemory };
  struct Source {
    uint32_t select = 0;
    uint32_t channel = 0;
    bool relative = false;
    bool negated = false;
    bool absolute = false;
  };

  Source source(unsigned index) const;
  bool isTranscendental() const;
  std::string location(uint32_t select, bool relative) const;
  std::string spell(const Source &operand, std::span<const uint32_t> literals) const;
  std::string destination() const;
  std::string modifiers(unsigned slot) const;

  uint32_t first;
  uint32_t second;
  Family family;
  Form form = Form::TwoSources;
  uint32_t opcode = 0;
  std::string_view name;
  unsigned sourceCount = 0;
};

} // namespace kloupe::isa::terascale
