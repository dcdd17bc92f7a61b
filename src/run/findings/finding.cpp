#include "findings/finding.h"

#include <fmt/core.h>

namespace kloupe::findings {
namespace {

struct KindText {
  std::string_view name;
  std::string_view summary;
};

// In the order of FindingKind.
constexpr KindText kinds[] = {
    {"out-of-bounds-read", "A read outside a buffer, variable, member array or image."},
    {"out-of-bounds-write", "A write outside a buffer, variable, member array or image."},
    {"null-access", "An access through a pointer that is null or points into no object."},
    {"misaligned", "An access at an address that is no multiple of its type's alignment."},
    {"read-only-write", "A write to constant memory, or to a buffer that was created read-only."},
    {"write-only-read", "A read of a buffer that was created write-only."},
    {"division-by-zero", "An integer division or remainder with a zero divisor."},
    {"barrier-divergence", "A barrier or collective that only some work-items of a group reach."},
    {"missing-wait", "An asynchronous copy that the kernel never waits for."},
    {"runaway-recursion", "Calls that nest deeper than the engine's limit."},
    {"data-race", "Two unordered accesses by different work-items, one of them a write."},
    {"uninitialized", "A use of a value that was never set."},
    {"use-after-free", "An access to freed memory, or to a variable whose function has returned."},
    {"assertion", "An assertion in the kernel that does not hold."},
    {"deadlock", "Work-items that wait for something which can no longer happen."},
    {"invalid-free", "Freeing memory twice, or what was never allocated."},
    {"wrong-direction", "A copy whose direction does not fit its pointers."},
    {"unchecked-error", "A call failed, and the program never looked at its error."},
    {"leak", "An object or allocation that was never released."},
    {"released-object", "A use of an object that the host has released."},
    {"wrong-object", "An argument that is not the kind of object which the call takes."},
    {"mapped-buffer", "A kernel uses a buffer that the host has mapped."},
    {"constant-limit", "Constant arguments past the device's limit."},
    {"image-read-and-written", "One image that a kernel both reads and writes."},
    {"unordered-commands", "Commands that share memory, with nothing to order them."},
    {"transfer-source-changed", "Host memory that changed under a non-blocking transfer."},
    {"program-not-built", "A launch of a program that was not built for the device."},
    {"driver-mismatch", "A launch whose outputs differ from the driver's."},
    {"hazard", "Two instructions that need more wait states between them."},
    {"undeclared-register", "A register past the count that the kernel declares."},
    {"illegal-instruction", "Code that the GPU cannot run."},
    {"invalid-argument", "A builtin is given what its result is not defined for."},
    {"fast-math", "A NaN or an infinity, where the build options promise none."},
    {"nan", "An operation that makes a NaN of numbers."},
};

} // namespace

std::string_view nameOf(FindingKind kind) { return kinds[static_cast<size_t>(kind)].name; }

std::string_view summaryOf(FindingKind kind) { return kinds[static_cast<size_t>(kind)].summary; }

std::vector<FindingKind> allFindingKinds() {
  std::vector<FindingKind> all;
  for (size_t index = 0; index < std::size(kinds); ++index)
    all.push_back(static_cast<FindingKind>(index));
  return all;
}

std::string WorkItem::describe() const {
  if (dimensions == 1)
    return fmt::format("{}", global[0]);
  if (dimensions == 2)
    return fmt::format("({}, {})", global[0], global[1]);
  return fmt::format("({}, {}, {})", global[0], global[1], global[2]);
}

std::string WorkItem::name() const {
  if (terms == Terms::OpenCl)
    return "work-item " + describe();
  return fmt::format("thread {} of block {}",
                     WorkItem{.global = local, .dimensions = dimensions}.describe(),
                     WorkItem{.global = group, .dimensions = dimensions}.describe());
}

bool Frame::isAt(const Frame &other) const {
  return line == other.line && column == other.column && file == other.file &&
         (line != 0 || address == other.address);
}

bool Finding::sameSite(const Finding &other) const {
  return kind == other.kind && kernel == other.kernel &&
         (stack.front().isAt(other.stack.front()) ||
          (cause && other.cause && cause->isAt(*other.cause)));
}

} // namespace kloupe::findings
