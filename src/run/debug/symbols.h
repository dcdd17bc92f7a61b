// What the debugger knows of a compiled program: its files, functions, variables and the places
// at which it can stop.
#pragma once

#include "debug/expression/macros.h"
#include "kernel/debuggee.h"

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

/// Where a variable of compiled code is, during some of its instructions.
struct Home {
  enum class Kind : uint8_t { Slot, Program, Parameter, Constant };

  Kind kind = Kind::Slot;
  uint64_t index = 0; ///< For a constant, its bits.
  int64_t offset = 0;
  /// What lies there is the address of the variable, less this.
  std::optional<int64_t> pointsBefore;
  uint32_t first = 0; ///< Indices in Symbols::instructions.
  uint32_t end = UINT32_MAX;
};

struct Variable {
  std::string name;
  const Type *type = nullptr;
  Space space = Space::Private;
  Position declared;
  unsigned argument = 0;            ///< From 1; 0 if it is no parameter.
  std::optional<uint64_t> constant; ///< The bits of one that the compiler gave no storage.
  std::vector<Home> homes;          ///< Only in compiled code.
  std::string symbol;               ///< What its instructions call it.
  bool isShared = false;            ///< A register that all lanes of a wave share.

  /// Null if it has none there.
  const Home *homeAt(uint32_t instruction) const;
};

struct Scope {
  std::optional<uint32_t> parent;
  std::vector<uint32_t> variables; ///< Indices in Function::variables.
};

/// In compiled code, each inlined call is a function of its own.
struct Function {
  std::string name;
  std::string symbol; ///< What a launch calls it.
  bool kernel = false;
  Position declared;
  const Type *returns = nullptr;
  std::vector<Variable> variables;
  std::vector<Scope> scopes; ///< The first is the outermost.
  std::vector<uint32_t> callees;
  uint32_t firstSite = 0; ///< Its sites follow one another.
  uint32_t endSite = 0;
  uint32_t entrySite = 0; ///< The first after its prologue.
  uint32_t slots = 0;     ///< How many addresses a frame of it keeps.
  /// What it uses of its work-item or its launch, so that it cannot run by itself. Empty if
  /// nothing.
  std::string ties;

  // The rest is for compiled code.
  std::optional<uint32_t> inlinedInto; ///< The function that has its instructions.
  uint32_t firstInstruction = 0;
  uint32_t endInstruction = 0;
  std::vector<Variable> registers;
  std::vector<Variable> storage; ///< The variables that its instructions name.

  /// By a name or a glob. A C++ function also answers without template arguments or namespaces.
  bool answersTo(const std::string &pattern) const;
  /// The variable of this name that is visible in a scope, or null.
  const Variable *find(std::string_view variable, uint32_t innermost) const;
  /// The register or storage of this name that an instruction sees, or null.
  const Variable *findInCode(std::string_view wanted, uint32_t instruction) const;
};

/// A place to stop: a statement, an instruction, or the call that an instruction was inlined at.
/// A line can have several.
struct Site {
  uint32_t function = 0;
  uint32_t scope = 0;
  Position position;
  bool opensLine = false; ///< No other site of its line always comes before it.
  bool opensLoop = false; ///< The first of each iteration of a loop.
  bool isSilent = false;  ///< A step by lines passes over it: a prologue, or a toolkit's code.
  uint32_t instruction = 0;
};

struct Instruction {
  uint64_t address = 0;   ///< As findings and listings give it. In PTX, its number in its function.
  uint64_t reference = 0; ///< The same, made unique in the program.
  uint32_t size = 0;
  std::string text;
  std::vector<std::string> labels;
  Position textPosition; ///< In the PTX, the assembly, or a listing made for the purpose.
  model::Flow flow = model::Flow::Next;
  std::vector<engine::RegisterRange> results;
  uint8_t floatSize = 0;
  /// One for each level of inlining, outermost first. The last is the instruction's own.
  std::vector<uint32_t> sites;
};

/// A file on disk whose text the application made part of a generated source.
struct Alias {
  uint32_t file = 0;
  Position start; ///< Where its first line is in the generated source.
  uint32_t lines = 0;
};

struct Symbols {
  explicit Symbols(uint64_t addressSize = 8) : types(addressSize) {}

  Types types;
  Macros macros;
  std::deque<SourceFile> files;
  std::vector<Function> functions;
  std::vector<Variable> globals;
  std::vector<Site> sites;
  std::vector<Alias> aliases;
  std::vector<Instruction> instructions; ///< None if the program is source.

  bool isCompiled() const { return !instructions.empty(); }
  const Instruction &instructionAt(uint32_t site) const {
    return instructions[sites[site].instruction];
  }
  /// Whether a site is an instruction's own.
  bool isInstruction(uint32_t site) const {
    return isCompiled() && instructionAt(site).sites.back() == site;
  }
  /// The function that has the instructions and registers of this one: itself, unless it is
  /// inlined.
  const Function &hostOf(const Function &function) const {
    return function.inlinedInto ? functions[*function.inlinedInto] : function;
  }
  const Function &functionOf(const Instruction &instruction) const {
    return functions[sites[instruction.sites.front()].function];
  }

  /// The position that the user knows: in a file on disk, if an alias leads to one.
  Position shown(Position position) const;
  SourcePlace placeOf(Position position) const;
  SourcePlace placeOfSite(uint32_t site) const { return placeOf(sites[site].position); }
  const Function *kernel(std::string_view name) const;
  /// For each function, whether the kernel can call it, or is it.
  std::vector<bool> reachableFrom(const Function &kernel) const;
};

} // namespace kloupe::debug
