// Finds the files that a source includes, without a compiler. Conditionals are not evaluated, so
// the result may hold more than a compiler would read, but not less.
#pragma once

#include "launch/program.h"

namespace kloupe::clsource {

/// When the folder of a source itself is searched. A driver knows no such folder.
enum class SourceFolder : uint8_t { First, Last };

/// Adds the included files, as they are on disk now, to the unit's headers, and seals it. Returns
/// the names that its conditionals test and that neither the source nor the options define.
std::vector<std::string> sealUnit(launch::Unit &unit, SourceFolder sourceFolder);

/// `name` as an absolute path without "." or "..".
std::string resolvePath(const std::string &folder, const std::string &name);

} // namespace kloupe::clsource
