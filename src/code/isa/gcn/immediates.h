// The gfx6/gfx7 operands that are no register, in LLVM's spelling. Each function writes at `out`,
// at most 96 characters, and returns the new end.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace kloupe::isa::gcn {

inline char *writeText(char *out, std::string_view text) {
  std::memcpy(out, text.data(), text.size());
  return out + text.size();
}

char *writeDecimal(char *out, int64_t value);
char *writeHex(char *out, uint32_t value);
char *writeWaitCounts(char *out, uint32_t value);
char *writeMessage(char *out, uint32_t value);
char *writeHardwareRegister(char *out, uint32_t value);
char *writeSwizzle(char *out, uint32_t value);
char *writeAttribute(char *out, uint32_t value);
/// Null if `value` names no target.
char *writeExportTarget(char *out, uint32_t value);
/// LLVM leaves out the half of a format that has its default; the vendor writes both.
char *writeFormat(char *out, uint32_t value, bool whole);

/// The format that LLVM does not write.
constexpr uint32_t defaultFormat = 1;

} // namespace kloupe::isa::gcn
