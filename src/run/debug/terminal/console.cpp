#include "debug/terminal/console.h"

#include "debug/code/listing.h"
#include "debug/expression/evaluate.h"
#include "findings/findings.h"
#include "support/terminal.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::debug {

Console::Console(std::unique_ptr<Target> target, engine::RunOptions options, Output &out)
    : screen(out), debugger(*this) {
  debugger.open(std::move(target), std::move(options));
}

void Console::write(std::string_view text) {
  try {
    screen.write(text);
    // The application writes to the same place.
    screen.flush();
  } catch (const Error &) {
    broken = true;
    throw;
  }
}

void Console::output(std::string_view text) { write(printableLines(text)); }

void Console::found(const findings::Finding &finding) {
  write(findings::asText(finding, screen.colour()));
}

void Console::bound(const Breakpoint &breakpoint) {
  say("Breakpoint {} is now at {}.", breakpoint.id, breakpoint.place());
}

bool Console::announceFocus() {
  const launch::Launch &launch = debugger.stopped().launch();
  findings::WorkItem ids = debugger.idsOf(debugger.selectedItem());
  auto asItem = [&](const launch::Size3 &id) {
    return findings::WorkItem{.global = id, .dimensions = ids.dimensions}.describe();
  };
  std::string focus = fmt::format(
      "[{}{}, work-item {}: local id {} in group {}]",
      launch.number == 0 ? "" : fmt::format("Launch {}: ", launch.number),
      debugger.stopped().kernel().name, ids.describe(), asItem(ids.local), asItem(ids.group));
  if (focus == lastFocus)
    return false;
  say("{}", lastFocus = focus);
  return true;
}

std::string Console::describeFrame(size_t level) {
  StackFrame frame = debugger.backtrace(debugger.selectedItem()).at(level);
  FrameView view(debugger.stopped(), debugger.selectedItem(), level);
  std::vector<std::string> arguments;
  for (const auto &[variable, value] : view.arguments())
    arguments.push_back(variable->name + "=" +
                        (value.type->isRecord() ? "..." : formatOrError(value, view)));
  return fmt::format("{} ({}) at {}", frame.function->name, join(arguments, ", "),
                     frame.instruction && isListing(*frame.place.file)
                         ? fmt::format("{:#06x}", frame.instruction->address)
                         : frame.place.describe());
}

void Console::showLines(const SourceFile &file, uint32_t first, uint32_t last) {
  if (!file.text)
    return say("{}\tin {}, whose text was not found", first, file.name);
  std::vector<std::string_view> lines = splitLines(plainText(*file.text));
  if (first > lines.size())
    return say("Line {} is out of range; {} has {}.", first, file.name,
               counted(lines.size(), "line"));
  for (size_t line = first; line <= std::min<size_t>(last, lines.size()); ++line)
    say("{}\t{}", line, lines[line - 1]);
}

void Console::showFrame() {
  size_t level = debugger.selectedLevel();
  say("#{:<2} {}", level, describeFrame(level));
  listing = debugger.backtrace(debugger.selectedItem())[level].place;
  listsAround = true;
  showLines(*listing.file, listing.line, listing.line);
}

void Console::showInstruction(const Symbols &symbols, const Instruction &instruction,
                              bool isCurrent) {
  const uint64_t start =
      symbols.instructions[symbols.functionOf(instruction).firstInstruction].address;
  // PTX has no addresses, and people know its instructions by their lines.
  say("{} {} <+{}>:\t{}", isCurrent ? "=>" : "  ",
      instruction.size == 0 ? fmt::format("line {}", instruction.textPosition.line)
                            : fmt::format("{:#06x}", instruction.address),
      instruction.address - start, instruction.text);
}

void Console::showStop(const Stop &stop, bool withInstruction) {
  if (script.stoppedAt(stop.breakpoints))
    return;
  if (stop.reason == Stop::Reason::Interrupt)
    say("\nInterrupted.");
  output(stop.description);
  if (stop.reason == Stop::Reason::Exited)
    return lastFocus.clear();
  bool moved = announceFocus();
  std::vector<StackFrame> stack = debugger.backtrace(debugger.selectedItem());
  if (stack.empty())
    return say("The work-item has finished.");
  std::pair frame(stack.front().function, stack.size());
  moved |= std::exchange(lastFrame, frame) != frame;
  if (stop.reason == Stop::Reason::Breakpoint)
    say("{} {}, {}", stop.temporary ? "Temporary breakpoint" : "Breakpoint",
        stop.breakpoints.front(), describeFrame(0));
  else if (moved || stop.reason != Stop::Reason::Step)
    say("{}", describeFrame(0));
  listing = stack.front().place;
  listsAround = true;
  if (!isListing(*listing.file))
    showLines(*listing.file, listing.line, listing.line);
  if (const Instruction *instruction = stack.front().instruction) {
    const Symbols &symbols = debugger.stopped().program().symbols();
    // A line of assembly shows its instruction, unless it makes several, as a macro does.
    const bool isShown = !isListing(*listing.file) &&
                         listing == symbols.placeOf(instruction->textPosition) &&
                         std::ranges::count(symbols.instructions, instruction->textPosition,
                                            &Instruction::textPosition) == 1;
    if ((withInstruction || stack.front().function->variables.empty()) && !isShown)
      showInstruction(symbols, *instruction, true);
    if (!debugger.stopped().target().isActive(debugger.selectedItem()))
      say("[This lane is inactive]");
  }
  if (stop.returned)
    showValue(*stop.returned, 0, "Value returned is ");
  for (const Display &display : displays)
    showDisplay(display);
}

void Console::showValue(const Value &value, char letter, std::string_view before) {
  std::string text = formatValue(value, *debugger.context(), format(letter));
  say("{}${} = {}", before, debugger.remember(value), text);
}

void Console::showDisplay(const Display &display) {
  std::string text;
  try {
    FrameView view = debugger.view();
    text = formatValue(evaluate(display.expression, view), view, format(display.format));
  } catch (const Error &error) {
    text = fmt::format("<{}>", error.what());
  }
  say("{} = {}", display.describe(), text);
}

} // namespace kloupe::debug
