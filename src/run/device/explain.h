// Puts what went wrong into the words of the source: variables, subscripts and members.
#pragma once

#include "device/binding.h"
#include "device/races/races.h"

namespace kloupe::engine {

struct BadAccess {
  const abi::Object &object;
  int64_t offset = 0;
  uint64_t size = 0;
  bool writes = false;
  bool isRetired = false;
  /// The array inside the object that the access left, if it left one.
  int64_t windowStart = 0;
  uint64_t windowSize = UINT64_MAX;

  bool leftWindow() const { return windowSize != UINT64_MAX; }
};

class Explainer {
public:
  explicit Explainer(const Binding &launch) : binding(launch), info(launch.kernel.info) {}

  CallStack stackOf(uint32_t place) const;
  /// As the source has it, or a description if it has none.
  std::string nameOf(const abi::Object &object) const;
  /// The innermost element or member that holds this byte.
  std::string spellElement(const abi::Object &object, uint64_t offset) const;
  FindingKind kindOf(const BadAccess &access) const;

  // Each fills in the message, the hints and the related place.
  void badAccess(Finding &finding, const Site &site, const BadAccess &access) const;
  /// A read of a write-only buffer, or a write to a read-only one.
  void againstAccess(Finding &finding, const Site &site, const abi::Object &object, uint64_t offset,
                     uint64_t size) const;
  void unsetUse(Finding &finding, const Site &site, uint32_t origin) const;
  /// The finding is at the race's first access.
  void race(Finding &finding, const abi::Object &object, const Race &race) const;
  void divergence(Finding &finding, abi::ItemState state, uint64_t together, uint64_t items,
                  const WorkItem &other, abi::ItemState otherState) const;

private:
  /// A part of an object, with the expression for it.
  struct Part {
    std::string path;
    uint32_t type = 0; ///< Of one element, for the whole of a buffer.
    int64_t start = 0;
    uint64_t size = 0;
    bool isBuffer = false;
  };

  Part whole(const abi::Object &object, int64_t offset) const;
  uint32_t elementOf(const Part &part) const;
  std::optional<Part> child(const Part &part, int64_t offset) const;
  /// The smallest part that holds the bytes; with `arraysOnly`, the array that is just those bytes.
  Part narrowest(Part part, int64_t offset, uint64_t size, bool arraysOnly = false) const;
  std::string spell(const Part &within, int64_t offset, uint64_t size) const;
  std::string contents(const Part &part) const;
  void outOfBounds(Finding &finding, const std::string &verb, const BadAccess &access) const;
  void hintAtRace(Finding &finding, const abi::Object &object, const Race &race) const;
  void hintAtLayout(Finding &finding, const Part &buffer, const BadAccess &access) const;

  const Binding &binding;
  const KernelInfo &info;
};

} // namespace kloupe::engine
