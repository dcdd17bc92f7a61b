// Runs a kernel's waves, one instruction at a time.
#pragma once

#include "front/amd/load/loaded_kernel.h"

#include <functional>

namespace kloupe::amd {

class WaveCode final : public engine::Code {
public:
  explicit WaveCode(std::shared_ptr<const LoadedKernel> loaded);

  void prepare(engine::Binding &binding) const override;
  void step(engine::abi::Context &context, uint32_t begin, uint32_t end) const override;

  const std::shared_ptr<const LoadedKernel> kernel;
  /// A debugger's, before Wave::next runs. It may set Machine::pause instead.
  std::function<void(Machine &)> beforeStep;
  /// A profile's, in place of each Step::run.
  std::function<void(Machine &, const Step &)> runStep;
};

} // namespace kloupe::amd
