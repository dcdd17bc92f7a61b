// Debug information for types, to our own. It may come as LLVM's metadata or as DWARF.
#pragma once

#include "debug/expression/type.h"

#include <functional>

namespace llvm {
class DIType;
}

namespace kloupe::debug {

/// One type, in DWARF's terms. Each source names types by numbers of its own, and void by 0.
struct TypeEntry {
  struct Part {
    std::string name;
    uint64_t type = 0;
    /// A member's offset, an enumerator's value, or the length of an array's dimension.
    uint64_t number = 0;
    uint8_t firstBit = 0; ///< These three as in Member.
    uint8_t bits = 0;
    bool isReference = false;
  };

  unsigned tag = 0;
  std::string name;
  uint64_t size = 0;
  uint64_t base = 0;
  unsigned encoding = 0;
  unsigned addressClass = 0;
  bool isVector = false;
  std::vector<Part> parts;
};

class TypeReader {
public:
  using Source = std::function<TypeEntry(uint64_t)>;

  /// Of LLVM's metadata.
  explicit TypeReader(Types &into);
  TypeReader(Types &into, Source entries) : types(into), source(std::move(entries)) {}

  const Type &read(uint64_t number);
  /// Null is void.
  const Type &read(const llvm::DIType *type) { return read(reinterpret_cast<uintptr_t>(type)); }

private:
  const Type &convert(uint64_t number, const TypeEntry &entry);
  const Type &pointer(const TypeEntry &entry);
  const Type &alias(const TypeEntry &entry);
  const Type &sequence(const TypeEntry &entry);
  const Type &enumeration(const TypeEntry &entry);
  const Type &record(uint64_t number, const TypeEntry &entry);

  Types &types;
  Source source;
  std::map<uint64_t, const Type *> known;
  unsigned depth = 0;
};

} // namespace kloupe::debug
