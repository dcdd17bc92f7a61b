#include "isa/terascale/words.h"

#include "support/text.h"

#include <cctype>
#include <charconv>

namespace kloupe::isa::terascale {

OpcodeNames::OpcodeNames(std::string_view list) {
  uint32_t opcode = 0;
  for (std::string_view word : split(list, ' ')) {
    if (std::isdigit(word.front()))
      std::from_chars(word.data(), word.data() + word.size(), opcode, 16);
    else
      names.emplace(opcode++, word);
  }
}

std::string_view OpcodeNames::operator[](uint32_t opcode) const {
  auto found = names.find(opcode);
  return found == names.end() ? std::string_view() : found->second;
}

const OpcodeNames &dataShareOperations() {
  static const OpcodeNames names(
      "00 ADD SUB RSUB INC DEC MIN_INT MAX_INT MIN_UINT MAX_UINT AND OR XOR MSKOR WRITE WRITE_REL "
      "WRITE2 CMP_STORE CMP_STORE_SPF BYTE_WRITE SHORT_WRITE "
      "20 ADD_RET SUB_RET RSUB_RET INC_RET DEC_RET MIN_INT_RET MAX_INT_RET MIN_UINT_RET "
      "MAX_UINT_RET AND_RET OR_RET XOR_RET MSKOR_RET XCHG_RET XCHG_REL_RET XCHG2_RET CMP_XCHG_RET "
      "CMP_XCHG_SPF_RET READ_RET READ_REL_RET READ2_RET READWRITE_RET BYTE_READ_RET UBYTE_READ_RET "
      "SHORT_READ_RET USHORT_READ_RET 3f ATOMIC_ORDERED_ALLOC_RET");
  return names;
}

model::Access dataShareAccess(std::string_view operation) {
  bool reads = operation.find("READ") != std::string_view::npos;
  bool writes = operation.find("WRITE") != std::string_view::npos;
  if (reads == writes)
    return model::Access::Atomic;
  return reads ? model::Access::Load : model::Access::Store;
}

std::string registerName(uint32_t number, bool relative) {
  return fmt::format("R{}{}", number, relative ? "[AL]" : "");
}

std::string swizzle(uint32_t word, unsigned low, unsigned count) {
  std::string text = ".";
  for (unsigned at = low; at < low + 3 * count; at += 3)
    text += "xyzw01?_"[bits(word, at + 2, at)];
  return text == ".xyzw" ? "" : text;
}

} // namespace kloupe::isa::terascale
