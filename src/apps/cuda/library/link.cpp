#include "cuda/library/link.h"

#include "cuda/library/handles.h"
#include "cuda/library/host_guard.h"
#include "support/paths.h"
#include "support/terminal.h"

#include <cstdio>

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>

namespace kloupe::cuda {
namespace {

struct Link {
  std::optional<protocol::Connection> connection;
  bool isLost = false;
  bool wasForked = false; ///< After the parent had started the driver.
  const Gpu *gpu = nullptr;
  uint8_t *arena = nullptr;
  uint8_t *hostView = nullptr;
};

Link &link() { return lasting<Link>(); }

/// As with NVIDIA's driver, a child can use CUDA only if its parent had not yet.
[[gnu::constructor]] void prepareForForks() {
  ::pthread_atfork([] { apiMutex().lock(); }, [] { apiMutex().unlock(); },
                   [] {
                     apiMutex().unlock();
                     link().connection.reset();
                     link().wasForked = link().gpu != nullptr;
                     dropGuards();
                   });
}

protocol::Connection connect() {
  const char *folder = std::getenv(protocol::sessionVariable);
  if (!folder)
    fail("this program was not started by it");
  return protocol::Connection::to(fmt::format("{}/{}", folder, socketFolder));
}

uint8_t *mapArena(const protocol::Descriptor &file) {
  void *view = ::mmap(nullptr, arenaBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE,
                      file.get(), 0);
  if (view == MAP_FAILED)
    failWithErrno("cannot map the device's memory");
  ::madvise(view, arenaBytes, MADV_DONTDUMP);
  return static_cast<uint8_t *>(view);
}

std::string_view linkedNames(const link_map &module) {
  Address table = 0;
  size_t size = 0;
  for (const ElfW(Dyn) *entry = module.l_ld; entry && entry->d_tag != DT_NULL; ++entry) {
    table = entry->d_tag == DT_STRTAB ? entry->d_un.d_ptr : table;
    size = entry->d_tag == DT_STRSZ ? entry->d_un.d_val : size;
  }
  // The loader relocates the entry only where it can write to it.
  return {
      static_cast<const char *>(pointerTo(table < module.l_addr ? table + module.l_addr : table)),
      size};
}

} // namespace

bool importsAny(std::initializer_list<std::string_view> starts) {
  for (const link_map *module = _r_debug.r_map; module; module = module->l_next)
    for (const std::string_view start : starts)
      if (!std::strstr(module->l_name, "/libcuda") &&
          linkedNames(*module).find(start) != std::string_view::npos)
        return true;
  return false;
}

std::string fileHolding(const void *address) {
  Dl_info module{};
  void *map = nullptr;
  if (::dladdr1(address, &module, &map, RTLD_DL_LINKMAP) == 0)
    return {};
  const char *name = static_cast<const link_map *>(map)->l_name;
  return *name != 0 ? name : programPath();
}

void converse(const Message &message, const std::function<void(protocol::Connection &)> &receive) {
  Link &state = link();
  if (!state.isLost) {
    try {
      if (!state.connection)
        state.connection = connect();
      state.connection->send(message);
      return receive(*state.connection);
    } catch (const Error &error) {
      state.isLost = true;
      std::fprintf(stderr, "kloupe: error: CUDA calls fail, as kloupe cannot be reached: %s\n",
                   printable(error.what()).c_str());
    }
  }
  refuseQuietly(Status::DeviceUnavailable);
}

void tell(const Message &message) noexcept {
  try {
    converse(message, [](protocol::Connection &connection) { connection.receive<Done>(); });
  } catch (...) {
    link().isLost = true;
  }
}

void startDriver() {
  Link &state = link();
  if (state.gpu)
    return;
  const Welcome welcome = ask(Hello{});
  const protocol::Descriptor file(::open(welcome.arenaPath.c_str(), O_RDWR | O_CLOEXEC));
  if (file.get() < 0)
    failWithErrno("cannot open the device's memory: " + welcome.arenaPath);
  state.arena = mapArena(file);
  state.hostView = mapArena(file);
  ask(HostView{hostView()});
  state.gpu = &findGpu(welcome.arch);
  watchHostFaults();
}

void requireDriver() {
  if (link().wasForked)
    refuse(Status::NotInitialized, "this process was forked after its parent had used CUDA");
  if (!link().gpu)
    refuseQuietly(Status::NotInitialized);
}

const Gpu &gpu() { return *link().gpu; }
uint8_t *arenaAt(uint64_t offset) { return link().arena + offset; }
Address hostView() { return reinterpret_cast<Address>(link().hostView); }

} // namespace kloupe::cuda
