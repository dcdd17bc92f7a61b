// The table of requests, and the life of a session from `initialize` to `disconnect`.
#include "debug/dap/adapter.h"

#include "debug/dap/server.h"
#include "findings/findings.h"
#include "support/text.h"

#include <filesystem>

#include <fcntl.h>

namespace kloupe::debug::dap {

std::span<const Adapter::Request> Adapter::requests() {
  static constexpr Request table[] = {
      {"initialize", &Adapter::initialize},
      {"launch", &Adapter::launch},
      {"configurationDone", &Adapter::configurationDone, "supportsConfigurationDoneRequest"},
      {"terminate", &Adapter::terminate, "supportsTerminateRequest"},
      {"disconnect", &Adapter::disconnect},
      {"setBreakpoints", &Adapter::setBreakpoints,
       "supportsConditionalBreakpoints supportsHitConditionalBreakpoints supportsLogPoints", true},
      {"setFunctionBreakpoints", &Adapter::setFunctionBreakpoints, "supportsFunctionBreakpoints",
       true},
      {"setExceptionBreakpoints", &Adapter::setExceptionBreakpoints, "", true},
      {"dataBreakpointInfo", &Adapter::dataBreakpointInfo},
      {"setDataBreakpoints", &Adapter::setDataBreakpoints, "supportsDataBreakpoints", true},
      {"setInstructionBreakpoints", &Adapter::setInstructionBreakpoints,
       "supportsInstructionBreakpoints", true},
      {"disassemble", &Adapter::disassemble, "supportsDisassembleRequest"},
      {"continue", &Adapter::go<Motion::Continue>},
      {"next", &Adapter::go<Motion::Next>, "supportsSteppingGranularity"},
      {"stepIn", &Adapter::go<Motion::Step>},
      {"stepOut", &Adapter::go<Motion::Finish>},
      {"stepBack", &Adapter::go<Motion::Next, true>, "supportsStepBack"},
      {"reverseContinue", &Adapter::go<Motion::Continue, true>},
      {"pause", &Adapter::pause, "", true},
      {"threads", &Adapter::threads, "", true},
      {"stackTrace", &Adapter::stackTrace, "supportsDelayedStackTraceLoading"},
      {"exceptionInfo", &Adapter::exceptionInfo, "supportsExceptionInfoRequest"},
      {"source", &Adapter::source, "", true},
      {"loadedSources", &Adapter::loadedSources, "supportsLoadedSourcesRequest", true},
      {"scopes", &Adapter::scopes},
      {"variables", &Adapter::variables, "supportsValueFormattingOptions"},
      {"setVariable", &Adapter::setVariable, "supportsSetVariable"},
      {"evaluate", &Adapter::evaluateRequest, "supportsEvaluateForHovers"},
      {"readMemory", &Adapter::readMemory, "supportsReadMemoryRequest"}};
  return table;
}

Adapter::Adapter(Prepare preparation)
    : prepare(std::move(preparation)), debugger(*this),
      connection([this] { debugger.requestAttention(); }) {}

void Adapter::serve() {
  try {
    for (std::optional<Json> request; !disconnected && (request = connection.receive());) {
      handle(*request);
      connection.checkOutput();
      if (followUp)
        std::exchange(followUp, nullptr)();
    }
  } catch (...) {
    disconnect({});
    throw;
  }
  disconnect({});
  connection.checkOutput();
}

void Adapter::handle(const Json &request) {
  std::string command = request["command"];
  try {
    auto known = std::ranges::find(requests(), command, &Request::command);
    if (known == requests().end())
      fail("the request '{}' is not supported", command);
    if (running && !known->whileRunning)
      fail("notStopped");
    Json arguments = request.value("arguments", Json());
    connection.respond(request,
                       (this->*known->handle)(arguments.is_null() ? Json::object() : arguments));
  } catch (const Error &error) {
    connection.refuse(request, error.what());
  } catch (const Json::exception &error) {
    connection.refuse(request, fmt::format("wrong arguments for {}: {}", command, error.what()));
  }
}

void Adapter::attend() {
  for (std::optional<Json> next; !leaving && (next = connection.peek());) {
    // These two wait in the queue until the target has stopped.
    leaving = (*next)["command"] == "disconnect" || (*next)["command"] == "terminate";
    if (!leaving)
      handle(*connection.receive());
  }
  leaving |= connection.hasEnded();
  if (leaving) {
    debugger.interrupt();
    debugger.interrupt();
  }
}

void Adapter::show(std::string_view category, std::string_view text) {
  connection.notify("output", {{"category", category}, {"output", text}});
}

void Adapter::notice(const std::string &text) { show("console", text + "\n"); }
void Adapter::output(std::string_view text) { show("stdout", text); }
void Adapter::found(const findings::Finding &finding) {
  show("stderr", findings::asText(finding, false));
}

Json Adapter::initialize(const Json &arguments) {
  if (arguments.value("pathFormat", "path") != "path")
    fail("the pathFormat 'uri' is not supported");
  firstLine = arguments.value("linesStartAt1", true);
  firstColumn = arguments.value("columnsStartAt1", true);
  Json capabilities;
  for (const Request &request : requests())
    for (std::string_view name : split(request.capabilities, ' '))
      if (!name.empty())
        capabilities[std::string(name)] = true;
  auto filter = [](const char *name, const char *label, bool on) {
    return Json{{"filter", name}, {"label", label}, {"default", on}};
  };
  capabilities["exceptionBreakpointFilters"] = {
      filter("findings", "Findings in launches that are debugged", true),
      filter("allFindings", "Findings in every launch", false),
      filter("nan", "The first NaN or infinity", false)};
  followUp = [this] { connection.notify("initialized"); };
  return capabilities;
}

std::unique_ptr<Target> Adapter::makeTarget(const Json &arguments) {
  std::filesystem::path folder = arguments.value("cwd", "");
  if (arguments.contains("launchFile") == arguments.contains("program"))
    fail("give either \"program\", an application, or \"launchFile\"");
  if (arguments.contains("launchFile"))
    return makeLaunchTarget(folder / arguments["launchFile"].get<std::string>());

  serve::Application application{arguments.value("args", std::vector<std::string>()), folder};
  application.command.insert(application.command.begin(), arguments["program"].get<std::string>());
  Json environment = arguments.value("env", Json::object());
  for (const auto &[name, value] : environment.items())
    application.environment[name] =
        value.is_null() ? std::nullopt : std::optional(value.get<std::string>());
  standardOutput = std::make_unique<OutputRelay>([this](auto text) { show("stdout", text); });
  standardError = std::make_unique<OutputRelay>([this](auto text) { show("stderr", text); });
  static const int nothing = ::open("/dev/null", O_RDONLY | O_CLOEXEC);
  application.streams = {nothing, standardOutput->descriptor(), standardError->descriptor()};
  const Diagnostics notices([this](Severity, const std::string &text) { notice(text); });
  prepare(application, arguments.value("arch", ""), notices);
  return makeApplicationTarget(std::move(application), notices);
}

Json Adapter::launch(const Json &arguments) {
  if (launched)
    fail("there is a target already");
  engine::RunOptions options{engine::Checks::parse(arguments.value("checks", "all"))};
  debugger.open(makeTarget(arguments), options);
  if (arguments.value("stopOnEntry", false))
    entryBreakpoint = debugger.addBreakpoint({.temporary = true}).id;
  launched = true;
  ignoresBreakpoints = arguments.value("noDebug", false);
  startIfReady();
  return {};
}

Json Adapter::configurationDone(const Json &) {
  if (!std::exchange(configured, true))
    startIfReady();
  return {};
}

void Adapter::startIfReady() {
  if (!launched || !configured)
    return;
  if (ignoresBreakpoints) {
    Triggers &triggers = debugger.triggers();
    triggers.stopsAtFindings = triggers.checksEveryLaunch = triggers.stopsAtNonFinite = false;
    for (int id : triggers.numbers())
      triggers.enable(id, false);
  }
  afterResponse([this] { return debugger.run(); });
}

Json Adapter::terminate(const Json &) {
  debugger.kill();
  followUp = [this] { connection.notify("terminated"); };
  return {};
}

Json Adapter::disconnect(const Json &) {
  debugger.kill();
  standardOutput.reset();
  standardError.reset();
  disconnected = true;
  return {};
}

void serve(Prepare prepare) { Adapter(std::move(prepare)).serve(); }

} // namespace kloupe::debug::dap
