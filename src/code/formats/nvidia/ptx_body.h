// The body of a PTX function: scopes, labels, tables and instructions.
#pragma once

#include "formats/nvidia/ptx.h"
#include "formats/nvidia/ptx_lines.h"

#include <unordered_set>

namespace kloupe::formats::nvidia {

/// What the module has declared so far, which its bodies refer to.
struct PtxContext {
  PtxContext(const Diagnostics &diagnostics, uint64_t textSize)
      : warnings(diagnostics), lines(warnings), tableEntriesLeft(textSize + (1 << 18)) {}

  PtxWarnings warnings;
  PtxLines lines;
  /// In a fatbin, it is for a driver: which ptxas takes it is beside the point.
  bool nested = false;
  std::unordered_set<std::string_view> functions;
  std::unordered_set<std::string_view> noReturn;
  /// Arrays that are initialized with names, which an indirect call may give as its table.
  std::unordered_map<std::string_view, std::vector<std::string_view>> callTables;
  /// Unknown opcodes and undeclared functions, so that each is reported once.
  std::unordered_set<std::string_view> reported;
  /// Entries of branch and call tables that the module may still use. Ranges and reuse let a few
  /// bytes stand for many.
  uint64_t tableEntriesLeft;
};

/// Reads from the opening brace to the closing one into `body`, which holds the parameters.
/// `function` is its number in the module. False if the text ends first.
bool parseBody(PtxLexer &lexer, PtxContext &context, size_t function, PtxBody &body);

} // namespace kloupe::formats::nvidia
