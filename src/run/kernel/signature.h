// What a kernel takes, as its front end read it, and the errors of a front end.
#pragma once

#include "findings/finding.h"
#include "launch/launch.h"
#include "support/error.h"

namespace kloupe::engine {

/// The kernel is valid, but uses something that the engine lacks. The text names it.
class Unsupported : public Error {
public:
  using Error::Error;
};

/// The source does not compile or link. The text holds the compiler's diagnostics.
class BuildFailure : public Error {
public:
  using Error::Error;
};

enum class Space : uint8_t { Private, Global, Constant, Local };

/// "private", "global", "constant" or "local".
std::string_view nameOf(Space space);

struct Parameter {
  enum class Kind : uint8_t { Value, Pointer, Image, Sampler, Pipe, Queue };

  std::string name;
  Kind kind = Kind::Value;
  Space space = Space::Private; ///< What a pointer points into.
  std::string declaration;      ///< "global const float4 *in".
  std::string baseType;         ///< Without typedefs, qualifiers or "*": "float4", "image2d_t".
  uint64_t size = 0;            ///< Of a value.
  /// The scalar that the value, or what the pointer points to, is made of. None for structs.
  std::optional<launch::Scalar> element;
  /// A value that may be an address, since compiled code does not tell the two apart. It also takes
  /// a buffer or null.
  bool mayBeAddress = false;
};

struct Signature {
  std::string name;
  std::vector<Parameter> parameters;
  std::optional<launch::Size3> requiredLocalSize;
  bool uniformGroups = true; ///< The local size must divide the global size.
  std::optional<launch::Size3> requiredCluster;
  std::optional<uint64_t> mostGroupSize;   ///< In work-items.
  std::optional<uint64_t> mostClusterSize; ///< In groups.
  /// A division by zero is a finding only once its result is used, which takes tracking unset bits.
  bool defersDivisions = false;
  findings::Terms terms = findings::Terms::OpenCl;

  /// "scale(global float *data, float factor)".
  std::string describe() const;
};

} // namespace kloupe::engine
