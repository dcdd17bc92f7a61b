// What the layer has seen the host do wrong, and what the driver computes differently, as findings.
#pragma once

#include "check/host_stack.h"
#include "kernel/signature.h"
#include "protocol/messages.h"

namespace kloupe::check {

findings::Finding findingFor(const protocol::RuleBroken &breach, StackDescriber &stacks);
findings::Finding findingFor(const protocol::ObjectMade &leaked, StackDescriber &stacks);

/// `launch` has the engine's results as its bytes, and the driver's as its outputs. Bytes that hold
/// no value are not compared. The finding has no stack yet.
std::optional<findings::Finding> findMismatch(launch::Launch launch,
                                              const engine::Signature &signature, uint64_t ulps);

/// What the layer needs to know of a kernel's parameters.
std::vector<protocol::Parameter> describeParameters(const engine::Signature &signature);

} // namespace kloupe::check
