#include "device/zeroed.h"

#include <array>
#include <cstring>

namespace kloupe::engine {
namespace {

/// More zeros than this come straight from the system, at no cost until they are touched.
constexpr size_t mostKept = size_t{32} << 20;

} // namespace

std::shared_ptr<const Zeroed<uint8_t>> sharedZeros(size_t size) {
  thread_local std::shared_ptr<const Zeroed<uint8_t>> kept;
  if (size > mostKept)
    return std::make_shared<Zeroed<uint8_t>>(size);
  if (!kept || kept->bytes().size() < size)
    kept = std::make_shared<Zeroed<uint8_t>>(size);
  return kept;
}

Zeroed<uint8_t> copyOf(std::span<const uint8_t> bytes) {
  static constexpr std::array<uint8_t, 4096> zeros{};
  const bool startsWithZeros =
      bytes.size() >= zeros.size() && std::memcmp(bytes.data(), zeros.data(), zeros.size()) == 0;
  if (bytes.size() < largePageSize && !startsWithZeros)
    return Zeroed<uint8_t>::holding(bytes);
  Zeroed<uint8_t> copy(bytes.size());
  copy.expectDense();
  for (size_t at = 0; at < bytes.size(); at += zeros.size())
    if (const size_t size = std::min(zeros.size(), bytes.size() - at);
        std::memcmp(&bytes[at], zeros.data(), size) != 0)
      std::memcpy(copy.data() + at, &bytes[at], size);
  return copy;
}

} // namespace kloupe::engine
