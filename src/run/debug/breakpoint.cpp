#include "debug/breakpoint.h"

#include "debug/code/listing.h"
#include "debug/expression/builtins.h"
#include "debug/expression/evaluate.h"
#include "debug/frame_view.h"
#include "debug/static_view.h"
#include "support/text.h"

#include <algorithm>
#include <charconv>

namespace kloupe::debug {
namespace {

std::optional<uint64_t> parseCount(std::string_view text) {
  text = trim(text);
  uint64_t number = 0;
  auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

bool isVisible(const std::string &name, const Site &site, Symbols &symbols) {
  // What compiled code can name depends on the launch, and what the user can on the moment.
  return symbols.isCompiled() || name.starts_with('$') || StaticView(symbols, &site).lookUp(name) ||
         symbols.types.enumerator(name) || builtinConstant(name, symbols.types);
}

/// Of a line's sites, those at which to stop: where the line starts, or, if the condition is about
/// the variable of a loop that the line declares, where each iteration starts.
std::vector<uint32_t> chooseSites(std::vector<uint32_t> sites,
                                  const std::vector<std::string> &names, const Symbols &symbols) {
  auto isIteration = [&](uint32_t index) {
    const Site &site = symbols.sites[index];
    return site.opensLoop && std::ranges::any_of(names, [&](const std::string &name) {
             const Variable *variable = symbols.functions[site.function].find(name, site.scope);
             return variable && variable->declared == site.position;
           });
  };
  bool iterations = std::ranges::any_of(sites, isIteration);
  std::erase_if(sites, [&](uint32_t site) {
    return iterations ? !isIteration(site) : !symbols.sites[site].opensLine;
  });
  return sites;
}

} // namespace

HitRule HitRule::parse(std::string_view text) {
  text = trim(text);
  HitRule rule{std::string(text.substr(0, text.find_first_not_of("<>=%")))};
  std::optional<uint64_t> count = parseCount(text.substr(rule.comparison.size()));
  constexpr std::array known{"", "=", "==", ">", ">=", "<", "<=", "%"};
  if (!count || std::ranges::count(known, rule.comparison) == 0 ||
      (rule.comparison == "%" && *count == 0))
    fail("'{}' is no hit count; write 5, >5, >=5, <5, <=5 or %5", text);
  rule.count = *count;
  return rule;
}

bool HitRule::admits(uint64_t hit) const {
  if (comparison == "%")
    return hit % count == 0;
  if (hit == count)
    return comparison.empty() || comparison.ends_with('=');
  return comparison.starts_with(hit < count ? '<' : '>');
}

std::vector<uint64_t> parseCoordinates(std::string_view text) {
  std::string_view list = trim(text);
  if (list.starts_with('(') && list.ends_with(')'))
    list = list.substr(1, list.size() - 2);
  std::vector<uint64_t> coordinates;
  for (std::string_view piece : split(list, ',')) {
    std::optional<uint64_t> number = parseCount(piece);
    if (!number || coordinates.size() == 3)
      fail("'{}' is no work-item; give its global id, such as 5 or 5,2", trim(text));
    coordinates.push_back(*number);
  }
  return coordinates;
}

bool Breakpoint::bind(Program &program) {
  Resolution found = resolve(request.location, program);
  if (found.sites.empty()) {
    if (found.cameClose || !cameClose)
      whyUnbound = found.whyNone;
    cameClose |= found.cameClose;
    return false;
  }
  Symbols &symbols = program.symbols();
  Binding binding{.program = &program, .isEntry = found.isEntry};
  std::vector<std::string> names;
  try {
    StaticView view(symbols, &symbols.sites[found.sites.front()]);
    if (!request.condition.empty())
      names = namesIn(binding.condition.emplace(parseExpression(request.condition, view)));
  } catch (const Error &error) {
    binding.conditionError = error.what();
  }
  binding.sites = found.isLine ? chooseSites(found.sites, names, symbols) : found.sites;
  std::ranges::sort(binding.sites);
  for (const std::string &name : names)
    if (std::ranges::none_of(binding.sites, [&](uint32_t site) {
          return isVisible(name, symbols.sites[site], symbols);
        }))
      binding.conditionError = fmt::format("no symbol \"{}\" at {}", name,
                                           symbols.placeOfSite(binding.sites.front()).describe());
  bindings.push_back(std::move(binding));
  return true;
}

bool Breakpoint::concerns(const Program &program, const std::string &kernelName) const {
  const Symbols &symbols = program.symbols();
  const Function *kernel = symbols.kernel(kernelName);
  auto binding = std::ranges::find(bindings, &program, &Binding::program);
  if (!enabled || !kernel || binding == bindings.end() ||
      (!request.kernel.empty() && !kernel->answersTo(request.kernel)))
    return false;
  std::vector<bool> reached = symbols.reachableFrom(*kernel);
  return std::ranges::any_of(binding->sites,
                             [&](uint32_t site) { return reached[symbols.sites[site].function]; });
}

const Breakpoint::Binding *Breakpoint::bindingFor(const Program &program,
                                                  const launch::Launch &launch) const {
  auto binding = std::ranges::find(bindings, &program, &Binding::program);
  bool applies = enabled && binding != bindings.end() &&
                 (!request.launch || *request.launch == std::max<uint64_t>(launch.number, 1)) &&
                 (request.kernel.empty() ||
                  program.symbols().kernel(launch.kernel)->answersTo(request.kernel));
  return applies ? &*binding : nullptr;
}

Breakpoint::Outcome Breakpoint::test(const Event &event, Execution &execution) const {
  const Binding *binding = bindingFor(execution.program(), execution.launch());
  if (!binding || event.kind != Event::Kind::Statement ||
      !std::ranges::binary_search(binding->sites, event.site) ||
      (binding->isEntry && !event.isFirst))
    return {};
  // A wave with no active lane still runs its scalar instructions.
  const bool isAnyActive = execution.target().isActive(event.item);
  Outcome outcome;
  for (unsigned item : execution.companionsOf(event.item)) {
    if (isAnyActive && !execution.target().isActive(item))
      continue;
    if (Verdict verdict = test(*binding, item, execution); verdict != Verdict::No)
      outcome = {verdict, item};
    if (outcome.verdict == Verdict::Yes)
      break;
  }
  return outcome;
}

Breakpoint::Verdict Breakpoint::test(const Binding &binding, unsigned item,
                                     Execution &execution) const {
  if (!request.workItem.empty()) {
    findings::WorkItem ids = execution.target().workItem(execution.event().group, item);
    if (!std::equal(request.workItem.begin(), request.workItem.end(), ids.global.begin()))
      return Verdict::No;
  }
  if (!binding.conditionError.empty())
    fail("{}", binding.conditionError);
  if (!binding.condition)
    return Verdict::Yes;
  FrameView view(execution, item);
  std::optional<bool> truth = holds(*binding.condition, view);
  return !truth ? Verdict::Unset : *truth ? Verdict::Yes : Verdict::No;
}

std::string Breakpoint::place() const {
  if (bindings.empty() || (request.location.line == 0 && request.location.function.empty() &&
                           !request.location.address))
    return request.location.describe();
  return describeSite(bindings.front().program->symbols(), bindings.front().sites.front());
}

SourcePlace Breakpoint::boundPlace() const {
  if (bindings.empty())
    return {};
  return bindings.front().program->symbols().placeOfSite(bindings.front().sites.front());
}

} // namespace kloupe::debug
