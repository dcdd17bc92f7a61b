// A kernel's resources: from a container to directives, and from directives back.
#pragma once

#include "assemble/container/directives.h"

#include <array>

namespace kloupe::assemble::container {

/// Class, slot, first SGPR and number of SGPRs.
using UserData = std::array<uint32_t, 4>;

/// What a function's directives ask for.
struct Resources {
  std::map<amd::Setting, uint64_t> values;
  std::vector<UserData> userData;

  explicit Resources(const AssembledFunction &function);
};

/// New bytes for a field. They can be longer or shorter if the field is text or MessagePack.
struct FieldWrite {
  Bytes place;
  std::string bytes;
};

std::vector<std::string> describeResources(const amd::FunctionLayout &layout);

/// What must be written so that every field states what is asked. Nothing is written for a value
/// that the container has already, unless `everyField`.
std::vector<FieldWrite> planWrites(const Resources &asked, const amd::FunctionLayout &layout,
                                   bool everyField, const Diagnostics &diagnostics);

/// The counts that a container must state for this code. Catalyst's program info leaves the
/// special registers out of the SGPRs.
std::map<amd::Setting, uint64_t> registersNeeded(const AssembledFunction &function,
                                                 const amd::Gpu &gpu, bool countSpecial);

} // namespace kloupe::assemble::container
