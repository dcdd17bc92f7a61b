// The commands that a debugger for CPUs does not have: views of a whole work-group and its memory.
#include "debug/expression/evaluate.h"
#include "debug/save_array.h"
#include "debug/terminal/commands.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::debug {
namespace {

/// "0-3, 7", or "(0, 0)-(15, 3)": runs of neighbours in the group's order.
std::string describeItems(const Debugger &debugger, const std::vector<unsigned> &items) {
  constexpr size_t longestList = 8;
  std::vector<std::string> runs;
  for (size_t first = 0, last = 0; first < items.size(); first = ++last) {
    if (runs.size() == longestList)
      return join(runs, ", ") + ", ...";
    while (last + 1 < items.size() && items[last + 1] == items[last] + 1)
      ++last;
    runs.push_back(debugger.idsOf(items[first]).describe() +
                   (last > first ? "-" + debugger.idsOf(items[last]).describe() : ""));
  }
  return join(runs, ", ");
}

void selectItem(Console &console, std::string_view text) {
  if (text.empty())
    return console.say("The selected work-item is {}.",
                       console.debugger.idsOf(console.debugger.selectedItem()).describe());
  console.showStop(console.debugger.goToWorkItem(parseCoordinates(text)));
}

void listItems(Console &console, std::string_view) {
  for (const Crowd &crowd : console.debugger.crowds()) {
    std::vector<std::string> calls;
    for (const StackFrame &frame : crowd.stack)
      calls.push_back(fmt::format("{} at {}", frame.function->name, frame.place.describe()));
    bool selected = std::ranges::count(crowd.items, console.debugger.selectedItem()) != 0;
    console.say("{} {:>4} {:<11}  {}{}{}", selected ? '*' : ' ', crowd.items.size(),
                nameOf(crowd.state), describeItems(console.debugger, crowd.items),
                calls.empty() ? "" : "  in ", join(calls, ", from "));
  }
}

void across(Console &console, std::string_view text) {
  char format = takeFormat(text);
  std::vector<std::optional<std::string>> values =
      console.debugger.across(std::string(text), format);
  std::vector<std::pair<std::string, std::string>> rows{{"work-item", std::string(text)}};
  size_t width = rows[0].first.size();
  for (unsigned first = 0, end = 0; first < values.size(); first = end) {
    std::vector<unsigned> equal;
    for (; end < values.size() && values[end] == values[first]; ++end)
      equal.push_back(end);
    rows.emplace_back(describeItems(console.debugger, equal),
                      values[first].value_or("(does not get here)"));
    width = std::max(width, rows.back().first.size());
  }
  for (const auto &[items, value] : rows)
    console.say("{:<{}}  {}", items, width, value);
}

void showMemory(Console &console, std::initializer_list<Space> spaces) {
  constexpr unsigned preview = 32;
  FrameView view = console.debugger.view();
  bool any = false;
  for (Space space : spaces) {
    for (const auto &[variable, value] : view.memory(space)) {
      unsigned elements =
          space == Space::Local ? console.elements : std::min(console.elements, preview);
      console.say("{}: {} {} = {}", variable->name, nameOf(space), typeName(*value.type),
                  formatOrError(value, view, {0, elements}));
      any = true;
    }
  }
  if (!any)
    console.say("None.");
}

void showLaunch(Console &console, std::string_view) {
  const Execution &execution = console.debugger.stopped();
  const launch::Launch &launch = execution.launch();
  auto sizes = [&](const launch::Size3 &size) {
    return findings::WorkItem{.global = size, .dimensions = launch.dimensions}.describe();
  };
  console.say("Launch {} of {}: global size {}, local size {}, offset {}.",
              std::max<uint64_t>(launch.number, 1), execution.kernel().name, sizes(launch.global),
              sizes(execution.target().localSize()), sizes(launch.offset));
}

void save(Console &console, std::string_view text) {
  std::string path(takeWord(text));
  if (!path.ends_with(".npy") && !path.ends_with(".png"))
    fail("expected a file whose name ends in .npy or .png, and then an expression");
  uint64_t width = 0;
  if (size_t at = text.rfind(" width "); at != text.npos) {
    width = parseNumber(trim(text.substr(at + 7)));
    text = text.substr(0, at);
  }
  FrameView view = console.debugger.view();
  Value given = evaluate(text, view);
  Value array = view.extent(given);
  Geometry sizes = view.geometry();
  if (width == 0 && sizes.dimensions == 2 &&
      array.type->count == sizes.globalSize[0] * sizes.globalSize[1])
    width = sizes.globalSize[0];
  ArrayFile file = path.ends_with(".png")
                       ? asPng(array, width, given.type->kind == Type::Kind::Opaque, view)
                       : asNpy(array, width, view);
  try {
    writeFile(path, file.contents);
  } catch (const Error &) {
    console.exitStatus = 2;
    throw;
  }
  console.say("Wrote {}: {}.", path, file.summary);
}

constexpr TerminalCommand table[] = {
    {"work-item", "wi,workitem,thread", "[X[,Y[,Z]]]",
     "Switch to any work-item, by its global id\n"
     "One that waits at a barrier is shown there. For any other, the launch runs forward or back\n"
     "until that work-item is at the current line.",
     selectItem},
    {"across", "", "[/FORMAT] EXPRESSION",
     "Show an expression for the whole group, as a table\n"
     "Each value is taken when its work-item starts the current line, in the same iteration.\nIn "
     "compiled code it is taken at the current instruction.",
     across},
    {"info work-items", "info w,info threads,info group", "",
     "List the group's work-items by where they stand", listItems},
    {"info buffers", "", "", "Show the kernel's buffers, by their types",
     [](Console &console, std::string_view) {
       showMemory(console, {Space::Global, Space::Constant});
     }},
    {"info local-memory", "info shared,info lds", "", "Show the group's local memory, likewise",
     [](Console &console, std::string_view) { showMemory(console, {Space::Local}); }},
    {"info launch", "", "", "Show the launch's sizes", showLaunch},
    {"save", "", "FILE.npy|FILE.png EXPRESSION [width COUNT]",
     "Save a buffer, array or image for NumPy, or as a picture\n"
     "A pointer stands for the rest of its buffer. Rows are as wide as a 2D launch, unless given.\n"
     "In a picture NaNs are magenta, infinities yellow and unset elements cyan.",
     save}};

} // namespace

std::span<const TerminalCommand> workItemCommands() { return table; }

} // namespace kloupe::debug
