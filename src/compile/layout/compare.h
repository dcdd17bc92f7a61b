// Where a host's types differ from the device's, why, and what to do about it.
#pragma once

#include "compile/layout/types.h"

#include <optional>
#include <span>

namespace kloupe::compile::layout {

struct Reason {
  std::string_view name; ///< For programs: "float3", "packing"...
  std::string cause;
  std::string fix;
};

/// A field's place, or with offset 0 a whole type's.
struct Extent {
  uint64_t offset = 0;
  uint64_t size = 0;
  std::optional<uint64_t> stride; ///< Of an array.

  bool operator==(const Extent &) const = default;
};

struct Mismatch {
  std::string type; ///< The device's name.
  std::string hostType;
  std::string field; ///< Empty for the size of the type itself.
  Extent device;
  std::optional<Extent> host; ///< Nothing if the host has no such field.
  Reason reason;
  std::string follows; ///< The earlier field whose difference brings this one about, if any.
};

/// A field that has the same place on both sides, but cannot be relied on.
struct Hazard {
  std::string type;
  std::string field;
  Reason reason;
};

struct TypePair {
  const Type *device = nullptr;
  const Type *host = nullptr;
};

struct Comparison {
  std::vector<TypePair> compared; ///< With the records that the given pairs hold.
  std::vector<Mismatch> mismatches;
  std::vector<Hazard> hazards;
};

Comparison compare(std::span<const TypePair> pairs);

} // namespace kloupe::compile::layout
