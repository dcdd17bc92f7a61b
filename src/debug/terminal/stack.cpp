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
  bool full = text == "full";
  size_t count =
      std::min<size_t>(depth(console.debugger), full ? SIZE_MAX : parseNumber(text, SIZE_MAX));
  for (size_t level = 0; level < count; ++level) {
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

SourcePlace findPlace(Console &console, std::string_view text) {
  Location location = Location::parse(text);
  if (location.line != 0 && location.file.empty() && console.listing.file)
    return {console.listing.file, location.line};
  if (location.file.empty() && location.function.find('.') != std::string::npos)
    location = {location.function, 1};
  return console.debugger.locate(location);
}

void list(Console &console, std::string_view text) {
  SourcePlace &place = console.listing;
  std::vector<std::string_view> range = split(text, ',');
  if (text == "-" && place.file) {
    place.line -= std::min(place.line - 1, console.listsAround ? listLength : 2 * listLength);
  } else if (!text.empty() || !place.file) {
    place = findPlace(console, trim(range.front()));
    console.listsAround = range.size() == 1;
  }
  if (std::exchange(console.listsAround, false))
    place.line -= std::min(place.line - 1, listLength / 2);
  uint32_t last = place.line + listLength - 1;
  if (range.size() > 1)
    last = parseNumber(trim(range[1]), last);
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
    {"backtrace", "bt,where", "[COUNT | full]", "Show the work-item's call stack", backtrace},
    {"frame", "f", "[NUMBER]", "Show or select a frame",
     [](Console &console, std::string_view number) {
       selectFrame(console, parseNumber(number, console.debugger.selectedLevel()));
     }},
    {"up", "", "[COUNT]", "Select the caller's frame", up, true},
    {"down", "", "[COUNT]", "Select the callee's frame", down, true},
    {"list", "l", "[LOCATION[,LAST] | FILE | -]", "Show source, generated source too", list, true},
    {"info sources", "", "", "List the files of the programs built so far", sources},
    {"info functions", "", "", "List their functions", functions}};

} // namespace

std::span<const TerminalCommand> stackCommands() { return table; }

} // namespace kloupe::debug
