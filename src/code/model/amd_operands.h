// The operands and modifiers of one AMD instruction, in one shape for every generation.
#pragma once

#include "model/instruction.h"

#include <memory>

namespace kloupe::model {

// clang-format off
enum class AmdEncoding : uint8_t {
  Sop1, Sop2, Sopk, Sopc, Sopp, Smem, Vop1, Vop2, Vopc, Vop3, Vop3p, Vopd,
  Interpolate, Ds, Flat, Buffer, TypedBuffer, Image, Export
};
// clang-format on

/// Numbers in RegisterFile::Special. They are the same for every GPU, though its own codes differ.
namespace special {
constexpr uint16_t xnackMask = 102, flatScratch = 104, vcc = 106, firstTrapTemporary = 108;
constexpr uint16_t m0 = 124, null = 125, exec = 126;
constexpr uint16_t sharedBase = 235, sharedLimit = 236, privateBase = 237, privateLimit = 238;
constexpr uint16_t vccIsZero = 251, execIsZero = 252, scc = 253;
/// Those of the trap handler and of graphics.
constexpr uint16_t other = 254;
} // namespace special

/// The bits of a register that an operand stands for, in the order of SDWA's field.
enum class AmdPart : uint8_t { Byte0, Byte1, Byte2, Byte3, LowHalf, HighHalf, Whole };

struct AmdOperand {
  enum class Kind : uint8_t { None, Register, Constant };

  Kind kind = Kind::None;
  RegisterFile file = RegisterFile::Sgpr;
  uint16_t first = 0;
  uint8_t count = 0;
  AmdPart part = AmdPart::Whole; ///< From SDWA, or from a name such as v0.h.
  bool negate = false;
  bool absolute = false;
  bool signExtend = false;
  uint64_t value = 0; ///< A constant's bits, for the type that the instruction takes.

  explicit operator bool() const { return kind != Kind::None; }
  bool isConstant() const { return kind == Kind::Constant; }
  bool isIn(RegisterFile wanted) const { return kind == Kind::Register && file == wanted; }
  bool isVector() const { return isIn(RegisterFile::Vgpr) || isIn(RegisterFile::Agpr); }
  bool isScalar() const { return kind == Kind::Register && !isVector(); }
  bool overlaps(const AmdOperand &other) const {
    return other.kind == Kind::Register && isIn(other.file) && first < other.first + other.count &&
           other.first < first + count;
  }
};

/// From which other lane the first source comes.
struct AmdDpp {
  enum class Kind : uint8_t { None, Rows, Eights };

  Kind kind = Kind::None;
  uint32_t control = 0; ///< dpp_ctrl, or three bits for each lane of eight.
  uint8_t rowMask = 15;
  uint8_t bankMask = 15;
  bool zeroIfMissing = false; ///< bound_ctrl.
  bool fetchInactive = false;
};

struct AmdMemoryOperands {
  AmdOperand address;             ///< Vector registers; for a buffer, index and then offset.
  std::array<AmdOperand, 2> data; ///< What is stored, or an atomic's operands.
  AmdOperand base;                ///< Scalar registers: an address or a buffer's descriptor.
  AmdOperand scalarOffset;
  int32_t offset = 0; ///< In bytes. A DS instruction with two offsets has one in each byte.
  uint8_t format = 0; ///< Of a typed buffer instruction, as encoded.
  bool hasIndex = false;
  bool hasOffset = false;
  bool address64 = false;
  bool coherent = false; ///< glc, sc0, sc1, or a scope wider than the compute unit.
  bool gds = false;
  bool toLds = false;
  bool faultStatus = false; ///< tfe.
};

/// Short and long encodings of an instruction look alike: an implied vcc is listed as if named.
/// A source that is always the result's own register, as in v_mac_f32, is not listed.
struct AmdOperands {
  /// What SDWA does with the rest of the result's register.
  enum class Rest : uint8_t { Zero, SignExtend, Keep };

  std::string name; ///< The mnemonic without _e32, _e64, _sdwa, _dpp or dual_.
  AmdEncoding encoding = AmdEncoding::Sopp;
  AmdOperand result;
  AmdOperand secondResult;           ///< A carry, or the other register of a swap.
  std::array<AmdOperand, 4> sources; ///< Not for memory instructions.
  uint16_t immediate = 0;            ///< Of SOPK and SOPP.

  bool clamp = false;
  uint8_t outputScale = 0; ///< 1 doubles, 2 quadruples, 3 halves.
  /// A bit for each source, and bit 3 for the result. For MFMA, `select` is abid, `negateHigh` is
  /// cbsz and `negateLow` is blgp.
  uint8_t select = 0;
  uint8_t selectHigh = 0;
  uint8_t negateLow = 0; ///< Packed instructions have these two in place of a source's own signs.
  uint8_t negateHigh = 0;
  bool sdwa = false;
  Rest rest = Rest::Keep;
  AmdDpp dpp;

  AmdMemoryOperands memory;
  std::shared_ptr<const AmdOperands> dual; ///< The second operation of a VOPD pair.

  bool isVectorAlu() const {
    return encoding >= AmdEncoding::Vop1 && encoding <= AmdEncoding::Vopd;
  }
  bool isScalarAlu() const { return encoding <= AmdEncoding::Sopc; }
  bool isVectorMemory() const {
    return encoding >= AmdEncoding::Flat && encoding <= AmdEncoding::Image;
  }
};

} // namespace kloupe::model
