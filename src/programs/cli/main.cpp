#include "cli/command.h"
#include "cli/messages.h"
#include "cli/program.h"
#include "support/leftovers.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/Support/ErrorHandling.h>

#include <cstdlib>

int main(int argc, char **argv) {
  using namespace kloupe::cli;
  // LLVM's readers give up on some damaged files in this way, and would abort.
  llvm::install_fatal_error_handler([](void *, const char *reason, bool) {
    printError(fmt::format("LLVM cannot go on with this input: {}", reason));
    kloupe::leftovers::removeAll();
    std::_Exit(status::unusable);
  });
  return runProgram({"kloupe", "a loupe for GPU kernels", "LLVM " LLVM_VERSION_STRING "\n"}, argc,
                    argv);
}
