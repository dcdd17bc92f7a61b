// Runs a kernel's waves, one instruction at a time.
#pragma once

#include "front/amd/execute/chain.h"
#include "front/amd/load/loaded_kernel.h"

#include <functional>

namespace kloupe::amd {

class WaveCode final : public engine::Code {
public:
  WaveCode(std::shared_ptr<const LoadedKernel> loaded, const engine::Variant &variant,
           std::vector<Tally> counted = {});

  void prepare(engine::Binding &binding) const override;
  void step(engine::abi::Context &context, uint32_t begin, uint32_t end) const override;

  const std::shared_ptr<const LoadedKernel> kernel;
  /// A debugger's, before Wave::next runs. It may set Machine::pause instead.
  std::function<void(Machine &)> beforeStep;

private:
  /// Up to the wave's end, or to where it waits.
  engine::abi::ItemState run(Machine &machine) const;

  const std::vector<Tally> tallies; ///< By step, for a profile.
  bool followsWaits = true;
  /// By whether floats are flushed. There is none for a mode that the kernel never has, and a
  /// debugger, which sees every step, has neither.
  std::array<std::optional<Chain>, 2> chains;
  /// Counts a profile's steps where there is no other chain.
  std::optional<Chain> onlyCounting;
};

/// Whether KLOUPE_THREADED=0 has turned the chains off.
bool takesOnlyTheLongWay();

} // namespace kloupe::amd
