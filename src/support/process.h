// Running other programs to their end.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace kloupe {

/// How a child process ended.
struct ExitStatus {
  int code = 0;   ///< As a shell gives it: 128 + the signal for a killed process.
  int signal = 0; ///< 0 if it exited by itself.

  static ExitStatus fromWait(int status);
  bool ok() const { return code == 0; }
  /// "exited with status 3", "was killed by SIGSEGV".
  std::string describe() const;
};

struct ProcessResult {
  ExitStatus status;
  std::string output;
  std::string errors;
};

/// Runs `command` (no shell; its first word is looked up on PATH) with empty standard input.
ProcessResult runProcess(const std::vector<std::string> &command);

/// The path of a program on PATH, or else in one of `otherFolders`.
std::optional<std::string> findProgram(const std::string &name,
                                       const std::vector<std::string> &otherFolders = {});

/// The path of a CUDA tool such as ptxas: on PATH, or in the toolkit that CUDA_PATH or CUDA_HOME
/// names, or in /usr/local/cuda if neither is set.
std::optional<std::string> findCudaTool(const std::string &name);

} // namespace kloupe
