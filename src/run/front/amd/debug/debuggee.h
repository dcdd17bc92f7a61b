// AMD machine code as the debugger sees it: every function's instructions, and a wave's registers.
#pragma once

#include "front/amd/execute/wave_code.h"
#include "kernel/debuggee.h"

namespace kloupe::amd {

/// A lane is one array: room for the scratch of any kernel, then the dwords of Wave::scalars, of
/// 256 VGPRs and of 256 AGPRs.
class AmdDebuggee final : public engine::Debuggee {
public:
  AmdDebuggee(const std::deque<LoadedModule> &loaded, const std::string &fileName,
              const assemble::Runnable *assembly);

  /// Makes the code tell the debugger of each instruction, and gives it a site to pause at.
  void attach(WaveCode &code, engine::KernelInfo &info, const engine::SteppingPass &pass);

  void readRegisters(const engine::abi::Context &context, uint32_t item, uint32_t lane,
                     uint32_t offset, std::span<uint8_t> bytes,
                     std::span<uint8_t> unset) const override;
  void writeRegisters(engine::abi::Context &context, uint32_t item, uint32_t lane, uint32_t offset,
                      std::span<const uint8_t> bytes) const override;
  uint64_t activeLanes(const engine::abi::Context &context, uint32_t item) const override;

private:
  void addModule(const LoadedModule &loaded, const std::string &fileName,
                 const assemble::Runnable *assembly);
  const LoadedKernel &kernelOf(const engine::abi::Context &context) const;

  /// Copies, whose line tables may have been filled from the assembly text.
  std::deque<model::Module> copies;
  /// The hooks' number of each instruction, by its function and its address.
  std::map<std::pair<const model::Function *, uint64_t>, uint32_t> numbers;
  std::map<std::string, std::shared_ptr<const LoadedKernel>, std::less<>> attached;
};

} // namespace kloupe::amd
