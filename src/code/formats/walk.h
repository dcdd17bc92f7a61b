// Walks a file's tree of containers, unpacking one part at a time.
#pragma once

#include "formats/format.h"

#include <functional>

namespace kloupe::formats {

/// One part, as the walk meets it. Parents come before their children.
struct Node {
  const model::Part &part;
  const Format *format; ///< Null if nothing recognized it.
  std::string evidence; ///< Why it was taken for that format.
  unsigned depth = 0;
  Contents &contents;
  std::string path; ///< The names of the parts that lead here, joined by slashes.
  /// Nothing if the part did not have to be unpacked, or could not be.
  std::optional<Bytes> bytes;

  /// The format's name, or what the container calls the part, or "data".
  std::string_view formatName() const;
};

/// Damage inside a part goes to the diagnostics, and the walk goes on. A part whose container
/// gives its format and GPU stays packed if the reading is brief, and is left out if it is for
/// another GPU than `options.arch`.
void walk(const model::Part &root, const ReadOptions &options,
          const std::function<void(Node &)> &visit);

/// The format that a walk would find for this part, or null.
const Format *identify(const model::Part &part);
/// The same, but fails with advice if the part is empty, mere text or nothing known.
const Format &requireKnown(const model::Part &part);

} // namespace kloupe::formats
