// What a launch file may make us allocate.
#pragma once

#include "launch/file/node.h"
#include "support/bytes.h"

#include <set>

namespace kloupe::launch {

/// A few characters of JSON can ask for any amount of memory, so a launch has an allowance for what
/// no file backs. That is memoryLimit(). A launch file is read as an outline first, so
/// that a mistake or an excess anywhere in it is known before anything large is allocated.
class Loader {
public:
  enum class Depth : uint8_t { Outline, Whole };

  explicit Loader(Depth wanted);

  /// Whether buffers and sources are to get their contents.
  bool keepsContents() const { return depth == Depth::Whole; }
  /// Takes `count` elements of `size` bytes from the allowance.
  void spend(const Node &node, uint64_t count, uint64_t size);
  /// Maps the file that `name` names. A file backs only its first use.
  Bytes file(const Node &name);
  uint64_t bytesInFiles() const { return backed; }

private:
  Depth depth;
  uint64_t limit;
  uint64_t spent = 0;
  uint64_t backed = 0;
  std::set<std::string> used;
};

} // namespace kloupe::launch
