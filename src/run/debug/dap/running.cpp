// The requests that move the target, and those that say where it is.
#include "debug/dap/adapter.h"
#include "findings/findings.h"
#include "support/text.h"

#include <unistd.h>

namespace kloupe::debug::dap {
namespace {

/// A launch can have millions of work-items; an editor gets those around the selected one.
constexpr unsigned mostThreads = 64;

std::string_view reasonName(Stop::Reason reason) {
  constexpr std::array names{"step",      "entry",     "breakpoint", "data breakpoint",
                             "exception", "exception", "pause"};
  return names.at(static_cast<size_t>(reason));
}

std::string exceptionName(const Stop &stop) {
  return stop.finding ? std::string(nameOf(stop.finding->kind)) : "non-finite";
}

bool isOnDisk(const SourceFile &file) {
  if (::access(file.path.c_str(), R_OK) != 0)
    return false;
  // A file that has changed since the build would show the wrong lines.
  try {
    return !file.text ||
           splitLines(plainText(readFile(file.path).text())) == splitLines(plainText(*file.text));
  } catch (const Error &) {
    return false;
  }
}

} // namespace

void Adapter::afterResponse(std::function<Stop()> motion) {
  followUp = [this, motion = std::move(motion)] {
    frames.clear();
    containers.clear();
    running = true;
    try {
      lastStop = motion();
    } catch (const Error &error) {
      lastStop = {.reason = debugger.isStopped() ? Stop::Reason::Step : Stop::Reason::Exited,
                  .description = std::string(error.what()) + "\n",
                  .exitStatus = 2};
    }
    running = pausing = false;
    if (!leaving)
      report(lastStop);
  };
}

void Adapter::report(const Stop &stop) {
  for (OutputRelay *relay : {standardOutput.get(), standardError.get()})
    if (relay)
      relay->drain();
  if (!stop.description.empty())
    show("console", stop.description);
  if (stop.reason == Stop::Reason::Exited) {
    for (const Breakpoint &each : debugger.triggers().breakpoints)
      if (each.bindings.empty())
        bound(each);
    connection.notify("exited", {{"exitCode", stop.exitStatus}});
    return connection.notify("terminated");
  }
  Json body{{"reason", reasonName(stop.reason)},
            {"threadId", threadId(debugger.selectedItem())},
            {"allThreadsStopped", true}};
  if (!stop.breakpoints.empty()) {
    int first = stop.breakpoints.front();
    if (first == entryBreakpoint)
      body["reason"] = "entry";
    else
      body["hitBreakpointIds"] = stop.breakpoints;
    if (std::ranges::count(breakpointsOf[""], first) != 0)
      body["reason"] = "function breakpoint";
    if (std::ranges::count(breakpointsOf[instructionOwner], first) != 0)
      body["reason"] = "instruction breakpoint";
  }
  if (body["reason"] == "exception")
    body["text"] = exceptionName(stop);
  connection.notify("stopped", std::move(body));
}

int Adapter::threadId(unsigned item) const {
  const Execution &execution = debugger.stopped();
  launch::Size3 size = execution.target().localSize();
  uint64_t linear = execution.event().group * size[0] * size[1] * size[2] + item;
  return static_cast<int>(linear % INT32_MAX) + 1;
}

unsigned Adapter::itemOf(const Json &arguments) const {
  int id = arguments.at("threadId");
  for (unsigned item = 0; item < debugger.stopped().target().itemsInGroup(); ++item)
    if (threadId(item) == id)
      return item;
  fail("thread {} is not in the work-group that is running", id);
}

Json Adapter::move(const Json &arguments, Motion motion, bool backwards) {
  unsigned item = motion == Motion::Continue ? debugger.selectedItem() : itemOf(arguments);
  if (motion != Motion::Continue && debugger.backtrace(item).empty()) {
    // A step of a work-item that is not under way takes it to where the selected one is.
    launch::Size3 id = debugger.idsOf(item).global;
    afterResponse([this, id] { return debugger.goToWorkItem({id.begin(), id.end()}); });
    return {};
  }
  debugger.stopped();
  if (motion != Motion::Continue)
    debugger.select(item, 0);
  if (arguments.value("granularity", "") == "instruction" &&
      debugger.stopped().program().symbols().isCompiled())
    motion = motion == Motion::Step   ? Motion::StepInstruction
             : motion == Motion::Next ? Motion::NextInstruction
                                      : motion;
  afterResponse(
      [=, this] { return backwards ? debugger.reverse(motion) : debugger.resume(motion); });
  return motion == Motion::Continue && !backwards ? Json{{"allThreadsContinued", true}} : Json();
}

Json Adapter::pause(const Json &) {
  if (running && !std::exchange(pausing, true))
    debugger.interrupt();
  return {};
}

Json Adapter::threads(const Json &) {
  Json list = Json::array();
  if (running || !debugger.isStopped()) {
    list.push_back({{"id", 1}, {"name", "host"}});
    return {{"threads", list}};
  }
  const engine::DebugTarget &target = debugger.stopped().target();
  unsigned first = debugger.selectedItem() / mostThreads * mostThreads;
  for (unsigned item = first; item < std::min(first + mostThreads, target.itemsInGroup()); ++item) {
    engine::ItemState state = target.stateOf(item);
    std::string name = "work-item " + debugger.idsOf(item).describe();
    if (state == engine::ItemState::Running && !target.isActive(item))
      name += " (inactive)";
    if (state != engine::ItemState::Running)
      name += fmt::format(" ({})", nameOf(state));
    list.push_back({{"id", threadId(item)}, {"name", name}});
  }
  return {{"threads", list}};
}

Json Adapter::stackTrace(const Json &arguments) {
  unsigned item = itemOf(arguments);
  std::vector<StackFrame> stack = debugger.backtrace(item);
  size_t count = arguments.value("levels", size_t{0});
  Json list = Json::array();
  for (size_t level = arguments.value("startFrame", size_t{0});
       level < stack.size() && (count == 0 || list.size() < count); ++level) {
    frames.push_back({item, level});
    list.push_back({{"id", frames.size()},
                    {"name", stack[level].function->name},
                    {"source", describe(*stack[level].place.file)},
                    {"line", stack[level].place.line - 1 + firstLine},
                    {"column", firstColumn}});
    if (const Instruction *instruction = stack[level].instruction)
      list.back()["instructionPointerReference"] = fmt::format("{:#x}", instruction->reference);
  }
  return {{"stackFrames", list}, {"totalFrames", stack.size()}};
}

Json Adapter::exceptionInfo(const Json &) {
  if (!lastStop.finding && lastStop.reason != Stop::Reason::NonFinite)
    fail("the kernel did not stop at a finding");
  Json body{{"exceptionId", exceptionName(lastStop)},
            {"description", lastStop.finding ? lastStop.finding->message : lastStop.description},
            {"breakMode", "always"}};
  if (lastStop.finding)
    body["details"] = {{"stackTrace", findings::asText(*lastStop.finding, false)}};
  return body;
}

Json Adapter::describe(const SourceFile &file) {
  std::string name = file.name.substr(file.name.rfind('/') + 1);
  if (!file.text || isOnDisk(file))
    return {{"name", name}, {"path", file.path}};
  auto known = std::ranges::find(generated, &file);
  if (known == generated.end())
    known = generated.insert(known, &file);
  return {{"name", name},
          {"path", file.name},
          {"sourceReference", known - generated.begin() + 1},
          {"origin", "as the application compiled it"}};
}

Json Adapter::source(const Json &arguments) {
  size_t reference = arguments.value("source", Json::object())
                         .value("sourceReference", arguments.value("sourceReference", size_t{0}));
  if (reference == 0 || reference > generated.size())
    fail("there is no source with the reference {}", reference);
  return {{"content", *generated[reference - 1]->text}, {"mimeType", "text/x-c"}};
}

Json Adapter::loadedSources(const Json &) {
  Json list = Json::array();
  for (const SourceFile *file : debugger.sources())
    list.push_back(describe(*file));
  return {{"sources", list}};
}

} // namespace kloupe::debug::dap
