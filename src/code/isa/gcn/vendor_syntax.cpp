// The two syntaxes differ only in spelling, so this works on LLVM's text and serves every GPU.
#include "isa/gcn/vendor_syntax.h"

#include "isa/gcn/immediates.h"

namespace kloupe::isa::gcn {
namespace {

constexpr size_t none = std::string::npos;

bool replaceFirst(std::string &text, std::string_view from, std::string_view to) {
  size_t at = text.find(from);
  if (at != none)
    text.replace(at, from.size(), to);
  return at != none;
}

/// Gives each hexadecimal number that is a whole operand at least `digits` digits.
void padNumbers(std::string &text, size_t digits) {
  for (size_t at = text.find("0x"); at != none; at = text.find("0x", at + 2)) {
    size_t length = std::min(text.find_first_not_of("0123456789abcdef", at + 2), text.size()) - at;
    if ((at == 0 || text[at - 1] != ':') && length - 2 < digits)
      text.insert(at + 2, digits - (length - 2), '0');
  }
}

/// Eight digits are what marks a literal.
void unwrapLiterals(std::string &text) {
  for (size_t at = text.find("lit("); at != none; at = text.find("lit(")) {
    text.erase(text.find(')', at), 1);
    text.erase(at, 4);
  }
}

void spellAbsolute(std::string &text) {
  if (text.find("instid") != none) // The bars of s_delay_alu mean "or".
    return;
  while (replaceFirst(text, "|", "abs("))
    replaceFirst(text, "|", ")");
}

void joinCounters(std::string &text) {
  for (size_t at = text.find(") "); at != none; at = text.find(") ", at + 3))
    text.insert(at + 1, " &");
}

/// For gfx6 to gfx9.
void respellBuffer(model::Instruction &instruction, uint64_t words) {
  std::string &text = instruction.operands;
  replaceFirst(text, "idxen offen", "offen idxen");
  replaceFirst(text, " off,", " v" + std::to_string(words >> 32 & 0xff) + ",");
  if (!instruction.mnemonic.starts_with("tbuffer_"))
    return;
  if (size_t at = text.find(" format:["); at != none)
    text.erase(at, text.find(']', at) + 1 - at);
  char format[96];
  text.append(" ").append(format, writeFormat(format, words >> 19 & 0x7f, true));
}

bool isNumber(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == none;
}

/// How many digits the vendor gives a hexadecimal operand of this instruction.
size_t digitsFor(const model::Instruction &instruction) {
  std::string_view name = instruction.mnemonic;
  if (name.starts_with("s_load_") || name.starts_with("s_buffer_") || name.starts_with("s_store_"))
    return instruction.operands.find("lit(") == none ? 2 : 8;
  return instruction.size == 4 ? 4 : 8;
}

} // namespace

std::string_view withoutEncoding(std::string_view mnemonic) {
  for (std::string_view suffix : {"_dpp", "_sdwa", "_e32", "_e64"})
    if (mnemonic.ends_with(suffix))
      mnemonic.remove_suffix(suffix.size());
  return mnemonic;
}

void toVendorSyntax(model::Instruction &instruction, Code code, unsigned generation) {
  auto words = leading<uint64_t>(code);
  std::string &name = instruction.mnemonic;
  std::string &text = instruction.operands;
  name.resize(withoutEncoding(name).size());

  if (name == "s_waitcnt")
    return joinCounters(text);
  if (size_t at = text.find("swizzle("); at != none)
    text.replace(at, text.find(')', at) + 1 - at, std::to_string(words & 0xffff));
  if (generation <= 9 && (name.starts_with("buffer_") || name.starts_with("tbuffer_")))
    respellBuffer(instruction, words);
  bool isProgramControl = static_cast<uint32_t>(words) >> 23 == 0x17f;
  if (isProgramControl && isNumber(text) && instruction.targetAt < 0) {
    char number[16];
    text.assign(number, writeHex(number, words & 0xffff));
  }
  padNumbers(text, digitsFor(instruction));
  unwrapLiterals(text);
  spellAbsolute(text);
}

} // namespace kloupe::isa::gcn
