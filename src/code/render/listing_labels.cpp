#include "render/listing_labels.h"

#include "formats/listing/vendor_listing.h"

#include <algorithm>
#include <charconv>

namespace kloupe::render {
namespace {

std::vector<uint64_t> decodeForLabels(isa::Decoder &decoder, const model::Function &function) {
  std::vector<bool> isStart(function.code.size());
  std::vector<uint64_t> targets;
  decoder.decode(function, [&](const model::Instruction &instruction) {
    if (instruction.address - function.address < isStart.size())
      isStart[instruction.address - function.address] = true;
    if (instruction.targetAt >= 0)
      targets.push_back(instruction.targets.at(0));
  });
  std::erase_if(targets, [&](uint64_t target) {
    return target - function.address >= isStart.size() || !isStart[target - function.address];
  });
  std::ranges::sort(targets);
  targets.erase(std::ranges::unique(targets).begin(), targets.end());
  return targets;
}

bool isVendorsDump(const model::Module &module) {
  const formats::listing::Dump *dump = formats::listing::dumpOf(module);
  return dump && dump->isVendors;
}

} // namespace

uint64_t vendorOriginOf(const model::Module &module, const model::Function &function) {
  return formats::listing::dumpOf(module) ? 0 : function.address;
}

Labels::Labels(isa::Decoder &decoder, const model::Module &module, const model::Function &function,
               size_t functionNumber, isa::Syntax syntax)
    : prefix(fmt::format(".L{}_", functionNumber)) {
  // PTX and SASS come as text, with labels of their own.
  if (module.isa == model::Isa::Ptx || module.isa == model::Isa::Sass)
    return;
  std::optional<std::vector<uint64_t>> found = decoder.findLabels(function);
  addresses = found ? std::move(*found) : decodeForLabels(decoder, function);
  if (syntax == isa::Syntax::Amd) {
    vendorOrigin = vendorOriginOf(module, function);
    namesAnyTarget = isVendorsDump(module);
  }
  if (namesAnyTarget) {
    const std::vector<uint64_t> &written =
        formats::listing::dumpOf(module)->frames.at(function.name).labels;
    addresses.insert(addresses.end(), written.begin(), written.end());
    std::ranges::sort(addresses);
  }
}

std::string Labels::name(uint64_t address) const {
  if (vendorOrigin)
    return fmt::format("label_{:04X}", (address - *vendorOrigin) / 4);
  char digits[16];
  return std::string(prefix).append(digits, std::to_chars(digits, digits + 16, address, 16).ptr);
}

std::string Labels::operandsOf(const model::Instruction &instruction) const {
  if (instruction.targetAt < 0)
    return instruction.operands;
  uint64_t target = instruction.targets.at(0);
  bool isNamed = namesAnyTarget ? static_cast<int64_t>(target) >= 0
                                : std::ranges::binary_search(addresses, target);
  return isNamed ? instruction.operands.substr(0, instruction.targetAt) + name(target)
                 : instruction.operands;
}

} // namespace kloupe::render
