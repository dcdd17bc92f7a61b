#include "cli/program.h"

#include <llvm/Config/llvm-config.h>

int main(int argc, char **argv) {
  return kloupe::cli::runProgram(
      {"kloupe", "a loupe for GPU kernels", "LLVM " LLVM_VERSION_STRING "\n"}, argc, argv);
}
