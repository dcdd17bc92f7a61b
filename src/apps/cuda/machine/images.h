// Finds the PTX in what an application hands to its driver, and reads its kernels' signatures.
#pragma once

#include "cuda/protocol/gpus.h"
#include "cuda/protocol/messages.h"

namespace kloupe::cuda {

/// There is no PTX that the GPU could run. The text has the cure.
class NoPtx : public Error {
public:
  using Error::Error;
};

struct ChosenCode {
  launch::Program program;
  std::vector<KernelFacts> kernels;
  /// For each function of the PTX, in the order of their addresses, which kernel it is.
  std::vector<std::optional<size_t>> routines;
};

/// Takes from each fatbin the newest PTX that `gpu` can run.
ChosenCode chooseCode(const LoadModule &request, const Gpu &gpu);

/// How to build a program so that it holds PTX.
std::string cureForNoPtx(const Gpu &gpu);

} // namespace kloupe::cuda
