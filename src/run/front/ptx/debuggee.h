// A PTX program as the debugger sees it, and the calls that tell the debugger where a thread is.
#pragma once

#include "front/ptx/program.h"
#include "kernel/debuggee.h"

namespace kloupe::engine::ptx {

struct ProgramVariables;

class PtxDebuggee final : public Debuggee {
public:
  /// The numbers that the hooks of one function pass.
  struct Numbers {
    uint32_t function = 0;
    uint32_t firstInstruction = 0;
    uint32_t registerBytes = 0;
    /// The offset of each register, by its declaration and its whole name.
    std::map<std::pair<const PtxVariable *, std::string_view>, uint32_t> registers;
    std::map<const PtxVariable *, uint32_t> slots;
  };

  PtxDebuggee(const LinkedProgram &program, const ProgramVariables &lasting);

  std::map<const Routine *, Numbers> routines;
  /// CodeVariable::index of each global, constant and shared variable.
  std::map<const PtxVariable *, uint32_t> variables;
  /// The global and constant ones come first, in the order of their objects.
  const uint32_t lastingCount;

private:
  CodeVariable describe(const PtxVariable &variable);
  void addNames(CodeFunction &function, const Routine &routine, Numbers &numbers);
};

/// Fills in CodeModule::sections and names from the `.section` directives of the unit's text.
void readDebugSections(const Unit &unit, CodeModule &module);

} // namespace kloupe::engine::ptx
