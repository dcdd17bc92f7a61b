// Taking out of a source what tells whose it is and what it is for.
#pragma once

#include "reduce/names.h"

#include <functional>

namespace kloupe::reduce {

/// Drops comments and the pragmas that are no part of OpenCL C, and numbers the user's
/// identifiers. Returns the new name of `kernel`.
std::string renameIdentifiers(Source &source, const UserNames &names, const std::string &kernel);

/// Overwrites the text of each string literal for which `chosen` holds with as many x's. The
/// conversions of printf and escapes such as \n stay.
void blankStrings(Source &source, const std::function<bool(const std::string &)> &chosen);

size_t countStrings(const Source &source);

} // namespace kloupe::reduce
