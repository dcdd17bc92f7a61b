// Small things that most readers need.
#pragma once

#include "support/bytes.h"
#include "support/diagnostics.h"
#include "support/error.h"

#include <algorithm>

namespace kloupe::formats {

/// Runs `work`. If it throws an Error, reports that as damage and returns false.
template <typename Work> bool attempt(const Diagnostics &diagnostics, Work &&work) {
  try {
    work();
    return true;
  } catch (const Error &error) {
    diagnostics.damage("{}", error.what());
    return false;
  }
}

/// Like Bytes::slice, but what is missing is reported as damage and the rest is given.
inline Bytes readableSlice(const Bytes &bytes, uint64_t at, uint64_t count, std::string_view what,
                           const Diagnostics &diagnostics) {
  if (!bytes.holds(at, count)) {
    attempt(diagnostics, [&] { bytes.slice(at, count, what); });
    at = std::min(at, bytes.size());
    count = bytes.size() - at;
  }
  return bytes.slice(at, count, what);
}

/// The text up to the first NUL, or all of it.
inline std::string_view beforeNul(std::string_view text) { return text.substr(0, text.find('\0')); }

constexpr uint64_t roundUp(uint64_t value, uint64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

} // namespace kloupe::formats
