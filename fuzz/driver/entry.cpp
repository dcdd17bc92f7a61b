// What libFuzzer calls.
#include "../target.h"
#include "support/error.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  try {
    kloupe::fuzz::run(kloupe::Bytes({data, size}, nullptr));
  } catch (const kloupe::Error &) {
    // A correct answer to bad input. Any other exception ends the process.
  }
  return 0;
}
