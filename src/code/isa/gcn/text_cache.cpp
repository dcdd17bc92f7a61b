#include "isa/gcn/text_cache.h"

namespace kloupe::isa::gcn {
namespace {

constexpr uint32_t recordFlag = 1U << 31;
constexpr size_t recordBytes = size_t{14} << 20;
/// Just below the load at which a table of 2^19 buckets would double.
constexpr size_t edgeLimit = 390'000;

/// The operands' text follows it.
struct Header {
  uint32_t opcode : 20;
  uint32_t length : 12;
};

uint64_t edge(uint32_t node, Code code, size_t at) {
  return uint64_t{node} << 32 | leading<uint32_t>(code.subspan(at));
}

} // namespace

std::optional<TextCache::Entry> TextCache::find(Code code) const {
  uint32_t node = 0;
  for (unsigned at = 0; at + 4 <= code.size(); at += 4) {
    auto found = edges.find(edge(node, code, at));
    if (found == edges.end())
      break;
    node = found->second;
    if (node & recordFlag) {
      const char *record = records.data() + (node - recordFlag);
      Header header;
      std::memcpy(&header, record, sizeof header);
      return Entry{header.opcode, at + 4, {record + sizeof header, header.length}};
    }
  }
  return std::nullopt;
}

void TextCache::insert(Code code, const Entry &entry) {
  records.reserve(recordBytes);
  if (edges.size() > edgeLimit ||
      records.size() + sizeof(Header) + entry.operands.size() > recordBytes) {
    edges.clear();
    records.clear();
    nodeCount = 1;
  }
  uint32_t node = 0;
  for (unsigned at = 0; at + 4 < entry.size; at += 4) {
    node = edges.try_emplace(edge(node, code, at), nodeCount++).first->second;
    if (node & recordFlag)
      return;
  }
  edges.try_emplace(edge(node, code, entry.size - 4), recordFlag + records.size());

  Header header{entry.opcode, static_cast<uint32_t>(entry.operands.size())};
  const auto *first = reinterpret_cast<const char *>(&header);
  records.insert(records.end(), first, first + sizeof header);
  records.insert(records.end(), entry.operands.begin(), entry.operands.end());
}

} // namespace kloupe::isa::gcn
