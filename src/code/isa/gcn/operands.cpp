#include "isa/gcn/operands.h"

#include <bit>

namespace kloupe::isa::gcn {
namespace {

using model::AmdDpp;
using model::AmdEncoding;
using model::AmdOperand;
using model::AmdOperands;
using model::AmdPart;

/// Up to three words, with their bits numbered from the first word's lowest.
class InstructionBits {
public:
  explicit InstructionBits(Code bytes) : code(bytes) {}

  uint32_t field(unsigned first, unsigned width) const {
    if (first / 8 >= code.size())
      return 0;
    return leading<uint64_t>(code.subspan(first / 8)) >> first % 8 & ((uint64_t{1} << width) - 1);
  }
  int32_t signedField(unsigned first, unsigned width) const {
    return static_cast<int32_t>(field(first, width) << (32 - width)) >> (32 - width);
  }
  bool flag(unsigned bit) const { return field(bit, 1) != 0; }
  uint32_t lastWord() const { return field(code.size() * 8 - 32, 32); }

private:
  Code code;
};

AmdEncoding encodingOf(uint32_t word, unsigned generation) {
  using enum AmdEncoding;
  if (word >> 31 == 0)
    return word >> 25 == 0x3f ? Vop1 : word >> 25 == 0x3e ? Vopc : Vop2;
  if (word >> 30 == 2) {
    if (word >> 23 >= 0x17d)
      return std::array{Sop1, Sopc, Sopp}[(word >> 23) - 0x17d];
    return word >> 28 == 0xb ? Sopk : Sop2;
  }
  switch (word >> 26) {
  case 0x30:
  case 0x3d:
    return Smem;
  case 0x31:
    return generation <= 7 ? Smem : generation <= 9 ? Export : Buffer;
  case 0x32:
    return generation >= 11 ? Vopd : Interpolate;
  case 0x33:
    return word >> 24 == 0xcc ? Vop3p : word >> 24 == 0xcf ? Vop3 : Interpolate;
  case 0x34:
    return generation >= 12 ? Image : generation == 9 && word >> 23 == 0x1a7 ? Vop3p : Vop3;
  case 0x35:
    return generation >= 10 ? Vop3 : Interpolate;
  case 0x36:
    return Ds;
  case 0x37:
  case 0x3b:
    return Flat;
  case 0x38:
    return Buffer;
  case 0x3a:
    return TypedBuffer;
  case 0x3e:
    return Export;
  default:
    return Image;
  }
}

std::string plainName(std::string_view mnemonic) {
  for (std::string_view suffix : {"_dpp", "_sdwa", "_e32", "_e64"})
    if (mnemonic.ends_with(suffix))
      mnemonic.remove_suffix(suffix.size());
  return std::string(mnemonic);
}

AmdOperand takeFirst(std::vector<AmdOperand> &list) {
  if (list.empty())
    return {};
  AmdOperand first = list.front();
  list.erase(list.begin());
  return first;
}

bool has(std::string_view name, std::string_view part) { return name.find(part) != name.npos; }

class Arranger {
public:
  Arranger(OperandLists operands, Code code, std::string_view arch)
      : lists(std::move(operands)), bits(code), generation(generationOf(arch)),
        hasScopeBits(arch.starts_with("gfx94") || arch.starts_with("gfx95") ||
                     arch.starts_with("gfx9-4")) {}

  AmdOperands arrange(std::string_view mnemonic) {
    out.name = plainName(mnemonic);
    out.encoding = mnemonic.starts_with("tbuffer_") ? AmdEncoding::TypedBuffer
                                                    : encodingOf(bits.field(0, 32), generation);
    if (out.encoding == AmdEncoding::Vopd)
      return arrangeDual();
    if (has(out.name, "movrel") && lists.results.empty())
      lists.results.push_back(takeFirst(lists.sources));
    out.result = takeFirst(lists.results);
    out.secondResult = takeFirst(lists.results);
    if (out.encoding == AmdEncoding::Smem)
      arrangeScalarMemory();
    else if (out.encoding == AmdEncoding::Ds || out.isVectorMemory())
      arrangeVectorMemory();
    else
      arrangeArithmetic();
    return std::move(out);
  }

private:
  /// The constant of v_fmaak and its kin is no source to the encoding.
  void takeSources(AmdOperands &operation, size_t count) {
    for (size_t index = 0; index < count; ++index)
      operation.sources[index] = takeFirst(lists.sources);
    bool multiplies = has(operation.name, "madmk") || has(operation.name, "fmamk");
    if (multiplies || has(operation.name, "madak") || has(operation.name, "fmaak"))
      operation.sources[2] = constantOperand(bits.lastWord());
    if (multiplies)
      std::swap(operation.sources[1], operation.sources[2]);
  }

  AmdOperands arrangeDual() {
    // clang-format off
    static constexpr std::array<std::string_view, 32> names{
      "fmac_f32", "fmaak_f32", "fmamk_f32", "mul_f32", "add_f32", "sub_f32", "subrev_f32",
      "mul_dx9_zero_f32", "mov_b32", "cndmask_b32", "max_f32", "min_f32", "dot2acc_f32_f16",
      "dot2acc_f32_bf16", "", "", "add_nc_u32", "lshlrev_b32", "and_b32", "", "sub_nc_u32",
      "lshrrev_b32", "ashrrev_i32", "max_i32", "min_i32"};
    // clang-format on
    auto take = [&](uint32_t opcode) {
      AmdOperands half{.name = "v_" + std::string(names[opcode]), .encoding = AmdEncoding::Vopd};
      half.result = takeFirst(lists.results);
      takeSources(half, half.name == "v_mov_b32" ? 1 : 2);
      if (half.name == "v_cndmask_b32")
        half.sources[2] = registerOperand({model::RegisterFile::Special, model::special::vcc, 1});
      return half;
    };
    AmdOperands first = take(bits.field(22, 4));
    first.dual = std::make_shared<AmdOperands>(take(bits.field(17, 5)));
    return first;
  }

  void arrangeArithmetic() {
    takeSources(out, out.sources.size());
    switch (out.encoding) {
    case AmdEncoding::Sopk:
      if (out.name == "s_setreg_imm32_b32")
        out.sources[0] = constantOperand(bits.lastWord());
      [[fallthrough]];
    case AmdEncoding::Sopp:
      out.immediate = bits.field(0, 16);
      break;
    case AmdEncoding::Sop1:
      if (out.name.starts_with("s_sendmsg_rtn"))
        out.immediate = bits.field(0, 8);
      else if (out.name.starts_with("s_barrier_signal") && !out.sources[0])
        out.sources[0] = constantOperand(bits.field(0, 8) <= 192 ? bits.field(0, 8) - 128
                                                                 : 192 - int64_t{bits.field(0, 8)});
      break;
    case AmdEncoding::Sopc:
      if (out.name == "s_set_gpr_idx_on")
        out.immediate = bits.field(8, 8);
      break;
    case AmdEncoding::Vop1:
    case AmdEncoding::Vop2:
    case AmdEncoding::Vopc:
      readShortModifiers();
      break;
    case AmdEncoding::Vop3:
    case AmdEncoding::Vop3p:
      readLongModifiers();
      break;
    default:
      break;
    }
  }

  void readDpp(uint32_t firstSource, unsigned at) {
    if (firstSource == 250 && generation >= 8)
      out.dpp = {.kind = AmdDpp::Kind::Rows,
                 .control = bits.field(at + 8, 9),
                 .rowMask = static_cast<uint8_t>(bits.field(at + 28, 4)),
                 .bankMask = static_cast<uint8_t>(bits.field(at + 24, 4)),
                 .zeroIfMissing = bits.flag(at + 19),
                 .fetchInactive = generation >= 10 && bits.flag(at + 18)};
    else if ((firstSource == 233 || firstSource == 234) && generation >= 10)
      out.dpp = {.kind = AmdDpp::Kind::Eights,
                 .control = bits.field(at + 8, 24),
                 .zeroIfMissing = true,
                 .fetchInactive = firstSource == 234};
  }

  void readShortModifiers() {
    auto partAt = [&](unsigned at) {
      return static_cast<AmdPart>(std::min(bits.field(at, 3), 6U));
    };
    readDpp(bits.field(0, 9), 32);
    out.sdwa = bits.field(0, 9) == 249;
    for (unsigned index = 0; index < 2; ++index) {
      AmdOperand &source = out.sources[index];
      if (out.dpp.kind == AmdDpp::Kind::Rows) {
        source.negate = bits.flag(52 + 2 * index);
        source.absolute = bits.flag(53 + 2 * index);
      } else if (out.sdwa && source) {
        source.part = partAt(48 + 8 * index);
        source.signExtend = bits.flag(51 + 8 * index);
        source.negate = bits.flag(52 + 8 * index);
        source.absolute = bits.flag(53 + 8 * index);
      }
    }
    if (out.sdwa && out.encoding != AmdEncoding::Vopc) {
      out.result.part = partAt(40);
      out.rest = static_cast<AmdOperands::Rest>(std::min(bits.field(43, 2), 2U));
      out.clamp = bits.flag(45);
      out.outputScale = generation >= 9 ? bits.field(46, 2) : 0;
    }
  }

  /// LLVM gives the inline constants of v_fma_mix as halves, whatever op_sel_hi says.
  void widenInlineFloats() {
    constexpr uint32_t firstInlineFloat = 240;
    constexpr float values[] = {0.5, -0.5, 1, -1, 2, -2, 4, -4, 0.15915494F};
    for (unsigned index = 0; index < 3; ++index)
      if (uint32_t number = bits.field(32 + 9 * index, 9) - firstInlineFloat;
          number < std::size(values) && (out.selectHigh >> index & 1) == 0)
        out.sources[index].value = std::bit_cast<uint32_t>(values[number]);
  }

  void readLongModifiers() {
    if (generation >= 11)
      readDpp(bits.field(32, 9), 64);
    if (out.encoding == AmdEncoding::Vop3p) {
      bool isMfma = has(out.name, "mfma");
      out.negateHigh = bits.field(8, 3);
      out.select = bits.field(11, isMfma ? 4 : 3);
      out.selectHigh = bits.field(59, 2) | bits.field(14, 1) << 2;
      out.negateLow = bits.field(61, 3);
      out.clamp = !isMfma && bits.flag(15);
      if (has(out.name, "_mix"))
        widenInlineFloats();
      return;
    }
    // A carry's register lies where other instructions have abs and op_sel.
    bool hasCarry = out.secondResult.isScalar();
    for (unsigned index = 0; index < 3; ++index) {
      out.sources[index].negate = bits.flag(61 + index);
      out.sources[index].absolute = !hasCarry && bits.flag(8 + index);
    }
    out.select = generation >= 9 && !hasCarry ? bits.field(11, 4) : 0;
    out.clamp = generation >= 8 ? bits.flag(15) : !hasCarry && bits.flag(11);
    out.outputScale = bits.field(59, 2);
  }

  void arrangeScalarMemory() {
    model::AmdMemoryOperands &memory = out.memory;
    if (!out.result && (has(out.name, "_store_") || has(out.name, "atomic")))
      memory.data[0] = takeFirst(lists.sources);
    else if (has(out.name, "atomic"))
      memory.data[0] = out.result;
    memory.base = takeFirst(lists.sources);
    memory.scalarOffset = takeFirst(lists.sources);
    if (generation <= 7) {
      uint32_t field = bits.field(0, 9);
      uint32_t dwords = field == 255 ? bits.lastWord() : field >= 256 ? field - 256 : 0;
      memory.offset = static_cast<int32_t>(dwords * 4);
    } else if (generation >= 10 || bits.flag(17)) {
      memory.offset = generation == 8 ? static_cast<int32_t>(bits.field(32, 20))
                                      : bits.signedField(32, generation >= 12 ? 24 : 21);
    }
  }

  void arrangeVectorMemory() {
    std::vector<AmdOperand> vectors, scalars;
    for (const AmdOperand &source : lists.sources)
      (source.isVector() ? vectors : scalars).push_back(source);
    model::AmdMemoryOperands &memory = out.memory;
    memory.base = takeFirst(scalars);
    memory.scalarOffset = takeFirst(scalars);
    bool isLoad = has(out.name, "_load") || has(out.name, "_read");
    bool dataIsFirst = !isLoad && (out.name.starts_with("scratch_") || has(out.name, "addtid"));
    if (out.encoding == AmdEncoding::Ds) {
      memory.offset = static_cast<int32_t>(bits.field(0, 16));
      memory.gds = generation <= 11 && bits.flag(generation == 8 || generation == 9 ? 16 : 17);
    } else if (out.encoding == AmdEncoding::Flat) {
      readFlatModifiers();
    } else {
      if (out.encoding != AmdEncoding::Image)
        readBufferModifiers();
      dataIsFirst = !out.result && (has(out.name, "_store") || has(out.name, "atomic"));
      if (out.result && has(out.name, "atomic"))
        memory.data[0] = out.result;
    }
    if (dataIsFirst)
      memory.data[0] = takeFirst(vectors);
    memory.address = takeFirst(vectors);
    for (AmdOperand &data : memory.data)
      if (!data && !isLoad)
        data = takeFirst(vectors);
  }

  void readFlatModifiers() {
    model::AmdMemoryOperands &memory = out.memory;
    if (generation >= 12) {
      memory.offset = bits.signedField(72, 24);
      memory.coherent = bits.field(50, 2) != 0;
      return;
    }
    if (generation >= 9)
      memory.offset = out.name.starts_with("flat_")
                          ? static_cast<int32_t>(bits.field(0, generation == 10 ? 11 : 12))
                          : bits.signedField(0, generation == 10 ? 12 : 13);
    memory.coherent = bits.flag(generation == 11 ? 14 : 16) || (hasScopeBits && bits.flag(25));
    memory.toLds = has(out.name, "_load") && !out.result;
  }

  void readBufferModifiers() {
    model::AmdMemoryOperands &memory = out.memory;
    memory.offset = static_cast<int32_t>(generation >= 12 ? bits.field(72, 24) : bits.field(0, 12));
    memory.hasOffset = bits.flag(generation >= 12 ? 62 : generation == 11 ? 54 : 12);
    memory.hasIndex = bits.flag(generation >= 12 ? 63 : generation == 11 ? 55 : 13);
    memory.address64 = generation <= 7 && bits.flag(15);
    memory.coherent = generation >= 12 ? bits.field(50, 2) != 0
                                       : bits.flag(14) || (hasScopeBits && bits.flag(15));
    memory.toLds = has(out.name, "_load") && !out.result;
    memory.faultStatus = bits.flag(generation >= 12   ? 22
                                   : generation == 11 ? 53
                                                      : 55) &&
                         !out.result.isIn(model::RegisterFile::Agpr) && !lists.sources.empty() &&
                         !lists.sources[0].isIn(model::RegisterFile::Agpr);
    if (out.encoding == AmdEncoding::TypedBuffer)
      memory.format = bits.field(generation >= 12 ? 55 : 19, 7);
  }

  OperandLists lists;
  InstructionBits bits;
  unsigned generation;
  bool hasScopeBits; ///< sc0 and sc1 in place of glc.
  AmdOperands out;
};

} // namespace

AmdOperand registerOperand(model::Registers registers) {
  return {.kind = AmdOperand::Kind::Register,
          .file = registers.file,
          .first = static_cast<uint16_t>(registers.first),
          .count = static_cast<uint8_t>(registers.count)};
}

AmdOperand constantOperand(uint64_t value) {
  return {.kind = AmdOperand::Kind::Constant, .value = value};
}

AmdOperands arrangeOperands(OperandLists lists, std::string_view mnemonic, Code code,
                            std::string_view arch) {
  return Arranger(std::move(lists), code, arch).arrange(mnemonic);
}

} // namespace kloupe::isa::gcn
