// Catches the application's own code at memory that it should not touch now: pinned or managed
// pages whose use by the device it has not waited for, such pages once they are freed, and device
// memory.
#pragma once

#include "cuda/protocol/messages.h"

namespace kloupe::cuda {

void watchHostFaults();

/// Guards the whole pages among these until the host has waited for `stamp`.
void guard(const std::vector<Touched> &ranges, Stamp stamp);
void releaseGuards(const Clock &waitedFor);
void dropGuards();

void guardFreed(const Block &block);
/// For a new allocation, which may lie where a freed one did.
void unguard(const Block &block);

} // namespace kloupe::cuda
