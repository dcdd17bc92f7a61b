// The other side of `bench --against`.
#pragma once

#include "launch/launch.h"

namespace kloupe::driver {

/// `launch` with these build options after each unit's own.
launch::Launch withOptions(launch::Launch launch, const std::string &options);

/// `against` is build options, if it starts with a dash, or else a file: a launch file, PTX, a
/// program binary or a source, told apart by content.
launch::Launch makeVariant(const launch::Launch &baseline, const std::string &against);

} // namespace kloupe::driver
