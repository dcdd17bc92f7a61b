// The bytes of all device memory: a sparse file in memory, which the application maps too.
#pragma once

#include "protocol/transport.h"

#include <map>

namespace kloupe::cuda {

class Arena {
public:
  Arena();
  ~Arena();
  Arena(const Arena &) = delete;
  Arena &operator=(const Arena &) = delete;

  /// By which the user's other processes can open it.
  std::string path() const;
  uint8_t *at(uint64_t offset) const { return view + offset; }

  /// The offset of whole pages of zeros, with unused ones around them. An offset comes up again
  /// only after all others have.
  std::optional<uint64_t> take(uint64_t size);
  void giveBack(uint64_t offset);

private:
  protocol::Descriptor file;
  uint8_t *view = nullptr;
  std::map<uint64_t, uint64_t> taken; ///< Sizes by offset.
  uint64_t next = 0;
};

} // namespace kloupe::cuda
