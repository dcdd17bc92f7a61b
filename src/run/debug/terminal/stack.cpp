// The commands that show where the kernel is: its call stack and its source.
#include "debug/terminal/commands.h"
#include "support/text.h"

namespace kloupe::debug {
namespace {

constexpr uint32_t listLength = 10;

size_t depth(const Debugger &debugger) {
  return debugger.backtrace(debugger.selectedItem()).size();
}

void backtrace(Console &console, std::string_view text) {
  std::string_view rest = text;
  bool full = takeWord(rest) == "full";
  text = full ? rest : text;
  bool outermost = text.starts_with('-');
  size_t all = depth(console.debugger);
  size_t count = std::min<size_t>(all, parseNumber(text.substr(outermost), all));
  for (size_t level = outermost ? all - count : 0; count-- > 0; ++level) {
    console.say("#{:<2} {}", level, console.describeFrame(level));
    FrameView view(console.debugger.stopped(), console.debugger.selectedItem(), level);
    for (const auto &[variable, value] : full ? view.locals() : std::vector<NamedValue>())
      console.say("        {} = {}", variable->name, formatOrError(value, view, console.format()));
  }
}

void selectFrame(Console &console, size_t level) {
  console.debugger.select(console.debugger.selectedItem(), level);
  console.showFrame();
}

void up(Console &console, std::string_view count) {
  size_t level = console.debugger.selectedLevel();
  if (level + 1 >= depth(console.debugger))
    fail("this is the outermost frame");
  selectFrame(console, std::min(level + parseNumber(count, 1), depth(console.debugger) - 1));
}

void down(Console &console, std::string_view count) {
  size_t level = console.debugger.selectedLevel();
  if (depth(console.debugger) == 0 || level == 0)
    fail("this is the innermost frame");
  selectFrame(console, level - std::min<size_t>(parseNumber(count, 1), level));
}

SourcePlace findPlace(Console &console, std::string_view text, SourcePlace base) {
  Location location = parseLocation(text, base);
  if (base.file && location.line != 0 && location.file == base.file->name)
    return {base.file, location.line};
  if (location.file.empty() && location.function.find('.') != std::string::npos)
    location = {location.function, 1};
  return console.debugger.locate(location);
}

void list(Console &console, std::string_view text) {
  SourcePlace &place = console.listing;
  auto goBack = [&](uint32_t lines) { place.line -= std::min(place.line - 1, lines); };
  size_t comma = text.rfind(',');
  std::string_view from = trim(text.substr(0, comma));
  std::string_view to = comma == text.npos ? "" : trim(text.substr(comma + 1));
  if (text == "-" && place.file) {
    goBack(console.listsAround ? listLength : 2 * listLength);
  } else if (!text.empty() || !place.file) {
    place = findPlace(console, from.empty() ? to : from, place);
    console.listsAround = comma == text.npos;
  }
  if (std::exchange(console.listsAround, false))
    goBack(listLength / 2);
  uint64_t last = uint64_t{place.line} + listLength - 1;
  if (!to.empty())
    last = from.empty() ? place.line : findPlace(console, to, place).line;
  if (!to.empty() && from.empty())
    goBack(listLength - 1);
  last = std::min<uint64_t>(last, UINT32_MAX - 1);
  console.showLines(*place.file, place.line, last);
  place.line = last + 1;
}

void sources(Console &console, std::string_view) {
  std::vector<const SourceFile *> files = console.debugger.sources();
  for (const SourceFile *file : files)
    console.say("{}{}", file->name,
                file->text ? fmt::format(" ({})", counted(splitLines(*file->text).size(), "line"))
                           : "");
  if (files.empty())
    console.say("No program has been built yet.");
}

void functions(Console &console, std::string_view) {
  for (const Function *function : console.debugger.functions())
    console.say("{}{} {}", function->kernel ? "kernel " : "", typeName(*function->returns),
                function->name);
}

constexpr TerminalCommand table[] = {
    {"backtrace", "bt,where", "[full] [[-]COUNT]",
     "Show the work-item's call stack, or its first or last frames", backtrace},
    {"frame", "f", "[NUMBER]", "Show or select a frame",
     [](Console &console, std::string_view number) {
       selectFrame(console, parseNumber(number, console.debugger.selectedLevel()));
     }},
    {"up", "", "[COUNT]", "Select the caller's frame", up, true},
    {"down", "", "[COUNT]", "Select the callee's frame", down, true},
    {"list", "l", "[LOCATION | [FIRST],[LAST] | FILE | -]", "Show source, generated source too",
     list, true},
    {"info sources", "", "", "List the files of the programs built so far", sources},
    {"info functions", "", "", "List their functions", functions}};

} // namespace

std::span<const TerminalCommand> stackCommands() { return table; }

} // namespace kloupe::debug
