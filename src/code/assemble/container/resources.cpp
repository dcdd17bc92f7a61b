#include "assemble/container/resources.h"

#include "formats/amd/cal.h"
#include "formats/reading.h"

namespace kloupe::assemble::container {
namespace {

using amd::Field;
using amd::Setting;

constexpr size_t mostUserData = 16;

/// The bits of a hardware register that have directives of their own, which rule over it.
uint64_t bitsWithOwnDirective(const Field &word, const amd::FunctionLayout &layout) {
  uint64_t mask = 0;
  for (const Field &field : layout.fields)
    if (field.place.data() == word.place.data() && field.setting != word.setting &&
        field.setting != Setting::Lds && field.width != 0 && field.width < 32)
      mask |= ((uint64_t{1} << field.width) - 1) << field.shift;
  return mask;
}

uint64_t shownValue(const Field &field, const amd::FunctionLayout &layout) {
  bool isRegister = field.setting == Setting::Rsrc1 || field.setting == Setting::Rsrc3;
  return field.value() & ~(isRegister ? bitsWithOwnDirective(field, layout) : 0);
}

std::optional<Bytes> programInfoWord(const Bytes &pairs, uint32_t key) {
  for (uint64_t at = 0; pairs.holds(at, 8); at += 8)
    if (pairs.u32(at, "a key") == key)
      return pairs.slice(at + 4, 4, "a value");
  return std::nullopt;
}

std::vector<UserData> readUserData(const Bytes &pairs) {
  auto value = [&](uint32_t key) {
    std::optional<Bytes> word = programInfoWord(pairs, key);
    return word ? word->u32(0, "a value") : 0;
  };
  std::vector<UserData> elements(std::min<size_t>(value(amd::cal::userDataCount), mostUserData));
  uint32_t key = amd::cal::firstUserData;
  for (UserData &element : elements)
    for (uint32_t &word : element)
      word = value(key++);
  return elements;
}

/// Gathers writes, of which several may go to different bits of one word.
class Planner {
public:
  uint64_t current(const Field &field) const {
    auto written = writes.find(field.place.origin());
    if (written == writes.end())
      return field.value();
    Field copy = field;
    copy.place = Bytes::own(written->second.bytes);
    return copy.value();
  }

  void set(const Field &field, uint64_t value) {
    FieldWrite &write =
        writes.try_emplace(field.place.origin(), field.place, std::string(field.place.text()))
            .first->second;
    write.bytes = field.encode(value, write.bytes);
  }

  std::vector<FieldWrite> finish() {
    std::vector<FieldWrite> list;
    for (auto &entry : writes)
      if (entry.second.bytes != entry.second.place.text())
        list.push_back(std::move(entry.second));
    return list;
  }

private:
  std::map<uint64_t, FieldWrite> writes;
};

void planSetting(Setting setting, uint64_t value, const amd::FunctionLayout &layout,
                 Planner &planner) {
  uint64_t stated = layout.find(setting)->value();
  for (const Field &field : layout.fields) {
    if (field.setting != setting)
      continue;
    if (setting == Setting::Rsrc1 || setting == Setting::Rsrc3) {
      uint64_t kept = bitsWithOwnDirective(field, layout);
      planner.set(field, (value & ~kept) | (field.value() & kept));
      continue;
    }
    // A compiler may reserve more blocks than it states, as for a local pointer argument.
    uint64_t reserved = planner.current(field);
    bool generous =
        field.unit > 1 && reserved > std::max<uint64_t>(formats::roundUp(stated, field.unit),
                                                        field.bias * field.unit);
    planner.set(field, generous ? std::max(value, reserved) : value);
  }
}

void planUserData(const std::vector<UserData> &elements, const Bytes &pairs, Planner &planner) {
  auto set = [&](uint32_t key, uint32_t value) {
    std::optional<Bytes> word = programInfoWord(pairs, key);
    if (!word)
      fail("the container has no room for {} .user_data elements", elements.size());
    planner.set({.where = "the program info", .place = *word}, value);
  };
  set(amd::cal::userDataCount, elements.size());
  uint32_t key = amd::cal::firstUserData;
  for (const UserData &element : elements)
    for (uint32_t word : element)
      set(key++, word);
}

} // namespace

Resources::Resources(const AssembledFunction &function) {
  for (const Directive &each : function.directives) {
    auto setting = std::ranges::find(settingDirectives(), each.name, &SettingDirective::name);
    if (setting != settingDirectives().end())
      values[setting->setting] = Operands(each, 1, 1, "a number").number(0, INT64_MAX);
    if (each.name != directive::userData)
      continue;
    Operands operands(each, 4, 4, "CLASS, SLOT, FIRST_SGPR, COUNT");
    if (userData.size() == mostUserData)
      operands.reject(fmt::format("a kernel has at most {} elements", mostUserData));
    UserData &element = userData.emplace_back();
    for (size_t index = 0; index < element.size(); ++index)
      element[index] = operands.number(index);
  }
}

std::vector<std::string> describeResources(const amd::FunctionLayout &layout) {
  std::vector<std::string> lines;
  for (const auto &[name, setting, hexadecimal] : settingDirectives()) {
    const Field *field = layout.find(setting);
    if (!field || field->value() > INT64_MAX)
      continue;
    uint64_t value = shownValue(*field, layout);
    lines.push_back(hexadecimal ? fmt::format("{} {:#x}", name, value)
                                : fmt::format("{} {}", name, value));
  }
  for (const UserData &element : readUserData(layout.programInfo))
    lines.push_back(fmt::format("{} {}, {}, {}, {}", directive::userData, element[0], element[1],
                                element[2], element[3]));
  return lines;
}

std::vector<FieldWrite> planWrites(const Resources &asked, const amd::FunctionLayout &layout,
                                   bool everyField, const Diagnostics &diagnostics) {
  Planner planner;
  bool rsrc2Written = false;
  // Whole registers come first in the order of settings, and the fields within them after.
  for (const auto &[setting, value] : asked.values) {
    std::string_view name =
        std::ranges::find(settingDirectives(), setting, &SettingDirective::setting)->name;
    const Field *first = layout.find(setting);
    if (!first) {
      if (value != 0 && !everyField)
        diagnostics.warn("the container has no place for {}, so it has no effect", name);
      continue;
    }
    if (!everyField && value == shownValue(*first, layout) &&
        !(setting == Setting::Lds && rsrc2Written))
      continue;
    rsrc2Written |= setting == Setting::Rsrc2;
    withContext(name, [&] { planSetting(setting, value, layout, planner); });
  }
  if (!asked.userData.empty() && layout.programInfo.empty())
    diagnostics.warn("the container has no place for {}, so it has no effect", directive::userData);
  else if (!asked.userData.empty() && asked.userData != readUserData(layout.programInfo))
    planUserData(asked.userData, layout.programInfo, planner);
  return planner.finish();
}

std::map<Setting, uint64_t> registersNeeded(const AssembledFunction &function, const amd::Gpu &gpu,
                                            bool countSpecial) {
  // vcc, then on some GPUs xnack_mask and flat_scratch, take the last SGPRs of a wave.
  unsigned special = function.usesVcc ? 2 : 0;
  if (gpu.generation == 9 || gpu.name == "gfx801" || gpu.name == "gfx810")
    special = 4;
  if (gpu.generation < 10 && (function.usesFlatScratch || gpu.unifiedRegisters()))
    special = gpu.generation < 8 ? 4 : 6;

  std::map<Setting, uint64_t> needed{
      {Setting::Sgprs, function.sgprsUsed + (countSpecial ? special : 0)},
      {Setting::Vgprs, std::max(function.vgprsUsed, function.agprsUsed)},
      {Setting::Agprs, function.agprsUsed}};
  if (gpu.unifiedRegisters()) {
    uint64_t offset = formats::roundUp(std::max(function.vgprsUsed, 1U), 4);
    needed[Setting::AccumulatorOffset] = offset;
    if (function.agprsUsed != 0)
      needed[Setting::Vgprs] = offset + function.agprsUsed;
  }
  return needed;
}

} // namespace kloupe::assemble::container
