// What a new container must say about a kernel, from its directives and its code.
#pragma once

#include "assemble/container/resources.h"

namespace kloupe::assemble::container {

/// From `.argument NAME, "TYPE"`, with a type such as "uint", "float4" or "global float*".
struct NewArgument {
  std::string name;
  std::string type;         ///< Without the address space.
  std::string space;        ///< Empty unless it is a pointer.
  std::string catalystType; ///< Of an element: "u32", "float".
  unsigned elements = 1;
  unsigned valueSize = 0; ///< Of the value, or of what it points to.
};

struct NewKernel {
  const AssembledFunction &source;
  /// With a value for each register count, and for LDS and scratch.
  Resources resources;
  std::vector<NewArgument> arguments;
  std::optional<std::array<uint32_t, 3>> groupSize;
  std::optional<unsigned> waveSize;

  NewKernel(const AssembledFunction &function, bool countSpecialSgprs, const Diagnostics &);
  uint64_t value(amd::Setting setting) const { return resources.values.at(setting); }
  void setDefault(amd::Setting setting, uint64_t value) {
    resources.values.emplace(setting, value);
  }
};

/// The kernels of a program for one GPU. Fails if it has anything that a new container cannot hold.
std::vector<NewKernel> newKernels(const Program &program, bool countSpecialSgprs,
                                  const Diagnostics &diagnostics);

/// Writes every resource of the kernels into the container that has been made for them.
std::vector<uint8_t> withResources(std::string container, const std::vector<NewKernel> &kernels,
                                   const Diagnostics &diagnostics);

} // namespace kloupe::assemble::container
