// The commands that show and change values.
#include "debug/expression/evaluate.h"
#include "debug/terminal/commands.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::debug {
namespace {

void print(Console &console, std::string_view text) {
  char format = takeFormat(text);
  console.showValue(evaluate(text.empty() ? "$" : text, *console.debugger.context()), format);
}

void setVariable(Console &console, std::string_view text) {
  std::unique_ptr<Context> context = console.debugger.context();
  Expression parsed = parseExpression(text, *context);
  using enum Expression::Kind;
  if (parsed.kind != Assign && parsed.kind != AssignAfter && parsed.kind != Comma)
    fail("expected an assignment, such as: set var x = 1");
  evaluate(parsed, *context);
}

void set(Console &console, std::string_view text) {
  std::string_view rest = text;
  std::string_view word = takeWord(rest);
  if (word == "var" || word == "variable")
    return setVariable(console, rest);
  if (word == "print" && takeWord(rest) == "elements") {
    uint64_t count = rest == "unlimited" ? 0 : parseNumber(rest);
    console.elements = count == 0 ? UINT32_MAX : count;
    return;
  }
  // Scripts for gdb often start with these. There are no pages or questions to turn off here.
  constexpr std::array harmless{"pagination", "confirm", "height", "width", "breakpoint"};
  if (std::ranges::count(harmless, word) != 0 && !rest.starts_with('='))
    return;
  if (text.find('=') == text.npos)
    fail("there is no setting '{}'; see 'help set'", text);
  setVariable(console, text);
}

template <bool Whole> void showType(Console &console, std::string_view text) {
  std::unique_ptr<Context> context = console.debugger.context();
  Expression parsed = parseExpression(text, *context);
  bool isType = parsed.kind == Expression::Kind::TypeName;
  const Type &type = isType ? *parsed.type : *evaluate(parsed, *context).type;
  console.say("type = {}", Whole ? typeDefinition(type)
                                 : typeName(isType && type.aliased ? *type.aliased : type));
}

void display(Console &console, std::string_view text) {
  char format = takeFormat(text);
  if (!text.empty())
    console.displays.push_back({++console.displayCount, std::string(text), format});
  for (const Console::Display &each : console.displays)
    if (console.debugger.isStopped() && (text.empty() || &each == &console.displays.back()))
      console.showDisplay(each);
}

void listDisplays(Console &console, std::string_view) {
  for (const Console::Display &each : console.displays)
    console.say("{}", each.describe());
  if (console.displays.empty())
    console.say("None.");
}

void undisplay(Console &console, std::string_view text) {
  if (text.empty())
    console.displays.clear();
  while (!text.empty()) {
    uint64_t id = parseNumber(takeWord(text));
    if (std::erase_if(console.displays,
                      [&](const Console::Display &each) { return each.id == id; }) == 0)
      fail("there is no display {}", id);
  }
}

/// The "/4xw" of `x`.
struct Examination {
  uint64_t count = 1;
  char format = 'x';
  uint64_t size = 0;

  static Examination take(std::string_view &text) {
    Examination result;
    if (!text.starts_with('/'))
      return result;
    std::string_view word = takeWord(text).substr(1);
    size_t digits = std::min(word.find_first_not_of("0123456789"), word.size());
    result.count = parseNumber(word.substr(0, digits), 1);
    for (char letter : word.substr(digits)) {
      if (size_t unit = std::string_view("bhwg").find(letter); unit != word.npos)
        result.size = uint64_t{1} << unit;
      else if (letter == 'i' || formatLetters.find(letter) != word.npos)
        result.format = letter;
      else
        fail("'{}' is neither a format ({}) nor a size (bhwg)", letter, formatLetters);
    }
    return result;
  }

  const Type &unit(const Value &start, Types &types) const {
    bool pointsToFloats = start.type->isPointer() && start.type->element->lane().isFloat();
    uint64_t usual = format == 'a'                     ? 8
                     : format == 'c' || format == 's'  ? 1
                     : format == 'f' && pointsToFloats ? start.type->element->lane().size
                                                       : 4;
    uint64_t bytes = size != 0 ? size : usual;
    return types.number(format == 'f' && bytes > 1 ? Type::Kind::Float : Type::Kind::Signed, bytes);
  }
};

void examine(Console &console, std::string_view text) {
  Examination how = Examination::take(text);
  if (how.format == 'i')
    return examineInstructions(console, text, how.count);
  FrameView view = console.debugger.view();
  Value start = evaluate(text, view);
  load(start, view);
  if (start.isUnset() || (!start.type->isPointer() && !start.type->isInteger()))
    fail("x needs an address; try &{}", text);
  const Type &unit = how.unit(start, view.types());
  auto label = [&](uint64_t at) {
    return formatValue(Value::integer(view.types().sizeType(), at), view, {'a'});
  };
  if (how.format == 's') {
    uint64_t at = start.bits();
    for (uint64_t left = how.count; left > 0; --left) {
      Value characters = Value::integer(view.types().pointer(unit, Space::Private), at);
      console.say("{}:\t{}", label(at), formatValue(characters, view, console.format('s')));
      for (uint8_t letter = 1; letter != 0 && left > 1;)
        view.read(at++, {&letter, 1}, {});
    }
    return;
  }
  uint64_t perRow = std::min<uint64_t>(16 / unit.size, 8);
  for (uint64_t first = 0; first < how.count; first += perRow) {
    std::string row = label(start.bits() + first * unit.size) + ":";
    for (uint64_t index = first; index < std::min(first + perRow, how.count); ++index)
      row += "\t" + formatValue(Value::at(unit, start.bits() + index * unit.size, Space::Private),
                                view, {how.format == 'x' ? 'z' : how.format});
    console.say("{}", row);
  }
}

template <auto List> void showVariables(Console &console, std::string_view) {
  console.debugger.stopped();
  FrameView view = console.debugger.view();
  std::vector<NamedValue> variables = (view.*List)();
  for (const auto &[variable, value] : variables)
    console.say("{} = {}", variable->name, formatOrError(value, view, console.format()));
  if (variables.empty())
    console.say("None.");
}

constexpr TerminalCommand table[] = {
    {"print", "p,inspect,call", "[/FORMAT] EXPRESSION",
     "Show a value\n"
     "FORMAT is x (hexadecimal), z (padded), d, u, o, t (binary), c, a (address), f or s "
     "(string).\n"
     "x, z, o and t show a float's bits. See also 'help expressions'.",
     print},
    {"printf", "", R"("FORMAT", VALUE...)", "Show values as C's printf does",
     [](Console &console, std::string_view text) {
       console.output(Message::fromPrintf(text).render(*console.debugger.context()));
     }},
    {"display", "disp", "[/FORMAT] [EXPRESSION]", "Show a value at every stop", display},
    {"undisplay", "", "[NUMBER...]", "Stop showing it", undisplay},
    {"info display", "", "", "List what is shown at every stop", listDisplays},
    {"x", "", "[/COUNT FORMAT SIZE] ADDRESS",
     "Show memory\nSIZE is b, h, w or g: 1, 2, 4 or 8 bytes. For example: x/8fw in\nThe format i "
     "shows instructions: x/4i $pc",
     examine},
    {"ptype", "pt", "EXPRESSION | TYPE", "Show a type in full, with its members' offsets",
     showType<true>},
    {"whatis", "", "EXPRESSION | TYPE", "Show a type's name", showType<false>},
    {"set", "", "var ASSIGNMENT | print elements COUNT",
     "Change a value, or how much of an array is shown\n"
     "A new name that starts with $ is a variable of your own: set $n = 0\n"
     "What the kernel then leaves in its buffers reaches the application.",
     set},
    {"info locals", "info l,info lo,info loc,info local", "", "Show the frame's variables",
     showVariables<&FrameView::locals>},
    {"info args", "", "", "Show the frame's arguments", showVariables<&FrameView::arguments>},
    {"info variables", "", "", "Show the program's variables", showVariables<&FrameView::globals>}};

} // namespace

std::span<const TerminalCommand> dataCommands() { return table; }

} // namespace kloupe::debug
