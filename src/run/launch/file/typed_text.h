// Launch files as people type them: with comments, trailing commas, bare NaN and Windows paths.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>

namespace kloupe::launch {

/// The text as strict JSON, with every line where it was.
std::string strictJson(std::string_view text);

/// `text` from its first character that is neither white space nor in a comment.
std::string_view skipComments(std::string_view text);

/// Rewrites each path and -I folder of the document that was written with backslashes, if it names
/// nothing in `folder` as it is and something once they are slashes.
void mendWindowsPaths(nlohmann::json &document, const std::string &folder);

} // namespace kloupe::launch
