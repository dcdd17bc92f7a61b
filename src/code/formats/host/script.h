// The #! line of a script, as Linux reads it.
#pragma once

#include "support/bytes.h"

#include <string>

namespace kloupe::formats::host {

struct ScriptLine {
  std::string interpreter; ///< Without a carriage return.
  std::string argument;    ///< All the rest of the line is one argument.
  bool byteOrderMark = false;
  bool carriageReturn = false;
};

ScriptLine readScriptLine(const Bytes &bytes);

} // namespace kloupe::formats::host
