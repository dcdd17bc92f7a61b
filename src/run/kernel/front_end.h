// The seam between a kind of kernel and the device. A front end reads a program and makes kernels
// of it. Memory, scheduling, races and findings are the device's, and exist once.
#pragma once

#include "kernel/abi.h"
#include "kernel/debug_pass.h"
#include "kernel/kernel_info.h"

namespace kloupe::engine {

class Binding;

/// What runs. `jit` makes it of LLVM's IR; a front end may also write its own.
class Code {
public:
  virtual ~Code() = default;

  /// Comes before the first step of a launch. It may allocate in Binding::memory, and keep what it
  /// likes in Binding::prepared.
  virtual void prepare(Binding &) const {}
  /// Runs each unfinished item from `begin` up to `end`, until it waits or finishes, and then sets
  /// its entry of Context::states. Context::item names it meanwhile. Returns early once
  /// Context::stop is set. Several threads may call this at once, each with its own context.
  virtual void step(abi::Context &context, uint32_t begin, uint32_t end) const = 0;

  /// The bytes of Context::spills that each item needs. Without KernelInfo::suspends, items share
  /// them.
  uint64_t spillSize = 0;
  /// About how long Variant::isHot would take to compile. None if it would gain nothing.
  std::optional<double> secondsToOptimize;
};

struct Kernel {
  KernelInfo info;
  Variant variant;
  std::unique_ptr<Code> code;
  /// In its last launch. It tells whether threads are worth starting for the next.
  mutable std::optional<double> secondsPerItem;
  mutable double secondsSpent = 0;   ///< In all of its launches.
  mutable bool neededOrder = false;  ///< A launch had to start again on one thread.
  mutable bool claimedTwice = false; ///< Variant::claimsCells presumed too much.
};

/// A variable that lives as long as its program. The one at index N is object N + 1 of each kernel.
struct ProgramVariable {
  /// Bytes that start as the address of another variable.
  struct Pointer {
    uint64_t offset = 0;
    uint32_t variable = 0;
    int64_t addend = 0;
    uint32_t size = sizeof(uint64_t);
  };

  std::string name;
  Space space = Space::Global; ///< A local one only holds its number, and has no memory here.
  uint64_t size = 0;
  std::vector<uint8_t> bytes; ///< How it starts. The rest is zero.
  std::vector<Pointer> pointers;
  uint64_t address = 0;   ///< As ObjectInfo::address.
  bool isManaged = false; ///< The host's code reaches it too.
};

class FrontEnd {
public:
  virtual ~FrontEnd() = default;

  std::vector<Signature> signatures;
  std::vector<ProgramVariable> variables;
  unsigned addressBits = 48; ///< Or 32.
  bool hasRows = false;      ///< Variant::rowLanes means something to it.

  /// Throws Unsupported or BuildFailure.
  virtual Kernel compile(const Signature &signature, const Variant &variant,
                         const DebugPass *debugPass) const = 0;

  /// The text of a file, by the name that places give it.
  virtual std::optional<std::string_view> sourceText(std::string_view) const { return {}; }
  /// The IR that a DebugPass runs on, if there is any.
  virtual const llvm::Module *module() const { return nullptr; }
};

} // namespace kloupe::engine
