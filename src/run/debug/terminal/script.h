// Commands that are not typed as they run: those of files, and those of breakpoints.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace kloupe::debug {

struct ScriptLine {
  std::string text;
  std::string place;  ///< "FILE:LINE", if it comes from a file.
  unsigned depth = 0; ///< How many files have led to it.
  bool isOfBreakpoint = false;
};

/// Its lines that are not empty.
std::vector<ScriptLine> readScript(const std::string &path);

class Script {
public:
  /// Makes the file's lines the next to run.
  void source(const std::string &path);
  /// The next line that waits to run.
  std::optional<ScriptLine> next();

  /// The lines up to "end" become the commands of these breakpoints.
  void record(std::vector<int> breakpoints);
  bool isRecording() const { return nesting > 0; }
  /// Returns false if the line is to be run instead.
  bool take(const ScriptLine &line);
  std::span<const ScriptLine> commandsOf(int breakpoint) const;

  /// Makes the commands of the breakpoints that were hit the next to run, in place of what is left
  /// of the last stop's. Returns whether they all ask for silence.
  bool stoppedAt(std::span<const int> breakpoints);

private:
  std::deque<ScriptLine> waiting;
  unsigned depth = 0; ///< Of the line that runs.
  std::map<int, std::vector<ScriptLine>> commands;
  std::vector<int> recorded;
  unsigned nesting = 0;
};

} // namespace kloupe::debug
