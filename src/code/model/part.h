// A file, or a piece of one: containers are trees of parts.
#pragma once

#include "support/bytes.h"

#include <functional>
#include <string>
#include <vector>

namespace kloupe::model {

/// A fact for people, such as "driver version". Shown in order by `info`.
struct Property {
  std::string name;
  std::string value;
};
using Properties = std::vector<Property>;

struct Part {
  std::string name;   ///< As the container gives it: untrusted, and perhaps empty or repeated.
  std::string format; ///< If the container says; otherwise empty, and the bytes are probed.
  std::string arch;   ///< If the container says, so that a listing need not unpack the part.
  uint64_t size = 0;  ///< Unpacked.
  Properties properties;
  /// Gives the bytes, unpacking them if need be. Not cached.
  std::function<Bytes()> load;
  /// Only a place to look for embedded containers, such as a host program's data section.
  /// It is shown only if one is found.
  bool searchOnly = false;

  static Part of(std::string name, const Bytes &bytes, std::string format = {}) {
    Part part;
    part.name = std::move(name);
    part.format = std::move(format);
    part.size = bytes.size();
    part.load = [bytes] { return bytes; };
    return part;
  }
};

} // namespace kloupe::model
