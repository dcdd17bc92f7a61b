// What the layer knows about the application's objects, by handle.
#pragma once

#include "layer/driver.h"
#include "layer/lifetimes.h"

#include <atomic>
#include <memory>
#include <mutex>
#include <unordered_map>

#include <pthread.h>

namespace kloupe::layer {

/// The one object of its type. It is never destroyed, since applications call OpenCL as they exit.
template <typename T> T &immortal() {
  static T &object = *new T;
  return object;
}

/// Guards every table and record. Never held while waiting for the driver or for kloupe.
class StateLock {
public:
  StateLock() { acquire(); }
  ~StateLock() { release(); }
  StateLock(const StateLock &) = delete;
  StateLock &operator=(const StateLock &) = delete;

  /// A thread may take it again, which most calls do many times, and which costs next to nothing.
  static void acquire() {
    if (owner.load(std::memory_order_relaxed) != __builtin_thread_pointer()) {
      ::pthread_mutex_lock(&mutex);
      owner.store(__builtin_thread_pointer(), std::memory_order_relaxed);
    }
    ++depth;
  }
  static void release() {
    if (--depth != 0)
      return;
    owner.store(nullptr, std::memory_order_relaxed);
    ::pthread_mutex_unlock(&mutex);
  }

private:
  static inline pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  static inline std::atomic<void *> owner = nullptr;
  static inline unsigned depth = 0;
};

/// A record lives while the application holds its object or another record holds it. The latter
/// matters because an application can get a released program back from its kernel.
template <typename Record> class Table {
public:
  using Handle = typename Record::Handle;

  static std::shared_ptr<Record> add(Handle handle, Record record) {
    std::shared_ptr<Record> shared(new Record(std::move(record)), [handle](Record *dead) {
      forget(handle);
      delete dead;
    });
    objectMade(Record::type, handle);
    const StateLock lock;
    entries()[handle] = {shared, shared, 1};
    return shared;
  }

  static std::shared_ptr<Record> find(Handle handle) {
    const StateLock lock;
    const auto entry = entries().find(handle);
    return entry == entries().end() ? nullptr : entry->second.weak.lock();
  }

  /// Whether the application still has a reference to this record's object.
  static bool isHeld(Handle handle, const Record &record) {
    const StateLock lock;
    const auto entry = entries().find(handle);
    return entry != entries().end() && entry->second.strong.get() == &record;
  }

  template <auto retainSlot, auto releaseSlot> static void countReferences(cl_icd_dispatch &hooks) {
    observe<retainSlot, retain>(hooks);
    hooks.*releaseSlot = [](Handle handle) {
      release(handle); // First, as the driver may reuse the handle at once.
      return (driver.*releaseSlot)(handle);
    };
  }

private:
  struct Entry {
    std::weak_ptr<Record> weak;
    std::shared_ptr<Record> strong;
    unsigned references = 0;
  };

  static auto &entries() { return immortal<std::unordered_map<Handle, Entry>>(); }

  static void retain(Handle handle) {
    {
      const StateLock lock;
      const auto entry = entries().find(handle);
      if (entry == entries().end() || entry->second.references++ != 0)
        return;
      entry->second.strong = entry->second.weak.lock();
    }
    objectMade(Record::type, handle);
  }

  static void release(Handle handle) {
    std::shared_ptr<Record> last; // Dies after the lock is given up.
    {
      const StateLock lock;
      const auto entry = entries().find(handle);
      if (entry == entries().end() || entry->second.references == 0 ||
          --entry->second.references != 0)
        return;
      last = std::move(entry->second.strong);
    }
    const Grave grave = objectReleased(Record::type, handle);
    if constexpr (requires { last->released(grave); })
      last->released(grave);
  }

  static void forget(Handle handle) {
    const StateLock lock;
    if (const auto entry = entries().find(handle);
        entry != entries().end() && entry->second.weak.expired())
      entries().erase(entry);
  }
};

} // namespace kloupe::layer
