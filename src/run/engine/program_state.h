// A program and its compiled kernels, as the engine's own files see them.
#pragma once

#include "device/binding.h"
#include "engine/engine.h"
#include "engine/heat.h"

namespace kloupe::engine {

/// Up to this many work-items, the optimizer takes longer than it saves, as a rule.
constexpr uint64_t tinyLaunch = 4096;

struct QuickForm {
  Kernel kernel;
  std::string refusal;          ///< Why there is no code.
  std::pair<bool, bool> effort; ///< Variant::isHot and Variant::optimize, as last tried.
  uint64_t rest = 0;            ///< The launches that it sits out, since it has given up.
  uint64_t nextRest = 1;
};

struct ProgramState {
  ProgramState(std::unique_ptr<FrontEnd> reader, const PlaceVariable &place);
  /// Comes before the signature of a launch's kernel is looked at.
  void adaptTo(const launch::Launch &launch);

  std::unique_ptr<FrontEnd> frontEnd;
  std::deque<Allocation> ownVariables;
  LoadedProgram loaded;
  std::map<std::pair<std::string, Variant>, Kernel> kernels;
  std::map<std::pair<std::string, Variant>, QuickForm> quickForms; ///< Whatever their effort.
  Heats heats;
  double unreportedSeconds = 0; ///< The front end's time, until a run has reported it.
};

Variant variantFor(const launch::Launch &launch, const Signature &signature,
                   const RunOptions &options);

} // namespace kloupe::engine
