// Writes files so that equal contents take room once.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

namespace kloupe::launch {

/// 32 hexadecimal digits that identify `contents`. Not proof against forgery.
std::string contentHash(std::string_view contents);

inline std::string_view asText(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
}

/// A repeated file becomes a hard link, so each folder stays complete when it is copied alone.
class ContentStore {
public:
  void write(const std::string &path, std::string_view contents);

private:
  std::map<std::string, std::string> pathByHash;
};

} // namespace kloupe::launch
