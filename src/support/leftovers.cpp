// A signal handler can neither lock nor allocate. So entries are reused but never freed, and a path
// belongs to whoever exchanges it out of its entry.
#include "support/leftovers.h"

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <mutex>

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

namespace kloupe::leftovers {
namespace {

struct Leftover {
  std::string path;
  pid_t owner;
};

struct Entry {
  std::atomic<const Leftover *> leftover;
  Entry *next;
};

std::atomic<Entry *> entries;
std::mutex changing;

void removeTree(int parent, const char *name) {
  const int folder = ::openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (folder >= 0) {
    alignas(dirent64) std::array<char, 1024> records;
    for (ssize_t size = 0; (size = ::getdents64(folder, records.data(), records.size())) > 0;) {
      for (ssize_t at = 0; at < size;) {
        const auto *record = reinterpret_cast<const dirent64 *>(&records[at]);
        if (std::strcmp(record->d_name, ".") != 0 && std::strcmp(record->d_name, "..") != 0)
          removeTree(folder, record->d_name);
        at += record->d_reclen;
      }
    }
    ::close(folder);
  }
  ::unlinkat(parent, name, folder >= 0 ? AT_REMOVEDIR : 0);
}

void removeAndEnd(int signal) {
  removeAll();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

} // namespace

void add(const std::string &path) {
  const auto *added = new Leftover{path, ::getpid()};
  const std::lock_guard lock(changing);
  for (Entry *entry = entries; entry; entry = entry->next)
    if (!entry->leftover)
      return entry->leftover.store(added);
  entries = new Entry{added, entries};
}

void forget(const std::string &path) {
  const std::lock_guard lock(changing);
  for (Entry *entry = entries; entry; entry = entry->next)
    if (const Leftover *leftover = entry->leftover; leftover && leftover->path == path)
      delete entry->leftover.exchange(nullptr);
}

void removeAll() {
  for (Entry *entry = entries; entry; entry = entry->next)
    if (const Leftover *leftover = entry->leftover.exchange(nullptr);
        leftover && leftover->owner == ::getpid())
      removeTree(AT_FDCWD, leftover->path.c_str());
}

void removeOnFatalSignals() {
  struct sigaction removing{};
  removing.sa_handler = removeAndEnd;
  // A second Ctrl-C waits for the first to finish.
  ::sigfillset(&removing.sa_mask);
  for (int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGABRT, SIGBUS, SIGFPE, SIGSEGV})
    if (struct sigaction now{};
        ::sigaction(signal, nullptr, &now) == 0 && now.sa_handler == SIG_DFL)
      ::sigaction(signal, &removing, nullptr);
}

} // namespace kloupe::leftovers
