// The directives that describe containers and kernels, and their operands.
#pragma once

#include "assemble/program.h"
#include "assemble/quoting.h"
#include "formats/amd/layout.h"

#include <limits>

namespace kloupe::assemble::container {

namespace amd = formats::amd;

namespace directive {
// The bytes of a container that are not code.
constexpr std::string_view container = ".container", hex = ".container_hex",
                           text = ".container_text", zeros = ".container_zeros",
                           code = ".container_code";
// Within a function.
constexpr std::string_view module = ".module", userData = ".user_data", relocation = ".relocation",
                           pcRelative = ".pc_relative", symbol = ".code_symbol";
// For new containers.
constexpr std::string_view device = ".device", addressBits = ".address_bits",
                           argument = ".argument", groupSize = ".group_size",
                           waveSize = ".wave_size";
} // namespace directive

struct SettingDirective {
  std::string_view name;
  amd::Setting setting;
  bool hexadecimal;
};

/// In the order in which they are written.
std::span<const SettingDirective> settingDirectives();

/// All of these directives, with their dots.
std::span<const std::string_view> directiveNames();

/// A directive's operands. Errors name the directive's place in the source.
class Operands {
public:
  /// `usage` shows the operands, such as "NAME, OFFSET".
  Operands(const Directive &directive, size_t least, size_t most, std::string_view usage);

  size_t size() const { return source.arguments.size(); }
  bool isNumber(size_t index) const;
  int64_t signedNumber(size_t index) const;
  uint64_t number(size_t index, uint64_t most = std::numeric_limits<uint32_t>::max()) const;
  /// A quoted string or a bare name.
  const std::string &text(size_t index) const;

  [[noreturn]] void reject(std::string_view why) const;

private:
  const Directive &source;
};

/// The first directive of that name, or null.
const Directive *findDirective(const std::vector<Directive> &directives, std::string_view name);

/// ".argument, .lds": the kinds of directive that describe the program's functions. Empty if none.
std::string describeDirectives(const Program &program);

/// Fails if a directive that describes a function stands outside any.
void rejectStrayDirectives(const Program &program);

} // namespace kloupe::assemble::container
