// An instruction made ready to run: what to call, and where in a wave its operands are.
#pragma once

#include "analysis/verify/wait_rules.h"
#include "front/amd/meaning/meaning.h"
#include "model/amd_operands.h"

#include <optional>
#include <span>
#include <vector>

namespace kloupe::amd {

class Machine;

/// Places in Wave::scalars. SGPRs and most special registers have their own numbers.
namespace place {
constexpr uint16_t vcc = model::special::vcc, m0 = model::special::m0, exec = model::special::exec;
constexpr uint16_t ttmp0 = model::special::firstTrapTemporary, scc = model::special::scc;
constexpr uint16_t xnackMask = 128, flatScratch = 130;
constexpr uint16_t nowhere = 144; ///< Takes what is written to `null`.
constexpr uint16_t spare = 146;   ///< And the next, for use within one instruction.
constexpr uint16_t zero = 192;    ///< And the next. Nothing writes them.
constexpr uint16_t scalarCount = 256;
} // namespace place

/// Flat addresses with these high words lead into LDS and into scratch.
constexpr uint64_t sharedAperture = uint64_t{1} << 48, privateAperture = uint64_t{2} << 48;

struct Operand {
  enum class Kind : uint8_t { None, Constant, Scalar, Vector, IsZero };

  Kind kind = Kind::None;
  uint8_t count = 0;
  uint16_t index = 0; ///< In Wave::scalars, or among the vector registers, where AGPRs come last.
  model::AmdPart part = model::AmdPart::Whole;
  bool negate = false;
  bool absolute = false;
  bool signExtend = false;
  bool isHalf = false; ///< A half that stands for a float.
  uint64_t value = 0;

  static Operand constant(uint64_t bits) { return {.kind = Kind::Constant, .value = bits}; }
  static Operand scalar(uint16_t index, uint8_t count = 1) { return {Kind::Scalar, count, index}; }

  explicit operator bool() const { return kind != Kind::None; }
  bool isVector() const { return kind == Kind::Vector; }
  bool isScalar() const { return kind == Kind::Scalar; }
  /// One of its dwords alone.
  Operand word(unsigned number) const;
};

struct Operation {
  void (*run)(Machine &, const Operation &) = nullptr; ///< For the vector unit.
  const Meaning *meaning = nullptr;
  Operand result;
  Operand bit; ///< Takes the meaning's bit: a mask, or SCC.
  std::array<Operand, 4> sources;
  model::AmdOperands::Rest rest = model::AmdOperands::Rest::Keep;
  bool clamp = false;
  uint8_t outputScale = 0;
  bool writesExec = false;
  bool savesExec = false; ///< Its result takes the old EXEC.
  bool isUniform = false; ///< It computes one value, for the scalar unit, whatever EXEC is.
  bool isPlain = false;   ///< No source has a modifier, a part or DPP.
  bool hasLink = false;   ///< It does nothing that its meaning's link could not.
};

// clang-format off
enum class AtomicKind : uint8_t {
  Swap, CompareSwap, Add, Subtract, SubtractReversed, SubtractIfFits, SubtractToZero, Min, Max,
  And, Or, Xor, MaskOr, Increment, Decrement, Wrap
};
// clang-format on

/// What a memory instruction moves, and how it finds the place.
struct Transfer {
  enum class Addressing : uint8_t { Scalar, ScalarBuffer, Local, Flat, Global, Scratch, Buffer };
  enum class Element : uint8_t { Unsigned, Signed, Float, Halves, Bfloats };

  model::Access access = model::Access::None;
  Addressing addressing = Addressing::Global;
  uint8_t bytes = 0;
  Element element = Element::Unsigned;
  model::AmdPart half = model::AmdPart::Whole;
  uint8_t channels = 0;    ///< Not 0 if a format converts the data.
  uint16_t pairStride = 0; ///< Not 0 if it has two addresses, whose offsets count in this unit.
  bool addsLane = false;   ///< addtid.
  bool fromLds = false;    ///< An atomic whose operand lies in LDS too.
  AtomicKind atomic = AtomicKind::Swap;
  Operand result, address, base, scalarOffset;
  std::array<Operand, 2> data; ///< For a compare-and-swap: the new value, then the expected one.
};

/// A register that a step names: its place, or place::scalarCount plus a vector register's index.
struct RegisterUse {
  uint16_t slot = 0;
  uint8_t halves = 3;
  bool writes = false;
};

/// Those that an operand names. With `isWhole`, both halves count, whatever its part.
void addUses(std::vector<RegisterUse> &uses, const Operand &operand, bool writes,
             bool isWhole = false);

/// Tells at once that two sets of slots share none. Slots that are 64 apart look alike.
struct SlotFilter {
  uint64_t scalars = 0;
  uint64_t vectors = 0;

  /// `count` is less than 64.
  void add(unsigned slot, unsigned count = 1) {
    const uint64_t bits = std::rotl((uint64_t{1} << count) - 1, static_cast<int>(slot % 64));
    scalars |= slot < place::scalarCount ? bits : 0;
    vectors |= slot < place::scalarCount ? 0 : bits;
  }
  void add(const SlotFilter &other) {
    scalars |= other.scalars;
    vectors |= other.vectors;
  }
  bool mayShare(const SlotFilter &other) const {
    return ((scalars & other.scalars) | (vectors & other.vectors)) != 0;
  }
};

/// An earlier step that must be so many wait states away.
struct Hazard {
  uint32_t earlier = 0;
  uint32_t waitStates = 0;
  std::string reason;
};

struct Step {
  static constexpr uint32_t nowhere = UINT32_MAX;
  enum class Role : uint8_t {
    Work,
    Idle,
    Wait,
    Barrier, ///< LDS writes must have ended before it.
    Branch,  ///< To `target`, if the operation's second source equals `branchesIf`.
    Control, ///< It jumps in another way, changes the mode or reads the clock.
  };

  void (*run)(Machine &, const Step &) = nullptr;
  SlotFilter usesFilter;
  const model::Instruction *instruction = nullptr;
  const model::AmdOperands *operands = nullptr;
  uint64_t address = 0; ///< As the kernel sees it.
  uint32_t index = 0;
  uint32_t target = nowhere; ///< The step that a direct branch or call leads to.
  uint64_t statesBefore = 0; ///< The wait states of all steps with a lower index.
  uint8_t waitStates = 1;
  Role role = Role::Work;
  bool branchesIf = false;
  bool jumpsAnywhere = false; ///< To an address in registers.
  analysis::Order order = analysis::Order::Any;
  model::Counter counter{};  ///< On which to wait for its result.
  bool crossesLanes = false; ///< It may read lanes that are not its own.
  bool polls = false;        ///< A backward branch around a look at what other waves may change.
  /// A wave may write LDS between the same two barriers.
  bool isNearLocalWrite = true;
  bool startsHazard = false;
  bool isSuspect = false; ///< It has hazards, or an undeclared register.
  std::vector<RegisterUse> uses;
  Operation operation;
  std::optional<Operation> second; ///< The other half of a packed or dual instruction.
  Transfer transfer;
  std::vector<Hazard> hazards;
  std::string undeclared; ///< The message about such a register.
  std::string refusal;    ///< What the engine lacks, if it cannot run the step.

  /// How many backward branches like it a wave takes before the others have a turn.
  uint16_t loopsInTurn() const { return polls ? 16 : 4096; }
  uint32_t site() const { return index + 1; }
  bool writesExec() const;
};

/// For each step, whether a wave may reach it from another than the one before it.
std::vector<bool> findEntered(std::span<const Step> steps, uint32_t entry);

/// The GPU and the kernel, as far as the meaning of an instruction depends on them.
struct Target {
  Target(std::string_view gpu, unsigned waveSize);

  std::string arch;
  unsigned generation;
  unsigned lanes;
  bool isCdna3;         ///< gfx942 or gfx950.
  unsigned vgprs = 256; ///< The index of a0.
  unsigned vectorCount = 512;
  /// Each flat access shows where it goes as it runs.
  analysis::WaitRules waitRules;

  Operand operandOf(const model::AmdOperand &operand) const;
  Operand exec() const { return Operand::scalar(place::exec, lanes / 32); }
};

/// Fills in all that the step's own instruction tells. One that cannot run gets a `refusal`.
void prepare(Step &step, const Target &target);

// The parts of that. Each gives false if the instruction is not its own.
bool prepareControl(Step &step, const Target &target);
bool prepareScalar(Step &step, const Target &target);
bool prepareCrossLane(Step &step, const Target &target);
bool prepareMatrix(Step &step, const Target &target);
bool prepareVector(Step &step, const Target &target);
bool prepareMemory(Step &step, const Target &target);

inline bool contains(std::string_view name, std::string_view part) {
  return name.find(part) != std::string_view::npos;
}
/// Whether `name` is one of the words of `list`, where a * at the end of one stands for any text.
bool isOneOf(std::string_view name, std::string_view list);

} // namespace kloupe::amd
