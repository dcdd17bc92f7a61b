// The text of instructions that have been decoded before, by their words. Compilers repeat
// themselves, and a look-up costs a twentieth of LLVM's decoder and printer.
#pragma once

#include "isa/gcn/reader.h"

#include <optional>
#include <string_view>
#include <vector>

namespace kloupe::isa::gcn {

/// Holds at most about 25 MB, and starts afresh when that is full.
class TextCache {
public:
  /// The words of an instruction, and zeros after them.
  struct Key {
    static constexpr unsigned mostBytes = 12;

    /// `firstWords` stand for the first two of `code`, whose encoding has `length` bytes.
    static Key of(uint64_t firstWords, Code code, unsigned length) {
      return {firstWords & (length > 4 ? UINT64_MAX : UINT32_MAX),
              length > 8 ? leading<uint32_t>(code.subspan(8)) : 0};
    }

    uint64_t firstWords = 0;
    uint32_t thirdWord = 0;
  };
  struct Entry {
    unsigned opcode = 0;
    unsigned size = 0;
    /// Valid until the next insert(). Sixteen zeros follow it.
    std::string_view operands;
  };

  std::optional<Entry> find(const Key &key) const {
    const uint32_t textAt = slots[indexOf(key)];
    if (textAt == 0)
      return std::nullopt;
    const Header header = headerBefore(textAt);
    return Entry{header.opcode, header.size, {&records[textAt], header.length}};
  }
  /// Gives the copy that it keeps.
  Entry insert(const Key &key, const Entry &entry);

private:
  struct Header {
    uint64_t firstWords;
    uint32_t thirdWord;
    uint32_t opcode : 18;
    uint32_t size : 4;
    uint32_t length : 10;
  };

  Header headerBefore(uint32_t textAt) const {
    Header header;
    std::memcpy(&header, &records[textAt - sizeof header], sizeof header);
    return header;
  }
  /// Of the key's slot, or of the free one that it would get.
  size_t indexOf(const Key &key) const {
    const uint64_t mixed = (key.firstWords ^ key.firstWords >> 29) + key.thirdWord;
    size_t index = mixed * 0x9e3779b97f4a7c15 >> (64 - slotBits);
    for (; slots[index] != 0; index = (index + 1) & (slots.size() - 1))
      if (const Header header = headerBefore(slots[index]);
          header.firstWords == key.firstWords && header.thirdWord == key.thirdWord)
        break;
    return index;
  }

  unsigned slotBits = 8;
  /// Where a text starts in `records`, or zero.
  std::vector<uint32_t> slots = std::vector<uint32_t>(size_t{1} << slotBits);
  size_t count = 0;
  std::vector<char> records;
};

} // namespace kloupe::isa::gcn
