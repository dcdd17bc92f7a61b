// Makes a profile of every launch that the engine runs while it exists.
#pragma once

#include "device/counter.h"
#include "profile/profile.h"

#include <mutex>

namespace kloupe::profile {

class WarpCounter;

class Profiler final : public engine::Counting {
public:
  /// Without `arch`, compiled code gets the rules of its own GPU, and source those of sm_90. Fails
  /// if there are no rules for it.
  explicit Profiler(std::string arch = {});
  ~Profiler() override;

  const Profile &profile() const { return made; }

  unsigned warpSize() const override;
  void begin(const engine::FrontEnd &frontEnd, const engine::Kernel &kernel) override;
  engine::Counter &counterFor(engine::Group &group) override;
  void discard() override;
  void end(std::span<const findings::Finding> found) override;

private:
  std::string wantedArch;
  Profile made;

  // Of the launch that is running.
  const engine::FrontEnd *reader = nullptr;
  const engine::Kernel *running = nullptr;
  KernelProfile blank; ///< With its name and rules.
  std::mutex adding;
  std::map<const engine::Group *, std::unique_ptr<WarpCounter>> counters;
};

} // namespace kloupe::profile
