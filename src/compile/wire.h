// What a child process sends back after compiling.
#pragma once

#include "compile/frontend.h"
#include "support/wire.h"

namespace kloupe::compile {

inline auto fields(Location &x) { return std::tie(x.file, x.line, x.column); }
inline auto fields(Note &x) { return std::tie(x.location, x.message); }
inline auto fields(Diagnostic &x) {
  return std::tie(x.severity, x.location, x.message, x.cause, x.flag, x.includedFrom, x.notes,
                  x.text);
}
inline auto fields(SourceFile &x) { return std::tie(x.name, x.text); }
inline auto fields(Outcome &x) { return std::tie(x.diagnostics, x.files, x.renumbered); }
inline auto fields(Preprocessed &x) {
  return std::tie(x.diagnostics, x.files, x.renumbered, x.text);
}

} // namespace kloupe::compile
