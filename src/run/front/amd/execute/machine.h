// One wave while it runs: its registers, and the ways in which an instruction ends or complains.
#pragma once

#include "findings/finding.h"
#include "front/amd/execute/lanes.h"
#include "front/amd/execute/wave.h"
#include "front/amd/meaning/numbers.h"

#include <fmt/core.h>

#include <atomic>
#include <functional>

namespace kloupe::engine {
class Counter;
class Group;
namespace abi {
struct Object;
}
} // namespace kloupe::engine

namespace kloupe::amd {

struct LoadedKernel;
struct Dispatch;
struct LocalTouches;
struct Tally;

struct ScalarValue {
  uint64_t bits = 0;
  uint64_t unset = 0;
};

/// One dword of every lane.
struct VectorValue {
  Lanes bits{};
  Lanes unset{};
};

/// An instruction's unset result bits are those that change when it is run again with other values
/// for its unset source bits. That needs no rule for each instruction, and flags no bit wrongly.
constexpr unsigned unsetTrials = 4;
constexpr uint64_t trialBits(unsigned trial, const Operand &source) {
  uint64_t mixed = (source.index * 4 + trial + 1) * 0x9e3779b97f4a7c15;
  return trial == 0 ? 0 : trial == 1 ? ~uint64_t{0} : mixed ^ mixed >> 29;
}

/// An object that the wave may read with no check but for bounds, tags and unset bits.
struct Window {
  uint64_t start = 0; ///< A flat address.
  uint64_t size = 0;
  const engine::abi::Object *object = nullptr;
  bool needsScreen = false;
  bool mayBeUnset = false;
};

/// The last that were opened. The waves of a group share them between two barriers.
struct Windows {
  std::array<Window, 4> open;
  unsigned count = 0;
  LocalTouches *localTouches = nullptr; ///< For the screen.
};

class Machine {
public:
  Machine(const LoadedKernel &code, engine::Group &owner, uint8_t *storage, Windows &shared,
          bool tracksWaits);

  const LoadedKernel &kernel;
  const Step *const steps;
  const Target &target;
  engine::Group &group;
  const Dispatch &dispatch;
  Wave &wave;
  VectorRegister *const vectors;
  const LaneMask allLanes;
  const unsigned lastLane; ///< That has a work-item. A kernel may switch on the others too.
  const bool tracksUnset;
  const bool followsWaits; ///< Unless there is a proof that none is missing.
  const Step *current = nullptr;
  /// Set by the step that ends the wave's turn.
  std::optional<uint64_t> pause;
  /// Whether this is the quick form, which leaves races to a RaceScreen.
  const bool isScreened;
  Windows &windows;
  // Only for a profile.
  engine::Counter *counter = nullptr;
  const Tally *tallies = nullptr; ///< By step.
  LaneMask splitting = 0;         ///< The lanes that came to a step which takes some out of EXEC.

  LaneMask exec() const {
    return allLanes == UINT32_MAX ? wave.scalars[place::exec]
                                  : scalarAt<64>(wave.scalars, place::exec);
  }

  /// Of a constant or of scalar registers.
  [[gnu::always_inline]] ScalarValue readScalar(const Operand &operand) const {
    if (operand.isScalar() && operand.count <= 1)
      return {wave.scalars[operand.index], wave.scalarUnset[operand.index]};
    if (operand.isScalar())
      return {scalarAt<64>(wave.scalars, operand.index),
              scalarAt<64>(wave.scalarUnset, operand.index)};
    return operand.kind == Operand::Kind::IsZero ? isZero(operand.index)
                                                 : ScalarValue{operand.value};
  }
  /// To a value that has no unset bits.
  void setScalar(const Operand &operand, uint64_t bits) {
    if (operand.isScalar() && operand.count > 1) {
      std::memcpy(&wave.scalars[operand.index], &bits, sizeof bits);
      std::memset(&wave.scalarUnset[operand.index], 0, sizeof bits);
    } else if (operand.isScalar()) {
      wave.scalars[operand.index] = bits;
      wave.scalarUnset[operand.index] = 0;
    }
  }
  /// `origin` matters only with unset bits. Those are reported if they reach EXEC.
  void writeScalar(const Operand &operand, ScalarValue value, const Origin &origin = {});
  /// The value, which is reported if it has unset bits. `role` is as in "an address".
  uint64_t useScalar(const Operand &operand, std::string_view role, uint64_t mask = ~uint64_t{0}) {
    const ScalarValue value = readScalar(operand);
    if ((value.unset & mask) != 0) [[unlikely]]
      reportUnsetUse(operand, role);
    return value.bits & mask;
  }

  /// The first dword of any operand, without its modifiers.
  VectorValue readVector(const Operand &operand) const;
  void writeVector(unsigned index, const VectorValue &value, LaneMask lanes, const Origin &origin);
  /// Reports the first of `lanes` in which the operand has unset bits.
  void useVector(const Operand &operand, LaneMask lanes, std::string_view role);
  Origin originOf(const Operand &operand) const;
  /// That of the first source that has unset bits.
  Origin originOf(const Operation &operation, LaneMask lanes) const;

  /// Whether the other waves have a turn after a backward branch with that Step::loopsInTurn.
  bool endsTurn(uint32_t loops) const {
    return ((wave.loops + 1) & (loops - 1)) == 0 || stop.load(std::memory_order_relaxed) != 0;
  }
  void jump(uint32_t step);
  void jumpToAddress(uint64_t address);
  void waitAtBarrier();
  void finish();

  /// A finding at the current step. Without a lane, it is of the first that is active.
  void report(findings::FindingKind kind, std::optional<unsigned> lane,
              const std::function<void(findings::Finding &)> &explain);
  void reportUnset(std::optional<unsigned> lane, const std::string &what, const Origin &origin);
  /// Reports it, and ends the wave.
  void abandon(findings::FindingKind kind, const std::string &message);
  /// Ends the launch, since the engine lacks `what`.
  [[noreturn]] void refuse(std::string_view what) const;
  findings::CallStack stackOf(uint32_t step) const;
  /// "v3", "s10" or "vcc_lo".
  std::string nameOf(unsigned slot) const;

private:
  ScalarValue isZero(uint16_t index) const;
  void reportUnsetUse(const Operand &operand, std::string_view role);
  void letOthersRun();

  const std::atomic<uint32_t> &stop;
};

/// The vector unit, for those that make an operation of their own.
void runOperation(Machine &machine, const Operation &operation);
/// Adds an offset to a register's index. Nothing if that leaves the kernel's registers.
std::optional<Operand> indexed(const Machine &machine, Operand operand, uint64_t offset);
/// The operands of s_movrel and v_movrel, as `indexed` gives them for m0.
struct Relative {
  std::optional<Operand> source, result;
  uint64_t m0;
};
Relative relativeOperands(Machine &machine, const Step &step);
/// Where DPP takes a lane's first source from. Nothing if there is no such lane.
std::optional<unsigned> dppSourceOf(const model::AmdDpp &dpp, unsigned lane);

} // namespace kloupe::amd
