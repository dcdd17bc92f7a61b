#include "isa/gcn/immediates.h"

#include <fmt/format.h>

#include <bit>
#include <charconv>

namespace kloupe::isa::gcn {

char *writeDecimal(char *out, int64_t value) { return std::to_chars(out, out + 20, value).ptr; }

char *writeHex(char *out, uint32_t value) {
  out = writeText(out, "0x");
  return std::to_chars(out, out + 8, value, 16).ptr;
}

char *writeWaitCounts(char *out, uint32_t value) {
  bool waitsForNothing = (value & 0xf7f) == 0xf7f;
  const char *start = out;
  auto counter = [&](std::string_view opening, uint32_t count, uint32_t most) {
    if (count == most && !waitsForNothing)
      return;
    if (out != start)
      *out++ = ' ';
    out = writeDecimal(writeText(out, opening), count);
    *out++ = ')';
  };
  counter("vmcnt(", value & 15, 15);
  counter("expcnt(", value >> 4 & 7, 7);
  counter("lgkmcnt(", value >> 8 & 15, 15);
  return out;
}

char *writeMessage(char *out, uint32_t value) {
  static constexpr const char *geometry[] = {"NOP", "CUT", "EMIT", "EMIT_CUT"};
  static constexpr const char *system[] = {"ECC_ERR_INTERRUPT", "REG_RD", "HOST_TRAP_ACK",
                                           "TTRACE_PC"};
  uint32_t message = value & 15;
  uint32_t operation = value >> 4 & 7;
  uint32_t stream = value >> 8 & 3;
  if (value & ~0x37fU)
    return writeDecimal(out, value);
  if (value == 1)
    return writeText(out, "sendmsg(MSG_INTERRUPT)");
  if (value == 3)
    return writeText(out, "sendmsg(MSG_GS_DONE, GS_OP_NOP)");
  if ((message == 2 || message == 3) && operation >= 1 && operation <= 3)
    return fmt::format_to(out, "sendmsg(MSG_GS{}, GS_OP_{}, {})", message == 3 ? "_DONE" : "",
                          geometry[operation], stream);
  if (message == 15 && operation >= 1 && operation <= 4 && stream == 0)
    return fmt::format_to(out, "sendmsg(MSG_SYSMSG, SYSMSG_OP_{})", system[operation - 1]);
  return fmt::format_to(out, "sendmsg({}, {}, {})", message, operation, stream);
}

char *writeHardwareRegister(char *out, uint32_t value) {
  static constexpr const char *names[] = {"MODE",      "STATUS",    "TRAPSTS", "HW_ID",
                                          "GPR_ALLOC", "LDS_ALLOC", "IB_STS"};
  uint32_t number = value & 63;
  uint32_t offset = value >> 6 & 31;
  uint32_t width = (value >> 11) + 1;
  out = number >= 1 && number <= 7 ? fmt::format_to(out, "hwreg(HW_REG_{}", names[number - 1])
                                   : fmt::format_to(out, "hwreg({}", number);
  if (offset != 0 || width != 32)
    out = fmt::format_to(out, ", {}, {}", offset, width);
  return writeText(out, ")");
}

char *writeSwizzle(char *out, uint32_t value) {
  out = writeText(out, "offset:");
  if (value >> 8 == 0x80)
    return fmt::format_to(out, "swizzle(QUAD_PERM,{},{},{},{})", value & 3, value >> 2 & 3,
                          value >> 4 & 3, value >> 6 & 3);
  // Otherwise each lane reads from ((its number & keep) | set) ^ flip.
  uint32_t keep = value & 31;
  uint32_t set = value >> 5 & 31;
  uint32_t flip = value >> 10;
  if (keep == 31 && set == 0 && flip < 32 && std::has_single_bit(flip))
    return fmt::format_to(out, "swizzle(SWAP,{})", flip);
  if (keep == 31 && set == 0 && flip > 0 && flip < 32 && std::has_single_bit(flip + 1))
    return fmt::format_to(out, "swizzle(REVERSE,{})", flip + 1);
  uint32_t group = 32 - keep;
  if (group > 1 && std::has_single_bit(group) && set < group && flip == 0)
    return fmt::format_to(out, "swizzle(BROADCAST,{},{})", group, set);
  return writeDecimal(out, value);
}

char *writeAttribute(char *out, uint32_t value) {
  return fmt::format_to(out, "attr{}.{}", value >> 2, "xyzw"[value & 3]);
}

char *writeExportTarget(char *out, uint32_t value) {
  if (value < 8)
    return fmt::format_to(out, "mrt{}", value);
  if (value < 10)
    return writeText(out, value == 8 ? "mrtz" : "null");
  if (value >= 12 && value < 16)
    return fmt::format_to(out, "pos{}", value - 12);
  return value >= 32 ? fmt::format_to(out, "param{}", value - 32) : nullptr;
}

char *writeFormat(char *out, uint32_t value, bool whole) {
  static constexpr const char *layouts[] = {
      "INVALID",     "8",        "16",          "8_8",        "32",      "16_16",
      "10_11_11",    "11_11_10", "10_10_10_2",  "2_10_10_10", "8_8_8_8", "32_32",
      "16_16_16_16", "32_32_32", "32_32_32_32", "RESERVED_15"};
  static constexpr const char *numbers[] = {"UNORM", "SNORM", "USCALED",   "SSCALED",
                                            "UINT",  "SINT",  "SNORM_OGL", "FLOAT"};
  const char *layout = layouts[value & 15];
  const char *number = numbers[value >> 4 & 7];
  if (!whole && value >> 4 == 0)
    return fmt::format_to(out, "format:[BUF_DATA_FORMAT_{}]", layout);
  if (!whole && (value & 15) == defaultFormat)
    return fmt::format_to(out, "format:[BUF_NUM_FORMAT_{}]", number);
  return fmt::format_to(out, "format:[BUF_DATA_FORMAT_{},BUF_NUM_FORMAT_{}]", layout, number);
}

} // namespace kloupe::isa::gcn
