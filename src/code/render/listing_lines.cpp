#include "render/listing_lines.h"

#include "support/terminal.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace kloupe::render {
namespace {

/// More than any padding, which is written at this fixed length and then overwritten.
constexpr size_t blankRun = 64;

char *writeText(char *out, std::string_view text) {
  std::memcpy(out, text.data(), text.size());
  return out + text.size();
}

/// Sixteen upper-case digits at once: each nibble is spread to a byte, and letters get 7 added.
std::array<char, 16> digitsOf(uint64_t number) {
  using Vector [[gnu::vector_size(16)]] = int8_t;
  const auto bytes = std::bit_cast<Vector>(std::array<uint64_t, 2>{__builtin_bswap64(number)});
  const Vector nibbles = __builtin_shufflevector(bytes >> 4, bytes, 0, 16, 1, 17, 2, 18, 3, 19, 4,
                                                 20, 5, 21, 6, 22, 7, 23) &
                         15;
  return std::bit_cast<std::array<char, 16>>(nibbles + '0' + ((nibbles > 9) & 7));
}

char *writeWord(char *out, uint32_t word) { return writeText(out, {digitsOf(word).data() + 8, 8}); }

/// The last `count` digits of `word`. Up to eight characters are overwritten.
char *writeDigits(char *out, uint32_t word, unsigned count) {
  writeWord(out, word << (32 - 4 * count));
  return out + count;
}

/// With at least `least` digits. Up to sixteen characters are overwritten.
char *writeAddress(char *out, uint64_t address, unsigned least) {
  const unsigned count = std::max<unsigned>(least, (std::bit_width(address | 1) + 3) / 4);
  std::ranges::copy(digitsOf(address << (64 - 4 * count)), out);
  return out + count;
}

uint32_t wordAt(std::span<const uint8_t> bytes, size_t at) {
  uint32_t word = 0;
  std::memcpy(&word, bytes.data() + at, sizeof word);
  return word;
}

/// At least `gap` spaces, and as many as reach `column`.
char *pad(char *out, char *column, size_t gap) {
  std::memset(out, ' ', blankRun);
  return std::max(out + gap, column);
}

[[gnu::always_inline]] inline char *writeComment(char *out, const LineLayout &layout,
                                                 uint64_t address, std::span<const uint8_t> bytes) {
  out[0] = layout.comment.front();
  out[1] = layout.comment.back();
  out += layout.comment.size();
  *out++ = ' ';
  out = writeAddress(out, address, layout.addressDigits);
  *out++ = ':';
  if (layout.wordBytes == 4 && (bytes.size() == 4 || bytes.size() == 8)) [[likely]] {
    // Which of the two it is cannot be predicted, so the last word is written in either case.
    out[0] = out[9] = ' ';
    const auto digits =
        digitsOf(uint64_t{wordAt(bytes, 0)} << 32 | wordAt(bytes, bytes.size() - 4));
    writeText(out + 1, {digits.data(), 8});
    writeText(out + 10, {digits.data() + 8, 8});
    return out + bytes.size() / 4 * 9;
  }
  for (size_t at = 0; at < bytes.size();) {
    *out++ = ' ';
    size_t count = at + layout.wordBytes <= bytes.size() ? layout.wordBytes : 1;
    if (count == 8)
      out = writeWord(out, wordAt(bytes, at + 4));
    out = count == 1 ? writeDigits(out, bytes[at], 2) : writeWord(out, wordAt(bytes, at));
    at += count;
  }
  return out;
}

} // namespace

[[gnu::always_inline]] inline char *LineWriter::reserve(size_t count) {
  if (used >= chunk && output)
    flush(*output);
  if (used + count > buffer.size())
    buffer.resize(2 * (used + count));
  return buffer.data() + used;
}

void LineWriter::flush(Output &destination) {
  destination.write({buffer.data(), used});
  used = 0;
}

void LineWriter::line(std::string_view text) {
  std::string safe = printable(text);
  *writeText(reserve(safe.size() + 1), safe) = '\n';
  used += safe.size() + 1;
}

[[gnu::always_inline]] inline void
LineWriter::writeLine(std::string_view mnemonic, std::string_view operands, uint64_t address,
                      std::span<const uint8_t> bytes, std::string_view remark) {
  char *start =
      reserve(mnemonic.size() + operands.size() + 3 * bytes.size() + remark.size() + 4 * blankRun);
  char *out = writeText(writeText(start, "  "), mnemonic);
  if (!operands.empty())
    out = writeText(pad(out, start + 2 + layout.mnemonicWidth, 0) + layout.gap, operands);
  if (layout.addressDigits != 0)
    out = writeComment(pad(out, start + layout.commentColumn, 1), layout, address, bytes);
  if (!remark.empty())
    out = writeText(writeText(out, "  "), remark);
  *out++ = '\n';
  used += out - start;
}

void LineWriter::instruction(std::string_view mnemonic, std::string_view operands, uint64_t address,
                             std::span<const uint8_t> bytes, std::string_view remark) {
  writeLine(mnemonic, operands, address, bytes, remark);
}

void LineWriter::instruction(const model::Instruction &decoded, uint64_t address,
                             const uint8_t *bytes) {
  writeLine(decoded.mnemonic, decoded.operands, address, {bytes, decoded.size}, {});
}

size_t LineWriter::plainInstructions(isa::gcn::Reader &reader, isa::gcn::Code code,
                                     uint64_t address, uint64_t mostBytes) {
  constexpr LineLayout usual;
  size_t taken = 0;
  while (taken + 4 <= std::min<uint64_t>(code.size(), mostBytes)) {
    char *start = reserve(isa::gcn::Reader::plainRoom + 4 * blankRun);
    const auto [end, size] = reader.writePlain(code.subspan(taken), writeText(start, "  "));
    if (!end || taken + size > mostBytes)
      break;
    char *out = writeComment(pad(end, start + usual.commentColumn, 1), usual, address + taken,
                             code.subspan(taken, size));
    *out++ = '\n';
    used += out - start;
    taken += size;
  }
  return taken;
}

} // namespace kloupe::render
