// What the decoders of TeraScale's three kinds of instruction share. Private to this folder.
#pragma once

#include "model/instruction.h"

#include <fmt/core.h>

#include <map>
#include <string_view>

namespace kloupe::isa::terascale {

/// Cayman has four ALU slots and an END instruction. All other GPUs encode as Evergreen does.
enum class Family : uint8_t { Evergreen, Cayman };

/// Bits `high` down to `low` of a word, as the manuals write fields.
constexpr uint32_t bits(uint32_t word, unsigned high, unsigned low) {
  return word >> low & (UINT32_MAX >> (31 - (high - low)));
}
constexpr bool bit(uint32_t word, unsigned at) { return bits(word, at, at) != 0; }

/// Opcode names, from a list such as "0 ADD MUL 8 SETE": a hexadecimal number sets the opcode of
/// the next name, and other names count on.
class OpcodeNames {
public:
  explicit OpcodeNames(std::string_view list);
  /// Empty if there is no such opcode.
  std::string_view operator[](uint32_t opcode) const;

private:
  std::map<uint32_t, std::string_view> names;
};

/// The operations of the local and of the global data share, which have the same numbers.
const OpcodeNames &dataShareOperations();
model::Access dataShareAccess(std::string_view operation);

/// "R5", or "R5[AL]" if the loop index is added.
std::string registerName(uint32_t number, bool relative);
/// `count` selectors of three bits from bit `low` on, as ".xy0_". Empty for ".xyzw".
std::string swizzle(uint32_t word, unsigned low, unsigned count = 4);

/// Appends a word, after a space.
inline void append(std::string &text, std::string_view word) {
  text.append(text.empty() ? "" : " ").append(word);
}
inline void appendIf(bool condition, std::string &text, std::string_view word) {
  if (condition)
    append(text, word);
}
/// Appends "NAME(value)" unless the value is 0.
inline void appendNumber(std::string &text, std::string_view name, uint32_t value) {
  if (value != 0)
    append(text, fmt::format("{}({})", name, value));
}

} // namespace kloupe::isa::terascale
