// Object files and notes on disk, under the hash of everything that went into them. The cache is
// only ever an aid: an entry that is damaged or cannot be written just means compiling again.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kloupe::engine {

class CodeCache {
public:
  /// `inputs` is whatever decides the code, other than a file of functions, this machine and this
  /// build of kloupe.
  CodeCache(std::string_view inputs, const std::string &libraryFile);

  static bool isOn();

  std::optional<std::string> find() const;
  /// Also removes the entries that were used longest ago, if the cache has grown too large.
  void store(const std::string &object) const;

private:
  std::string folder;
  std::string key;
};

} // namespace kloupe::engine
