// The links that are no instruction's meaning: they prepare operands, branch, or leave the chain.
#pragma once

#include "front/amd/execute/link.h"

namespace kloupe::amd::links {

/// Leaves its step to the long way.
const Link *stop(const Link *link, Wave &wave, LaneMask exec, Machine &machine);
/// Stops if a register of its step may be in flight.
const Link *guard(const Link *link, Wave &wave, LaneMask exec, Machine &machine);
/// Calls Step::run, which must not jump, change the mode or read the clock.
const Link *call(const Link *link, Wave &wave, LaneMask exec, Machine &machine);

/// Goes on at the first distance if all lanes are active, and else at the second.
LinkRun readExec(unsigned lanes);
/// Jumps if the first source is zero, or is not.
LinkRun branch(unsigned bits, bool ifZero);
/// Tells it how many links away to go on, and what the jump does to the wave's counts.
void aim(Link &branch, const Step &from, const Step &to, int32_t distance);

// These write all lanes of a spare register, and pass on which are unset.
/// Of a scalar source.
LinkRun spread(unsigned lanes, bool flushes);
/// Keeps the bits of the first constant, and flips those of the second.
LinkRun modify(unsigned lanes, bool flushes);

/// Copies the active lanes.
LinkRun merge(unsigned lanes);

} // namespace kloupe::amd::links
