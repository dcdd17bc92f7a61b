#include "serve/spawn.h"

#include "protocol/transport.h"
#include "support/files.h"
#include "support/paths.h"

#include <csignal>

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace kloupe::serve {
namespace {

using protocol::Descriptor;
using Environment = std::map<std::string, std::string>;

/// A loader cannot be asked, but one that has layers holds the name of their variable.
bool loaderHasLayers() {
  void *loader = ::dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_LOCAL);
  if (!loader)
    return false;
  const link_map *map = nullptr;
  const std::string path =
      ::dlinfo(loader, RTLD_DI_LINKMAP, static_cast<void *>(&map)) == 0 ? map->l_name : "";
  ::dlclose(loader);
  return !path.empty() && readFile(path).text().find("OPENCL_LAYERS") != std::string_view::npos;
}

/// Both variables split at colons, and LD_PRELOAD at spaces too.
std::string layerPath(const std::string &folder) {
  std::string path = installedPath("lib/kloupe/libkloupe-layer.so");
  if (::access(path.c_str(), R_OK) != 0)
    failWithErrno("cannot find the layer: " + path);
  if (path.find_first_of(": ") == std::string::npos)
    return path;
  std::string link = folder + "/libkloupe-layer.so";
  if (::symlink(path.c_str(), link.c_str()) != 0)
    failWithErrno(link);
  return link;
}

Environment environmentFor(const Application &application, const std::string &folder) {
  Environment environment;
  for (char **entry = environ; *entry; ++entry)
    if (const char *equals = std::strchr(*entry, '='))
      environment.emplace(std::string(*entry, equals - *entry), equals + 1);
  // A binary that was cached on a run without the layer would hide the source.
  environment.emplace("PYOPENCL_NO_CACHE", "1");
  const std::string &sources = environment[protocol::sourcesVariable] = protocol::sourceFolder();
  if (sources.empty() ||
      !environment.emplace("OPENCV_OPENCL_CACHE_DIR", sources + protocol::openCvFolder).second)
    environment.emplace("OPENCV_OPENCL_CACHE_ENABLE", "0");
  for (const auto &[name, value] : application.environment) {
    if (value)
      environment[name] = *value;
    else
      environment.erase(name);
  }
  environment[protocol::sessionVariable] = folder;
  const bool asLayer = application.injection == Injection::Automatic
                           ? loaderHasLayers()
                           : application.injection == Injection::Layer;
  // The last layer is nearest to the application. A sanitizer's runtime must stay first.
  std::string &list = environment[asLayer ? "OPENCL_LAYERS" : "LD_PRELOAD"];
  list += (list.empty() ? "" : ":") + layerPath(folder);
  return environment;
}

std::vector<char *> pointersTo(const std::vector<std::string> &strings) {
  std::vector<char *> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string &text : strings)
    pointers.push_back(const_cast<char *>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

/// Runs between fork and exec, and so allocates nothing. False leaves the cause in errno.
bool prepareChild(const Application &application, pid_t parent) {
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  ::signal(SIGPIPE, SIG_DFL);
  if (::prctl(PR_SET_PDEATHSIG, SIGTERM) != 0 || ::getppid() != parent)
    return false;
  if (application.ownProcessGroup && ::setpgid(0, 0) != 0)
    return false;
  // By way of copies, since one stream may be another's target.
  std::array<int, 3> copies{};
  for (int stream = 0; stream < 3; ++stream)
    copies[stream] = ::fcntl(application.streams[stream], F_DUPFD_CLOEXEC, 3);
  for (int stream = 0; stream < 3; ++stream)
    if (application.streams[stream] != stream && ::dup2(copies[stream], stream) < 0)
      return false;
  return application.directory.empty() || ::chdir(application.directory.c_str()) == 0;
}

} // namespace

int spawn(const Application &application, const std::string &folder) {
  if (application.command.empty())
    fail("no application given");
  if (!application.directory.empty() && ::access(application.directory.c_str(), X_OK) != 0)
    failWithErrno("cannot start in " + application.directory);
  std::vector<std::string> variables;
  for (const auto &[name, value] : environmentFor(application, folder))
    variables.push_back(fmt::format("{}={}", name, value));
  const std::vector<char *> environment = pointersTo(variables);
  const std::vector<char *> words = pointersTo(application.command);
  const std::string failure = "cannot run " + application.command.front();

  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0)
    failWithErrno(failure);
  const Descriptor cause(ends[0]);
  const pid_t parent = ::getpid();
  const pid_t child = ::fork();
  if (child == 0) {
    if (prepareChild(application, parent))
      ::execvpe(words.front(), words.data(), environment.data());
    const int error = errno;
    [[maybe_unused]] const ssize_t written = ::write(ends[1], &error, sizeof error);
    ::_exit(127);
  }
  int error = child < 0 ? errno : 0;
  ::close(ends[1]);
  if (child > 0 && TEMP_FAILURE_RETRY(::read(cause.get(), &error, sizeof error)) > 0)
    TEMP_FAILURE_RETRY(::waitpid(child, nullptr, 0));
  if (error != 0) {
    errno = error;
    failWithErrno(failure);
  }
  return child;
}

} // namespace kloupe::serve
