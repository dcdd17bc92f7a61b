// The commands that show compiled code and its registers.
#include "debug/expression/evaluate.h"
#include "debug/terminal/commands.h"
#include "support/text.h"

#include <algorithm>
#include <cmath>

namespace kloupe::debug {
namespace {

/// Of a longer function, only this many instructions around the current one are shown by default.
constexpr uint32_t longestShownWhole = 60;

void showInstructions(Console &console, const Symbols &symbols, uint32_t first, uint32_t end,
                      bool withSource) {
  const Instruction *current =
      console.debugger.isStopped() ? console.debugger.selectedFrame().instruction : nullptr;
  SourcePlace line;
  for (const Instruction &instruction :
       std::span(symbols.instructions).subspan(first, end - first)) {
    const Position position = symbols.sites[instruction.sites.back()].position;
    if (withSource && position != instruction.textPosition &&
        std::exchange(line, symbols.placeOf(position)) != symbols.placeOf(position))
      console.showLines(*line.file, line.line, line.line);
    for (const std::string &label : instruction.labels)
      console.say("{}:", label);
    console.showInstruction(symbols, instruction, &instruction == current);
  }
}

void disassemble(Console &console, std::string_view text) {
  const bool withSource = text.starts_with("/s") || text.starts_with("/m");
  if (withSource)
    takeWord(text);
  const bool isAddress = text.starts_with("0x");
  const Location location =
      text.empty() || text == "$pc"
          ? Location()
          : parseLocation((isAddress ? "*" : "") + std::string(text), console.listing);
  const auto [symbols, function] = console.debugger.codeOf(location);
  uint32_t first = function->firstInstruction;
  uint32_t end = function->endInstruction;
  if (text.empty() && console.debugger.isStopped() && end - first > longestShownWhole) {
    const auto here = static_cast<uint32_t>(console.debugger.selectedFrame().instruction -
                                            symbols->instructions.data());
    first = here - std::min(here - first, longestShownWhole / 6);
    end = std::min(end, first + longestShownWhole / 2);
    console.say("Part of {0}; 'disassemble {0}' shows all {1} instructions:", function->name,
                function->endInstruction - function->firstInstruction);
  } else {
    console.say("The code of {}:", function->name);
  }
  showInstructions(console, *symbols, first, end, withSource);
}

/// In hexadecimal, as a number, and as a float or a pointer if that is what it looks like.
std::string describeRegister(Value value, FrameView &view) {
  if (!value.type->isNumber())
    return formatValue(value, view, {'x'});
  load(value, view);
  if (value.isUnset())
    return "<unset>";
  std::string text =
      fmt::format("{:<19} {}", formatValue(value, view, {'x'}), formatValue(value, view));
  const uint64_t size = value.type->size;
  if (value.type != &view.types().bits(size) || size < 4)
    return text;
  if (const std::string place = size == 8 ? view.describe(value.bits()) : ""; !place.empty())
    return fmt::format("{}  <{}>", text, place);
  const double real =
      std::abs(Value::integer(view.types().number(Type::Kind::Float, size), value.bits()).number());
  return real > 1e-9 && real < 1e12
             ? fmt::format("{}  (float {})", text, formatValue(value, view, {'f'}))
             : text;
}

/// A row for each eight lanes. Those that EXEC leaves out stand in brackets.
void showLanes(Console &console, const Variable &vector, char format) {
  constexpr unsigned lanesPerRow = 8;
  Execution &execution = console.debugger.stopped();
  const auto lanes = execution.companionsOf(console.debugger.selectedItem());
  std::string row;
  for (unsigned item : lanes) {
    const unsigned lane = item - lanes.front();
    FrameView view(execution, item);
    const std::string text = formatValue(evaluate(vector.name, view), view, {format});
    if (lane % lanesPerRow == 0)
      row = fmt::format("{:<6}{:>2}:", lane == 0 ? vector.name : "", lane);
    row +=
        fmt::format(" {:>12}", execution.target().isActive(item) ? text + " " : "(" + text + ")");
    if (lane % lanesPerRow == lanesPerRow - 1 || item == lanes.back())
      console.say("{}", row.substr(0, row.find_last_not_of(' ') + 1));
  }
}

template <bool All> void showRegisters(Console &console, std::string_view names) {
  if (!console.debugger.selectedFrame().instruction)
    fail("{}", noInstructions);
  const char format = takeFormat(names);
  FrameView view = console.debugger.view();
  const std::vector<NamedValue> registers = view.registers();
  auto show = [&](std::string_view name, const Value &value) {
    console.say("{:<8} {}", name,
                format ? formatValue(value, view, {format}) : describeRegister(value, view));
  };
  if (names.empty()) {
    for (const auto &[variable, value] : registers) {
      const Snapshot bytes = copyBytes(value, view);
      if (All || std::ranges::count(bytes.unset, 0xff) < std::ssize(bytes.unset))
        show(variable->name, value);
    }
    return show("pc", evaluate("$pc", view));
  }
  while (!names.empty()) {
    const std::string_view name = takeWord(names);
    auto vector = std::ranges::find_if(registers, [&](const NamedValue &each) {
      return each.variable->name == name.substr(name.starts_with('$')) && !each.variable->isShared;
    });
    if (vector != registers.end() && console.debugger.stopped().target().lanes() > 1)
      showLanes(console, *vector->variable, format ? format : 'x');
    else
      show(name, evaluate(name, view));
  }
}

constexpr TerminalCommand table[] = {
    {"disassemble", "disas", "[/s] [FUNCTION | LOCATION]",
     "Show the instructions around the current one, or a whole function\nWith /s, source lines "
     "stand between them.",
     disassemble},
    {"info registers", "info r,info reg", "[/FORMAT] [REGISTER...]",
     "Show the registers that hold a value, or those named\n"
     "A vector register that is named is shown for every lane, inactive ones in brackets.",
     showRegisters<false>},
    {"info all-registers", "", "[/FORMAT]", "Show the unset ones too", showRegisters<true>}};

} // namespace

void examineInstructions(Console &console, std::string_view address, uint64_t count) {
  Value start = evaluate(address, *console.debugger.context());
  load(start, *console.debugger.context());
  const auto [symbols, function] = console.debugger.codeOf({});
  const auto code = std::span(symbols->instructions)
                        .first(function->endInstruction)
                        .subspan(function->firstInstruction);
  const auto found = std::ranges::find(code, start.bits(), &Instruction::address);
  if (found == code.end())
    fail("no instruction of {} starts at {:#x}", function->name, start.bits());
  const auto first = static_cast<uint32_t>(&*found - symbols->instructions.data());
  showInstructions(console, *symbols, first, first + std::min<uint64_t>(count, code.end() - found),
                   false);
}

std::span<const TerminalCommand> codeCommands() { return table; }

} // namespace kloupe::debug
