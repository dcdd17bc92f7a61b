// Gives each file named on the command line to a fuzz target, without libFuzzer.
#include "support/files.h"

#include <cstdio>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int main(int argc, char **argv) {
  for (int index = 1; index < argc; ++index) {
    std::fprintf(stderr, "%s\n", argv[index]);
    kloupe::Bytes input = kloupe::readFile(argv[index]);
    LLVMFuzzerTestOneInput(input.data(), input.size());
  }
  if (argc < 2)
    std::fputs("there are no inputs to replay\n", stderr);
  return argc < 2;
}
