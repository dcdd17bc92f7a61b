// The replayer has no engine, so its `capture` leaves CUDA to the driver.
#include "cli/cuda_options.h"

namespace kloupe::cli {

// NOLINTBEGIN(readability-convert-member-functions-to-static)
void CudaOptions::declare(Arguments & /*arguments*/) {}
void CudaOptions::attach(serve::Application & /*application*/) {}
void CudaOptions::summarize() const {}
bool CudaOptions::hasRefused() const { return false; }
// NOLINTEND(readability-convert-member-functions-to-static)

} // namespace kloupe::cli
