// Types as a compiler lays them out, for the device or for the host. Sizes and offsets are in
// bytes.
#pragma once

#include "compile/diagnostic.h"

#include <deque>
#include <map>
#include <string>
#include <vector>

namespace kloupe::compile::layout {

enum class Kind : uint8_t { Signed, Unsigned, Float, Bool, Pointer, Vector, Array, Record, Opaque };

struct Record;

/// A type as one declaration spells it.
struct Type {
  Kind kind = Kind::Opaque;
  std::string name;      ///< As written: "real".
  std::string canonical; ///< Without typedefs: "float".
  uint64_t size = 0;
  uint64_t align = 1;
  uint64_t count = 0;            ///< Of an array's elements or a vector's lanes. Fails
                                 /// if there are more than 10,000.
  const Type *element = nullptr; ///< Also what a pointer points at.
  const Record *record = nullptr;
  bool addressSized = false; ///< size_t and its kin.
  bool userDefined = false;  ///< Named by a typedef or tag in the user's files.
};

struct Field {
  std::string name; ///< Empty for an anonymous struct or union, and for a base class.
  const Type *type = nullptr;
  uint64_t offset = 0;
  uint64_t size = 0;
  uint64_t align = 1; ///< With the field's own attributes, before any packing.
  bool bitField = false;
};

struct Record {
  std::vector<std::string> names; ///< Its typedefs, then its tag. Empty if it has neither.
  bool isUnion = false;
  bool packed = false; ///< By an attribute or #pragma pack.
  bool hasVirtualTable = false;
  std::vector<Field> fields;
  Location location;
};

struct Argument {
  std::string name;
  const Type *type = nullptr;
};

struct Kernel {
  std::string name;
  std::vector<Argument> arguments;
};

/// The types of one translation unit. They point at each other, so it can be moved but not copied.
struct Types {
  std::vector<Diagnostic> diagnostics;
  std::vector<Kernel> kernels;
  /// What the kernels' arguments reach, each once: records, with what they hold before them, and
  /// the vectors and typedefs that an argument names itself.
  std::vector<const Type *> reached;
  std::map<std::string, const Type *> byName;

  std::deque<Type> typeStorage;
  std::deque<Record> recordStorage;

  Types() = default;
  Types(Types &&) = default;
  Types &operator=(Types &&) = default;
};

/// What to call a type in a report: a record's first name, or else its spelling.
std::string displayName(const Type &type);

/// A record's fields with those of its anonymous members and bases, or a vector's lanes.
std::vector<Field> visibleFields(const Type &type);

struct Gap {
  uint64_t offset = 0;
  uint64_t size = 0;
};

/// The bytes of `type` that none of its visible fields covers.
std::vector<Gap> paddingOf(const Type &type);

} // namespace kloupe::compile::layout
