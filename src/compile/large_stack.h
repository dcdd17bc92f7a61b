// Clang recurses on the depth of a syntax tree, so it needs more stack than a thread has.
#pragma once

#include <cstddef>
#include <functional>

namespace kloupe::compile {

class LargeStack {
public:
  /// Only the pages that are touched take memory. Fails if there is no room.
  LargeStack();
  LargeStack(const LargeStack &) = delete;
  LargeStack &operator=(const LargeStack &) = delete;
  ~LargeStack();

  /// An ordinary call, in this thread, whose frames lie on this stack.
  void call(const std::function<void()> &function) const;
  /// From inside the function.
  size_t usedBytes() const;

private:
  char *memory;
};

} // namespace kloupe::compile
