#include "cli/program.h"

#include "cli/help.h"
#include "cli/messages.h"
#include "cli/parse.h"
#include "support/error.h"
#include "support/files.h"
#include "support/leftovers.h"
#include "support/text.h"

#include <algorithm>
#include <csignal>

#include <unistd.h>

namespace kloupe::cli {
namespace {

Identity current{"kloupe"};

int show(const std::string &text) {
  writeFile("-", text);
  return status::ok;
}

const CommandInfo *findCommand(const std::string &name) {
  auto found = std::ranges::find(allCommands(), name, &CommandInfo::name);
  return found == allCommands().end() ? nullptr : &*found;
}

[[noreturn]] void failOnUnknown(const std::string &word) {
  std::vector<std::string> names;
  for (const CommandInfo &command : allCommands())
    names.push_back(command.name);
  std::optional<std::string> nearest = nearestSpelling(word, names);
  fail("'{}' is neither a command nor a file; {}", word,
       nearest ? fmt::format("did you mean '{}'?", *nearest)
               : fmt::format("see '{} --help'", current.name));
}

int runCommand(const CommandInfo &info, std::vector<std::string> words) {
  std::unique_ptr<Command> command = info.make();
  Arguments arguments;
  command->declare(arguments);
  if (!parseArguments(info.name, arguments, std::move(words)))
    return show(commandHelp(info, arguments));
  int result = command->run();
  return result == status::ok && sawDamage() ? status::found : result;
}

int dispatch(std::vector<std::string> words) {
  if (words.empty())
    fail("no command given\n\n{}", trim(programHelp()));
  if (words[0] == "help" && words.size() > 1)
    words = {words[1], "--help"};
  if (words[0] == "help" || words[0] == "--help" || words[0] == "-h")
    return show(programHelp());
  if (words[0] == "--version")
    return show(fmt::format("{} {}\n{}", current.name, KLOUPE_VERSION, current.builtWith));
  if (!findCommand(words[0]) && findCommand("info") &&
      (words[0] == "-" || ::access(words[0].c_str(), F_OK) == 0))
    words.insert(words.begin(), "info");
  const CommandInfo *command = findCommand(words[0]);
  if (!command)
    failOnUnknown(words[0]);
  return runCommand(*command, {words.begin() + 1, words.end()});
}

} // namespace

const Identity &identity() { return current; }

int runProgram(const Identity &program, int argc, char **argv) {
  current = program;
  // A write past the limit on file sizes then fails like any other. Unlike SIG_IGN, a handler does
  // not pass on to the programs that we start.
  std::signal(SIGXFSZ, [](int) {});
  leftovers::removeOnFatalSignals();
  try {
    return dispatch({argv + 1, argv + argc});
  } catch (const std::bad_alloc &) {
    printError("out of memory");
  } catch (const std::exception &error) {
    printError(error.what());
  }
  return status::unusable;
}

} // namespace kloupe::cli
