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
  Value value = Value::at(type, 0, Space::Private);
  value.snapshot = std::make_shared<Snapshot>(copy);
  return formatOrError(value, context);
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
  if (value.inMemory && !value.snapshot) {
    watched.place = value;
    // A cast can name the wrong space; the allocation cannot.
    std::optional<engine::NamedObject> allocation = execution.target().allocationOf(value.address);
    if (allocation && allocation->space != engine::Space::Private)
      watched.lifetime = allocation->space == engine::Space::Local ? Space::Local : Space::Global;
  }
  if (watched.lifetime == Space::Private && !view.frame())
    fail("the work-item is not running");
  watched.group = execution.event().moment.group;
  watched.item = item;
  watched.depth = execution.item(item).frames.size() - level;
  watched.enteredAfter = view.frame() ? view.frame()->enteredAfter : 0;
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
  return subject->group == execution.event().moment.group &&
         (subject->lifetime == Space::Local ||
          (frames.size() >= subject->depth &&
           frames[subject->depth - 1].enteredAfter == subject->enteredAfter));
}

bool Watchpoint::hasEnded(const Execution &execution) const {
  return subject && !exists(execution) &&
         execution.event().moment > Moment{subject->group, subject->enteredAfter};
}

std::optional<Watchpoint::Change> Watchpoint::look(Execution &execution) {
  if (!enabled || !exists(execution)) {
    last.reset();
    return std::nullopt;
  }
  FrameView view(execution, subject->item,
                 execution.item(subject->item).frames.size() - subject->depth);
  try {
    Value value = subject->place ? *subject->place : evaluate(subject->expression, view);
    std::optional<Snapshot> before = std::exchange(last, setBitsOf(value, view));
    if (!before || (before->bytes == last->bytes && before->unset == last->unset))
      return std::nullopt;
    return Change{show(*value.type, *before, view), show(*value.type, *last, view)};
  } catch (const Error &) {
    return std::nullopt; // The expression's variables are out of scope on this line.
  }
}

} // namespace kloupe::debug
