// A code object's metadata, whether written in MessagePack or YAML, as one plain tree.
// Unlike LLVM's document type, it knows where in the file each number is.
#pragma once

#include "support/bytes.h"

#include <optional>
#include <vector>

namespace kloupe::formats::amd {

struct MetadataNode {
  std::string key; ///< If its parent is a map.
  std::string text;
  std::optional<uint64_t> number;
  Bytes place; ///< Of a number in a map.
  std::vector<MetadataNode> children;

  /// The child with either key, or an empty node.
  const MetadataNode &operator()(std::string_view name, std::string_view otherName = {}) const;
};

MetadataNode parseMessagePack(const Bytes &bytes);
MetadataNode parseYaml(const Bytes &bytes);
std::string messagePackNumber(uint64_t value);

} // namespace kloupe::formats::amd
