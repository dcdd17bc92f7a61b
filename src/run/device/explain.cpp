// Call stacks, and the findings that have a second place.
#include "device/explain.h"

namespace kloupe::engine {
namespace {

std::string describeUse(const Site &site) {
  switch (site.operation) {
  case Operation::UseInBranch:
    return "a branch depends on an uninitialized value";
  case Operation::UseInAddress:
    return "an address depends on an uninitialized value";
  case Operation::UseInDivisor:
    return "the divisor is uninitialized";
  case Operation::UseInArgument:
    return fmt::format("an argument of `{}` is uninitialized", site.builtin);
  default:
    return site.builtin.empty()
               ? "stores an uninitialized value in global memory"
               : fmt::format("`{}` stores an uninitialized value in global memory", site.builtin);
  }
}

std::string describeSide(const Site &site, const RaceAccess &access, const WorkItem &item) {
  const char *verb = access.writes ? "writes" : "reads";
  if (site.operation == Operation::AsyncCopy)
    return fmt::format("`{}` {}", site.builtin, verb);
  return fmt::format("work-item {} {}{}", item.describe(),
                     isAtomic(site.operation) ? "atomically " : "", verb);
}

} // namespace

CallStack Explainer::stackOf(uint32_t place) const {
  CallStack stack;
  do {
    stack.push_back(info.places[place].frame);
    place = info.places[place].caller;
  } while (place != 0);
  return stack;
}

void Explainer::unsetUse(Finding &finding, const Site &site, uint32_t origin) const {
  finding.message = describeUse(site);
  if (origin == 0 || origin >= info.variables.size())
    return;
  const Variable &variable = info.variables[origin];
  std::string note = fmt::format("`{}` is declared here, and was not set", variable.name);
  if (variable.kind == Variable::Kind::Result)
    note = fmt::format("`{}` can end without returning a value", variable.name);
  else if (variable.space == Space::Local)
    note = fmt::format("no work-item of the group had written this part of `{}`", variable.name);
  else if (variable.kind == Variable::Kind::Pointee)
    note =
        fmt::format("neither the host nor a kernel had written this part of `{}`", variable.name);
  finding.message += fmt::format(", from `{}`", variable.name);
  finding.related = {std::move(note), stackOf(variable.place)};
}

void Explainer::race(Finding &finding, uint32_t object, uint64_t offset, uint64_t size,
                     const RaceAccess &here, const RaceAccess &there) const {
  const Site &otherSite = info.sites[there.site];
  const WorkItem other = binding.geometry.workItem(there.group, there.item);
  finding.workItem = binding.geometry.workItem(here.group, here.item);
  const auto at = static_cast<int64_t>(offset);
  const launch::Image *image = binding.details[object].image;
  const std::string target =
      image ? fmt::format("pixel ({}, {}) of `{}`", offset % image->rowPitch() / image->pixelSize(),
                          offset / image->rowPitch() % image->height, nameOf(object))
            : spell(whole(object, at), at, size);
  const std::string second = describeSide(otherSite, there, other);
  finding.message =
      fmt::format("{} {}, and {} it", describeSide(info.sites[here.site], here, finding.workItem),
                  target, second);
  finding.related = {second + " it here", stackOf(otherSite.place), other};

  if (otherSite.operation == Operation::Read && info.sites[here.site].builtin.ends_with("cmpxchg"))
    finding.hints.emplace_back("a plain read races with an atomic; to start a compare-and-swap "
                               "loop, guess the value or take it from atomic_or(p, 0)");
  else if (here.group != there.group)
    finding.hints.emplace_back("they are in different work-groups, which no barrier orders");
  else if (otherSite.operation == Operation::AsyncCopy)
    finding.hints.emplace_back(
        "a copy needs a barrier after earlier accesses, and wait_group_events before later ones");
  else
    finding.hints.push_back(fmt::format("no barrier with CLK_{}_MEM_FENCE stands between them",
                                        image ? "IMAGE"
                                        : binding.objects[object].space == Space::Local
                                            ? "LOCAL"
                                            : "GLOBAL"));
}

void Explainer::divergence(Finding &finding, abi::ItemState state, uint64_t together,
                           uint64_t items, const WorkItem &other, abi::ItemState otherState) const {
  const Site &site = info.sites[static_cast<uint32_t>(state)];
  finding.message = fmt::format("only {} of the {} work-items of the {} reach this `{}`", together,
                                items, site.subGroup ? "sub-group" : "group", site.builtin);
  if (otherState == abi::itemFinished) {
    finding.message += fmt::format("; work-item {} has finished", other.describe());
    return;
  }
  const Site &otherSite = info.sites[static_cast<uint32_t>(otherState)];
  const bool sameSite = &otherSite == &site;
  if (sameSite)
    finding.message += " in the same iteration";
  finding.related = {fmt::format("work-item {} waits here{}", other.describe(),
                                 sameSite ? ", in another iteration of a loop around it" : ""),
                     stackOf(otherSite.place), other};
}

} // namespace kloupe::engine
