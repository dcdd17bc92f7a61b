// Finds text that assembles to exactly an instruction's bytes, by trying it on the assembler.
#pragma once

#include "model/instruction.h"

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>

namespace kloupe::assemble {

class Speller {
public:
  /// The instruction is `mnemonic operands modifiers`; the last has its own leading space.
  struct Spelling {
    std::string mnemonic;
    std::string operands;
    std::string modifiers;
  };

  explicit Speller(const std::string &arch);
  ~Speller();

  /// Nothing if the assembler refuses the instruction however it is spelled.
  /// The result is valid until the next call.
  const std::optional<Spelling> &spell(const model::Instruction &instruction,
                                       std::span<const uint8_t> bytes);

private:
  struct Assembler;

  std::optional<Spelling> search(const model::Instruction &instruction,
                                 std::span<const uint8_t> bytes);
  bool fits(Spelling &spelling, std::span<const uint8_t> bytes);

  std::unique_ptr<Assembler> assembler;
  bool hasTable;
  std::unordered_map<std::string, std::optional<Spelling>> known; ///< By bytes and operands.
};

} // namespace kloupe::assemble
