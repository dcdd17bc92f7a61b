// Declarations of PTX variables and parameters.
#pragma once

#include "formats/nvidia/ptx.h"
#include "formats/nvidia/ptx_lexer.h"

namespace kloupe::formats::nvidia {

/// Whether `directive` names a state space, and so starts a declaration.
bool startsVariable(std::string_view directive);

std::optional<PtxLinkage> linkageNamed(std::string_view directive);

/// Reads `.space attributes name[dimensions]`, without any initializer. Nothing if no name follows.
std::optional<PtxVariable> parseVariable(PtxLexer &lexer);

/// A variable, with the names that its initializer holds: a table of functions, perhaps.
struct InitializedVariable {
  PtxVariable variable;
  std::vector<std::string_view> mentions;
};

/// Reads a whole declaration, of one or more variables, up to its semicolon.
std::vector<InitializedVariable> parseDeclaration(PtxLexer &lexer, PtxWarnings &warnings);

} // namespace kloupe::formats::nvidia
