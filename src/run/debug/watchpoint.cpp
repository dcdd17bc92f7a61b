#include "debug/watchpoint.h"

#include "debug/expression/evaluate.h"
#include "debug/expression/format.h"

namespace kloupe::debug {
namespace {

/// Each statement compares this much.
constexpr uint64_t largestWatched = 4096;

Snapshot setBitsOf(const Value &value, Context &context) {
  Snapshot copy = copyBytes(value, context);
  for (size_t at = 0; at < copy.bytes.size(); ++at)
    copy.bytes[at] &= ~copy.unset[at];
  return copy;
}

std::string show(const Type &type, const Snapshot &copy, Context &context) {
  return formatOrError(Value::of(type, copy.bytes, copy.unset), context);
}

} // namespace

void Watchpoint::attach(Execution &execution, unsigned item, size_t level) {
  FrameView view(execution, item, level);
  Subject watched{parseExpression(text, view)};
  Value value = evaluate(watched.expression, view);
  if (value.type->size > largestWatched)
    fail("a watchpoint covers at most {} bytes, and {} has {}", largestWatched, text,
         value.type->size);
  if (namesIn(watched.expression).empty() && !value.inMemory)
    fail("{} never changes", text);
  if (value.inMemory && !value.snapshot && !value.wanders) {
    watched.place = value;
    // A cast can name the wrong space; the allocation cannot.
    std::optional<engine::NamedObject> allocation = execution.target().allocationOf(value.address);
    if (allocation && allocation->space != engine::Space::Private)
      watched.lifetime = allocation->space == engine::Space::Local ? Space::Local : Space::Global;
  }
  if (kind != Kind::Change &&
      (!watched.place || value.address >= engine::DebugTarget::registerWindow))
    fail("reads can only be watched in memory, and {} is not there", text);
  if (watched.lifetime == Space::Private && !view.frame())
    fail("the work-item is not running");
  watched.group = execution.event().group;
  watched.item = item;
  watched.depth = execution.item(item).frames.size() - level;
  const std::vector<Frame> &frames = execution.item(item).frames;
  // A register outlasts the inlined calls that come and go around it.
  while (watched.place && view.frame() && frames[watched.depth - 1].isInlined)
    --watched.depth;
  watched.enteredAfter = view.frame() ? frames[watched.depth - 1].enteredAfter : 0;
  watched.start = {execution.event().moment.epoch, watched.enteredAfter};
  last = setBitsOf(value, view);
  subject = std::move(watched);
}

void Watchpoint::tryAttach(Execution &execution) {
  try {
    attach(execution, execution.event().item, 0);
  } catch (const Error &) {
    detach();
  }
}

bool Watchpoint::exists(const Execution &execution) const {
  if (!subject || subject->lifetime == Space::Global)
    return subject.has_value();
  const std::vector<Frame> &frames = execution.item(subject->item).frames;
  return subject->group == execution.event().group &&
         (subject->lifetime == Space::Local ||
          (frames.size() >= subject->depth &&
           frames[subject->depth - 1].enteredAfter == subject->enteredAfter));
}

bool Watchpoint::hasEnded(const Execution &execution) const {
  return subject && !exists(execution) && !isWaiting(execution) &&
         execution.event().moment > subject->start;
}

bool Watchpoint::isWaiting(const Execution &execution) const {
  return subject && subject->lifetime != Space::Global &&
         subject->group != execution.event().group && execution.isResident(subject->group);
}

void Watchpoint::noteRead(const Execution &execution, engine::Pointer at, uint64_t size) {
  const engine::DebugTarget &target = execution.target();
  if (kind == Kind::Change || !subject || !subject->place)
    return;
  const Value &place = *subject->place;
  if (at < place.address + place.type->size && place.address < at + size &&
      (subject->lifetime == Space::Global || target.currentGroup() == subject->group) &&
      (subject->lifetime != Space::Private || target.currentItem() == subject->item))
    reader = target.currentItem();
}

bool Watchpoint::admits(Execution &execution, unsigned item) const {
  if (condition.empty())
    return true;
  bool isOwn = subject && subject->lifetime == Space::Private;
  FrameView view(execution, isOwn ? subject->item : item,
                 isOwn ? execution.item(subject->item).frames.size() - subject->depth : 0);
  return holds(parseExpression(condition, view), view).value_or(false);
}

std::string_view Watchpoint::title() const {
  return kind == Kind::Change ? "Watchpoint"
         : kind == Kind::Read ? "Read watchpoint"
                              : "Access watchpoint";
}

std::optional<Watchpoint::Change> Watchpoint::look(Execution &execution) {
  std::optional<unsigned> readBy = std::exchange(reader, std::nullopt);
  if (enabled && isWaiting(execution))
    return std::nullopt;
  if (!enabled || !exists(execution)) {
    last.reset();
    return std::nullopt;
  }
  FrameView view(execution, subject->item,
                 execution.item(subject->item).frames.size() - subject->depth);
  try {
    Value value = subject->place ? *subject->place : evaluate(subject->expression, view);
    if (value.type == &view.types().absent())
      return std::nullopt;
    std::optional<Snapshot> before = std::exchange(last, setBitsOf(value, view));
    if (before && kind != Kind::Read &&
        (before->bytes != last->bytes || before->unset != last->unset))
      return Change{.before = show(*value.type, *before, view),
                    .after = show(*value.type, *last, view),
                    .lane = subject->lifetime == Space::Private && execution.target().lanes() > 1
                                ? std::optional(subject->item)
                                : std::nullopt};
    if (before && readBy)
      return Change{show(*value.type, *before, view), std::nullopt, readBy};
    return std::nullopt;
  } catch (const Error &) {
    return std::nullopt; // The expression's variables are out of scope on this line.
  }
}

} // namespace kloupe::debug
