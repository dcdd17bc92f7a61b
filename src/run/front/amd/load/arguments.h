// What a kernel takes, and where each container wants it.
#pragma once

#include "kernel/signature.h"
#include "model/module.h"

namespace kloupe::amd {

struct ArgumentLayout {
  struct Place {
    uint64_t offset = 0;
    uint64_t size = 0;
    std::string hidden;    ///< As in "globaloffsetx". Empty for the user's own, which are in order.
    bool isSigned = false; ///< A shorter value is extended by its sign.
    /// Not 0 if only so many bytes of the value lie in each 16 of the place.
    uint64_t piece = 0;
    /// Old Catalyst drivers give a `constant` argument a buffer of its own, and pass 1 for it.
    std::optional<uint32_t> constantBuffer;
  };

  std::vector<Place> places;
  uint64_t size = 0;
};

/// Whether the file leaves it to the launch to tell what the kernel takes.
bool hasOpenSignature(const model::Module &module, const model::Function &kernel);
/// An open one has no parameters without a launch.
engine::Signature signatureOf(const model::Module &module, const model::Function &kernel,
                              const launch::Launch *launch = nullptr);
ArgumentLayout layOutArguments(const model::Module &module, const model::Function &kernel,
                               const engine::Signature &signature);

} // namespace kloupe::amd
