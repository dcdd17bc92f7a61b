// An address as people write it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace kloupe::hostcode {

struct Query {
  /// "0x401136", "401a36", "4198710", "main+0x1d" or "main".
  explicit Query(std::string_view text);

  /// Plain digits are decimal, unless only the hexadecimal reading is one that `exists`.
  uint64_t value(const std::function<bool(uint64_t)> &exists) const;

  std::string symbol; ///< If not empty, the number counts from it.
  uint64_t number = 0;

private:
  uint64_t asHexadecimal = 0;
};

/// Whether `wanted` is the name, mangled or not, with or without its parameters.
bool namesFunction(std::string_view wanted, std::string_view name);
/// The same, or as --kernel takes it: without namespace, return type or template arguments.
bool namesGpuFunction(std::string_view wanted, std::string_view name);

} // namespace kloupe::hostcode
