// The AMD front end itself, for those that need more of it than the device does.
#pragma once

#include "front/amd/debug/debuggee.h"
#include "kernel/open_signatures.h"

namespace kloupe::amd {

class AmdFrontEnd final : public engine::FrontEnd,
                          public engine::OpenSignatures,
                          public engine::Debuggable {
public:
  /// `text` is what the modules were assembled from, if they were.
  AmdFrontEnd(std::string name, std::vector<model::Module> found,
              std::optional<assemble::Runnable> text);

  engine::Kernel compile(const engine::Signature &signature, const engine::Variant &variant,
                         const engine::DebugPass *debugPass) const override;
  std::optional<std::string_view> sourceText(std::string_view name) const override;
  bool adaptTo(const launch::Launch &launch) override;
  AmdDebuggee &debuggee() const override;

  /// Decodes it on first use.
  std::shared_ptr<const LoadedKernel> load(const engine::Signature &signature) const;

  const std::string fileName;
  const std::optional<assemble::Runnable> assembly;
  std::deque<LoadedModule> modules;

private:
  struct Entry {
    const LoadedModule &module;
    const model::Function &function;
    mutable std::shared_ptr<const LoadedKernel> loaded;
  };
  std::map<std::string, Entry> kernels;
  mutable std::optional<AmdDebuggee> listing;
};

} // namespace kloupe::amd
