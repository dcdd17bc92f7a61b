#include "support/symbol_marks.h"

#include <algorithm>
#include <charconv>

namespace kloupe {

std::string_view withoutFilePrefix(std::string_view symbol) {
  constexpr std::string_view start = "__nv_static_";
  if (!symbol.starts_with(start))
    return symbol;
  uint16_t length = 0;
  const char *after = std::from_chars(symbol.begin() + start.size(), symbol.end(), length).ptr;
  const size_t prefix = after - symbol.begin() + length + 2;
  return length != 0 && prefix < symbol.size() ? symbol.substr(prefix) : symbol;
}

std::string withoutAbiTags(std::string name) {
  for (size_t at = 0; (at = name.find("[abi:", at)) != std::string::npos;)
    name.erase(at, std::min(name.find(']', at), name.size()) - at + 1);
  return name;
}

} // namespace kloupe
