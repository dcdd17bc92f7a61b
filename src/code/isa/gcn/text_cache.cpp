#include "isa/gcn/text_cache.h"

#include <utility>

namespace kloupe::isa::gcn {

TextCache::Entry TextCache::insert(const Key &key, const Entry &entry) {
  constexpr size_t mostRecordBytes = size_t{14} << 20, mostEntries = 1 << 17, slotsPerEntry = 4;
  if (count == mostEntries || records.size() > mostRecordBytes)
    *this = {};
  if (++count * slotsPerEntry > slots.size())
    for (uint32_t textAt : std::exchange(slots, std::vector<uint32_t>(size_t{1} << ++slotBits)))
      if (textAt != 0)
        slots[indexOf({headerBefore(textAt).firstWords, headerBefore(textAt).thirdWord})] = textAt;

  const Header header{key.firstWords, key.thirdWord, entry.opcode, entry.size,
                      static_cast<uint32_t>(entry.operands.size())};
  const size_t textAt = records.size() + sizeof header;
  records.resize(textAt + entry.operands.size() + 2 * sizeof(uint64_t));
  std::memcpy(&records[textAt - sizeof header], &header, sizeof header);
  std::ranges::copy(entry.operands, &records[textAt]);
  slots[indexOf(key)] = textAt;
  return {entry.opcode, entry.size, {&records[textAt], entry.operands.size()}};
}

} // namespace kloupe::isa::gcn
