// What a debugger asks of the front end that compiles a kernel for it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace llvm {
class Module;
}

namespace kloupe::engine {

/// A pointer as the kernel sees it. Every work-item has the same pointer for a private variable.
using Pointer = uint64_t;

/// Loads and stores through pointers of this address space reach the host's memory, unchecked.
constexpr unsigned hostAddressSpace = 7;

/// The function attribute of a hook that never calls DebugTarget::abort, which makes it cheaper.
constexpr const char *neverAborts = "kloupe.never-aborts";
/// The metadata of a store for which DebugEvents::stored is never wanted, or the attribute of a
/// function that has only such.
constexpr const char *unwatched = "kloupe.unwatched";

/// The debugger's own changes to the kernel.
struct DebugPass {
  /// Runs once, on a copy of the module as Clang made it: unoptimized, with debug information.
  /// A kernel K has its body in the function __clang_ocl_kern_imp_K, which is where a run starts.
  std::function<void(llvm::Module &)> run;
  /// The host functions that the pass declares and calls. They take and return integers, and a
  /// `ptr` argument arrives as a Pointer. A variable whose address is passed stays in memory.
  /// They must not throw.
  std::vector<std::pair<std::string, void *>> hooks;
};

} // namespace kloupe::engine
