// What the launches of each kernel did, by source line and by instruction, as plain data.
#pragma once

#include "findings/finding.h"
#include "profile/rules.h"

#include <map>
#include <set>

namespace kloupe::profile {

enum class Count : uint8_t {
  Executions, ///< By work-items.
  WarpExecutions,
  Branches, ///< By warps, as are barriers and requests.
  DivergentBranches,
  Barriers,
  GlobalRequests,
  GlobalSectors,
  FewestGlobalSectors,
  GlobalCacheLines,
  GlobalBytesRead,
  GlobalBytesWritten,
  LocalRequests,
  LocalPasses,
  FewestLocalPasses,
  LocalBytes,
  Atomics, ///< By work-items, as are operations.
  ContendedAtomics,
  // In the order of engine::Work.
  IntegerOperations,
  HalfOperations,
  FloatOperations,
  DoubleOperations,
  SpecialOperations,
  MatrixOperations,
};

/// As JSON spells them, in the order of Count.
inline constexpr std::array<std::string_view, 23> countNames{"executions",
                                                             "warp_executions",
                                                             "branches",
                                                             "divergent_branches",
                                                             "barriers",
                                                             "global_requests",
                                                             "global_sectors",
                                                             "fewest_global_sectors",
                                                             "global_cache_lines",
                                                             "global_bytes_read",
                                                             "global_bytes_written",
                                                             "local_requests",
                                                             "local_passes",
                                                             "fewest_local_passes",
                                                             "local_bytes",
                                                             "atomics",
                                                             "contended_atomics",
                                                             "integer_operations",
                                                             "half_operations",
                                                             "float_operations",
                                                             "double_operations",
                                                             "special_operations",
                                                             "matrix_operations"};

struct Counts {
  std::array<uint64_t, countNames.size()> values{};

  uint64_t &operator[](Count count) { return values[static_cast<size_t>(count)]; }
  uint64_t operator[](Count count) const { return values[static_cast<size_t>(count)]; }
  Counts &operator+=(const Counts &other);
  /// Of all kinds but integer.
  uint64_t floatOperations() const;
  uint64_t globalBytes() const;
};

/// One request, kept to explain those like it.
struct Sample {
  bool isLocal = false;
  bool reads = false;
  bool writes = false;
  unsigned size = 0;
  unsigned cost = 0; ///< Sectors or passes.
  unsigned fewest = 0;
  unsigned deepest = 0; ///< As in LocalCost.
  uint64_t group = 0;
  uint32_t warp = 0;
  /// By lane, from the start of the object. Nothing for a lane that is not active.
  std::vector<std::optional<int64_t>> offsets;
  unsigned phase = 0; ///< Where the object starts within a line, or a row of banks.

  std::string object;
  /// For an array of arrays: the length of a row, and what it is made of.
  uint64_t rowLength = 0;
  uint64_t elementSize = 0;
  std::string elementType;

  /// Whether it is none, or that request wastes more, or as much and came first.
  bool isBetterThan(unsigned waste, uint64_t inGroup, uint32_t inWarp) const {
    return cost == 0 || std::tuple(cost - fewest, inGroup, inWarp) < std::tuple(waste, group, warp);
  }
  bool isWorseThan(const Sample &other) const {
    return cost != 0 && other.isBetterThan(cost - fewest, group, warp);
  }
};

/// One access in the code, with its worst request.
struct Access {
  Counts counts;
  Sample worst;
};

/// Where something is within its line: the column, the instruction's address, and a number among
/// those that share both.
using Spot = std::tuple<unsigned, uint64_t, unsigned>;

struct Line {
  std::string text;
  Counts counts;
  std::map<Spot, Access> accesses;
  /// For each branch, the work-items that went each way. The first is that of a true condition.
  std::map<Spot, std::vector<uint64_t>> branches;
};

struct Where {
  std::string file;
  unsigned line = 0;

  auto operator<=>(const Where &) const = default;
};

struct Instruction {
  std::string text;
  Where source;
  Counts counts;
};

struct KernelProfile {
  std::string name;
  std::string arch;
  std::shared_ptr<const launch::Program> program; ///< Of its first launch.
  const Rules *rules = nullptr;
  unsigned lanes = 0;
  bool isCuda = false;
  uint64_t launches = 0;
  uint64_t workItems = 0;
  uint64_t distinctBytes = 0; ///< Of global memory. Each launch counts by itself.
  std::map<Where, Line> lines;
  /// By the line of PTX, or zero in machine code, and the address.
  std::map<std::pair<unsigned, uint64_t>, Instruction> instructions;
  std::set<std::string> uncounted; ///< The builtins and instructions whose accesses are left out.
  /// The lanes of a warp were too far apart to be kept together, and some were counted separately.
  bool lostLanes = false;

  Counts totals() const;
};

struct Profile {
  std::vector<KernelProfile> kernels;         ///< In the order of their first launches.
  std::map<std::string, std::string> sources; ///< The text of the files that the engine has read.
  std::vector<findings::Finding> findings;
};

} // namespace kloupe::profile
