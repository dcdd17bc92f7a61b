// The requests that say where to stop. Each replaces all breakpoints of its kind.
#include "debug/dap/adapter.h"
#include "support/text.h"

namespace kloupe::debug::dap {
namespace {

using AccessType = std::pair<std::string_view, Watchpoint::Kind>;
constexpr AccessType accessTypes[] = {{"write", Watchpoint::Kind::Change},
                                      {"read", Watchpoint::Kind::Read},
                                      {"readWrite", Watchpoint::Kind::Either}};

Json refused(const Error &error) {
  return {{"verified", false}, {"reason", "failed"}, {"message", error.what()}};
}

BreakpointRequest parseRequest(const Json &wanted, Location location) {
  BreakpointRequest request{.location = std::move(location),
                            .condition = std::string(trim(wanted.value("condition", "")))};
  if (std::string rule = wanted.value("hitCondition", ""); !trim(rule).empty())
    request.hits = HitRule::parse(rule);
  if (std::string message = wanted.value("logMessage", ""); !message.empty())
    request.log = Message::fromBraces(message);
  return request;
}

} // namespace

Json Adapter::describe(const Breakpoint &breakpoint) {
  SourcePlace place = breakpoint.boundPlace();
  Json result{{"id", breakpoint.id}, {"verified", place.file != nullptr}};
  if (place.file) {
    result["source"] = describe(*place.file);
    result["line"] = place.line - 1 + firstLine;
    return result;
  }
  bool over = lastStop.reason == Stop::Reason::Exited;
  result["reason"] = over ? "failed" : "pending";
  result["message"] = debugger.triggers().whyIdle(breakpoint).value_or("");
  if (uint32_t line = breakpoint.request.location.line)
    result["line"] = line - 1 + firstLine;
  return result;
}

void Adapter::bound(const Breakpoint &breakpoint) {
  if (breakpoint.id != entryBreakpoint)
    connection.notify("breakpoint", {{"reason", "changed"}, {"breakpoint", describe(breakpoint)}});
}

Json Adapter::replaceBreakpoints(const std::string &owner, const Json &wanted,
                                 const std::function<Location(const Json &)> &locate) {
  for (int id : std::exchange(breakpointsOf[owner], {}))
    debugger.triggers().remove(id);
  Json results = Json::array();
  for (const Json &each : wanted) {
    try {
      const Breakpoint &added = debugger.addBreakpoint(parseRequest(each, locate(each)));
      breakpointsOf[owner].push_back(added.id);
      results.push_back(describe(added));
    } catch (const Error &error) {
      results.push_back(refused(error));
    }
  }
  return {{"breakpoints", results}};
}

Json Adapter::setBreakpoints(const Json &arguments) {
  const Json &source = arguments.at("source");
  size_t reference = source.value("sourceReference", size_t{0});
  std::string file = reference > 0 && reference <= generated.size()
                         ? generated[reference - 1]->name
                         : source.value("path", source.value("name", ""));
  if (file.empty())
    fail("the source has no path, name or known reference");
  Json wanted = arguments.value("breakpoints", Json::array());
  if (wanted.empty())
    for (const Json &line : arguments.value("lines", Json::array()))
      wanted.push_back({{"line", line}});
  return replaceBreakpoints(file, wanted, [&](const Json &each) {
    const Json &line = each.at("line");
    if (!line.is_number_integer() || line < firstLine || line >= INT32_MAX)
      fail("{} is not a line number", line.dump());
    return Location{file, line.get<uint32_t>() + 1 - firstLine};
  });
}

Json Adapter::setFunctionBreakpoints(const Json &arguments) {
  return replaceBreakpoints("", arguments.at("breakpoints"), [](const Json &each) {
    return Location::parse(trim(each.at("name").get_ref<const std::string &>()));
  });
}

Json Adapter::setExceptionBreakpoints(const Json &arguments) {
  std::vector<std::string> filters = arguments.at("filters");
  auto has = [&](std::string_view name) { return std::ranges::count(filters, name) != 0; };
  Triggers &triggers = debugger.triggers();
  triggers.checksEveryLaunch = has("allFindings");
  triggers.stopsAtFindings = has("findings") || has("allFindings");
  triggers.stopsAtNonFinite = has("nan");
  Json results = Json::array();
  for (const std::string &name : filters)
    results.push_back({{"verified", name == "findings" || name == "allFindings" || name == "nan"}});
  return {{"breakpoints", results}};
}

Json Adapter::dataBreakpointInfo(const Json &arguments) {
  bool isChild = arguments.value("variablesReference", 0) != 0;
  FrameHandle frame = isChild ? containerOf(arguments).frame : frameOf(arguments);
  std::string expression =
      isChild ? childNamed(arguments).expression : arguments.at("name").get<std::string>();
  Json accesses = Json::array();
  try {
    for (const auto &[access, kind] : accessTypes) {
      Watchpoint(expression, kind).attach(debugger.stopped(), frame.item, frame.level);
      accesses.push_back(access);
    }
  } catch (const Error &error) {
    if (accesses.empty())
      return {{"dataId", nullptr}, {"description", error.what()}};
  }
  std::string id = fmt::format("{}#{}", expression, watchable.size() + 1);
  watchable[id] = {frame, expression};
  return {{"dataId", id},
          {"description", expression},
          {"accessTypes", accesses},
          {"canPersist", false}};
}

Json Adapter::setDataBreakpoints(const Json &arguments) {
  // One that stays is not set anew, since its expression may by now name another element.
  std::map<std::string, int> kept;
  Json results = Json::array();
  for (const Json &each : arguments.at("breakpoints")) {
    std::string id = each.at("dataId");
    try {
      if (!watchable.contains(id) || (running && !watched.contains(id)))
        fail("'{}' is not from this stop", id);
      const auto *access =
          std::ranges::find(accessTypes, each.value("accessType", "write"), &AccessType::first);
      if (access == std::end(accessTypes) || !each.value("hitCondition", "").empty())
        fail("a data breakpoint stops on reads or writes, and takes no hit count");
      if (!watched.contains(id)) {
        const auto &[frame, expression] = watchable[id];
        debugger.select(frame.item, frame.level);
        watched[id] = debugger.addWatchpoint(Watchpoint(expression, access->second)).id;
      }
      for (Watchpoint &watchpoint : debugger.triggers().watchpoints) {
        if (watchpoint.id == watched[id]) {
          watchpoint.kind = access->second;
          watchpoint.condition = trim(each.value("condition", ""));
        }
      }
      results.push_back({{"id", kept[id] = watched[id]}, {"verified", true}});
    } catch (const Error &error) {
      results.push_back(refused(error));
    }
  }
  watched = std::move(kept);
  debugger.triggers().watchpoints.remove_if([&](const Watchpoint &each) {
    return std::ranges::none_of(watched,
                                [&](const auto &entry) { return entry.second == each.id; });
  });
  return {{"breakpoints", results}};
}

} // namespace kloupe::debug::dap
