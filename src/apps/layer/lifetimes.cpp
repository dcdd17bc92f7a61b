#include "layer/lifetimes.h"

#include "layer/extensions.h"
#include "layer/link.h"
#include "layer/table.h"
#include "protocol/current_stack.h"

namespace kloupe::layer {
namespace {

/// Of each type. Drivers soon use a handle again, so few applications get near it.
constexpr size_t mostGraves = 65536;
constexpr size_t typeCount = static_cast<size_t>(ObjectType::Svm) + 1;

auto &gravesOf(ObjectType type) {
  using Graves = std::unordered_map<const void *, Grave>;
  return immortal<std::array<Graves, typeCount>>()[static_cast<size_t>(type)];
}

} // namespace

std::string_view nameOf(ObjectType type) {
  constexpr std::array<std::string_view, typeCount> names = {
      "context", "command queue", "memory object", "sampler",
      "program", "kernel",        "event",         "allocation of shared virtual memory"};
  return names[static_cast<size_t>(type)];
}

void objectMade(ObjectType type, const void *handle) {
  objectSeen(type, handle);
  if (wishes().objects)
    ask(protocol::ObjectMade{reinterpret_cast<uintptr_t>(handle), std::string(nameOf(type)),
                             protocol::currentStack()});
}

Grave objectReleased(ObjectType type, const void *handle) {
  if (wishes().objects)
    ask(protocol::ObjectReleased{reinterpret_cast<uintptr_t>(handle)});
  if (!wishes().rules || type == ObjectType::Context || type == ObjectType::Svm)
    return nullptr;
  Grave grave = std::make_shared<const protocol::HostStack>(
      type == ObjectType::Event ? protocol::HostStack{} : protocol::currentStack());
  const StateLock lock;
  auto &graves = gravesOf(type);
  if (graves.size() == mostGraves)
    graves.clear();
  return graves[handle] = std::move(grave);
}

void objectSeen(ObjectType type, const void *handle) {
  const StateLock lock;
  gravesOf(type).erase(handle);
}

Grave findGrave(ObjectType type, const void *handle) {
  if (extensionsMakeObjects()) // One of those may have got the handle again.
    return nullptr;
  const StateLock lock;
  const auto found = gravesOf(type).find(handle);
  return found == gravesOf(type).end() ? nullptr : found->second;
}

} // namespace kloupe::layer
