// From a front end's IR to code for the device: flatten it, put the checks in, and compile it.
//
// The IR has the data layout of nvptx64, and is one work-item's code, without any optimization that
// assumes it to be correct. Each global is tagged with the number of its object.
#pragma once

#include "device/entry_points.h"
#include "jit/lower/build.h"
#include "kernel/front_end.h"

namespace kloupe::engine {

/// What a front end adds to the pipeline. Each is optional.
struct Lowering {
  /// Runs on Build::item once every call is inlined.
  std::function<void(Build &)> afterInlining;
  /// Defines the pure functions that the checked code still calls, unless the cache has the result.
  std::function<void(llvm::Module &)> linkLibrary;
  std::string libraryFile; ///< What that reads. The cache's entries are for one version of it.
  /// Functions of the host that the code calls by name. They take and give no kernel pointers.
  Symbols symbols;
};

/// A copy of the module with only those functions defined that `body` can reach.
std::unique_ptr<llvm::Module> cloneReachable(const llvm::Module &module, llvm::Function &body);

/// Runs the debugger's pass, and adds its hooks to `lowering`.
void applyDebugPass(Build &build, const DebugPass &pass, Lowering &lowering);

/// Adds an object for each tagged global, and then one for each parameter.
void describeObjects(Build &build, const Signature &signature);

/// `body` has a parameter for each of the signature's. One of pointer type points to the argument's
/// object, which for a value holds its bytes.
std::unique_ptr<Code> compileBody(Build &build, llvm::Function &body, const Signature &signature,
                                  const Lowering &lowering);

/// Gives each place of one file the text of its line.
void attachSource(std::vector<Place> &places, std::string_view file, const Bytes &text);

} // namespace kloupe::engine
