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
};

/// Damage inside a part goes to the diagnostics, and the walk goes on.
void walk(const model::Part &root, const ReadOptions &options,
          const std::function<void(Node &)> &visit);

} // namespace kloupe::formats
