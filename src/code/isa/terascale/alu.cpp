// Names are those of AMD's disassembler, which differ from the manuals' in places: MUL_e for
// MUL_IEEE, F_TO_I for FLT_TO_INT, PREDE for PRED_SETE.
#include "isa/terascale/alu.h"

#include <algorithm>
#include <array>
#include <bit>

namespace kloupe::isa::terascale {
namespace {

constexpr uint32_t localMemoryOpcode = 0x11, literalSelect = 253, firstClauseTemporary = 124;

/// The opcodes of the two-source encoding, by how many sources they use.
const std::array<OpcodeNames, 3> &twoSourceNames() {
  static const std::array<OpcodeNames, 3> names{
      OpcodeNames("1a NOP 26 PRED_CLR 54 GROUP_BARRIER GROUP_SEQ_BEGIN GROUP_SEQ_END "
                  "58 SET_CF_IDX0 SET_CF_IDX1"),
      OpcodeNames(
          "10 FRACT TRUNC CEIL RNDNE FLOOR 19 MOV 1c F64_TO_F32 F32_TO_F64 24 PRED_INV "
          "27 PRED_RESTORE 33 NOT_INT 50 F_TO_I BFREV_INT 5d F_TO_I_TRUNC "
          "81 EXP_e LOG_sat LOG_e RCP_sat RCP_FF RCP_e RSQ_sat RSQ_FF RSQ_e SQRT_e 8d SIN COS "
          "93 RCP_INT RCP_UINT 9a F_TO_U I_TO_F U_TO_F "
          "0a2 F32_TO_F16 F16_TO_F32 UBYTE0_FLT UBYTE1_FLT UBYTE2_FLT UBYTE3_FLT "
          "0aa BCNT_INT FFBH_UINT FFBL_INT FFBH_INT F_TO_U4 0b0 F_TO_I_RPI F_TO_I_FLOOR "
          "0b3 MBCNT_32HI_INT OFFSET_TO_FLT 0b6 BCNT_ACCUM_PREV_INT MBCNT_32LO_ACCUM_PREV_INT "
          "0c1 MAX4 0c4 FREXP_64 0c6 FRACT_64 0cc MOVA_INT F64_TO_F32 F32_TO_F64 "
          "0d1 MUL_PREV MUL_PREV_e ADD_PREV 0da STORE_FLAGS LOAD_STORE_FLAGS "
          "0e0 INTERP_LOAD_P0 INTERP_LOAD_P10 INTERP_LOAD_P20"),
      OpcodeNames(
          "00 ADD MUL MUL_e MAX MIN MAX_DX10 MIN_DX10 08 SETE SETGT SETGE SETNE SETE_DX10 "
          "SETGT_DX10 SETGE_DX10 SETNE_DX10 15 ASHR LSHR LSHL 1b MUL_64 1e PREDGT_UINT PREDGE_UINT "
          "PREDE PREDGT PREDGE PREDNE 25 PRED_POP 28 PREDE_PUSH PREDGT_PUSH PREDGE_PUSH "
          "PREDNE_PUSH KILLE KILLGT KILLGE KILLNE AND_INT OR_INT XOR_INT 34 ADD_INT SUB_INT "
          "MAX_INT MIN_INT MAX_UINT MIN_UINT SETE_INT SETGT_INT SETGE_INT SETNE_INT SETGT_UINT "
          "SETGE_UINT KILLGT_UINT KILLGE_UINT PREDE_INT PREDGT_INT PREDGE_INT PREDNE_INT KILLE_INT "
          "KILLGT_INT KILLGE_INT KILLNE_INT PREDE_PUSH_INT PREDGT_PUSH_INT PREDGE_PUSH_INT "
          "PREDNE_PUSH_INT PREDLT_PUSH_INT PREDLE_PUSH_INT 52 ADDC_UINT SUBB_UINT 57 SET_MODE "
          "5a SET_LDS_SIZE MUL_INT24 MULHI_INT24 8f MULLO_INT MULHI_INT MULLO_UINT MULHI_UINT "
          "95 RCP_64 RCP_sat_64 RSQ_64 RSQ_sat_64 SQRT_64 0a0 BFM_INT 0af DOT_e 0b2 MULHI_UINT24 "
          "0b5 MUL_UINT24 0b8 SETE_64 SETNE_64 SETGT_64 SETGE_64 MIN_64 MAX_64 DOT4 DOT4_e CUBE "
          "0c5 LDEXP_64 0c7 PREDGT_64 PREDE_64 PREDGE_64 MUL_64 ADD_64 0cf SAD_ACCUM_PREV_UINT DOT "
          "0d4 MULADD_PREV MULADD_PREV_e INTERP_XY INTERP_ZW INTERP_X INTERP_Z "
          "0dc LDS_1A LDS_1A1D 0df LDS_2A")};
  return names;
}

const OpcodeNames &threeSourceNames() {
  static const OpcodeNames names(
      "04 BFE_UINT BFE_INT BFI_INT FMA MULADD_INT24 CNDNE_64 FMA_64 LERP_UINT BIT_ALIGN_INT "
      "BYTE_ALIGN_INT SAD_ACCUM_UINT SAD_ACCUM_HI_UINT MULADD_UINT24 14 MULADD MULADD*2 MULADD*4 "
      "MULADD/2 MULADD_e CNDE CNDGT CNDGE CNDE_INT CNDGT_INT CNDGE_INT MUL_LIT");
  return names;
}

/// Values that a source can select, from number 219 on.
const OpcodeNames &specialSources() {
  static const OpcodeNames names(
      "0db QA QB QA.pop QB.pop LDS_DIRECT_A LDS_DIRECT_B 0e3 TIME_HI TIME_LO MASK_HI MASK_LO "
      "HW_WAVE_ID SIMD_ID SE_ID HW_THREADGRP_ID WAVE_ID_IN_GRP NUM_THREADGRP_WAVES HW_ALU_ODD "
      "LOOP_IDX 0f0 PARAM_BASE_ADDR NEW_PRIM_MASK PRIM_MASK_HI PRIM_MASK_LO ONE_DBL_L ONE_DBL_M "
      "HALF_DBL_L HALF_DBL_M 0ff PS");
  return names;
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

unsigned localMemorySources(std::string_view operation) {
  if (dataShareAccess(operation) == model::Access::Load)
    return operation == "READ2_RET" ? 2 : 1;
  constexpr std::array withTwoValues{"MSKOR", "CMP_", "_REL", "2", "READWRITE"};
  return std::ranges::any_of(withTwoValues, [&](auto part) { return contains(operation, part); })
             ? 3
             : 2;
}

} // namespace

AluInstruction::AluInstruction(uint64_t words, Family gpu)
    : first(static_cast<uint32_t>(words)), second(static_cast<uint32_t>(words >> 32)), family(gpu) {
  if (bits(second, 17, 15) == 0) {
    opcode = bits(second, 17, 7);
    for (unsigned count = 0; count < 3 && name.empty(); ++count) {
      name = twoSourceNames()[count][opcode];
      sourceCount = name.empty() ? 0 : count;
    }
  } else if (bits(second, 17, 13) == localMemoryOpcode) {
    form = Form::LocalMemory;
    name = dataShareOperations()[bits(second, 26, 21)];
    sourceCount = name.empty() ? 0 : localMemorySources(name);
  } else {
    form = Form::ThreeSources;
    name = threeSourceNames()[bits(second, 17, 13)];
    sourceCount = name.empty() ? 0 : 3;
  }
}

AluInstruction::Source AluInstruction::source(unsigned index) const {
  uint32_t field = index == 2 ? second : first >> 13 * index;
  // In an LDS instruction, the bits that would negate are part of the offset.
  return {.select = bits(field, 8, 0),
          .channel = bits(field, 11, 10),
          .relative = bit(field, 9),
          .negated = form != Form::LocalMemory && bit(field, 12),
          .absolute = form == Form::TwoSources && bit(second, index)};
}

unsigned AluInstruction::literalsNeeded() const {
  unsigned needed = 0;
  // Of an unknown opcode, all sources that its encoding has may be in use.
  unsigned count = isValid() ? sourceCount : (form == Form::TwoSources ? 2 : 3);
  for (unsigned index = 0; index < count; ++index)
    if (source(index).select == literalSelect)
      needed = std::max(needed, source(index).channel + 1);
  return needed;
}

bool AluInstruction::isTranscendental() const {
  return form == Form::TwoSources && opcode >= 0x81 && opcode <= 0x9c;
}

unsigned AluInstruction::slot(unsigned taken) const {
  unsigned channel = bits(second, 30, 29);
  if (family == Family::Cayman)
    return channel;
  return isTranscendental() || name == "MUL_LIT" || bit(taken, channel) ? 4 : channel;
}

/// A register, a constant of the cache or an interpolation parameter; empty for anything else.
std::string AluInstruction::location(uint32_t select, bool relative) const {
  constexpr std::array indices{"A0.x", "A0.y", "A0.z", "A0.w", "AL", "GLOBAL", "GLOBAL+A0.x", "?"};
  std::string_view index = indices.at(bits(first, 28, 26));
  if (select >= firstClauseTemporary && select < 128 && !relative)
    return fmt::format("T{}", 127 - select);
  if (select < 128)
    return relative ? fmt::format("R{}[{}]", select, index) : fmt::format("R{}", select);
  if (select < 192 || (select >= 256 && select < 320))
    return fmt::format("KC{}[{}{}{}]", select < 192 ? select / 32 - 4 : select / 32 - 6,
                       select % 32, relative ? "+" : "", relative ? index : "");
  return select >= 448 && select < 480 ? fmt::format("Param{}", select - 448) : "";
}

std::string AluInstruction::spell(const Source &operand, std::span<const uint32_t> literals) const {
  constexpr std::array constants{"0.0f", "1.0f", "1", "-1", "0.5"};
  constexpr uint32_t firstConstant = 248, previousVector = 254;
  char channel = "xyzw"[operand.channel];
  std::string text = location(operand.select, operand.relative);
  if (!text.empty()) {
    text = fmt::format("{}.{}", text, channel);
  } else if (operand.select == literalSelect) {
    uint32_t value = literals[operand.channel];
    text =
        fmt::format("(0x{:08X}, {:.9e}f).{}", value, double{std::bit_cast<float>(value)}, channel);
  } else if (operand.select == previousVector) {
    text = fmt::format("PV.{}", channel);
  } else if (operand.select - firstConstant < constants.size()) {
    text = constants.at(operand.select - firstConstant);
  } else {
    text = specialSources()[operand.select];
  }
  if (text.empty())
    text = fmt::format("RESERVED({})", operand.select);
  if (operand.absolute)
    text = "|" + text + "|";
  return operand.negated ? "-" + text : text;
}

std::string AluInstruction::destination() const {
  if (form == Form::LocalMemory) {
    if (!name.ends_with("_RET"))
      return "____";
    return contains(name, "2") || contains(name, "_REL") ? "QAB" : "QA";
  }
  if (name == "MOVA_INT") {
    constexpr std::array registers{"A0.x", "CF_PC", "CF_IDX0", "CF_IDX1"};
    uint32_t chosen = family == Family::Cayman ? bits(second, 27, 21) : 0;
    return chosen < registers.size() ? registers.at(chosen)
                                     : fmt::format("CLAUSE_GLOBAL{}", chosen);
  }
  if (form == Form::TwoSources && !bit(second, 4))
    return "____";
  return fmt::format("{}.{}", location(bits(second, 27, 21), bit(second, 28)),
                     "xyzw"[bits(second, 30, 29)]);
}

std::string AluInstruction::modifiers(unsigned slot) const {
  constexpr std::array vectorOrders{"",        "VEC_021", "VEC_120", "VEC_102",
                                    "VEC_201", "VEC_210", "VEC_6",   "VEC_7"};
  constexpr std::array scalarOrders{"",      "SCL_122", "SCL_212", "SCL_221",
                                    "SCL_4", "SCL_5",   "SCL_6",   "SCL_7"};
  constexpr std::array predicates{"", "PRED_SEL_1", "PRED_SEL_ZERO", "PRED_SEL_ONE"};
  constexpr std::array maskOperations{"", "BREAK", "CONTINUE", "KILL"};
  std::string text;
  uint32_t order = bits(second, 20, 18);
  appendIf(order != 0, text, (slot == 4 ? scalarOrders : vectorOrders).at(order));
  appendIf(bits(first, 30, 29) != 0, text, predicates.at(bits(first, 30, 29)));
  if (form == Form::LocalMemory) {
    appendNumber(text, "OFFSET",
                 bits(second, 27, 27) | bits(second, 12, 12) << 1 | bits(second, 28, 28) << 2 |
                     bits(second, 31, 31) << 3 | bits(first, 12, 12) << 4 |
                     bits(first, 25, 25) << 5);
    return text;
  }
  appendIf(bit(second, 31), text, "CLAMP");
  if (form == Form::TwoSources) {
    appendIf(bit(second, 2), text, "UPDATE_EXEC_MASK");
    appendIf(bit(second, 2) && family == Family::Cayman && bits(second, 6, 5) != 0, text,
             maskOperations.at(bits(second, 6, 5)));
    appendIf(bit(second, 3), text, "UPDATE_PRED");
  }
  return text;
}

void AluInstruction::describe(std::span<const uint32_t> literals, unsigned slot,
                              model::Instruction &out) const {
  constexpr std::array scales{"", "*2", "*4", "/2"};
  bool scaled = form == Form::TwoSources && !(family == Family::Cayman && bit(second, 2));
  out.mnemonic = fmt::format("{}{}{}", form == Form::LocalMemory ? "LDS_" : "", name,
                             scaled ? scales.at(bits(second, 6, 5)) : "");
  out.operands = destination();
  for (unsigned index = 0; index < sourceCount; ++index)
    out.operands += ",  " + spell(source(index), literals);
  if (std::string extra = modifiers(slot); !extra.empty())
    out.operands += "      " + extra;

  out.unit = isTranscendental() ? model::Unit::Transcendental : model::Unit::Vector;
  if (name == "GROUP_BARRIER")
    out.unit = model::Unit::Barrier;
  if (name == "NOP")
    out.unit = model::Unit::Other;
  if (form == Form::LocalMemory) {
    out.unit = model::Unit::Memory;
    out.space = model::Space::Local;
    out.access = dataShareAccess(name);
  }
}

} // namespace kloupe::isa::terascale
