// The global and constant variables of a PTX program, with their first contents.
#pragma once

#include "front/ptx/program.h"
#include "kernel/front_end.h"

namespace kloupe::engine::ptx {

struct ProgramVariables {
  explicit ProgramVariables(const LinkedProgram &program);

  std::vector<Declared> declared;
  std::vector<ProgramVariable> all; ///< As `declared`, and then perhaps the grid's workspace.
  std::unordered_map<const PtxVariable *, uint32_t> indices;
  /// The memory in which the blocks of a cooperative launch meet, which a driver would provide.
  std::optional<uint32_t> gridWorkspace;
};

} // namespace kloupe::engine::ptx
