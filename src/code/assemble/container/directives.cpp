#include "assemble/container/directives.h"

#include "support/error.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::assemble::container {
namespace {

using amd::Setting;

constexpr SettingDirective settings[] = {
    {".vgprs", Setting::Vgprs, false},
    {".agprs", Setting::Agprs, false},
    {".accum_offset", Setting::AccumulatorOffset, false},
    {".sgprs", Setting::Sgprs, false},
    {".lds", Setting::Lds, false},
    {".scratch", Setting::Scratch, false},
    {".argument_bytes", Setting::ArgumentBytes, false},
    {".float_mode", Setting::FloatMode, true},
    {".ieee_mode", Setting::IeeeMode, false},
    {".pgm_rsrc1", Setting::Rsrc1, true},
    {".pgm_rsrc2", Setting::Rsrc2, true},
    {".pgm_rsrc3", Setting::Rsrc3, true},
    {".code_properties", Setting::CodeProperties, true},
};

} // namespace

std::span<const SettingDirective> settingDirectives() { return settings; }

std::span<const std::string_view> directiveNames() {
  static const std::vector<std::string_view> names = [] {
    using namespace directive;
    std::vector<std::string_view> all{directive::container,
                                      hex,
                                      text,
                                      zeros,
                                      code,
                                      module,
                                      userData,
                                      relocation,
                                      pcRelative,
                                      symbol,
                                      device,
                                      addressBits,
                                      argument,
                                      groupSize,
                                      waveSize};
    for (const SettingDirective &setting : settings)
      all.push_back(setting.name);
    return all;
  }();
  return names;
}

Operands::Operands(const Directive &directive, size_t least, size_t most, std::string_view usage)
    : source(directive) {
  if (size() < least || size() > most)
    reject(fmt::format("expected {}", usage));
}

bool Operands::isNumber(size_t index) const {
  return source.arguments[index].kind == Argument::Kind::Number;
}

int64_t Operands::signedNumber(size_t index) const {
  if (!isNumber(index))
    reject(fmt::format("expected a number, but found '{}'", source.arguments[index].text));
  return source.arguments[index].number;
}

uint64_t Operands::number(size_t index, uint64_t most) const {
  int64_t value = signedNumber(index);
  if (value < 0 || uint64_t(value) > most)
    reject(fmt::format("expected a number from 0 to {}, but found {}", most, value));
  return value;
}

const std::string &Operands::text(size_t index) const {
  if (isNumber(index))
    reject(fmt::format("expected a string, but found {}", source.arguments[index].number));
  return source.arguments[index].text;
}

void Operands::reject(std::string_view why) const {
  fail("{}: {}: {}", source.location, source.name, why);
}

const Directive *findDirective(const std::vector<Directive> &directives, std::string_view name) {
  auto found = std::ranges::find(directives, name, &Directive::name);
  return found == directives.end() ? nullptr : &*found;
}

std::string describeDirectives(const Program &program) {
  std::vector<std::string> names;
  for (const AssembledFunction &function : program.functions)
    for (const Directive &each : function.directives)
      if (std::ranges::count(names, each.name) == 0)
        names.push_back(each.name);
  return join(names, ", ");
}

void rejectStrayDirectives(const Program &program) {
  for (const Directive &each : program.directives)
    if (!each.name.starts_with(directive::container) && each.name != directive::device &&
        each.name != directive::addressBits)
      fail("{}: {} belongs between .kernel and .end_kernel", each.location, each.name);
}

} // namespace kloupe::assemble::container
