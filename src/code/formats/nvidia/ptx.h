// A parsed PTX module, as the reader leaves it for the decoder. Every string_view in it points
// into PtxDetail::text.
#pragma once

#include "formats/nvidia/ptx_types.h"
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

enum class PtxSpace : uint8_t { Register, Parameter, Local, Shared, Global, Constant, Other };
/// Weak stands for .common too.
enum class PtxLinkage : uint8_t { Internal, Visible, Weak, External };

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
  uint32_t line = 0;
  PtxLinkage linkage = PtxLinkage::Internal;
  bool isPointer = false; ///< It has `.ptr`.
  bool isManaged = false;
  PtxType element;
  uint8_t lanes = 1; ///< 4 for `.v4`.
  /// An empty first one is counted from the initializer, or else is 0.
  std::vector<uint64_t> dimensions;
  std::string_view initializer; ///< As written; see ptx_initializer.h.
};

/// The scope of a function's parameters. Its body is scope 1.
constexpr uint32_t ptxParameterScope = 0;

struct PtxBody {
  std::vector<PtxStatement> statements;
  std::vector<PtxVariable> variables; ///< Results, then parameters, then the rest.
  uint32_t results = 0;
  uint32_t parameters = 0;
  uint32_t line = 0;
  PtxLinkage linkage = PtxLinkage::Internal;
  /// The numbers after `.reqntid` and its kin, by the directive's name without its dot.
  std::unordered_map<std::string_view, std::vector<uint64_t>> tuning;
  /// The statement that follows each label, which debug information refers to.
  std::vector<std::pair<std::string_view, uint32_t>> labels;
  /// For each `brx.idx`, by its statement: where each index leads.
  std::unordered_map<uint32_t, std::vector<uint32_t>> branchTables;
  std::vector<uint32_t> scopeParents{ptxParameterScope};
};

struct PtxDetail final : model::ModuleDetail {
  Bytes text;
  std::unordered_map<uint64_t, PtxBody> bodies; ///< By the origin of Function::code.
  std::unordered_map<std::string_view, PtxVariable> variables;
  std::unordered_map<std::string_view, std::string_view> aliases;
  std::optional<unsigned> addressBits; ///< If the text states them.
  std::pair<int, int> version;
  bool doublesAsFloats = false; ///< The target has map_f64_to_f32.
  /// The first thing that made the text unfit to run, with its line.
  std::string damage;
};

} // namespace kloupe::formats::nvidia
