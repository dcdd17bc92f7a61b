// The connection to kloupe, and the arena. Everything here needs the lock of entry.h.
#pragma once

#include "cuda/protocol/gpus.h"
#include "cuda/protocol/messages.h"
#include "protocol/transport.h"

#include <bit>
#include <functional>

namespace kloupe::cuda {

/// As cuInit. Later calls do nothing.
void startDriver();
/// Refuses unless this process, rather than its parent, has started the driver.
void requireDriver();
const Gpu &gpu();

/// The library's own view of the arena, which nothing guards.
uint8_t *arenaAt(uint64_t offset);
/// Where the application's view of it starts.
Address hostView();

inline void *pointerTo(Address address) { return std::bit_cast<void *>(address); }

/// The program or shared library in which the address lies.
std::string fileHolding(const void *address);

/// Whether the program, or a library other than ours, links to a name that starts with one of
/// these.
bool importsAny(std::initializer_list<std::string_view> starts);

void converse(const Message &message, const std::function<void(protocol::Connection &)> &receive);

/// Refuses with DeviceUnavailable if kloupe has gone.
template <typename Request> typename Request::Reply ask(Request request) {
  typename Request::Reply reply{};
  converse(Message(std::move(request)), [&](protocol::Connection &connection) {
    reply = connection.receive<typename Request::Reply>();
  });
  return reply;
}

/// For a message whose reply is Done. It is lost if kloupe has gone.
void tell(const Message &message) noexcept;

} // namespace kloupe::cuda
