// What the identifiers of a flattened source stand for, and where its declarations end.
#pragma once

#include "compile/frontend.h"
#include "reduce/source.h"

#include <map>

namespace kloupe::reduce {

enum class NameKind : char { Function = 'f', Type = 't', Field = 'm', Value = 'v' };

/// Every name that the user declared. One that is used for several things has the first kind.
using UserNames = std::map<std::string, NameKind>;

/// Compiles the tokens in place of the sources of `request`, gives each identifier its role, and
/// cuts them into items. Adds what the unit defines to `names`.
Source resolveNames(std::vector<Token> tokens, compile::Request request, UserNames &names);

} // namespace kloupe::reduce
