// Starts an application with the layer inside it, and answers that layer. Needs no LLVM.
#pragma once

#include "serve/handler.h"
#include "support/diagnostics.h"

#include <array>
#include <map>

namespace kloupe::serve {

class SecondApi;

/// How the layer gets into the application.
enum class Injection : uint8_t {
  Automatic, ///< As a layer if the system's OpenCL loader has layers, and otherwise preloaded.
  Layer,     ///< OPENCL_LAYERS.
  Preload,   ///< LD_PRELOAD.
};

struct Application {
  std::vector<std::string> command; ///< The first word is looked up on PATH.
  std::string directory;            ///< Empty for the current one.
  /// Changes to our own environment. No value removes the variable.
  std::map<std::string, std::optional<std::string>> environment;
  /// Our descriptors that become its standard input, output and error. The caller still owns them.
  std::array<int, 3> streams{0, 1, 2};
  /// Keeps the terminal's Ctrl-C from it. It cannot then read the terminal, unless the caller makes
  /// processId() the foreground group.
  bool ownProcessGroup = false;
  Injection injection = Injection::Automatic;
  std::shared_ptr<SecondApi> secondApi; ///< Null if only OpenCL is looked at.
};

class Session {
public:
  /// Starts the application, or fails saying why. The application gets SIGTERM if the calling
  /// thread ends before it does. `diagnostics` hears of trouble inside the layer.
  Session(const Application &application, Handler &handler, Diagnostics diagnostics = {});
  /// Kills the application if it still runs.
  ~Session();
  Session(const Session &) = delete;
  Session &operator=(const Session &) = delete;

  /// Calls the handler until the application, and each of its processes that uses OpenCL, has
  /// ended.
  ExitStatus run();

  // Any thread may call the rest.

  /// The handler's choices have changed: the next launch of every kernel is asked about again.
  void reconsider();
  /// Kills the application and its processes that use OpenCL. run() then returns.
  void kill();
  int processId() const;
  /// How many launches the application has enqueued so far.
  uint64_t launchCount() const;
  /// Whether the application has called OpenCL through the layer.
  bool sawLayer() const;
  /// After run(), the OpenCL calls that never returned: "clSetKernelArg for kernel blur".
  std::vector<std::string> openCalls() const;

private:
  struct State;
  std::unique_ptr<State> state;
};

} // namespace kloupe::serve
