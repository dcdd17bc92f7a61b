// What compiled kernels and the runtime share. Generated code reaches these fields by offsetof.
//
// A kernel's pointer is a device address. Code that knows which object a pointer came from checks
// it against that object. Any other address is looked up, and belongs to the object nearest to it.
#pragma once

#include "kernel/signature.h"

#include <atomic>
#include <cstdint>

namespace kloupe::engine {

class Group;
struct ObjectDetail;
struct RaceShadow;

namespace abi {

constexpr uint32_t maxObjects = 1U << 19;

/// A buffer, image or variable. Object 0 is empty and stands for null and for wild pointers.
struct Object {
  uint64_t address = 0; ///< The kernel's pointer to the first byte.
  uint64_t size = 0;
  uint64_t writableSize = 0; ///< Zero if it is read-only.
  uint8_t *data = nullptr;
  uint8_t *unset = nullptr; ///< A set bit for each bit of `data` that has no value.
  uint8_t *origins =
      nullptr; ///< For each four bytes, the variable that unset bits came from, or 0.
  /// All ones for a private variable, whose three arrays are those of the first work-item.
  uint64_t frameMask = 0;
  uint64_t argumentOffset = 0; ///< Where the kernel argument points.
  RaceShadow *races = nullptr; ///< Null if no race is possible.
  uint64_t raceOffset = 0;     ///< Of a sub-buffer in its parent.
  /// Not zero once the object has been freed, or its function has returned. Like `data`, it is that
  /// of the first work-item for a private variable.
  const uint8_t *retired = nullptr;
  const ObjectDetail *detail = nullptr;
  // For the quick form's race check.
  uint32_t *writeTags = nullptr;
  uint32_t *readTags = nullptr;
  uint32_t *taggedPages = nullptr;
  uint8_t *claims = nullptr;
  uint32_t variable = 0;
  uint32_t fence = 0; ///< The flag of a barrier that orders it.
  Space space = Space::Private;
  bool writeOnly = false;
  bool readOnly = false;  ///< Created so. A write is a finding, but it is made.
  bool mayChange = false; ///< In this launch. Only the quick form is told.
};

/// Where a work-item is between steps: the site that it waits at in the low half, and a hash of the
/// iteration numbers of the loops around that site in the high half. At a Yield, that half is 1
/// if the last iteration changed nothing.
using ItemState = uint64_t;
constexpr ItemState itemFresh = 0;
constexpr ItemState itemFinished = UINT32_MAX;

/// The start of a work-item's operands for a service. The other operands follow it.
struct Exchange {
  uint8_t value[16]; ///< The result. A collective's first operand also arrives here.
  uint8_t unset[16];
  uint32_t origin;
  uint32_t padding[3];
};

constexpr unsigned tagPageShift = 10;    ///< Cells to a page of tags, as a power of two.
constexpr uint64_t mostTaggedCells = 32; ///< Of one access.
constexpr uint32_t lastTag = 1U << 31;

constexpr size_t recentLookUps = 256;

/// One for each resident group. The fourth element of each array answers for dimensions beyond the
/// third.
struct Context {
  uint64_t globalSize[4];
  uint64_t globalOffset[4];
  uint64_t enqueuedLocalSize[4];
  uint64_t groupCount[4];
  uint64_t localSize[4];
  uint64_t groupId[4];
  uint64_t firstGlobalId[4];
  uint32_t dimensions;
  uint32_t subGroupSize;
  uint32_t enqueuedItems;
  uint32_t items;           ///< Work-items, or waves if the kernel has lanes.
  const uint16_t *localIds; ///< Four for each work-item.
  const Object *objects;
  const uint8_t *values; ///< The scalar and vector arguments.
  uint64_t frameStride;
  uint8_t *spills; ///< The values that each work-item keeps while it waits.
  uint8_t *exchanges;
  uint64_t exchangeStride;
  ItemState *states;
  Group *group;
  uint32_t item; ///< The one that is running.
  uint32_t lane; ///< Of a wave, for findings.
  std::atomic<uint32_t> stop;
  /// Grows whenever something happens that could end the spinning of a work-item of this group.
  uint64_t changes;
  uint64_t *polled; ///< For each item, the address that it looked at last while it spun.
  uint64_t sharedBytes;
  uint32_t clusterSize[3];
  uint32_t clusterRank;
  uint32_t othersRun; ///< Not zero if other threads run groups of this launch.
  uint32_t firstTag;  ///< Of this group.
  /// For local and for global memory, the first tag after the group's latest barrier. A pair for
  /// each sub-group follows.
  const uint32_t *epochs;
  /// What each place in the code found when it last looked up an address.
  const Object *recent[recentLookUps];
};

/// Runs each unfinished work-item from `begin` up to `end` until it waits or finishes.
using Step = void (*)(Context *, uint32_t begin, uint32_t end);
constexpr const char *stepSymbol = "kloupe.step";
/// A 64-bit constant: the bytes of Context::spills that each work-item needs.
constexpr const char *spillSizeSymbol = "kloupe.spill_size";

/// The runtime's entry points. device/entry_points.cpp has their signatures.
namespace entry {
constexpr const char *lookUp = "kloupe.look_up";
constexpr const char *badAccess = "kloupe.bad_access";
constexpr const char *unsetUse = "kloupe.unset_use";
constexpr const char *raceRead = "kloupe.race_read";
constexpr const char *raceWrite = "kloupe.race_write";
constexpr const char *raceAtomic = "kloupe.race_atomic";
constexpr const char *noteRead = "kloupe.note_read";
constexpr const char *noteWrite = "kloupe.note_write";
constexpr const char *service = "kloupe.service";
constexpr const char *serveItem = "kloupe.serve_item";
constexpr const char *claimedTwice = "kloupe.claimed_twice";
constexpr const char *giveUp = "kloupe.give_up";
constexpr const char *resumed = "kloupe.resumed";
} // namespace entry

} // namespace abi
} // namespace kloupe::engine
