// An array of zeros that costs no memory until it is written, which most of a shadow never is.
#pragma once

#include "support/error.h"

#include <cstdlib>
#include <memory>
#include <span>

namespace kloupe::engine {

void adviseLargePages(std::span<uint8_t> bytes);

template <typename Element> class Zeroed {
public:
  Zeroed() = default;
  explicit Zeroed(size_t size)
      : elements(static_cast<Element *>(std::calloc(size + 1, sizeof(Element)))), count(size) {
    if (!elements)
      fail("out of memory: the engine needs another {} MiB", size * sizeof(Element) >> 20);
  }

  /// Most of it is going to be touched, which is quicker in large pages.
  void expectDense() const { adviseLargePages(bytes()); }

  Element *data() const { return elements.get(); }
  explicit operator bool() const { return elements != nullptr; }
  std::span<uint8_t> bytes() const {
    return {reinterpret_cast<uint8_t *>(data()), count * sizeof(Element)};
  }

private:
  struct Free {
    void operator()(Element *pointer) const { std::free(pointer); }
  };
  std::unique_ptr<Element, Free> elements;
  size_t count = 0;
};

/// Pages of zeros cost nothing in the copy either.
Zeroed<uint8_t> copyOf(std::span<const uint8_t> bytes);

} // namespace kloupe::engine
