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
  return fmt::format("{} {}{}", item.name(), isAtomic(site.operation) ? "atomically " : "", verb);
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
  origin &= ~computedOrigin;
  if (origin == 0 || origin >= info.variables.size())
    return;
  const Variable &variable = info.variables[origin];
  std::string note = fmt::format("`{}` is declared here, and was not set", variable.name);
  if (variable.kind == Variable::Kind::Result)
    note = fmt::format("`{}` can end without returning a value", variable.name);
  else if (variable.kind == Variable::Kind::Absent)
    note = fmt::format("this `{}` reads a lane that is outside its mask, or has exited",
                       variable.name);
  else if (variable.kind == Variable::Kind::Undefined)
    note = variable.name;
  else if (variable.space == Space::Local)
    note = fmt::format("no {} had written this part of `{}`",
                       binding.geometry.terms == findings::Terms::Cuda ? "thread of the block"
                                                                       : "work-item of the group",
                       variable.name);
  else if (variable.kind == Variable::Kind::Pointee)
    note =
        fmt::format("neither the host nor a kernel had written this part of `{}`", variable.name);
  finding.message += fmt::format(", from `{}`", variable.name);
  finding.related = {std::move(note), stackOf(variable.place)};
  for (const abi::Object &object : binding.objects)
    if (object.variable == origin && object.space == Space::Global)
      finding.memoryAddress = object.address;
}

void Explainer::race(Finding &finding, const abi::Object &object, const Race &race) const {
  const RaceAccess &here = race.first;
  const RaceAccess &there = race.second;
  const uint64_t offset = race.offset;
  const Site &otherSite = info.sites[there.site];
  const WorkItem other = binding.geometry.workItem(there.group, there.item);
  finding.workItem = binding.geometry.workItem(here.group, here.item);
  const auto at = static_cast<int64_t>(offset);
  const launch::Image *image = object.detail->image;
  const std::string target =
      image ? fmt::format("pixel ({}, {}) of `{}`", offset % image->rowPitch() / image->pixelSize(),
                          offset / image->rowPitch() % image->height, nameOf(object))
            : spell(whole(object, at), at, race.size);
  const std::string second = describeSide(otherSite, there, other);
  finding.message =
      fmt::format("{} {}, and {} it", describeSide(info.sites[here.site], here, finding.workItem),
                  target, second);
  finding.related = {second + " it here", stackOf(otherSite.place), other};
  finding.memoryAddress = object.address + offset;
  hintAtRace(finding, object, race);
}

void Explainer::hintAtRace(Finding &finding, const abi::Object &object, const Race &race) const {
  const Site &site = info.sites[race.first.site];
  const Site &otherSite = info.sites[race.second.site];
  const bool isCuda = binding.geometry.terms == findings::Terms::Cuda;
  const char *flag = object.fence == fence::image   ? "CLK_IMAGE_MEM_FENCE"
                     : object.fence == fence::local ? "CLK_LOCAL_MEM_FENCE"
                                                    : "CLK_GLOBAL_MEM_FENCE";
  std::string hint;
  if (otherSite.operation == Operation::Read && site.compares) {
    hint = "this is likely harmless, if the read only starts a compare-and-swap loop; but a plain "
           "read races with an atomic, so guess the value or take it from ";
    hint += isCuda ? "atomicOr(p, 0)" : "atomic_or(p, 0)";
  } else if (isAtomic(site.operation) && isAtomic(otherSite.operation)) {
    hint = "both are atomic, but the scope of one leaves the other out";
  } else if (race.first.group != race.second.group) {
    hint = fmt::format("they are in different {}, which no barrier orders",
                       isCuda ? "blocks" : "work-groups");
  } else if (otherSite.operation == Operation::AsyncCopy) {
    hint = "a copy needs a barrier after earlier accesses, and wait_group_events before later ones";
  } else if (race.barrier) {
    finding.cause = info.places[race.barrier->place].frame;
    hint = fmt::format("the barrier between them, at {}:{}, lacks {}", finding.cause->file,
                       finding.cause->line, flag);
  } else if (isCuda) {
    hint = race.first.item / 32 == race.second.item / 32
               ? "they are in one warp, whose threads need not run in step; no __syncwarp() or "
                 "__syncthreads() stands between them"
               : "no __syncthreads() stands between them";
  } else {
    hint = info.lanes > 1 ? "no barrier stands between them"
                          : fmt::format("no barrier with {} stands between them", flag);
  }
  finding.hints.push_back(std::move(hint));
}

void Explainer::divergence(Finding &finding, abi::ItemState state, uint64_t together,
                           uint64_t items, const WorkItem &other, abi::ItemState otherState) const {
  const Site &site = info.sites[static_cast<uint32_t>(state)];
  const char *whom = other.terms == findings::Terms::Cuda ? "threads of the block"
                     : info.lanes > 1                     ? "waves of the group"
                     : site.party == Party::Group         ? "work-items of the group"
                                                          : "work-items of the sub-group";
  finding.message =
      fmt::format("only {} of the {} {} reach this `{}`", together, items, whom, site.builtin);
  if (otherState == abi::itemFinished) {
    finding.message += fmt::format("; {} has finished", other.name());
    return;
  }
  const Site &otherSite = info.sites[static_cast<uint32_t>(otherState)];
  const bool sameSite = &otherSite == &site;
  if (sameSite)
    finding.message += " in the same iteration";
  finding.related = {fmt::format("{} waits here{}", other.name(),
                                 sameSite ? ", in another iteration of a loop around it" : ""),
                     stackOf(otherSite.place), other};
}

} // namespace kloupe::engine
