// Running the target: its programs, its launches, and the ways to move through one.
#include "debug/debugger.h"

#include "debug/code/sites.h"
#include "debug/expression/evaluate.h"
#include "debug/travel.h"

#include <algorithm>

namespace kloupe::debug {

void Debugger::open(std::unique_ptr<Target> subject, engine::RunOptions runOptions) {
  target = std::move(subject);
  options = std::move(runOptions);
  options.print = [this](std::string_view text) { listener.output(text); };
  if (serve::ProgramPointer source = target->program())
    if (const Loaded &loaded = load(source); !loaded.program)
      fail("{}", loaded.failure);
}

// The launch belongs to the target, so its execution goes first.
Debugger::~Debugger() { execution.reset(); }

Debugger::Loaded &Debugger::load(const serve::ProgramPointer &source) {
  auto known = std::ranges::find(programs, source, &Loaded::source);
  Loaded &entry = known != programs.end() ? *known : programs.emplace_back(Loaded{source});
  if (entry.program || !entry.failure.empty())
    return entry;
  try {
    entry.program = std::make_unique<Program>(source);
  } catch (const Error &error) {
    entry.failure = error.what();
    return entry;
  }
  stops.programLoaded(*entry.program);
  return entry;
}

std::vector<Program *> Debugger::loadAll() {
  std::vector<Program *> result;
  for (const Loaded &entry : programs)
    if (Program *program = load(entry.source).program.get())
      result.push_back(program);
  return result;
}

void Debugger::programBuilt(const serve::ProgramPointer &program) {
  if (stops.any())
    load(program);
  else if (std::ranges::count(programs, program, &Loaded::source) == 0)
    programs.push_back({program});
}

serve::Choice Debugger::choose(const serve::Request &request) {
  if (!stops.any() && interrupts == 0)
    return {};
  Loaded &loaded = load(request.program);
  if (!loaded.program) {
    if (!std::exchange(loaded.reported, true))
      launchSkipped(request, loaded.failure);
    return {};
  }
  std::optional<uint64_t> wanted =
      stops.nextWanted(*loaded.program, request.kernel, request.number);
  if (wanted == request.number || interrupts > 0)
    return {serve::Action::Run};
  return {.askAgainAt = wanted.value_or(serve::Choice::never)};
}

void Debugger::launchSkipped(const serve::Request &request, const std::string &reason) {
  listener.notice(fmt::format("Launch {} ({}) cannot run in the debugger: {}", request.number,
                              functionName(request.kernel), reason));
}

void Debugger::interrupt() {
  ++interrupts;
  attention = true;
}

bool Debugger::isInterrupted() {
  if (attention.load(std::memory_order_relaxed) && attention.exchange(false)) {
    listener.attend();
    target->reconsider();
    if (execution)
      stops.arm(*execution);
  }
  return interrupts > 0;
}

Stop Debugger::run() {
  kill();
  execution.reset();
  target->start();
  started = true;
  interrupts = 0;
  return proceed(std::nullopt);
}

void Debugger::kill() {
  if (!started)
    return;
  // Breakpoints that were set at this stop are not to be reported as out of every launch's reach.
  if (isStopped())
    stops.arm(*execution);
  execution.reset();
  stops.launchEnded();
  target->kill();
  started = false;
  reportIdleBreakpoints();
}

void Debugger::begin(launch::Launch &launch) {
  Execution::Options chosen{options, {}, &attention, &user, stops.senses()};
  chosen.found = [this](const findings::Finding &finding) {
    hadFinding = true;
    listener.found(finding);
  };
  try {
    Program &program = *load(launch.program).program;
    // A launch file may give a C++ kernel's plain name.
    launch.kernel = program.code().kernel(launch.kernel).name;
    chosen.probes = stops.probesFor(program, launch);
    execution = std::make_unique<Execution>(program, launch, chosen);
    item = 0;
    level = 0;
  } catch (const Error &error) {
    if (target->program()) {
      started = false;
      throw;
    }
    launchSkipped({launch.program, launch.kernel, launch.number}, error.what());
    target->finishLaunch(false);
  }
}

Stop Debugger::end(ExitStatus status) {
  started = false;
  targetStatus = status.code;
  reportIdleBreakpoints();
  std::string how = target->program() ? "The launch has finished"
                    : status.ok()     ? "The application exited normally"
                                      : "The application " + status.describe();
  return {
      .reason = Stop::Reason::Exited, .description = "[" + how + "]\n", .exitStatus = status.code};
}

void Debugger::reportIdleBreakpoints() {
  for (const Breakpoint &each : stops.breakpoints)
    if (std::optional<std::string> why = stops.whyIdle(each); why && each.enabled)
      listener.notice(fmt::format("Breakpoint {} ({}) {}: {}", each.id, each.place(),
                                  each.bindings.empty() ? "never bound" : "was never reached",
                                  *why));
}

std::optional<Stop> Debugger::advance(std::optional<Stepper> &stepper) {
  std::optional<Stop> stop;
  execution->require(stops.senses());
  stops.arm(*execution);
  Observer observer{.sites = stepper ? nullptr : &stops.sites(),
                    .loaded = stops.readObserver(*execution)};
  observer.see = [&](const Event &event) {
    bool interrupted = isInterrupted();
    Stepper::Verdict verdict = stepper ? stepper->see(event) : Stepper::Verdict::GoOn;
    bool itemEnded = verdict == Stepper::Verdict::ItemEnded;
    stop = stops.check(event, *execution, !stepper || stepper->owns(event) || itemEnded);
    if (!stop && (verdict != Stepper::Verdict::GoOn || interrupted))
      stop = Stop{.reason = interrupted ? Stop::Reason::Interrupt : Stop::Reason::Step};
    if (stop && !stop->item && stepper && stepper->owns(event) &&
        event.kind == Event::Kind::Statement)
      stop->item = item;
    if (itemEnded)
      stop->description.insert(0, "[The work-item has finished]\n");
    return stop.has_value();
  };
  if (!stepper) {
    observer.mayProbe = [this] { return stops.mayProbe(); };
    observer.probe = [this](const Event &event) { return stops.probe(event, *execution); };
  }
  attention = attention || interrupts > 0;
  execution->advance(observer);
  return stop;
}

Stop Debugger::proceed(std::optional<Stepper> stepper) {
  target->reconsider();
  for (bool announced = false;;) {
    if (execution) {
      if (std::optional<Stop> stop = advance(stepper))
        return arrive(std::move(*stop));
      stepper.reset();
      stops.launchEnded();
      // A launch file's buffers stay to be looked at; an application takes its own back.
      if (!target->program())
        execution.reset();
      target->finishLaunch(true);
    }
    Target::Progress progress = target->wait(*this);
    if (progress.ended)
      return end(*progress.ended);
    if (progress.launch) {
      begin(*progress.launch);
    } else if (isInterrupted() && interrupts > 1) {
      kill();
      return {.reason = Stop::Reason::Exited, .description = "[The application was killed]\n"};
    } else if (interrupts > 0 && !std::exchange(announced, true)) {
      listener.notice("No kernel is running in the debugger, so the next launch will stop. "
                      "Interrupt again to kill the application.");
    }
  }
}

Stop Debugger::arrive(Stop stop) {
  interrupts = 0;
  item = stop.item.value_or(execution->event().item);
  level = 0;
  stops.resynchronize(*execution);
  return stop;
}

Stop Debugger::resume(Motion motion, const Location &goal) {
  Execution &launch = stopped();
  interrupts = 0;
  if (motion == Motion::Continue)
    return proceed(std::nullopt);
  requireInstructions(motion);
  Resolution goals = motion == Motion::Advance ? resolve(goal, launch.program()) : Resolution();
  if (motion == Motion::Advance && goals.sites.empty())
    fail("{}", goals.whyNone);

  const Type *result = selectedFrame().function->returns;
  uint64_t group = launch.event().group;
  unsigned stepping = item;
  launch.keepResults(motion == Motion::Finish);
  Stop stop = proceed(Stepper(motion, launch, item, level, goals.sites));
  if (execution.get() != &launch)
    return stop;
  launch.keepResults(false);
  bool returned = motion == Motion::Finish && stop.reason == Stop::Reason::Step &&
                  item == stepping && launch.event().group == group;
  if (returned && result->size > 0 && launch.returned()) {
    stop.returned = Value::at(*result, 0, Space::Private);
    stop.returned->snapshot = launch.returned();
  }
  return stop;
}

void Debugger::requireInstructions(Motion motion) const {
  if (movesByInstructions(motion) && !execution->program().symbols().isCompiled())
    fail("{}", noInstructions);
}

bool Debugger::reopen() {
  if (!execution || execution->isRunning() || !execution->reopen())
    return false;
  started = true;
  arrive({});
  return true;
}

Stop Debugger::reverse(Motion motion) {
  bool hadEnded = reopen();
  stopped().require(stops.senses());
  if (motion == Motion::Continue)
    return arrive(continueBack(*execution, stops, hadEnded));
  requireInstructions(motion);
  selectedFrame();
  if (hadEnded || stepBack(motion, *execution, item, level))
    return arrive({.item = item});
  return {.description = "No more reverse-execution history for this work-item.\n"};
}

Stop Debugger::goToLastWrite(const std::string &expression) {
  FrameView frame(execution ? *execution : stopped(), item, level);
  Value value = evaluate(expression, frame);
  if (!value.inMemory || value.snapshot || value.swizzled)
    fail("{} is not one place in the kernel's memory", expression);
  copyBytes(value, frame, 1);
  bool hadEnded = reopen();
  std::optional<unsigned> writer =
      debug::goToLastWrite(stopped(), item, value.address, value.type->size, hadEnded);
  if (!writer && hadEnded)
    proceed(std::nullopt);
  if (!writer)
    fail("no statement of this launch has written {} so far", expression);
  return arrive({.description = fmt::format("{} was last written by work-item {}, here:\n",
                                            expression, idsOf(*writer).describe()),
                 .item = writer});
}

Stop Debugger::goToWorkItem(const std::vector<uint64_t> &globalId) {
  const launch::Launch &launch = stopped().launch();
  launch::Size3 size = execution->target().localSize();
  launch::Size3 groups = execution->target().groupCounts();
  launch::Size3 current = idsOf(item).global;
  uint64_t group = 0;
  uint64_t index = 0;
  for (size_t dimension = 3; dimension-- > 0;) {
    uint64_t id = (dimension < globalId.size() ? globalId[dimension] : current[dimension]) -
                  launch.offset[dimension];
    if (id >= launch.global[dimension])
      fail("global ids in dimension {} go from {} to {}", dimension, launch.offset[dimension],
           launch.offset[dimension] + launch.global[dimension] - 1);
    uint64_t inGroup = id % size[dimension];
    group = group * groups[dimension] + id / size[dimension];
    index = index * std::min(size[dimension], launch.global[dimension] - (id - inGroup)) + inGroup;
  }
  if (group == execution->event().group && !execution->item(index).frames.empty()) {
    select(index, 0);
    return {};
  }
  selectedFrame();
  interrupts = 0;
  bool sameLine = goToItem(*execution, group, index, Visit::of(*execution, item, level),
                           [this] { return isInterrupted(); });
  return arrive(
      {.description =
           sameLine ? "" : "That work-item does not reach this line; it is at its start.\n",
       .item = index});
}

Breakpoint &Debugger::addBreakpoint(BreakpointRequest request) {
  loadAll();
  return stops.add(std::move(request));
}

Watchpoint &Debugger::addWatchpoint(Watchpoint watchpoint) {
  watchpoint.eachLaunch = !isStopped();
  if (!watchpoint.condition.empty())
    parseExpression(watchpoint.condition, *context());
  if (isStopped())
    watchpoint.attach(*execution, item, level);
  return stops.add(std::move(watchpoint));
}

} // namespace kloupe::debug
