// The PTX modules of a launch, linked by name. Nothing in a function's body is looked at here.
#pragma once

#include "formats/nvidia/ptx.h"
#include "launch/program.h"

#include <deque>

namespace kloupe::engine::ptx {

using formats::nvidia::PtxVariable;

struct Routine;

struct Unit {
  std::string file; ///< What errors and findings call its text.
  model::Module module;
  const formats::nvidia::PtxDetail *detail = nullptr;
  unsigned architecture = 0; ///< 90 for sm_90a.
  std::vector<std::string_view> lines;
  std::unordered_map<std::string_view, const Routine *> routines;
};

/// A kernel or function with a body.
struct Routine {
  const Unit &unit;
  const model::Function &function;
  const formats::nvidia::PtxBody &body;
  uint64_t address = 0;
  std::vector<const PtxVariable *> results;
  std::vector<const PtxVariable *> parameters;
};

/// A variable and the module that declares it.
struct Declared {
  const Unit *unit = nullptr;
  const PtxVariable *variable = nullptr;
};

class LinkedProgram {
public:
  /// Fails if the binary holds no PTX for the program's `arch`, or if that is damaged.
  explicit LinkedProgram(const launch::Program &program);

  std::deque<Unit> units;
  std::deque<Routine> routines;
  unsigned addressBits = 64;

  /// As `user` sees the name. Null if no module defines it.
  const Routine *findRoutine(const Unit &user, std::string_view name) const;
  const Routine *findKernel(std::string_view name) const;
  /// What a declaration refers to. It stays itself if it is external and nothing defines it.
  Declared definitionOf(Declared declared) const;
  /// Every definition of a global or constant variable, in a fixed order.
  std::vector<Declared> lastingVariables() const;

private:
  void add(std::string file, model::Module module);

  std::unordered_map<std::string_view, const Routine *> visibleRoutines;
  std::unordered_map<std::string_view, const Routine *> kernels;
  std::unordered_map<std::string_view, Declared> visibleVariables;
};

/// Compilers put a kernel's name in front of that of each parameter. This leaves it out.
std::string_view nameOfParameter(const Routine &kernel, const PtxVariable &parameter);

/// Fails with the file and line in front of the message.
[[noreturn]] void failAt(const Unit &unit, uint32_t line, std::string_view message);

} // namespace kloupe::engine::ptx
