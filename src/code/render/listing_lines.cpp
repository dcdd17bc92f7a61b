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

/// Eight upper-case digits at once: each nibble is spread to a byte, and letters get 7 added.
char *writeWord(char *out, uint32_t word) {
  uint64_t digits = word;
  digits = (digits | digits << 16) & 0x0000ffff0000ffff;
  digits = (digits | digits << 8) & 0x00ff00ff00ff00ff;
  digits = (digits | digits << 4) & 0x0f0f0f0f0f0f0f0f;
  uint64_t letters = (digits + 0x0606060606060606) >> 4 & 0x0101010101010101;
  digits = __builtin_bswap64(digits + 0x3030303030303030 + letters * 7);
  std::memcpy(out, &digits, sizeof digits);
  return out + sizeof digits;
}

/// The last `count` digits of `word`. Up to eight characters are overwritten.
char *writeDigits(char *out, uint32_t word, unsigned count) {
  writeWord(out, word << (32 - 4 * count));
  return out + count;
}

char *writeAddress(char *out, uint64_t address, unsigned digits) {
  if (address >> 32 == 0 && digits >= 8) [[likely]]
    return writeWord(writeText(out, "00000000") - (16 - digits), address);
  digits = std::max<unsigned>(digits, (std::bit_width(address) + 3) / 4);
  if (digits <= 8)
    return writeDigits(out, address, digits);
  return writeWord(writeDigits(out, address >> 32, digits - 8), address);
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

} // namespace

char *LineWriter::reserve(size_t count) {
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

[[gnu::always_inline]] inline char *LineWriter::writeComment(char *out, uint64_t address,
                                                             std::span<const uint8_t> bytes) const {
  out[0] = layout.comment.front();
  out[1] = layout.comment.back();
  out += layout.comment.size();
  *out++ = ' ';
  out = writeAddress(out, address, layout.addressDigits);
  *out++ = ':';
  if (layout.wordBytes == 4 && (bytes.size() == 4 || bytes.size() == 8)) [[likely]] {
    // Which of the two it is cannot be predicted, so the last word is written in either case.
    out[0] = out[9] = ' ';
    writeWord(out + 1, wordAt(bytes, 0));
    writeWord(out + 10, wordAt(bytes, bytes.size() - 4));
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

[[gnu::always_inline]] inline void
LineWriter::writeLine(std::string_view mnemonic, std::string_view operands, uint64_t address,
                      std::span<const uint8_t> bytes, std::string_view remark) {
  char *start =
      reserve(mnemonic.size() + operands.size() + 3 * bytes.size() + remark.size() + 4 * blankRun);
  char *out = writeText(writeText(start, "  "), mnemonic);
  if (!operands.empty())
    out = writeText(pad(out, start + 2 + layout.mnemonicWidth, 0) + layout.gap, operands);
  if (layout.addressDigits != 0)
    out = writeComment(pad(out, start + layout.commentColumn, 1), address, bytes);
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

} // namespace kloupe::render
