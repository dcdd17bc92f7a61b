// The debugger's front for editors. Each request is one function from arguments to a response body;
// they are grouped in the files of this folder.
#pragma once

#include "debug/dap/connection.h"
#include "debug/dap/output_relay.h"
#include "debug/dap/server.h"
#include "debug/debugger.h"

namespace kloupe::debug::dap {

class Adapter final : private Listener {
public:
  explicit Adapter(Prepare preparation);
  /// Answers requests until the client disconnects.
  void serve();

private:
  struct Request {
    std::string_view command;
    Json (Adapter::*handle)(const Json &arguments);
    std::string_view capabilities; ///< Those that its presence stands for, separated by spaces.
    bool whileRunning = false;
  };
  static std::span<const Request> requests();

  /// A work-item of the current group and a level of its stack.
  struct FrameHandle {
    unsigned item = 0;
    size_t level = 0;
  };
  /// Something with children: a scope's variables, or else the parts of a value.
  struct Container {
    FrameHandle frame;
    std::vector<NamedValue> variables;
    std::optional<Value> value;
    std::string expression;
  };
  struct Child {
    std::string name;
    std::string expression;
    Value value;
  };

  // adapter.cpp
  void handle(const Json &request);
  void notice(const std::string &text) override;
  void output(std::string_view text) override;
  void found(const findings::Finding &finding) override;
  void attend() override;
  void show(std::string_view category, std::string_view text);
  Json initialize(const Json &arguments);
  Json launch(const Json &arguments);
  Json configurationDone(const Json &arguments);
  Json terminate(const Json &arguments);
  Json disconnect(const Json &arguments);
  std::unique_ptr<Target> makeTarget(const Json &arguments);
  void startIfReady();

  // running.cpp
  /// Runs `motion` once the response has been sent, and reports where it stops.
  void afterResponse(std::function<Stop()> motion);
  void report(const Stop &stop);
  int threadId(unsigned item) const;
  unsigned itemOf(const Json &arguments) const;
  Json move(const Json &arguments, Motion motion, bool backwards);
  template <Motion Kind, bool Backwards = false> Json go(const Json &arguments) {
    return move(arguments, Kind, Backwards);
  }
  Json pause(const Json &arguments);
  Json threads(const Json &arguments);
  Json stackTrace(const Json &arguments);
  Json exceptionInfo(const Json &arguments);
  Json source(const Json &arguments);
  Json loadedSources(const Json &arguments);
  Json describe(const SourceFile &file);

  // breakpoints.cpp
  void bound(const Breakpoint &breakpoint) override;
  Json describe(const Breakpoint &breakpoint);
  Json replaceBreakpoints(const std::string &owner, const Json &wanted,
                          const std::function<Location(const Json &)> &locate);
  Json setBreakpoints(const Json &arguments);
  Json setFunctionBreakpoints(const Json &arguments);
  Json setExceptionBreakpoints(const Json &arguments);
  Json dataBreakpointInfo(const Json &arguments);
  Json setDataBreakpoints(const Json &arguments);

  // code.cpp
  Json disassemble(const Json &arguments);
  Json setInstructionBreakpoints(const Json &arguments);

  // variables.cpp
  FrameHandle frameOf(const Json &arguments) const;
  const Container &containerOf(const Json &arguments) const;
  std::vector<Child> children(const Container &container, uint64_t first, uint64_t count);
  Child childNamed(const Json &arguments);
  Json describe(const Child &child, FrameHandle frame, const Json &arguments);
  Json scopes(const Json &arguments);
  Json variables(const Json &arguments);
  Json setVariable(const Json &arguments);
  Json evaluateRequest(const Json &arguments);
  Json readMemory(const Json &arguments);

  Prepare prepare;
  std::unique_ptr<OutputRelay> standardOutput;
  std::unique_ptr<OutputRelay> standardError;
  Debugger debugger;
  Connection connection;

  int firstLine = 1; ///< What the client calls a file's first line and column.
  int firstColumn = 1;
  bool launched = false;
  bool configured = false;
  bool ignoresBreakpoints = false;
  bool running = false;
  bool pausing = false;
  bool leaving = false;
  bool disconnected = false;
  std::function<void()> followUp;
  int entryBreakpoint = 0;
  Stop lastStop;

  std::vector<const SourceFile *> generated; ///< By sourceReference, from 1.
  /// No file has this name.
  static constexpr const char *instructionOwner = "/";
  /// The breakpoints of each source; those on functions are under the empty name.
  std::map<std::string, std::vector<int>> breakpointsOf;
  std::map<std::string, std::pair<FrameHandle, std::string>> watchable; ///< By dataId.
  std::map<std::string, int> watched;
  /// By their references, from 1. They hold until the target moves.
  std::vector<FrameHandle> frames;
  std::deque<Container> containers;
};

} // namespace kloupe::debug::dap
