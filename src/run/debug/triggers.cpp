#include "debug/triggers.h"

#include "debug/code/listing.h"
#include "support/text.h"

#include <algorithm>
#include <set>

namespace kloupe::debug {

namespace {

/// Without `item`, whoever made the event.
std::string describeActor(const Execution &execution, const Event &event,
                          std::optional<unsigned> item) {
  bool isWave = !item && execution.target().lanes() > 1;
  return fmt::format(
      "{}work-item {}", isWave ? "the wave of " : "",
      execution.target().workItem(event.group, item.value_or(event.item)).describe());
}

} // namespace

void Triggers::bindAll(Breakpoint &breakpoint) {
  breakpoint.bindings.clear();
  for (Program *program : programs)
    breakpoint.bind(*program);
  auto isWrong = [](const Breakpoint::Binding &binding) { return !binding.conditionError.empty(); };
  if (!breakpoint.bindings.empty() && std::ranges::all_of(breakpoint.bindings, isWrong))
    fail("{}", breakpoint.bindings.front().conditionError);
}

Breakpoint &Triggers::add(BreakpointRequest request) {
  Breakpoint breakpoint(nextId, std::move(request));
  bindAll(breakpoint);
  ++nextId;
  return breakpoints.emplace_back(std::move(breakpoint));
}

Watchpoint &Triggers::add(Watchpoint watchpoint) {
  watchpoint.id = nextId++;
  return watchpoints.emplace_back(std::move(watchpoint));
}

Breakpoint &Triggers::breakpoint(int id) {
  auto found = std::ranges::find(breakpoints, id, &Breakpoint::id);
  if (found == breakpoints.end())
    fail("there is no breakpoint {}", id);
  return *found;
}

void Triggers::remove(int id) {
  auto isIt = [&](const auto &trigger) { return trigger.id == id; };
  if (breakpoints.remove_if(isIt) + watchpoints.remove_if(isIt) == 0)
    fail("there is no breakpoint {}", id);
}

void Triggers::enable(int id, bool on) {
  auto watchpoint = std::ranges::find(watchpoints, id, &Watchpoint::id);
  (watchpoint != watchpoints.end() ? watchpoint->enabled : breakpoint(id).enabled) = on;
}

void Triggers::setCondition(int id, const std::string &condition) {
  if (auto watchpoint = std::ranges::find(watchpoints, id, &Watchpoint::id);
      watchpoint != watchpoints.end()) {
    watchpoint->condition = condition;
    return;
  }
  Breakpoint changed = breakpoint(id);
  changed.request.condition = condition;
  bindAll(changed);
  breakpoint(id) = std::move(changed);
}

std::vector<int> Triggers::numbers() const {
  std::set<int> ids;
  for (const Breakpoint &each : breakpoints)
    ids.insert(each.id);
  for (const Watchpoint &each : watchpoints)
    ids.insert(each.id);
  return {ids.begin(), ids.end()};
}

void Triggers::programLoaded(Program &program) {
  programs.push_back(&program);
  for (Breakpoint &each : breakpoints)
    if (each.bind(program) && each.bindings.size() == 1)
      listener.bound(each);
}

bool Triggers::any() const {
  return checksEveryLaunch || stopsAtNonFinite ||
         std::ranges::any_of(breakpoints, &Breakpoint::enabled) ||
         std::ranges::any_of(watchpoints, &Watchpoint::enabled);
}

std::optional<uint64_t> Triggers::nextWanted(const Program &program, const std::string &kernel,
                                             uint64_t first) const {
  if (checksEveryLaunch || stopsAtNonFinite ||
      std::ranges::any_of(watchpoints, &Watchpoint::enabled))
    return first;
  std::optional<uint64_t> next;
  for (const Breakpoint &each : breakpoints)
    if (uint64_t number = each.request.launch.value_or(first);
        number >= first && each.concerns(program, kernel))
      next = std::min(next.value_or(number), number);
  return next;
}

std::optional<std::string> Triggers::whyIdle(const Breakpoint &idle) const {
  if (idle.wasArmed)
    return std::nullopt;
  if (programs.empty())
    return "no program with source has been built";
  if (!idle.bindings.empty())
    return fmt::format("no launch{}{} could reach it",
                       idle.request.launch ? fmt::format(" numbered {}", *idle.request.launch) : "",
                       idle.request.kernel.empty() ? "" : " of " + idle.request.kernel);
  std::set<std::string> files;
  for (const Program *program : programs)
    for (const Site &site : program->symbols().sites)
      files.insert(program->symbols().files[site.position.file].name);
  if (idle.whyUnbound.starts_with("no code") && !files.empty())
    return fmt::format("{}; there is code from {}", idle.whyUnbound,
                       join(std::vector(files.begin(), files.end()), ", "));
  return idle.whyUnbound;
}

Probes Triggers::probesFor(const Program &program, const launch::Launch &launch) const {
  Probes probes;
  for (const Breakpoint &each : breakpoints) {
    const Breakpoint::Binding *binding = each.bindingFor(program, launch);
    if (!binding)
      continue;
    // A wrong condition stops at once.
    Probe probe{.workItem = each.request.workItem};
    if (binding->conditionError.empty()) {
      probe.text = each.request.condition;
      probe.condition = binding->condition;
    }
    for (uint32_t site : binding->sites) {
      probe.site = site;
      probes.insert(probe);
    }
  }
  return probes;
}

bool Triggers::probe(const Event &event, Execution &execution) const {
  try {
    return std::ranges::any_of(breakpoints, [&](const Breakpoint &each) {
      Breakpoint::Verdict verdict = each.test(event, execution).verdict;
      return verdict == Breakpoint::Verdict::Yes ||
             (verdict == Breakpoint::Verdict::Unset && !each.reportedUnset);
    });
  } catch (const Error &) {
    return true;
  }
}

void Triggers::arm(Execution &execution) {
  bool watching = std::ranges::any_of(watchpoints, &Watchpoint::enabled);
  probesSuffice =
      !watching &&
      std::ranges::includes(execution.probes(), probesFor(execution.program(), execution.launch()),
                            std::less<>());
  armedSites.assign(execution.program().symbols().sites.size(), watching);
  for (Breakpoint &each : breakpoints) {
    if (const Breakpoint::Binding *binding =
            each.bindingFor(execution.program(), execution.launch())) {
      each.wasArmed |= each.concerns(execution.program(), execution.launch().kernel);
      for (uint32_t site : binding->sites)
        armedSites[site] = 1;
    }
  }
}

Execution::Senses Triggers::senses() const {
  return {stopsAtNonFinite, std::ranges::any_of(watchpoints, [](const Watchpoint &each) {
            return each.enabled && each.kind != Watchpoint::Kind::Change;
          })};
}

std::function<void(engine::Pointer, uint64_t)> Triggers::readObserver(const Execution &execution) {
  if (!senses().reads)
    return nullptr;
  return [this, &execution](engine::Pointer at, uint64_t size) {
    for (Watchpoint &each : watchpoints)
      each.noteRead(execution, at, size);
  };
}

void Triggers::launchEnded() {
  launchIsNew = true;
  watchpoints.remove_if([&](Watchpoint &each) {
    each.detach();
    if (!each.eachLaunch)
      listener.notice(
          fmt::format("Watchpoint {} is deleted, since its launch has ended.", each.id));
    return !each.eachLaunch;
  });
}

void Triggers::resynchronize(Execution &execution) {
  previous = execution.event();
  for (Watchpoint &each : watchpoints) {
    each.forget();
    each.look(execution);
  }
}

std::optional<Stop> Triggers::checkBreakpoints(const Event &event, Execution &execution,
                                               bool mayStop) {
  std::optional<Stop> stop;
  for (Breakpoint &each : breakpoints) {
    if (!mayStop && !each.request.log)
      continue;
    std::string failure;
    Breakpoint::Outcome outcome{Breakpoint::Verdict::Yes, event.item};
    try {
      outcome = each.test(event, execution);
    } catch (const Error &error) {
      failure = fmt::format("Error in the condition of breakpoint {}: {}\n", each.id, error.what());
    }
    if (outcome.verdict == Breakpoint::Verdict::Unset && !std::exchange(each.reportedUnset, true))
      listener.notice(fmt::format(
          "The condition of breakpoint {} uses an unset value; where it does, it counts as false.",
          each.id));
    if (outcome.verdict != Breakpoint::Verdict::Yes ||
        (!each.request.hits.admits(++each.hits) && failure.empty()))
      continue;
    if (each.request.log && failure.empty()) {
      FrameView view(execution, outcome.item);
      listener.output(each.request.log->render(view));
      continue;
    }
    if (!stop)
      stop = Stop{.reason = Stop::Reason::Breakpoint,
                  .temporary = each.request.temporary,
                  .item = outcome.item};
    stop->breakpoints.push_back(each.id);
    stop->description += failure;
  }
  if (stop)
    breakpoints.remove_if([&](const Breakpoint &each) {
      return each.request.temporary && std::ranges::count(stop->breakpoints, each.id) != 0;
    });
  return stop;
}

std::optional<Stop> Triggers::checkWatchpoints(Execution &execution, bool backwards) {
  std::optional<Stop> stop;
  for (Watchpoint &each : watchpoints) {
    std::optional<Watchpoint::Change> change = each.look(execution);
    if (!change)
      continue;
    std::string failure;
    try {
      if (!each.admits(execution, previous.item))
        continue;
    } catch (const Error &error) {
      failure = fmt::format("Error in the condition of watchpoint {}: {}\n", each.id, error.what());
    }
    each.hits += !backwards;
    if (!stop)
      stop = Stop{.reason = Stop::Reason::Watchpoint, .item = change->lane};
    stop->breakpoints.push_back(each.id);
    stop->description += fmt::format("{}{} {}: {}\n\n", failure, each.title(), each.id, each.text);
    if (change->after)
      stop->description += fmt::format("Old value = {}\nNew value = {}\nWritten",
                                       backwards ? *change->after : change->before,
                                       backwards ? change->before : *change->after);
    else
      stop->description += fmt::format("Value = {}\nRead", change->before);
    stop->description +=
        fmt::format(" by {} at {}\n", describeActor(execution, previous, change->actor),
                    describeSite(execution.program().symbols(), previous.site));
  }
  return stop;
}

std::optional<Stop> Triggers::checkFault(const Event &event, const Execution &execution) const {
  if (event.kind == Event::Kind::Finding && event.isFirst && stopsAtFindings)
    return Stop{.reason = Stop::Reason::Finding, .finding = execution.findings()[event.finding]};
  if (event.kind == Event::Kind::NonFinite && event.isFirst && stopsAtNonFinite)
    return Stop{.reason = Stop::Reason::NonFinite,
                .description =
                    fmt::format("This line has just computed {}.\n",
                                event.result == NonFinite::Nan ? "a NaN" : "an infinity")};
  return std::nullopt;
}

std::optional<Stop> Triggers::check(const Event &event, Execution &execution,
                                    bool breakpointsStop) {
  if (event.kind != Event::Kind::Statement)
    return checkFault(event, execution);
  if (std::exchange(launchIsNew, false))
    for (Watchpoint &each : watchpoints)
      if (!each.isAttached())
        each.tryAttach(execution);
  std::optional<Stop> changed = checkWatchpoints(execution, false);
  watchpoints.remove_if([&](const Watchpoint &each) {
    bool gone = !each.eachLaunch && each.hasEnded(execution);
    if (gone)
      listener.notice(
          fmt::format("Watchpoint {} is deleted, since {} no longer exists.", each.id, each.text));
    return gone;
  });
  previous = event;
  std::optional<Stop> hit = checkBreakpoints(event, execution, breakpointsStop);
  if (changed && hit) {
    hit->description = changed->description + hit->description;
    hit->breakpoints.insert(hit->breakpoints.end(), changed->breakpoints.begin(),
                            changed->breakpoints.end());
  }
  return hit ? hit : changed;
}

std::optional<Stop> Triggers::peek(const Event &event, Execution &execution, bool past) {
  if (event.kind != Event::Kind::Statement)
    return past ? checkFault(event, execution) : std::nullopt;
  std::optional<Stop> changed = checkWatchpoints(execution, true);
  previous = event;
  for (const Breakpoint &each : breakpoints) {
    Breakpoint::Outcome outcome{Breakpoint::Verdict::Yes, event.item};
    try {
      if (!past || each.request.log ||
          (outcome = each.test(event, execution)).verdict != Breakpoint::Verdict::Yes)
        continue;
    } catch (const Error &) {
      // It stops, as it does going forward.
    }
    return Stop{.reason = Stop::Reason::Breakpoint, .breakpoints = {each.id}, .item = outcome.item};
  }
  return changed;
}

} // namespace kloupe::debug
