// The machine that kernels run on.
#pragma once

#include <memory>
#include <string>

namespace llvm {
class TargetMachine;
}

namespace kloupe::engine {

std::unique_ptr<llvm::TargetMachine> createHostMachine(bool optimize);
/// The CPU and its features: machine code for one description may not run under another.
std::string describeHost();
/// How many 32-bit numbers its widest vectors hold, or 8 if they hold fewer.
unsigned hostRowLanes();

} // namespace kloupe::engine
