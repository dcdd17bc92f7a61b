// Runs one Clang action with our file system and our diagnostics.
#pragma once

#include "compile/frontend.h"

namespace clang {
class FrontendAction;
class PresumedLoc;
} // namespace clang

namespace kloupe::compile {

/// The text that includes each of several sources in turn. Users never see this name.
inline constexpr std::string_view joiningFileName = "kloupe-joined-sources";
/// Holds Clang's OpenCL header. It exists only in memory, so that a sealed request finds it too.
inline constexpr std::string_view builtinDirectory = "/kloupe-builtin";
/// In that folder. Clang declares these functions only in a header that takes long to parse.
inline constexpr std::string_view intelSubGroupHeader = "intel_sub_groups.h";

/// The `clang -cc1` arguments that compile `request` in its language, without the input file.
std::vector<std::string> argumentsFor(const Request &request);

/// Runs `action` on the sources and headers of `request`. Language and target come from `arguments`
/// alone. A copy of the action runs first, in a child process and under the limits on sources; the
/// action itself runs only if that one succeeds.
Outcome runClang(const Request &request, std::vector<std::string> arguments,
                 clang::FrontendAction &action);

/// `name` without "./" and doubled slashes.
std::string tidyPath(std::string_view name);
/// With a tidy path; empty if `place` is invalid.
Location locationOf(const clang::PresumedLoc &place);

} // namespace kloupe::compile
