// The commands that move the target, forward and back.
#include "debug/terminal/commands.h"

namespace kloupe::debug {
namespace {

template <bool StopAtFirstKernel> void run(Console &console, std::string_view arguments) {
  if (!arguments.empty())
    fail("'run' takes no arguments; give the application's after -- when starting kloupe");
  console.debugger.kill();
  if (StopAtFirstKernel)
    console.debugger.addBreakpoint({.temporary = true});
  console.showStop(console.debugger.run());
}

/// A count stops early at anything but the end of a step.
template <Motion Kind, bool Backwards> void step(Console &console, std::string_view count) {
  for (uint64_t left = parseNumber(count, 1); left > 0; --left) {
    Stop stop = Backwards ? console.debugger.reverse(Kind) : console.debugger.resume(Kind);
    console.showStop(stop, movesByInstructions(Kind));
    if (stop.reason != Stop::Reason::Step || !stop.description.empty())
      break;
  }
}

template <bool Backwards> void goOn(Console &console, std::string_view count) {
  Stop stop;
  uint64_t left = parseNumber(count, 1);
  do
    stop = Backwards ? console.debugger.reverse(Motion::Continue)
                     : console.debugger.resume(Motion::Continue);
  while (left-- > 1 && stop.reason == Stop::Reason::Breakpoint);
  console.showStop(stop);
}

void advance(Console &console, std::string_view place) {
  Debugger &debugger = console.debugger;
  if (place.empty())
    return console.showStop(debugger.resume(Motion::Until));
  Location goal = parseLocation(place, debugger.selectedFrame().place);
  console.showStop(debugger.resume(Motion::Advance, goal));
}

void finish(Console &console, std::string_view) {
  Debugger &debugger = console.debugger;
  debugger.selectedFrame();
  console.say("Run till exit from #{:<2} {}", debugger.selectedLevel(),
              console.describeFrame(debugger.selectedLevel()));
  console.showStop(debugger.resume(Motion::Finish));
}

void kill(Console &console, std::string_view) {
  if (!console.debugger.isStarted())
    fail("nothing is running");
  console.debugger.kill();
  console.showStop({.reason = Stop::Reason::Exited, .description = "[Killed]\n"});
}

constexpr TerminalCommand table[] = {
    {"run", "r", "", "Start the application or the launch, or start it again", run<false>},
    {"start", "", "", "Run, and stop at the start of the first kernel", run<true>},
    {"continue", "c,cont", "[COUNT]", "Go on to the next stop, in any work-item", goOn<false>,
     true},
    {"step", "s,ste", "[COUNT]",
     "Run this work-item to another line, into calls\n"
     "At a barrier the rest of the group runs up to it, without stopping at breakpoints.",
     step<Motion::Step, false>, true},
    {"next", "n,ne,nex", "[COUNT]", "The same, over calls", step<Motion::Next, false>, true},
    {"stepi", "si", "[COUNT]", "Run one instruction of this work-item, or of its wave",
     step<Motion::StepInstruction, false>, true},
    {"nexti", "ni", "[COUNT]", "The same, over calls", step<Motion::NextInstruction, false>, true},
    {"finish", "fin", "", "Run until the selected function returns, and show its result", finish,
     true},
    {"until", "u,advance", "[LOCATION]",
     "Run to a later line, which leaves a loop, or to a given one\nIt stops if the function "
     "returns first.",
     advance, true},
    {"barrier", "", "[COUNT]",
     "Run the whole group to the next barrier, and this work-item past it",
     step<Motion::Barrier, false>, true},
    {"reverse-continue", "rc", "[COUNT]", "Go back to the last stop, within this launch",
     goOn<true>, true},
    {"reverse-step", "rs", "[COUNT]", "Take this work-item back a line, into calls",
     step<Motion::Step, true>, true},
    {"reverse-next", "rn", "[COUNT]", "The same, over calls", step<Motion::Next, true>, true},
    {"reverse-stepi", "rsi", "[COUNT]", "Take this work-item back an instruction",
     step<Motion::StepInstruction, true>, true},
    {"reverse-nexti", "rni", "[COUNT]", "The same, over calls", step<Motion::NextInstruction, true>,
     true},
    {"reverse-finish", "", "", "Go back to the line that called this function",
     step<Motion::Finish, true>},
    {"who-wrote", "who,last-write", "EXPRESSION",
     "Go back to the work-item and line that last wrote an element or a register\n"
     "It stops before the write. For example: who-wrote out[12]",
     [](Console &console, std::string_view expression) {
       console.showStop(console.debugger.goToLastWrite(std::string(expression)));
     }},
    {"kill", "k", "", "End the application or the launch", kill}};

} // namespace

std::span<const TerminalCommand> runningCommands() { return table; }

} // namespace kloupe::debug
