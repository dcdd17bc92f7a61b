// kloupe-replay: the commands that need a driver, in a program without LLVM.
#include "cli/program.h"

int main(int argc, char **argv) {
  return kloupe::cli::runProgram(
      {"kloupe-replay", "captures, replays and times OpenCL launches on a real device"}, argc,
      argv);
}
