// All that a wave keeps between instructions, as plain bytes that may be copied.
#pragma once

#include "front/amd/execute/step.h"

namespace kloupe::amd {

/// Where the unset bits of a register came from.
struct Origin {
  enum class Kind : uint8_t { Register, Memory, Scratch, PastEnd };

  Kind kind = Kind::Register;
  bool isComputed = false; ///< Arithmetic has used them since.
  uint32_t detail = 0;     ///< The slot of a register that nothing wrote, or a memory's variable.
  uint32_t step = 0;       ///< The load.
};

/// A memory operation that no wait has covered yet. Its effect has been made all the same.
struct InFlight {
  enum class Kind : uint8_t { Result, StoreData, LdsWrite };

  LaneMask lanes = 0;
  SlotFilter filter; ///< Of its slots.
  uint32_t step = 0;
  uint32_t serial = 0;      ///< Wave::issued for its counter and order, just after it.
  uint32_t storeSerial = 0; ///< For a store's data, the same of the store itself.
  uint16_t firstSlot = 0;
  uint8_t slots = 0;
  uint8_t halves = 3;
  model::Counter counter = model::Counter::VectorLoad;
  analysis::Order order = analysis::Order::Any;
  Kind kind = Kind::Result;
};

/// The fields of the MODE register.
namespace mode {
constexpr uint32_t rounding = 15;
constexpr uint32_t clampsNan = 1U << 8, ieee = 1U << 9, indexesVgprs = 1U << 27;
constexpr uint32_t floatDenormals = 3U << 4, otherDenormals = 3U << 6;

/// It rounds to nearest and indexes no registers. All denormals count, or all but those of floats.
constexpr bool isUsual(uint32_t mode) {
  mode &= rounding | floatDenormals | otherDenormals | indexesVgprs;
  return mode == otherDenormals || mode == (floatDenormals | otherDenormals);
}
/// For a usual mode.
constexpr bool flushesFloats(uint32_t mode) { return (mode & floatDenormals) == 0; }
} // namespace mode

/// Aligned, so that no vector of the processor straddles two cache lines.
struct VectorRegister {
  LaneMask unsetLanes;
  Origin origin;
  alignas(32) Lanes lanes;
  Lanes unset; ///< Only those of `unsetLanes` count.
};

/// Its vector registers follow it, and then each lane's scratch with its unset bits.
struct alignas(VectorRegister) Wave {
  static constexpr unsigned mostInFlight = 192, orderCount = 4;

  const VectorRegister *constants = nullptr; ///< Those of the chain that runs.
  uint32_t next = 0;                         ///< The step.
  uint32_t mode = 0;
  uint32_t loops = 0;        ///< Backward branches taken.
  uint32_t barriers = 0;     ///< Reached.
  uint32_t scratchReady = 0; ///< The bytes of each lane's scratch that have been cleared.
  uint64_t clock = 0;        ///< Wait states.
  uint64_t executed = 0;     ///< Instructions.
  uint64_t fingerprint = 0;  ///< Of its registers when it last let others run.
  bool hasLoaded = false;    ///< Since then.
  std::array<uint32_t, place::scalarCount> scalars{};
  std::array<uint32_t, place::scalarCount> scalarUnset{};

  uint32_t inFlightCount = 0;
  std::array<std::array<uint32_t, orderCount>, model::counterCount> issued{};
  SlotFilter pending; ///< Of all that are in flight.
  /// The last steps that may start a hazard, each with the clock after it.
  std::array<std::pair<uint32_t, uint32_t>, 32> recent{};
  uint32_t recentCount = 0;

  // The rest is left as it is when a wave starts.
  std::array<InFlight, mostInFlight> inFlight;
  std::array<Origin, place::scalarCount> scalarOrigins;
  /// For the links of one instruction: two for its result, and two for each source.
  std::array<VectorRegister, 10> spares;
  static constexpr int spareResult = -2;
  static constexpr int spareSource(unsigned index) { return -4 - 2 * static_cast<int>(index); }

  uint32_t &issuedOn(model::Counter counter, analysis::Order order) {
    return issued[static_cast<size_t>(counter)][static_cast<size_t>(order)];
  }
  VectorRegister *vectors() { return reinterpret_cast<VectorRegister *>(this + 1); }
};
static_assert(offsetof(Wave, spares) + sizeof(Wave::spares) == sizeof(Wave));

/// Of Wave::scalars or Wave::scalarUnset.
template <unsigned bits>
[[gnu::always_inline]] inline uint64_t
scalarAt(const std::array<uint32_t, place::scalarCount> &scalars, size_t index) {
  return bits == 64 ? scalars[index] | uint64_t{scalars[index + 1]} << 32 : scalars[index];
}

} // namespace kloupe::amd
