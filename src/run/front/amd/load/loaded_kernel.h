// One kernel, decoded once and ready for any launch.
#pragma once

#include "assemble/runnable.h"
#include "formats/amd/start_state.h"
#include "front/amd/execute/machine.h"
#include "front/amd/execute/step.h"
#include "front/amd/load/arguments.h"
#include "front/amd/load/image.h"

#include <deque>

namespace kloupe::amd {

struct LoadedModule {
  model::Module module;
  Image image;
};

struct LoadedKernel {
  /// Throws Unsupported if the file does not say how the kernel starts.
  LoadedKernel(const LoadedModule &loaded, const model::Function &kernel,
               const engine::Signature &signature);
  LoadedKernel(const LoadedKernel &) = delete;
  LoadedKernel &operator=(const LoadedKernel &) = delete;

  const model::Module &module;
  const model::Function &function;
  const Image &image;
  formats::amd::StartState start;
  ArgumentLayout arguments;
  Target target;
  uint64_t scratchBytes = 0; ///< Of each lane.
  uint64_t localRoom = 0;    ///< All the LDS that a group can have.

  /// The kernel's own code, and that of the functions that it may call.
  struct Part {
    const model::Function &function;
    std::vector<model::Instruction> instructions; ///< With one more, which stands for the end.
    uint32_t firstStep = 0;
  };
  std::deque<Part> parts;
  std::vector<Step> steps; ///< By address.
  uint32_t entry = 0;
  /// By the waves of the last launch that have ended. All threads write it, so it lies apart.
  alignas(64) mutable std::atomic<uint64_t> executed = 0;

  /// Step::nowhere if no instruction starts there.
  uint32_t stepAt(uint64_t address) const;

private:
  void decode();
  void countRegisters();
  void addSteps(Part &part);
  void linkBranches();
};

/// What each lane has, with the stack that the runtime adds.
uint64_t scratchBytesOf(const model::Module &module, const model::Function &kernel);

/// The places, sites and objects of the kernel. `variables` are all of the program's.
engine::KernelInfo describeKernel(const LoadedKernel &kernel, const engine::Signature &signature,
                                  const std::vector<engine::ProgramVariable> &variables,
                                  const std::string &fileName, const assemble::Runnable *assembly);

} // namespace kloupe::amd
