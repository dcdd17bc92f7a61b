// Finds the files that a source includes, without a compiler. Conditionals are not evaluated, so
// the result may hold more than a compiler would read, but not less.
#pragma once

#include "launch/program.h"

namespace kloupe::clsource {

/// When the folder of a source itself is searched. A driver knows no such folder. The working
/// folder comes after those of -I, except in the last case.
enum class SourceFolder : uint8_t { First, Last, LastAndWorkingFolderFirst };

/// The names in a unit that could be a compiler's macros. Those that the options define are not.
struct Mentions {
  std::vector<std::string> tested; ///< By a conditional, directly or through the unit's own macros.
  std::vector<std::string> others; ///< Only those that start as compilers' names do.
};

/// Adds the included files, as they are on disk now, to the unit's headers, and seals it. Where the
/// order of the search matters, it is written into the unit's options.
Mentions sealUnit(launch::Unit &unit, SourceFolder sourceFolder);

/// `name` as an absolute path without "." or "..".
std::string resolvePath(const std::string &folder, const std::string &name);

} // namespace kloupe::clsource
