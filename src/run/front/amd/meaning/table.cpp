#include "front/amd/meaning/table.h"

#include "support/text.h"

namespace kloupe::amd {

double fromHalf(uint32_t bits) { return std::bit_cast<_Float16>(static_cast<uint16_t>(bits)); }

uint16_t toHalf(double value) { return std::bit_cast<uint16_t>(static_cast<_Float16>(value)); }

void Table::add(std::string_view names, const Meaning &shape, uint8_t traits,
                decltype(Meaning::onLanes) onLanes, decltype(Meaning::onScalars) onScalars) {
  Meaning meaning = shape;
  meaning.traits = traits;
  meaning.onLanes = onLanes;
  meaning.onScalars = onScalars;
  for (std::string_view pattern : split(names, ' ')) {
    std::string name(pattern);
    if (size_t star = name.find('*'); star != std::string::npos)
      name.replace(star, 1, suffix);
    meanings.insert_or_assign(std::move(name), meaning);
  }
}

const Meaning *findMeaning(const std::string &name, bool clamp) {
  static const Table table = [] {
    Table all;
    for (auto add :
         {addScalarMeanings, addIntegerMeanings, addFloatMeanings, addConversions, addComparisons})
      add(all);
    return all;
  }();
  auto found = clamp ? table.meanings.find(name + "+clamp") : table.meanings.end();
  if (found == table.meanings.end())
    found = table.meanings.find(name);
  return found == table.meanings.end() ? nullptr : &found->second;
}

} // namespace kloupe::amd
