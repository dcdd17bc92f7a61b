// The distinct bytes of memory that a launch has touched.
#pragma once

#include "profile/request.h"

#include <memory>
#include <unordered_map>

namespace kloupe::profile {

/// It takes a bit for each byte, but only of pages that are partly touched.
class TouchedBytes {
public:
  /// These spans from an address.
  void add(uint64_t address, std::span<const Span> spans);
  void add(TouchedBytes other);
  uint64_t count() const;

private:
  static constexpr uint64_t pageBytes = 16384;
  struct Page {
    std::vector<uint64_t> bits; ///< Empty once all are set.
    uint64_t count = 0;

    void note(uint64_t fresh);
  };

  Page &pageAt(uint64_t number);
  static void addSpans(TouchedBytes &touched, uint64_t address, std::span<const Span> spans);

  std::unordered_map<uint64_t, Page> pages;
  std::array<std::pair<uint64_t, Page *>, 64> recent{};
};

} // namespace kloupe::profile
