// The objects that the application holds handles to. A handle is a number that is never used twice,
// so one that is stale or made up is refused, not followed.
#pragma once

#include "cuda/library/entry.h"

#include <map>
#include <memory>

namespace kloupe::cuda {

using Handle = uint64_t;

/// Never destroyed, since a program's own destructors may still call.
template <typename T> T &lasting() {
  static T &object = *new T;
  return object;
}

inline Handle newHandle() {
  static Handle last = 0x1000;
  return last += 16;
}

/// T has a member `handle`, and a `noun` for messages.
template <typename T> class Handles {
public:
  std::shared_ptr<T> add(T object) {
    object.handle = newHandle();
    const auto made = std::make_shared<T>(std::move(object));
    return all[made->handle] = made;
  }
  std::shared_ptr<T> find(Handle handle) const {
    const auto found = all.find(handle);
    return found == all.end() ? nullptr : found->second;
  }
  std::shared_ptr<T> get(Handle handle, Status otherwise = Status::InvalidHandle) const {
    if (auto found = find(handle))
      return found;
    refuse(otherwise, "{:#x} is no {}, or one that was destroyed", handle, T::noun);
  }
  std::shared_ptr<T> remove(Handle handle, Status otherwise = Status::InvalidHandle) {
    auto found = get(handle, otherwise);
    all.erase(handle);
    return found;
  }
  template <typename Predicate> void removeIf(Predicate matches) {
    std::erase_if(all, [&](const auto &entry) { return matches(*entry.second); });
  }

  std::map<Handle, std::shared_ptr<T>> all;
};

template <typename T> Handles<T> &handles() { return lasting<Handles<T>>(); }

} // namespace kloupe::cuda
