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

bool Finding::sameSite(const Finding &other) const {
  const Frame &here = stack.front();
  const Frame &there = other.stack.front();
  return kind == other.kind && here.line == there.line && here.column == there.column &&
         here.file == there.file && kernel == other.kernel;
}

} // namespace kloupe::findings
