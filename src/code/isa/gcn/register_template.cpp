#include "isa/gcn/register_template.h"

#include <llvm/ADT/StringExtras.h>

#include <bit>
#include <cstring>

namespace kloupe::isa::gcn {
namespace {

constexpr unsigned widestTuple = 16;
constexpr size_t longestText = 256;

/// For each register, its digits, and how many they are in the last byte.
constexpr auto decimals = [] {
  std::array<std::array<char, 4>, 256> all{};
  for (unsigned number = 0; number < all.size(); ++number) {
    const char count = number < 10 ? 1 : number < 100 ? 2 : 3;
    all[number].back() = count;
    for (unsigned at = count, rest = number; at-- > 0; rest /= 10)
      all[number][at] = static_cast<char>('0' + rest % 10);
  }
  return all;
}();

/// A hole is one byte that is no ASCII: the field's number, and what to add to its register.
char hole(unsigned field, unsigned addend) { return static_cast<char>(0x80 | field << 4 | addend); }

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

RegisterTemplate::RegisterTemplate(uint64_t words, unsigned generation) : marked(words) {
  auto first = static_cast<uint32_t>(words);
  uint32_t prefix = first >> 26;
  if (first >> 31 == 0) { // VOP1, VOP2, VOPC
    markSource(0);
    if (first >> 25 != 0x3f)
      mark(9);
    if (first >> 25 != 0x3e)
      mark(17);
  } else if (prefix == (generation >= 10 ? 0x35 : 0x34) || (generation >= 10 && prefix == 0x33)) {
    bool isCompare = prefix != 0x33 && (first >> 16 & 0x3ff) < 0x100;
    if (!isCompare)
      mark(0);
    for (unsigned shift : {32, 41, 50})
      markSource(shift);
  } else if (prefix == 0x36) { // DS
    for (unsigned shift : {32, 40, 48, 56})
      mark(shift);
  } else if (generation <= 11 && (prefix == 0x37 || prefix == 0x38)) { // FLAT, MUBUF
    mark(32);
    mark(40);
    if (prefix == 0x37)
      mark(56);
  }
}

/// It keeps the lowest bit, since tuples may have to be even, and the highest, which selects a half
/// of a register in the 16-bit instructions of gfx11.
unsigned RegisterTemplate::marker(unsigned field) const {
  return (registers[field] & 0x81) + 0x20 + 0x18 * field;
}

void RegisterTemplate::mark(unsigned shift) {
  unsigned number = marked >> shift & 0xff;
  if (number == 0) // As in every field that an opcode does not use.
    return;
  isTooHigh |= number > 256 - widestTuple;
  registers[count] = number;
  marked ^= uint64_t{number ^ marker(count)} << shift;
  ++count;
}

void RegisterTemplate::markSource(unsigned shift) {
  if (marked >> shift & 0x100)
    mark(shift);
}

std::optional<std::string> RegisterTemplate::withHoles(std::string_view text) const {
  if (text.size() > longestText)
    return std::nullopt;
  std::string holed(text);
  for (unsigned field = 0; field < count; ++field) {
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
  return holed;
}

void RegisterTemplate::fill(std::string_view holed, std::string &text) const {
  // Two holes a field, of three digits each, and what the last copy writes too much.
  std::array<char, longestText + 6 * mostFields + 8> filled; // NOLINT(*-member-init)
  char *out = filled.data();
  for (const char *in = holed.begin(); in < holed.end();) {
    uint64_t eight = 0;
    std::memcpy(&eight, in, sizeof eight);
    std::memcpy(out, &eight, sizeof eight);
    const auto plain =
        std::min<size_t>(std::countr_zero(eight & 0x8080808080808080) / 8, holed.end() - in);
    in += plain;
    out += plain;
    if ((eight & 0x8080808080808080) != 0) {
      const std::array<char, 4> &digits = decimals[registers[*in >> 4 & 3] + (*in & 15)];
      std::memcpy(out, digits.data(), digits.size());
      out += digits.back();
      ++in;
    }
  }
  text.clear();
  text.append(filled.data(), out - filled.data());
}

} // namespace kloupe::isa::gcn
