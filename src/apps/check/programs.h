// The application's programs in the engine, compiled when they are first needed.
#pragma once

#include "engine/engine.h"
#include "serve/handler.h"

#include <list>
#include <map>
#include <set>

namespace kloupe::check {

struct LoadedProgram {
  /// Who has the values of its program-scope variables. They cannot be moved to the other.
  enum class Keeper : uint8_t { Nobody, Engine, Driver };

  serve::ProgramPointer source;
  std::unique_ptr<engine::Program> program;
  std::string refusal;                         ///< Why there is no `program`.
  std::map<std::string, std::string> refusals; ///< By kernel.
  std::set<std::string> usingVariables;
  Keeper keeper = Keeper::Nobody;

  /// Why the engine cannot run this kernel, or nothing.
  std::optional<std::string> refusalOf(const std::string &kernel) const;
};

class Programs {
public:
  LoadedProgram &load(const serve::ProgramPointer &source);
  /// Null unless it is loaded.
  LoadedProgram *find(const serve::ProgramPointer &source);
  void release(const serve::ProgramPointer &source);

private:
  std::list<LoadedProgram> loaded; ///< The most recently used first.
};

/// The first error of a build log, as a reason to skip.
std::string explain(const engine::BuildFailure &failure);
/// Whether its device has them at all.
bool mayHaveVariables(const launch::Program &program);
/// What our compiler says of a program that the driver has rejected.
std::string diagnose(const launch::Program &program);

constexpr std::string_view noSource =
    "its program was made from a binary, and the source is not known";

} // namespace kloupe::check
