#include "isa/gcn/register_template.h"

#include <llvm/ADT/StringExtras.h>

#include <bit>
#include <cstring>

namespace kloupe::isa::gcn {
namespace {

constexpr unsigned widestTuple = 16;

/// For each register, its digits, and how many they are in the last byte. Then no digits.
constexpr auto decimals = [] {
  std::array<std::array<char, 4>, 257> all{};
  for (unsigned number = 0; number < 256; ++number) {
    const char count = number < 10 ? 1 : number < 100 ? 2 : 3;
    all[number].back() = count;
    for (unsigned at = count, rest = number; at-- > 0; rest /= 10)
      all[number][at] = static_cast<char>('0' + rest % 10);
  }
  return all;
}();

/// A hole is one byte that is no ASCII: the field's number, and what to add to its register.
char hole(unsigned field, unsigned addend) { return static_cast<char>(0x80 | field << 4 | addend); }

/// A pattern is a row of pieces: a length, a hole, and the text before that hole. Most have exactly
/// `fewestPieces`, since the processor cannot predict a loop whose length changes.
constexpr size_t longestPiece = 16, fewestPieces = 4;
constexpr char noHole = static_cast<char>(0xf0);

std::string inPieces(std::string_view holed) {
  std::string pattern;
  for (size_t count = 0; !holed.empty() || count < fewestPieces; ++count) {
    size_t length = 0;
    while (length < std::min(holed.size(), longestPiece) && llvm::isASCII(holed[length]))
      ++length;
    const bool hasHole = length < holed.size() && !llvm::isASCII(holed[length]);
    pattern += {static_cast<char>(length), hasHole ? holed[length] : noHole};
    pattern += holed.substr(0, length);
    holed.remove_prefix(length + hasHole);
  }
  return pattern;
}

/// Eight bits that may name a VGPR.
struct Field {
  uint8_t shift = 0;
  /// A source has a ninth bit, which says that it is a VGPR. No field at all asks for a tenth.
  uint16_t required = 0x200;
};
using Fields = std::array<Field, RegisterTemplate::mostFields>;

constexpr Fields fieldsOf(uint32_t first, unsigned generation) {
  auto vgpr = [](uint8_t shift, bool exists = true) { return exists ? Field{shift, 0} : Field{}; };
  auto source = [](uint8_t shift) { return Field{shift, 0x100}; };
  const uint32_t prefix = first >> 26;
  if (first >> 31 == 0) // VOP1, VOP2, VOPC
    return {source(0), vgpr(9, first >> 25 != 0x3f), vgpr(17, first >> 25 != 0x3e)};
  if (prefix == (generation >= 10 ? 0x35 : 0x34) || (generation >= 10 && prefix == 0x33)) {
    const bool isCompare = prefix != 0x33 && (first >> 16 & 0x3ff) < 0x100;
    return {vgpr(0, !isCompare), source(32), source(41), source(50)};
  }
  if (prefix == 0x36) // DS
    return {vgpr(32), vgpr(40), vgpr(48), vgpr(56)};
  if (generation <= 11 && (prefix == 0x37 || prefix == 0x38)) // FLAT, MUBUF
    return {vgpr(32), vgpr(40), vgpr(56, prefix == 0x37)};
  return {};
}

/// By the top eight bits: up to gfx9, for gfx10 and gfx11, and from gfx12.
constexpr auto fieldTables = [] {
  std::array<std::array<Fields, 256>, 3> tables{};
  for (unsigned era = 0; era < tables.size(); ++era)
    for (uint32_t top = 0; top < 256; ++top)
      tables[era][top] = fieldsOf(top << 24, 8 + 2 * era);
  return tables;
}();

/// The only place where `name` stands in `text` with no digit after it.
std::optional<size_t> findOnce(std::string_view text, const std::string &name) {
  std::optional<size_t> found;
  for (size_t at = text.find(name); at != text.npos; at = text.find(name, at + 1)) {
    size_t end = at + name.size();
    if (end < text.size() && llvm::isDigit(text[end]))
      continue;
    if (found)
      return std::nullopt;
    found = at;
  }
  return found;
}

} // namespace

RegisterTemplate::RegisterTemplate(uint64_t words, unsigned generation)
    : marked(words), keptBits(generation <= 8    ? 0
                              : generation <= 10 ? 0x01
                                                 : 0x81) {
  const Fields &fields = fieldTables[(generation >= 10) + (generation >= 12)][words >> 24 & 0xff];
#pragma GCC unroll 4
  for (unsigned field = 0; field < mostFields; ++field) {
    const auto [shift, required] = fields[field];
    const unsigned bits = words >> shift & 0x1ff;
    const unsigned number = bits & 0xff & -static_cast<unsigned>((bits & required) == required);
    isTooHigh |= number > 256 - widestTuple;
    registers[field] = number;
    // Zero stays, as every field holds it that an opcode does not use.
    marked ^= uint64_t{(number ^ marker(field)) & -static_cast<unsigned>(number != 0)} << shift;
  }
}

unsigned RegisterTemplate::marker(unsigned field) const {
  return (registers[field] & keptBits) + 0x20 + 0x18 * field;
}

std::optional<std::string> RegisterTemplate::patternOf(std::string_view text) const {
  if (text.size() > longestText)
    return std::nullopt;
  std::string holed(text);
  for (unsigned field = 0; field < mostFields; ++field) {
    if (registers[field] == 0)
      continue;
    std::string first = std::to_string(marker(field));
    std::optional<size_t> single = findOnce(holed, "v" + first);
    std::optional<size_t> tuple = findOnce(holed, "v[" + first);
    if (single.has_value() == tuple.has_value())
      return std::nullopt;
    if (single) {
      holed.replace(*single + 1, first.size(), 1, hole(field, 0));
      continue;
    }
    size_t start = *tuple + 2;
    llvm::StringRef range = llvm::StringRef(holed).slice(start, holed.find(']', start));
    unsigned last = 0;
    if (range.split(':').second.getAsInteger(10, last) || last - marker(field) >= widestTuple)
      return std::nullopt;
    holed.replace(start, range.size(), {hole(field, 0), ':', hole(field, last - marker(field))});
  }
  return inPieces(holed);
}

char *RegisterTemplate::fill(std::string_view pattern, char *out) const {
  for (const char *in = pattern.begin(); in < pattern.end();) {
    const auto length = static_cast<uint8_t>(in[0]), hole = static_cast<uint8_t>(in[1]);
    const std::array<char, 4> &digits = decimals[registers[hole >> 4 & 7] + (hole & 15)];
    std::memcpy(out, in + 2, longestPiece);
    std::memcpy(out + length, digits.data(), digits.size());
    out += length + digits.back();
    in += 2 + length;
  }
  return out;
}

} // namespace kloupe::isa::gcn
