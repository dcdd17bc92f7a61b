// The launch file and the .npy arrays that it can name.
#include "launch/launch_file.h"
#include "launch/npy.h"
#include "target.h"

#include <cstdlib>

void kloupe::fuzz::run(const Bytes &input) {
  ::setenv("KLOUPE_MAX_MEMORY_MIB", "4", 1);
  if (launch::isNpy(input))
    launch::npyData(input, launch::Scalar::Float);
  else
    launch::parseLaunchFile(input.text(), "/nonexistent");
}
