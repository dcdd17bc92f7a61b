// Tells the user's source from the headers that come with a compiler or a toolkit.
#pragma once

#include "model/line_table.h"

#include <span>
#include <string_view>

namespace kloupe::model {

/// By the folders in its path, as the compiler recorded it on Linux or on Windows.
bool isToolkitFile(std::string_view path);

/// The innermost position of a row that is in the user's own files, or else its innermost.
const SourcePosition &usersPosition(const LineRow &row, std::span<const SourceFile> files);

} // namespace kloupe::model
