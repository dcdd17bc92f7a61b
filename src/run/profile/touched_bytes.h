// The distinct bytes of memory that a launch has touched.
#pragma once

#include "profile/rules.h"

#include <memory>
#include <unordered_map>

namespace kloupe::profile {

/// It takes a bit for each byte, but only of pages that are partly touched.
class TouchedBytes {
public:
  void add(Span span);
  void add(TouchedBytes other);
  uint64_t count() const;

private:
  static constexpr uint64_t pageBytes = 16384;
  struct Page {
    std::vector<uint64_t> bits; ///< Empty once all are set.
    uint64_t count = 0;

    void set(size_t word, uint64_t mask);
  };

  std::unordered_map<uint64_t, Page> pages;
  std::array<std::pair<uint64_t, Page *>, 64> recent{};
};

} // namespace kloupe::profile
