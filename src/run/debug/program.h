// One program of the target, compiled for debugging.
#pragma once

#include "debug/hooks.h"
#include "engine/engine.h"

namespace kloupe::debug {

class Program {
public:
  /// Fails, saying why, if the engine cannot take the program.
  explicit Program(const std::shared_ptr<const launch::Program> &source);

  engine::Program &code() { return compiled; }
  Symbols &symbols() { return *table; }
  const Symbols &symbols() const { return *table; }
  HookOptions hookOptions() const;
  const launch::Program &source() const { return *origin; }

  /// Programs that each call one function of this one, by the text that was added for that.
  std::map<std::string, std::unique_ptr<engine::Program>> callers;

  /// The files that `name` means: by their last path components, or, for a file on disk, by its
  /// text being part of a source. The second kind becomes an alias.
  std::vector<uint32_t> findFiles(const std::string &name);

private:
  std::vector<uint32_t> adopt(const std::string &path);

  std::shared_ptr<const launch::Program> origin;
  engine::Program compiled;
  std::unique_ptr<Symbols> table;
};

} // namespace kloupe::debug
