// Where kloupe's own files are. The build folder has the same layout as an installed prefix.
#pragma once

#include <string>
#include <string_view>

namespace kloupe {

/// The running program.
std::string programPath();
/// A file relative to the prefix that the program is in, such as "lib/kloupe/NAME".
std::string installedPath(std::string_view relative);
/// A folder under $XDG_CACHE_HOME/kloupe, which may not exist yet. Empty if the user has no home.
std::string cachePath(std::string_view relative);

} // namespace kloupe
