// A parsed PTX module, as the reader leaves it for the decoder. Every string_view in it points
// into PtxDetail::text.
#pragma once

#include "model/instruction.h"
#include "model/module.h"

#include <unordered_map>

namespace kloupe::formats::nvidia {

/// One instruction, with its labels resolved.
struct PtxStatement {
  uint32_t line = 0;
  uint32_t scope = 0;
  std::string_view label; ///< If something branches here.
  std::string_view guard; ///< The predicate's name.
  bool guardNegated = false;
  model::Flow flow = model::Flow::Next;
  std::string_view opcode; ///< With its modifiers, as written.
  std::string_view operands;
  std::vector<uint32_t> targets; ///< Indices of statements, each once.
  std::vector<std::string_view> callees;
};

enum class PtxSpace : uint8_t { Register, Parameter, Local, Shared, Other };

struct PtxVariable {
  std::string_view name;
  PtxSpace space = PtxSpace::Other;
  uint32_t scope = 0;
  bool numbered = false; ///< `%r<4>`, which declares %r0 to %r3.
  uint64_t count = 0;    ///< How many it then declares.
  uint64_t bytes = 0;
  uint64_t alignment = 1;
  std::string_view type;    ///< As written, such as `.u64 .ptr .global`.
  std::string_view pointee; ///< The space after `.ptr`.
};

/// The scope of a function's parameters. Its body is scope 1.
constexpr uint32_t ptxParameterScope = 0;

struct PtxBody {
  std::vector<PtxStatement> statements;
  std::vector<PtxVariable> variables;
  std::vector<uint32_t> scopeParents{ptxParameterScope};
};

struct PtxDetail final : model::ModuleDetail {
  Bytes text;
  std::unordered_map<uint64_t, PtxBody> bodies; ///< By the origin of Function::code.
  std::unordered_map<std::string_view, PtxVariable> variables;
};

} // namespace kloupe::formats::nvidia
