#include "engine/heat.h"

#include "jit/codegen/cache.h"

namespace kloupe::engine {
namespace {

/// Of each file. Taking one program for another costs no more than some compiling.
constexpr size_t mostHashed = size_t{4} << 20;

} // namespace

void Heats::keepFor(const launch::Program &source) {
  size_t hash = 0;
  const auto add = [&](std::string_view text) {
    hash = hash * 31 + std::hash<std::string_view>()(text.substr(0, mostHashed)) + text.size();
  };
  for (const launch::Unit &unit : source.units) {
    add(unit.options);
    for (const auto *files : {&unit.sources, &unit.headers})
      for (const launch::SourceFile &file : *files)
        add(file.text);
  }
  add({reinterpret_cast<const char *>(source.binary.data()), source.binary.size()});
  fingerprint = hash;
}

std::string Heats::keyOf(const std::string &kernel, const Variant &variant,
                         const launch::Size3 &groupSize) const {
  return fmt::format("heat {} {} {} {} {} {} {} {} {} {}", fingerprint.value_or(0), kernel,
                     groupSize[0], groupSize[1], groupSize[2], variant.races, variant.uninitialized,
                     variant.domains, variant.nans, variant.profile);
}

Heat Heats::of(const std::string &kernel, const Variant &variant, const launch::Size3 &groupSize) {
  Heat &heat = known[kernel];
  if (fingerprint && heat == Heat::Cold && lookedUp.emplace(kernel, groupSize).second)
    if (const auto kept = CodeCache(keyOf(kernel, variant, groupSize), "").find())
      heat = *kept == "hot" ? Heat::Hot : Heat::Warm;
  return heat;
}

void Heats::raise(const std::string &kernel, const Variant &variant, const launch::Size3 &groupSize,
                  Heat heat) {
  if (heat <= known[kernel])
    return;
  known[kernel] = heat;
  if (fingerprint)
    CodeCache(keyOf(kernel, variant, groupSize), "").store(heat == Heat::Hot ? "hot" : "warm");
}

} // namespace kloupe::engine
