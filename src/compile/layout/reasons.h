// Private to this folder: names the cause of one difference between host and device.
#pragma once

#include "compile/layout/compare.h"

namespace kloupe::compile::layout {

/// The first scalar or pointer in `type`.
const Type &firstScalar(const Type &type);
/// `type` without its array dimensions.
const Type &innermost(const Type &type);

/// Whether the two take their bytes for different things, such as integers and floats.
bool differInMeaning(const Type &device, const Type &host);

/// Why the two types differ in size or meaning.
Reason whyTypesDiffer(const Type &device, const Type &host);
/// Why two fields that could start at the same place do not.
Reason whyAlignmentDiffers(const Record &deviceRecord, const Field &device,
                           const Record &hostRecord, const Field &host);
std::optional<Reason> hazardOf(const Type &device, const Type &host);

} // namespace kloupe::compile::layout
