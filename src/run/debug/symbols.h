// What the debugger knows of a compiled program: its files, functions, variables and the places
// at which it can stop.
#pragma once

#include "debug/expression/macros.h"

namespace kloupe::debug {

struct SourceFile {
  std::string name; ///< As the compiler was given it, without "./".
  std::string path; ///< Absolute. There may be no such file.
  std::optional<std::string> text;
};

struct Position {
  uint32_t file = 0; ///< Index in Symbols::files.
  uint32_t line = 0;

  auto operator<=>(const Position &) const = default;
};

/// A position as the user knows it.
struct SourcePlace {
  const SourceFile *file = nullptr;
  uint32_t line = 0;

  /// "blur.cl:12".
  std::string describe() const { return file->name + ":" + std::to_string(line); }
  bool operator==(const SourcePlace &) const = default;
};

struct Variable {
  std::string name;
  const Type *type = nullptr;
  Space space = Space::Private;
  Position declared;
  unsigned argument = 0;            ///< From 1; 0 if it is no parameter.
  std::optional<uint64_t> constant; ///< The bits of one that the compiler gave no storage.
};

struct Scope {
  std::optional<uint32_t> parent;
  std::vector<uint32_t> variables; ///< Indices in Function::variables.
};

struct Function {
  std::string name;
  bool kernel = false;
  Position declared;
  const Type *returns = nullptr;
  std::vector<Variable> variables;
  std::vector<Scope> scopes; ///< The first is the outermost.
  std::vector<uint32_t> callees;
  uint32_t firstSite = 0; ///< Its sites follow one another.
  uint32_t endSite = 0;

  /// The variable of this name that is visible in a scope, or null.
  const Variable *find(std::string_view variable, uint32_t innermost) const;
};

/// A call of the statement hook. A line can have several.
struct Site {
  uint32_t function = 0;
  uint32_t scope = 0;
  Position position;
  bool opensLine = false; ///< No other site of its line always comes before it.
  bool opensLoop = false; ///< The first of each iteration of a loop.
};

/// A file on disk whose text the application made part of a generated source.
struct Alias {
  uint32_t file = 0;
  Position start; ///< Where its first line is in the generated source.
  uint32_t lines = 0;
};

struct Symbols {
  Types types;
  Macros macros;
  std::deque<SourceFile> files;
  std::vector<Function> functions;
  std::vector<Variable> globals;
  std::vector<Site> sites;
  std::vector<Alias> aliases;

  /// The position that the user knows: in a file on disk, if an alias leads to one.
  Position shown(Position position) const;
  SourcePlace placeOf(Position position) const;
  SourcePlace placeOfSite(uint32_t site) const { return placeOf(sites[site].position); }
  const Function *kernel(std::string_view name) const;
  /// For each function, whether the kernel can call it, or is it.
  std::vector<bool> reachableFrom(const Function &kernel) const;
};

} // namespace kloupe::debug
