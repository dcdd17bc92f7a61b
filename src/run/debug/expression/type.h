// The types of OpenCL C, as the debugger needs them to read and show values.
#pragma once

#include "kernel/signature.h"

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace kloupe::debug {

using engine::Space;

struct Type;

struct Member {
  std::string name; ///< Empty for an anonymous struct or union.
  const Type *type = nullptr;
  uint64_t offset = 0;
  uint8_t firstBit = 0;     ///< Of a bit-field, in the byte at `offset`.
  uint8_t bits = 0;         ///< 0 unless it is a bit-field.
  bool isReference = false; ///< Its type is a pointer, which its name leads through.
};

struct Enumerator {
  std::string name;
  int64_t value = 0;
};

struct Type {
  enum class Kind : uint8_t {
    Void,
    Bool,
    Signed,
    Unsigned,
    Float,
    Pointer,
    Array,
    Vector,
    Struct,
    Union,
    Opaque, ///< An image, sampler or event.
  };

  Kind kind = Kind::Void;
  uint64_t size = 0;
  std::string name;              ///< Empty for a pointer or array that no typedef names.
  const Type *element = nullptr; ///< Of a pointer, array or vector.
  uint64_t count = 0;            ///< Of an array or vector.
  Space space = Space::Private;  ///< What a pointer points into.
  const Type *aliased = nullptr; ///< What a typedef names. All else is copied from that type.
  /// Shared with its typedefs, which can be made before a recursive struct is complete.
  std::shared_ptr<std::vector<Member>> members;
  std::vector<Enumerator> enumerators;

  bool isInteger() const { return kind >= Kind::Bool && kind <= Kind::Unsigned; }
  bool isFloat() const { return kind == Kind::Float; }
  bool isNumber() const { return isInteger() || isFloat(); }
  bool isVector() const { return kind == Kind::Vector; }
  bool isPointer() const { return kind == Kind::Pointer; }
  bool isArray() const { return kind == Kind::Array; }
  bool isRecord() const { return kind == Kind::Struct || kind == Kind::Union; }
  /// A vector's element type; any other type itself.
  const Type &lane() const { return isVector() ? *element : *this; }
  unsigned laneCount() const { return isVector() ? static_cast<unsigned>(count) : 1; }
};

/// As it is written in a cast: "global float *", "int [4][2]".
std::string typeName(const Type &type);
/// With typedefs resolved and the members of a struct listed.
std::string typeDefinition(const Type &type);
/// A generic pointer is taken as a private one, since both are written with no space.
std::optional<Space> spaceNamed(std::string_view word);

/// Owns the types of one program. References stay valid as long as it does.
class Types {
public:
  /// `addressSize` is the bytes of a pointer, and of size_t.
  explicit Types(uint64_t addressSize = 8);
  Types(const Types &) = delete;
  Types &operator=(const Types &) = delete;

  /// `kind` is Signed, Unsigned or Float, and `size` one that OpenCL has for it.
  const Type &number(Type::Kind kind, uint64_t size) const;
  const Type &intType() const { return number(Type::Kind::Signed, 4); }
  const Type &longType() const { return number(Type::Kind::Signed, 8); }
  const Type &sizeType() const { return number(Type::Kind::Unsigned, addressSize); }
  const Type &differenceType() const { return number(Type::Kind::Signed, addressSize); }
  /// What a register holds: a signed integer, which the format `f` shows as a float of its bits.
  const Type &bits(uint64_t size) const { return *named("b" + std::to_string(8 * size)); }
  /// Of a variable that the compiler has left no trace of at this place.
  const Type &absent() const { return *named("optimized out"); }
  /// `lane` itself if `count` is 1.
  const Type &vector(const Type &lane, uint64_t count);
  const Type &pointer(const Type &element, Space space);
  const Type &array(const Type &element, uint64_t count);

  /// Takes a type of the program. The first of each name can be found by `named`.
  Type &add(Type type);
  /// A builtin ("float4"), a typedef or a tag ("struct Film"); null if there is none.
  const Type *named(std::string_view name) const;
  /// The enumeration that has a constant of this name, and the constant's value.
  std::optional<std::pair<const Type *, int64_t>> enumerator(std::string_view name) const;

private:
  const Type &derived(Type::Kind kind, const Type &element, uint64_t count, Space space);

  uint64_t addressSize;
  std::deque<Type> all;
  std::array<std::array<const Type *, 4>, 3> numbers{};
  std::map<std::string, const Type *, std::less<>> byName;
  std::map<std::tuple<Type::Kind, const Type *, uint64_t, Space>, const Type *> made;
};

} // namespace kloupe::debug
