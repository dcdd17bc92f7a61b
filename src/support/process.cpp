#include "support/process.h"

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

namespace kloupe {

ExitStatus ExitStatus::fromWait(int status) {
  if (WIFSIGNALED(status))
    return {128 + WTERMSIG(status), WTERMSIG(status)};
  return {WEXITSTATUS(status), 0};
}

std::string ExitStatus::describe() const {
  if (signal == 0)
    return fmt::format("exited with status {}", code);
  const char *name = ::sigabbrev_np(signal);
  return name ? fmt::format("was killed by SIG{}", name)
              : fmt::format("was killed by signal {}", signal);
}

ProcessResult runProcess(const std::vector<std::string> &command) {
  // Files, unlike pipes, cannot fill up and stall the child.
  TemporaryFolder folder;
  std::string output = folder.file("output");
  std::string errors = folder.file("errors");
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
  ::posix_spawn_file_actions_addopen(&actions, 1, output.c_str(), O_WRONLY | O_CREAT, 0600);
  ::posix_spawn_file_actions_addopen(&actions, 2, errors.c_str(), O_WRONLY | O_CREAT, 0600);

  std::vector<char *> words;
  words.reserve(command.size() + 1);
  for (const std::string &word : command)
    words.push_back(const_cast<char *>(word.c_str()));
  words.push_back(nullptr);

  pid_t child = 0;
  int error = ::posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    errno = error;
    failWithErrno("cannot run " + command[0]);
  }
  int status = 0;
  while (::waitpid(child, &status, 0) < 0)
    if (errno != EINTR)
      failWithErrno("cannot wait for " + command[0]);
  return {ExitStatus::fromWait(status), std::string(readFile(output).text()),
          std::string(readFile(errors).text())};
}

std::optional<std::string> findProgram(const std::string &name,
                                       const std::vector<std::string> &otherFolders) {
  const char *path = std::getenv("PATH");
  std::vector<std::string_view> folders = split(path ? path : "", ':');
  folders.insert(folders.end(), otherFolders.begin(), otherFolders.end());
  for (std::string_view folder : folders) {
    std::string candidate = fmt::format("{}/{}", folder, name);
    struct stat status{};
    if (!folder.empty() && ::stat(candidate.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
        ::access(candidate.c_str(), X_OK) == 0)
      return candidate;
  }
  return std::nullopt;
}

std::optional<std::string> findCudaTool(const std::string &name) {
  for (const char *variable : {"CUDA_PATH", "CUDA_HOME"})
    if (const char *toolkit = std::getenv(variable))
      return findProgram(name, {std::string(toolkit) + "/bin"});
  return findProgram(name, {"/usr/local/cuda/bin"});
}

} // namespace kloupe
