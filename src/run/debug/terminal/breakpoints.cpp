// The commands that say where to stop.
#include "debug/terminal/commands.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::debug {
namespace {

constexpr std::array<std::string_view, 5> keywords{"kernel", "launch", "work-item", "hit", "if"};

bool startsWithKeyword(std::string_view text) {
  return text.starts_with("if(") || std::ranges::count(keywords, takeWord(text)) != 0;
}

/// Takes everything up to the next keyword off `text`. A keyword with no value after it is taken as
/// a name, since a function may well be called `hit`.
std::string_view takeClause(std::string_view &text) {
  std::string_view whole = text;
  std::string_view rest = text;
  std::string_view first = takeWord(rest);
  if ((first == "hit" || first == "launch") && (rest.empty() || startsWithKeyword(rest)))
    text = rest;
  while (!text.empty() && !startsWithKeyword(text))
    takeWord(text);
  return trim(whole.substr(0, whole.size() - text.size()));
}

/// The line at which the kernel stands, or else the one that was listed.
SourcePlace currentPlace(const Console &console) {
  return console.debugger.isStopped() ? console.debugger.selectedFrame().place : console.listing;
}

/// As in gdb, a plain number is a line of the file that was shown last.
Location parsePlace(const Console &console, std::string_view text) {
  return parseLocation(text,
                       text.find_first_of("+-") == 0 ? currentPlace(console) : console.listing);
}

BreakpointRequest parseRequest(Console &console, std::string_view text) {
  BreakpointRequest request{parsePlace(console, takeClause(text))};
  bool placed =
      request.location.line != 0 || !request.location.function.empty() || request.location.address;
  while (!text.empty()) {
    if (text.starts_with("if")) {
      request.condition = trim(text.substr(2));
      if (request.condition.empty())
        fail("expected a condition after 'if'");
      break;
    }
    std::string_view keyword = takeWord(text);
    std::string_view value = takeClause(text);
    if (value.empty())
      fail("expected something after '{}'", keyword);
    placed |= keyword == "kernel" || keyword == "launch";
    if (keyword == "kernel")
      request.kernel = value;
    else if (keyword == "launch")
      request.launch = parseNumber(value);
    else if (keyword == "work-item")
      request.workItem = parseCoordinates(value);
    else
      request.hits = HitRule::parse(value);
  }
  if (!placed && console.debugger.isStopped())
    request.location = parsePlace(console, "+0");
  return request;
}

void add(Console &console, BreakpointRequest request) {
  const Breakpoint &added = console.debugger.addBreakpoint(std::move(request));
  std::string_view kind = added.request.log         ? "Dprintf"
                          : added.request.temporary ? "Temporary breakpoint"
                                                    : "Breakpoint";
  if (!added.bindings.empty())
    console.say("{} {} at {}.", kind, added.id, added.place());
  else if (added.whyUnbound.empty())
    console.say("{} {} ({}) pending until a program is built.", kind, added.id, added.place());
  else
    console.say("{} {} ({}) pending: {}", kind, added.id, added.place(),
                console.debugger.triggers().whyIdle(added).value_or(""));
}

template <bool Temporary> void setBreakpoint(Console &console, std::string_view text) {
  BreakpointRequest request = parseRequest(console, text);
  request.temporary = Temporary;
  add(console, std::move(request));
}

void dprintf(Console &console, std::string_view text) {
  size_t comma = text.rfind(',', text.find('"', text.find(',')));
  if (comma == text.npos)
    fail(R"(expected a location, a comma and a format, as in: dprintf 12,"x=%d\n",x)");
  BreakpointRequest request = parseRequest(console, trim(text.substr(0, comma)));
  request.log = Message::fromPrintf(text.substr(comma + 1));
  add(console, std::move(request));
}

template <Watchpoint::Kind Kind> void watch(Console &console, std::string_view text) {
  if (std::string_view rest = text; takeWord(rest).starts_with("-l") && !rest.empty())
    text = rest;
  const size_t clause = std::min(text.find(" if "), text.find(" if("));
  Watchpoint wanted(std::string(trim(text.substr(0, clause))), Kind);
  if (clause != text.npos)
    wanted.condition = trim(text.substr(clause + 3));
  const Watchpoint &added = console.debugger.addWatchpoint(std::move(wanted));
  console.say("{} {}: {}{}", added.title(), added.id, added.text,
              added.eachLaunch ? ", from the start of each launch that has it" : "");
}

/// All of them if `text` is empty. "2-4" is a range.
std::vector<int> parseNumbers(Console &console, std::string_view text) {
  std::vector<int> known = console.debugger.triggers().numbers();
  std::vector<int> result = text.empty() ? known : std::vector<int>();
  while (!text.empty()) {
    std::vector<std::string_view> ends = split(takeWord(text), '-');
    auto first = static_cast<int>(parseNumber(ends.front()));
    auto last = static_cast<int>(parseNumber(ends.back()));
    if (first == last)
      result.push_back(first);
    else
      std::ranges::copy_if(known, std::back_inserter(result),
                           [&](int id) { return first <= id && id <= last; });
  }
  return result;
}

void clear(Console &console, std::string_view text) {
  Location wanted = parsePlace(console, text.empty() ? "+0" : text);
  std::vector<int> ids;
  for (const Breakpoint &each : console.debugger.triggers().breakpoints)
    if (each.request.location.describe() == wanted.describe() || each.place() == wanted.describe())
      ids.push_back(each.id);
  if (ids.empty())
    fail("there is no breakpoint at {}", wanted.describe());
  for (int id : ids) {
    console.debugger.triggers().remove(id);
    console.say("Deleted breakpoint {}.", id);
  }
}

void remove(Console &console, std::string_view text) {
  for (int id : parseNumbers(console, text))
    console.debugger.triggers().remove(id);
}

template <bool On> void enable(Console &console, std::string_view text) {
  for (int id : parseNumbers(console, text))
    console.debugger.triggers().enable(id, On);
}

void commands(Console &console, std::string_view text) {
  // The lines up to "end" must not be run even if the numbers are wrong.
  console.script.record({});
  const std::vector<int> known = console.debugger.triggers().numbers();
  if (known.empty())
    fail("there is no breakpoint to give commands to; the lines up to 'end' are dropped");
  const std::vector<int> ids =
      text.empty() ? std::vector{known.back()} : parseNumbers(console, text);
  for (int id : ids)
    if (std::ranges::count(known, id) == 0)
      fail("there is no breakpoint {}; the lines up to 'end' are dropped", id);
  console.script.record(ids);
}

void condition(Console &console, std::string_view text) {
  auto id = static_cast<int>(parseNumber(takeWord(text)));
  console.debugger.triggers().setCondition(id, std::string(text));
  if (text.empty())
    console.say("Breakpoint {} now has no condition.", id);
}

void ignore(Console &console, std::string_view text) {
  Breakpoint &chosen =
      console.debugger.triggers().breakpoint(static_cast<int>(parseNumber(takeWord(text))));
  uint64_t count = parseNumber(text);
  chosen.request.hits = {">", chosen.hits + count};
  console.say("Will ignore the next {} of breakpoint {}.", counted(count, "crossing"), chosen.id);
}

void catchFault(Console &console, std::string_view text) {
  std::string_view what = takeWord(text);
  bool on = text != "off";
  Triggers &triggers = console.debugger.triggers();
  if ((on && !text.empty() && text != "on") || (what != "nan" && what != "findings"))
    fail("expected 'catch findings' or 'catch nan', perhaps followed by 'off'");
  if (what == "nan")
    triggers.stopsAtNonFinite = on;
  else
    triggers.stopsAtFindings = triggers.checksEveryLaunch = on;
  console.say("{} at the first {} of each line{}.", on ? "Stopping" : "Not stopping",
              what == "nan" ? "NaN or infinity" : "finding", on ? ", in every launch" : "");
}

void describe(Console &console, const Breakpoint &each) {
  const BreakpointRequest &request = each.request;
  console.say("{:<8}{:<15}{:<5}{:<4}{}{}", each.id, request.log ? "dprintf" : "breakpoint",
              request.temporary ? "del" : "keep", each.enabled ? "y" : "n",
              each.bindings.empty() ? "<PENDING> " : "", each.place());
  if (each.bindings.empty())
    console.say("\t{}", console.debugger.triggers().whyIdle(each).value_or(""));
  if (!request.kernel.empty())
    console.say("\tonly in kernel {}", request.kernel);
  if (request.launch)
    console.say("\tonly in launch {}", *request.launch);
  if (!request.workItem.empty()) {
    findings::WorkItem item{.dimensions = static_cast<unsigned>(request.workItem.size())};
    std::ranges::copy(request.workItem, item.global.begin());
    console.say("\tonly in work-item {}", item.describe());
  }
  if (!request.condition.empty())
    console.say("\tstop only if {}", request.condition);
  if (request.hits.count != 0)
    console.say("\tstop only at hit {}{}", request.hits.comparison, request.hits.count);
  if (each.hits != 0)
    console.say("\tbreakpoint already hit {}", counted(each.hits, "time"));
}

void list(Console &console, std::string_view) {
  Triggers &triggers = console.debugger.triggers();
  if (triggers.numbers().empty())
    return console.say("No breakpoints or watchpoints.");
  console.say("Num     Type           Disp Enb What");
  auto showCommands = [&](int id) {
    for (const ScriptLine &line : console.script.commandsOf(id))
      console.say("\t{}", line.text);
  };
  for (const Breakpoint &each : triggers.breakpoints) {
    describe(console, each);
    showCommands(each.id);
  }
  for (const Watchpoint &each : triggers.watchpoints) {
    constexpr std::array kinds{"watchpoint", "rwatch", "awatch"};
    console.say("{:<8}{:<15}keep {:<4}{}", each.id, kinds.at(static_cast<size_t>(each.kind)),
                each.enabled ? "y" : "n", each.text);
    if (!each.condition.empty())
      console.say("\tstop only if {}", each.condition);
    showCommands(each.id);
  }
}

constexpr std::string_view breakUsage =
    "[LOCATION] [kernel NAME] [launch N] [work-item X[,Y[,Z]]] [hit RULE] [if CONDITION]";

constexpr TerminalCommand table[] = {
    {"break", "b,br", breakUsage,
     "Stop at a line, function, kernel, launch or work-item\n"
     "LOCATION is LINE, +N, -N, FILE:LINE, FUNCTION or FILE:FUNCTION. Without one it is the start\n"
     "of the kernel or launch named, or else the current line. Launches count from 1. A work-item\n"
     "is a global id. RULE is 5, >5, >=5, <5, <=5 or %5. The program need not be built yet.\n"
     "Compiled code also has LABEL, *ADDRESS and *FUNCTION+OFFSET.",
     setBreakpoint<false>},
    {"tbreak", "tb", breakUsage, "The same, for one stop", setBreakpoint<true>},
    {"dprintf", "", R"(LOCATION,"FORMAT",VALUE...)",
     "Print at a place, without stopping\nLOCATION takes the same clauses as in 'break'.", dprintf},
    {"watch", "wa", "EXPRESSION [if CONDITION]",
     "Stop when a value changes\n"
     "An element or variable is watched at its present address, whichever work-item writes it.",
     watch<Watchpoint::Kind::Change>},
    {"rwatch", "", "EXPRESSION [if CONDITION]", "Stop when an element or variable is read",
     watch<Watchpoint::Kind::Read>},
    {"awatch", "", "EXPRESSION [if CONDITION]", "Stop when it is read or changed",
     watch<Watchpoint::Kind::Either>},
    {"commands", "", "[NUMBER...]",
     "Give the newest breakpoint, or these, commands to run at each stop\n"
     "They follow, one to a line, up to 'end'. A first line 'silent' hides the stop, and a\n"
     "command that runs the kernel ends the list.",
     commands},
    {"catch", "", "findings|nan [off]",
     "Stop at each of the engine's findings, or at the first NaN or infinity\n"
     "Either makes every launch run in the engine. Without 'catch findings', findings stop only\n"
     "the launches that run there anyway; with 'catch findings off' they are only printed.",
     catchFault},
    {"condition", "cond", "NUMBER [CONDITION]",
     "Set or remove a breakpoint's or watchpoint's condition", condition},
    {"ignore", "", "NUMBER COUNT", "Pass a breakpoint's next hits", ignore},
    {"delete", "d", "[NUMBER...]", "Delete breakpoints and watchpoints, or all of them", remove},
    {"clear", "", "[LOCATION]", "Delete the breakpoints at a place, or on the current line", clear},
    {"disable", "dis", "[NUMBER...]", "Turn them off", enable<false>},
    {"enable", "en", "[NUMBER...]", "Turn them on", enable<true>},
    {"info breakpoints", "info b,info br,info break,info watchpoints", "",
     "List them, with the reason for each that is pending", list}};

} // namespace

std::span<const TerminalCommand> breakpointCommands() { return table; }

} // namespace kloupe::debug
