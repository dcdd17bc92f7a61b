// What a kernel that is compiled for a profile has to count, and how its code is laid out.
#pragma once

#include "kernel/signature.h"

#include <array>

namespace kloupe::engine {

enum class Work : uint8_t { Integer, Half, Float, Double, Special, Matrix };
/// Of one work-item, by Work. A multiply-add is two, and each lane of a vector counts.
using Operations = std::array<uint32_t, 6>;

constexpr Operations operationsOf(Work work, uint32_t count) {
  Operations operations{};
  operations[static_cast<size_t>(work)] = count;
  return operations;
}

/// What one work-item does to memory at an address that it gives.
struct MemoryUse {
  uint32_t size = 0;
  uint32_t alignment = 1;
  bool reads = false;
  bool writes = false; ///< With `reads`, it is an atomic.
  /// Nothing if only the address tells.
  std::optional<Space> space;
  bool isTile = false; ///< A row of ldmatrix or stmatrix.
};

/// A Service is also one of these if a profile can count all that it does to memory.
class CountedService {
public:
  /// Each with the operand that holds its address, or zero for none.
  using Accesses = std::vector<std::pair<uint32_t, MemoryUse>>;

  virtual ~CountedService() = default;
  virtual Accesses accesses() const { return {}; }
  virtual bool isBarrier() const { return false; }
};

struct Probe {
  enum class Kind : uint8_t {
    Code, ///< A source line or an instruction begins.
    Access,
    Branch,
    Barrier,
    Uncounted, ///< It uses memory in a way that the profile leaves out. `text` names it.
  };

  Kind kind = Kind::Code;
  uint32_t place = 0;
  Operations operations{};
  std::string text; ///< Of an instruction.
  MemoryUse use;
  uint32_t ways = 0; ///< Of a branch.
};

/// Code without branches. As a work-item runs it, it leaves a word for each access, which is the
/// address or zero for none. If the stretch `chooses`, one more word says where it goes next.
struct Stretch {
  uint32_t firstProbe = 0;
  uint32_t endProbe = 0; ///< A Branch is the last.
  uint32_t words = 0;
  bool chooses = false;
  std::vector<uint32_t> next;
};

struct CountingPlan {
  std::vector<Probe> probes;
  /// In the order in which a warp's lanes catch up with each other: the lanes at the first stretch
  /// that has any go next. A loop is in one piece, and ends with the stretch that repeats it.
  std::vector<Stretch> stretches;
  std::string arch; ///< If it is the machine code of one GPU.
  /// Each row is a warp, so it names its stretches and accesses and leaves no words.
  bool inRows = false;
};

} // namespace kloupe::engine
