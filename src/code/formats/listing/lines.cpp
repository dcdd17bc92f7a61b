#include "formats/listing/lines.h"

#include <llvm/ADT/StringExtras.h>

namespace kloupe::formats::listing {

using llvm::StringRef;

std::optional<PrintedWords> printedWords(std::string_view line) {
  StringRef rest = StringRef(line).split("//").second.ltrim();
  StringRef offset = rest.take_while(llvm::isHexDigit);
  rest = rest.drop_front(offset.size());
  PrintedWords printed{.offsetDigits = static_cast<unsigned>(offset.size())};
  if (offset.size() < 8 || !rest.consume_front(":") || offset.getAsInteger(16, printed.offset))
    return std::nullopt;
  for (rest = rest.ltrim(); !rest.empty(); rest = rest.ltrim()) {
    StringRef digits = rest.take_until(llvm::isSpace);
    uint32_t word = 0;
    if (digits.size() > 8 || digits.getAsInteger(16, word))
      break;
    if (digits.size() < 8) {
      printed.isCut = digits.size() == rest.rtrim().size();
      break;
    }
    for (unsigned shift = 0; shift < 32; shift += 8)
      printed.bytes.push_back(word >> shift);
    rest = rest.drop_front(digits.size());
  }
  printed.isCut |= printed.bytes.empty();
  return printed;
}

bool opensShader(std::string_view line) {
  StringRef rest = line;
  return rest.consume_front("shader") && rest.ltrim() == "main";
}

std::optional<std::string> archOfAsic(std::string_view line) {
  static constexpr std::pair<StringRef, const char *> names[] = {
      {"SI", "gfx600"},   {"CI", "gfx700"},     {"VI", "gfx803"},     {"AI", "gfx900"},
      {"GFX9", "gfx900"}, {"GFX10", "gfx1010"}, {"GFX11", "gfx1100"}, {"GFX12", "gfx1200"}};
  StringRef name = line;
  if (!name.consume_front("asic(") || !name.consume_back(")"))
    return std::nullopt;
  name.consume_back("_ASIC");
  for (auto [asic, arch] : names)
    if (name == asic)
      return arch;
  return std::nullopt;
}

std::string asicName(unsigned generation) {
  static constexpr const char *names[] = {"SI_ASIC", "CI", "VI"};
  return generation - 6 < std::size(names) ? names[generation - 6]
                                           : "GFX" + std::to_string(generation);
}

std::optional<Heading> heading(std::string_view line) {
  StringRef rest = line;
  if (rest.consume_front("** Disassembly for '__kernel ") && rest.consume_back("'"))
    return Heading{rest.str()};
  rest = line;
  if (StringRef address = rest.take_while(llvm::isHexDigit); address.size() == 16) {
    rest = rest.drop_front(address.size()).ltrim();
    if (rest.consume_front("<") && rest.consume_back(">:"))
      return Heading{rest.str()};
  }
  rest = line;
  bool kernel = rest.consume_front("; kernel ");
  if (!kernel && !rest.consume_front("; function "))
    return std::nullopt;
  auto [name, facts] = rest.rsplit(" for ");
  if (!facts.starts_with("gfx"))
    return std::nullopt;
  return Heading{name.str(), facts.split(':').first.str(), kernel};
}

std::optional<uint64_t> statedValue(std::string_view line, std::string_view name) {
  StringRef rest = StringRef(line).ltrim("; ");
  if (!rest.consume_front(name))
    return std::nullopt;
  rest = rest.ltrim();
  if (!rest.consume_front("="))
    return std::nullopt;
  constexpr StringRef correction = "modified by runtime to be";
  rest = (rest.contains(correction) ? rest.split(correction).second : rest).ltrim();
  uint64_t value = 0;
  if (rest.consumeInteger(0, value))
    return std::nullopt;
  return value;
}

} // namespace kloupe::formats::listing
