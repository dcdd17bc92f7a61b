// What kloupe wants of the layer, beyond answers to its questions.
#pragma once

namespace kloupe::protocol {

struct Wishes {
  bool mirrors = false;     ///< kloupe keeps large memory. Its handler changes the bytes in place.
  bool runsUnasked = false; ///< A choice of Run holds until its `askAgainAt`.
  bool rules = false;       ///< RuleBroken for objects, mappings and limits.
  bool order = false;       ///< RuleBroken for what nothing orders.
  bool objects = false;     ///< ObjectMade and ObjectReleased.
};

} // namespace kloupe::protocol
