#include "cli/replayer.h"

#include "cli/messages.h"
#include "support/files.h"
#include "support/paths.h"
#include "support/process.h"
#include "support/terminal.h"

#include <cstdio>

#include <unistd.h>

namespace kloupe::cli {

int runReplayer(std::vector<std::string> words, const std::string &outputPath) {
  words.insert(words.begin(), installedPath("bin/kloupe-replay"));
  const ProcessResult result = runProcess(words);
  // A driver's compiler quotes the source, and a kernel prints what it likes.
  std::fputs(printableLines(result.errors).c_str(), stderr);
  const bool toTerminal = (outputPath.empty() || outputPath == "-") && isTerminal(STDOUT_FILENO);
  if (!result.output.empty())
    writeFile(outputPath, toTerminal ? printableLines(result.output) : result.output);
  if (result.status.signal == 0 && result.status.code >= status::unusable && result.errors.empty())
    printError(fmt::format("the replayer {} without a word; is the temporary folder full?",
                           result.status.describe()));
  if (result.status.signal == 0)
    return result.status.code <= status::unusable ? result.status.code : status::unusable;
  printError(
      fmt::format("the driver or the kernel crashed: the replayer {}", result.status.describe()));
  return status::found;
}

void addOption(std::vector<std::string> &words, const std::string &name, const std::string &value) {
  if (!value.empty())
    words.push_back(name + "=" + value);
}

void addOption(std::vector<std::string> &words, const std::string &name,
               std::optional<uint64_t> value) {
  addOption(words, name, value ? fmt::format("{}", *value) : "");
}

void addOption(std::vector<std::string> &words, const std::string &name,
               std::optional<double> value) {
  addOption(words, name, value ? fmt::format("{}", *value) : "");
}

void addFlag(std::vector<std::string> &words, const std::string &name, bool given) {
  if (given)
    words.push_back(name);
}

} // namespace kloupe::cli
