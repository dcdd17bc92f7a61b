// What `check` says of failed calls as they come, and of the whole run at its end.
#pragma once

#include "check/checker.h"
#include "render/json.h"

namespace kloupe::cli {

/// With the user's own frames, and the log of a build.
std::string describeFailure(const check::Failure &failure);
/// One text for each cause, with its cure where one is known.
std::vector<std::string> describeSkips(const check::Tally &tally);
/// "no findings; 3 launches checked, 0 skipped".
std::string describeCounts(const check::Tally &tally, uint64_t unselected, bool compares);
/// The fields of --report, but for those about the application's end.
void writeTally(render::Json &json, const check::Tally &tally, uint64_t unselected, bool compares);

} // namespace kloupe::cli
