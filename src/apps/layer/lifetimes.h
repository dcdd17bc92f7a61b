// Which handles the application has released, so that a later use is said before the driver's
// crash.
#pragma once

#include "protocol/call_stack.h"

#include <memory>
#include <string_view>

namespace kloupe::layer {

enum class ObjectType : uint8_t { Context, Queue, Memory, Sampler, Program, Kernel, Event, Svm };

/// "memory object".
std::string_view nameOf(ObjectType type);

/// Where an object's last reference was released. Events are too many to get a stack.
using Grave = std::shared_ptr<const protocol::HostStack>;

// These two talk to kloupe, so the StateLock must not be held.
void objectMade(ObjectType type, const void *handle);
Grave objectReleased(ObjectType type, const void *handle);

/// The driver has given the application this handle, so it is valid, whatever it was before.
void objectSeen(ObjectType type, const void *handle);
/// Null unless the handle is known to be a released one.
Grave findGrave(ObjectType type, const void *handle);

} // namespace kloupe::layer
