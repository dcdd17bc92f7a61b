// What a wait proves on each AMD GPU. `verify` and the running check both follow these rules.
//
// A wait for a count of N says that at most N operations of a counter are unfinished. So one is
// done if N others that cannot finish before it were issued after it.
#pragma once

#include "model/instruction.h"

#include <string>

namespace kloupe::analysis {

/// Operations that share a counter finish in order only if they have the same Order.
enum class Order : uint8_t {
  Any, ///< Not even then: only a wait for 0 settles one, and it is no evidence about others.
  Vector,
  Local,
  GlobalShare,
};

/// Instructions must have been decoded with their operands.
class WaitRules {
public:
  /// Before gfx10, a flat access that turns out to be in LDS finishes out of order. Pass false if
  /// the addresses are known to be global.
  WaitRules(std::string_view arch, bool flatMayBeLocal);

  /// The counter on which to wait for the result. A flat access raises two, but compilers wait for
  /// the vector one alone when they know that the address is not in LDS.
  static model::Counter counterOfResult(const model::Instruction &instruction);
  Order orderOf(const model::Instruction &instruction) const;
  /// Whether `later` cannot finish before `earlier`, which is counted on `counter`.
  bool follows(const model::Instruction &later, Order earlier, model::Counter counter) const;
  /// Whether `later` writes its registers after `earlier`, so that they need no wait between them.
  bool landsAfter(const model::Instruction &later, const model::Instruction &earlier) const;
  /// The hardware holds an operation back rather than let its counter pass this.
  uint32_t capacityOf(model::Counter counter) const;

  unsigned generation() const { return gfx; }

private:
  unsigned gfx;
  bool flatIsUnordered;
};

/// The instruction that waits until at most `count` operations of `counter` are in flight.
/// `generation` is the N of gfxN00.
std::string spellWait(model::Counter counter, uint32_t count, unsigned generation);

} // namespace kloupe::analysis
