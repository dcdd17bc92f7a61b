#include "compile/driver.h"

#include "support/error.h"

#include <clang/Basic/DiagnosticOptions.h>
#include <clang/Driver/Compilation.h>
#include <clang/Driver/Driver.h>
#include <clang/Driver/Job.h>
#include <clang/Frontend/TextDiagnosticBuffer.h>
#include <llvm/Support/VirtualFileSystem.h>

namespace kloupe::compile {

std::vector<std::string> askDriver(const std::string &triple,
                                   const std::vector<std::string> &words) {
  std::vector<const char *> command = {KLOUPE_CLANG_PROGRAM};
  for (const std::string &word : words)
    command.push_back(word.c_str());
  command.push_back("-");

  clang::DiagnosticOptions options;
  clang::TextDiagnosticBuffer messages;
  clang::DiagnosticsEngine engine(clang::DiagnosticIDs::create(), options, &messages, false);
  clang::driver::Driver driver(KLOUPE_CLANG_PROGRAM, triple, engine);
  const std::unique_ptr<clang::driver::Compilation> compilation(driver.BuildCompilation(command));
  if (messages.err_begin() != messages.err_end())
    fail("{}", messages.err_begin()->second);
  if (!compilation || compilation->getJobs().size() != 1)
    fail("the flags must be those for compiling one file");
  // The first argument is -cc1 and the last is the input.
  const llvm::opt::ArgStringList &arguments = compilation->getJobs().begin()->getArguments();
  return {arguments.begin() + 1, arguments.end() - 1};
}

} // namespace kloupe::compile
