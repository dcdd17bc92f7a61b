// The .isa dumps that AMD's driver wrote for -save-temps, and listings in the same layout. The
// code is rebuilt from the words in the comments; the instructions' text is not needed.
#pragma once

#include "formats/format.h"

#include <map>

namespace kloupe::formats::listing {

constexpr std::string_view formatName = "amd-listing";

std::optional<std::string> probe(const Bytes &bytes);
void read(const Bytes &bytes, const ReadOptions &options, Contents &contents);

/// The lines around the code of one function, without blank ones.
struct Frame {
  std::vector<std::string> before; ///< Up to `shader main`, `asic` and `type`.
  std::vector<std::string> after;  ///< From `end`.
  std::vector<uint64_t> labels;    ///< The offsets that have one, even if their branches are lost.
};

struct Dump : model::ModuleDetail {
  std::map<std::string, Frame> frames; ///< By the function's name.
  unsigned offsetDigits = 0;
  bool isVendors = false; ///< Whether it has `shader main`.
  /// The line after which something is first missing. Nothing if the dump is complete.
  std::optional<uint64_t> cutAtLine;
  /// One sentence on whether it is complete.
  std::string verdict;
};

/// Null unless `module` was read from a listing.
inline const Dump *dumpOf(const model::Module &module) {
  return dynamic_cast<const Dump *>(module.detail.get());
}

} // namespace kloupe::formats::listing
