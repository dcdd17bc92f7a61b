// The page of `kloupe profile`: the report of each kernel's code, with the profile laid over it.
#pragma once

#include "profile/profile.h"
#include "support/files.h"

namespace kloupe::cli {

/// `subject` is the launch file or the application. It does not commit the output.
void writeProfilePage(Output &output, const std::string &subject, const profile::Profile &profile);

} // namespace kloupe::cli
