// An array of zeros that costs no memory until it is written, which most of a shadow never is.
#pragma once

#include "support/error.h"
#include "support/large_pages.h"

#include <cstdlib>
#include <memory>
#include <span>

namespace kloupe::engine {

template <typename Element> class Zeroed {
public:
  Zeroed() = default;
  explicit Zeroed(size_t size) { adopt(std::calloc(size + 1, sizeof(Element)), size); }

  /// For a small array, whose zeros would only be overwritten.
  static Zeroed holding(std::span<const Element> values) {
    Zeroed copy;
    copy.adopt(std::malloc((values.size() + 1) * sizeof(Element)), values.size());
    *std::copy(values.begin(), values.end(), copy.data()) = {};
    return copy;
  }

  /// Most of it is going to be touched, which is quicker in large pages.
  void expectDense() const { adviseLargePages(bytes()); }

  Element *data() const { return elements.get(); }
  explicit operator bool() const { return elements != nullptr; }
  std::span<uint8_t> bytes() const {
    return {reinterpret_cast<uint8_t *>(data()), count * sizeof(Element)};
  }

private:
  void adopt(void *memory, size_t size) {
    if (!memory)
      fail("out of memory: the engine needs another {} MiB", size * sizeof(Element) >> 20);
    elements.reset(static_cast<Element *>(memory));
    count = size;
  }

  struct Free {
    void operator()(Element *pointer) const { std::free(pointer); }
  };
  std::unique_ptr<Element, Free> elements;
  size_t count = 0;
};

/// At least this many zeros, to which only zeros may be written. All launches share them.
std::shared_ptr<const Zeroed<uint8_t>> sharedZeros(size_t size);

/// Pages of zeros cost nothing in the copy either.
Zeroed<uint8_t> copyOf(std::span<const uint8_t> bytes);

} // namespace kloupe::engine
