// Which paths hold launch files.
#pragma once

#include <string>
#include <vector>

namespace kloupe::launch {

/// Whether the file's text is a JSON object, or the path a folder.
bool looksLikeLaunchFile(const std::string &path);

/// The folder itself if it holds launch.json, or else those in it that do, by launch number.
std::vector<std::string> findLaunchFolders(const std::string &folder);

/// The path of the folder's launch.json. Fails, naming a launch, if the folder is a whole capture.
std::string launchFileIn(const std::string &folder);

} // namespace kloupe::launch
