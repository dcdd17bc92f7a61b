// The half of Debugger that looks at a stopped kernel and at the programs' sources.
#include "debug/debugger.h"
#include "debug/expression/evaluate.h"
#include "debug/expression/format.h"
#include "debug/static_view.h"
#include "debug/travel.h"

#include <algorithm>

namespace kloupe::debug {

std::string_view nameOf(engine::ItemState state) {
  constexpr std::array names{"not started", "running", "waiting", "finished"};
  return names[static_cast<size_t>(state)];
}

Execution &Debugger::stopped() const {
  if (!isStopped())
    fail("{}", notStopped);
  return *execution;
}

void Debugger::select(unsigned workItem, size_t frameLevel) {
  if (workItem >= stopped().target().itemsInGroup() ||
      frameLevel >= execution->item(workItem).frames.size())
    fail("there is no frame {}", frameLevel);
  item = workItem;
  level = frameLevel;
}

findings::WorkItem Debugger::idsOf(unsigned workItem) const {
  return stopped().target().workItem(execution->event().group, workItem);
}

std::vector<StackFrame> Debugger::backtrace(unsigned workItem) const {
  const Symbols &symbols = stopped().program().symbols();
  std::vector<StackFrame> stack;
  for (const Frame &frame : execution->item(workItem).frames)
    stack.push_back({&symbols.functions[frame.function], symbols.placeOfSite(frame.site),
                     symbols.isCompiled() ? &symbols.instructionAt(frame.site) : nullptr});
  std::ranges::reverse(stack);
  return stack;
}

StackFrame Debugger::selectedFrame() const {
  std::vector<StackFrame> stack = backtrace(item);
  if (stack.empty())
    fail("the selected work-item has finished");
  return stack[level];
}

std::vector<Crowd> Debugger::crowds() const {
  std::vector<Crowd> result;
  const engine::DebugTarget &machine = stopped().target();
  for (unsigned index = 0; index < machine.itemsInGroup(); ++index) {
    Crowd own{machine.stateOf(index), backtrace(index)};
    auto found = std::ranges::find_if(result, [&](const Crowd &other) {
      return other.state == own.state && other.stack == own.stack;
    });
    (found == result.end() ? result.emplace_back(std::move(own)) : *found).items.push_back(index);
  }
  return result;
}

std::vector<std::optional<std::string>> Debugger::across(const std::string &expression,
                                                         char format) {
  selectedFrame();
  FrameView here(*execution, item, level);
  Expression parsed = parseExpression(expression, here);
  evaluate(parsed, here);
  std::vector<std::optional<std::string>> values(execution->target().itemsInGroup());
  auto record = [&](unsigned index) {
    FrameView there(*execution, index);
    try {
      values[index] = formatOrError(evaluate(parsed, there), there, {format, 16}) +
                      (execution->target().isActive(index) ? "" : "  (inactive)");
    } catch (const Error &error) {
      values[index] = fmt::format("<error: {}>", error.what());
    }
  };
  interrupts = 0;
  visitGroup(*execution, Visit::of(*execution, item, level), record,
             [this] { return isInterrupted(); });
  return values;
}

FrameView Debugger::view(unsigned workItem, size_t frameLevel) {
  return FrameView(execution ? *execution : stopped(), workItem, frameLevel).forUser();
}

std::unique_ptr<Context> Debugger::context() {
  if (execution)
    return std::make_unique<FrameView>(view());
  static Symbols noProgram;
  std::vector<Program *> all = loadAll();
  return std::make_unique<StaticView>(all.empty() ? noProgram : all.back()->symbols(), nullptr,
                                      &user);
}

size_t Debugger::remember(const Value &value) {
  user.history.push_back(freeze(value, *context()));
  return user.history.size();
}

std::vector<const SourceFile *> Debugger::sources() {
  std::vector<const SourceFile *> files;
  for (const Program *program : loadAll())
    for (const SourceFile &file : program->symbols().files)
      if (std::ranges::count(files, file.path, &SourceFile::path) == 0)
        files.push_back(&file);
  return files;
}

std::vector<const Function *> Debugger::functions() {
  std::vector<const Function *> all;
  for (const Program *program : loadAll())
    for (const Function &function : program->symbols().functions)
      if (!function.inlinedInto)
        all.push_back(&function);
  return all;
}

std::pair<const Symbols *, const Function *> Debugger::codeOf(const Location &location) {
  std::vector<Program *> candidates = loadAll();
  if (execution)
    candidates.insert(candidates.begin(), &execution->program());
  std::string why = "no program has been built yet";
  for (Program *program : candidates) {
    const Symbols &symbols = program->symbols();
    if (!symbols.isCompiled()) {
      why = noInstructions;
      continue;
    }
    if (isStopped() && location.describe() == Location().describe())
      return {&symbols, &symbols.hostOf(*selectedFrame().function)};
    Resolution found = resolve(location, *program);
    if (!found.sites.empty())
      return {&symbols, &symbols.functionOf(symbols.instructionAt(found.sites.front()))};
    why = found.whyNone;
  }
  fail("{}", why);
}

SourcePlace Debugger::locate(const Location &location) {
  std::vector<Program *> candidates = loadAll();
  if (execution)
    candidates.insert(candidates.begin(), &execution->program());
  std::string why = "no program has been built yet";
  for (Program *program : candidates) {
    const Symbols &symbols = program->symbols();
    if (location.line != 0 && !location.file.empty())
      if (std::vector<uint32_t> files = program->findFiles(location.file); !files.empty())
        return {&symbols.files[files.front()], location.line};
    Resolution found = resolve({location.file, 0, location.function}, *program);
    if (found.sites.empty()) {
      why = found.whyNone;
      continue;
    }
    const Function &function = symbols.functions[symbols.sites[found.sites.front()].function];
    SourcePlace place = symbols.placeOf(function.declared);
    return {place.file, location.line != 0 ? location.line : place.line};
  }
  fail("{}", why);
}

} // namespace kloupe::debug
