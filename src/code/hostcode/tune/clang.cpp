#include "hostcode/tune/clang.h"

#include "support/process.h"
#include "support/text.h"

#include <llvm/Config/llvm-config.h>

namespace kloupe::hostcode {

Clang::Clang(const std::string &source, std::vector<std::string> options)
    : isC(source.ends_with(".c")), userOptions(std::move(options)) {
  std::string versioned = fmt::format("clang-{}", LLVM_VERSION_MAJOR);
  std::optional<std::string> found = findProgram(versioned, {KLOUPE_LLVM_TOOLS_DIR});
  if (!found)
    fail("tuning host code needs {}, which is not on PATH", versioned);
  program = *found;
}

void Clang::execute(const std::vector<std::string> &first,
                    const std::vector<std::string> &second) const {
  std::vector<std::string> command{program, isC ? "--driver-mode=gcc" : "--driver-mode=g++", "-O2",
                                   "-Qunused-arguments"};
  command.insert(command.end(), first.begin(), first.end());
  command.insert(command.end(), second.begin(), second.end());
  ProcessResult result = runProcess(command);
  if (!result.status.ok())
    throw CompileError(result.errors.empty() ? "Clang " + result.status.describe()
                                             : std::string(trim(result.errors)));
}

void Clang::run(const std::vector<std::string> &arguments) const {
  execute(userOptions, arguments);
}

void Clang::link(const std::vector<std::string> &arguments) const {
  std::vector<std::string> last = userOptions;
  last.emplace_back("-lm");
  execute(arguments, last);
}

} // namespace kloupe::hostcode
