#include "layer/order.h"

#include "layer/events.h"
#include "layer/extensions.h"
#include "layer/link.h"
#include "layer/transfer_sources.h"

#include <algorithm>

namespace kloupe::layer {
namespace {

/// Of unfinished lines that one command comes after.
constexpr size_t mostLines = 256;

uint64_t commands = 0;
uint64_t excusedUpTo = 0;

bool isGated(const Command &command) {
  return !std::ranges::all_of(command.gates, [](const auto &gate) { return gate->isSet; });
}

void comeAfter(Command &command, const Point &point) {
  if (point.isDone())
    return;
  if (const auto known = std::ranges::find(command.after, point.line, &Point::line);
      known != command.after.end())
    known->number = std::max(known->number, point.number);
  else if (command.after.size() < mostLines)
    command.after.push_back(point);
  else
    command.isVague = true;
}

void comeAfter(Command &command, const std::shared_ptr<Gate> &gate) {
  if (!gate->isSet && std::ranges::find(command.gates, gate) == command.gates.end())
    command.gates.push_back(gate);
}

void comeAfter(Command &command, const Command &earlier) {
  if (earlier.place.isDone())
    return;
  comeAfter(command, earlier.place);
  for (const Point &point : earlier.after)
    comeAfter(command, point);
  for (const auto &gate : earlier.gates)
    comeAfter(command, gate);
  command.isVague |= earlier.isVague;
}

void markDone(const Point &point) {
  if (point.line)
    point.line->done = std::max(point.line->done, point.number);
}

} // namespace

bool Command::follows(const Command &earlier) const {
  return earlier.place.isDone() || std::ranges::any_of(after, [&](const Point &point) {
           return point.line == earlier.place.line && point.number >= earlier.place.number;
         });
}

bool Command::racesWith(const Command &earlier) const {
  return earlier.serial < serial && earlier.serial > excusedUpTo && !follows(earlier) && !isVague &&
         !isGated(*this) && !isGated(earlier) && !extensionsEnqueue();
}

void QueueOrder::begin(Command &command, std::span<const cl_event> waitList, bool forAll) const {
  const StateLock lock;
  command.serial = ++commands;
  if (fence)
    comeAfter(command, *fence);
  if (forAll)
    for (const CommandPointer &tip : tips)
      comeAfter(command, *tip);
  for (cl_event event : waitList) {
    const auto record = Table<EventRecord>::find(event);
    if (record && record->gate)
      comeAfter(command, record->gate);
    else if (record && record->command)
      comeAfter(command, *record->command);
    else
      command.isVague = true;
  }
}

void QueueOrder::add(const CommandPointer &command, bool holdsBack) {
  const StateLock lock;
  if (!outOfOrder) {
    const auto line = fence ? fence->place.line : std::make_shared<Line>();
    command->place = {line, ++line->last};
    fence = command;
    return;
  }
  const auto continued = std::ranges::find_if(command->after, [](const Point &point) {
    return point.line->isOpen && point.line->last == point.number;
  });
  if (continued == command->after.end())
    command->place = {std::make_shared<Line>(Line{1, 0, true}), 1};
  else
    command->place = {continued->line, ++continued->line->last};
  tips.push_back(command);
  if (holdsBack)
    fence = command;
  if (tips.size() >= tidyAt) {
    std::erase_if(tips, [](const CommandPointer &tip) { return tip->place.isDone(); });
    tidyAt = std::max(tidyAt, 2 * tips.size());
  }
}

std::vector<CommandPointer> QueueOrder::unfinished() const {
  const StateLock lock;
  std::vector<CommandPointer> found = outOfOrder ? tips : std::vector{fence};
  std::erase_if(found, [](const CommandPointer &tip) { return !tip || tip->place.isDone(); });
  return found;
}

void bindEvent(cl_event event, CommandPointer command) {
  Table<EventRecord>::add(event, {.command = std::move(command)});
}

void commandsDone(std::span<const CommandPointer> finished) {
  Breaches breaches;
  {
    const StateLock lock;
    for (const CommandPointer &command : finished) {
      if (command->isVague && (!command->place.line || !command->place.isDone()))
        excuseEarlierCommands();
      markDone(command->place);
      std::ranges::for_each(command->after, markDone);
    }
    checkFinishedTransfers(breaches);
  }
  report(std::move(breaches));
}

void eventDone(cl_event event) {
  const auto record = Table<EventRecord>::find(event);
  if (record && record->command)
    commandsDone({&record->command, 1});
  else if (!record || !record->gate)
    excuseEarlierCommands();
}

void excuseEarlierCommands() {
  const StateLock lock;
  excusedUpTo = commands;
  forgetTransferSources();
}

} // namespace kloupe::layer
