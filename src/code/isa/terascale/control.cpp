#include "isa/terascale/control.h"

#include <array>

namespace kloupe::isa::terascale {
namespace {

using model::Access;
using model::Flow;
using model::Space;
using Role = Control::Role;

constexpr uint32_t firstExport = 0x40, firstCaymanOnly = 0x20;

/// "KCACHE0(CB1:16-31)": the constants that are locked in the cache for a clause.
void appendCache(std::string &text, unsigned cache, uint32_t mode, uint32_t bank, uint32_t line) {
  if (mode != 0)
    append(text, fmt::format("KCACHE{}(CB{}:{}-{}{})", cache, bank, 16 * line,
                             16 * line + (mode == 1 ? 15 : 31), mode == 3 ? "+AL" : ""));
}

Control decodeAluClause(uint32_t first, uint32_t second) {
  static const OpcodeNames names("08 ALU ALU_PUSH_BEFORE ALU_POP_AFTER ALU_POP2_AFTER ALU_EXTENDED "
                                 "ALU_CONTINUE ALU_BREAK ALU_ELSE_AFTER");
  Control control;
  std::string &name = control.instruction.mnemonic = names[bits(second, 29, 26)];
  std::string &text = control.instruction.operands;
  // An extension only locks two more sets of constants for the clause that the next one starts.
  bool isExtension = name == "ALU_EXTENDED";
  if (!isExtension) {
    control.role = Role::AluClause;
    control.clause = bits(first, 21, 0);
    control.count = bits(second, 24, 18) + 1;
    text = fmt::format("ADDR({}) CNT({})", control.clause, control.count);
  }
  unsigned cache = isExtension ? 2 : 0;
  appendCache(text, cache, bits(first, 31, 30), bits(first, 25, 22), bits(second, 9, 2));
  appendCache(text, cache + 1, bits(second, 1, 0), bits(first, 29, 26), bits(second, 17, 10));
  for (unsigned each = 0; isExtension && each < 4; ++each)
    if (uint32_t mode = bits(first, 5 + 2 * each, 4 + 2 * each))
      append(text, fmt::format("BANK_INDEX{}(CF_IDX{})", each, mode - 1));
  appendIf(!isExtension && bit(second, 25), text, "ALT_CONST");
  appendIf(!bit(second, 31), text, "NO_BARRIER");
  appendIf(bit(second, 30), text, "WHOLE_QUAD");
  control.goesToLoopEnd = name == "ALU_BREAK" || name == "ALU_CONTINUE";
  return control;
}

std::string writeMask(uint32_t second) {
  std::string text = ".";
  for (unsigned channel = 0; channel < 4; ++channel)
    text += bit(second, 12 + channel) ? "xyzw"[channel] : '_';
  return text == ".xyzw" ? "" : text;
}

/// An operation on a "random access target", which is a buffer or image that kernels may write.
bool describeRat(uint32_t first, uint32_t second, model::Instruction &out) {
  static const OpcodeNames operations(
      "00 NOP STORE_TYPED STORE_RAW STORE_RAW_FDENORM CMPXCHG_INT CMPXCHG_FLT CMPXCHG_FDENORM ADD "
      "SUB RSUB MIN_INT MIN_UINT MAX_INT MAX_UINT AND OR XOR MSKOR INC_UINT DEC_UINT STORE_DWORD "
      "STORE_SHORT STORE_BYTE 20 NOP_RTN 22 XCHG_RTN XCHG_FDENORM_RTN CMPXCHG_INT_RTN "
      "CMPXCHG_FLT_RTN CMPXCHG_FDENORM_RTN ADD_RTN SUB_RTN RSUB_RTN MIN_INT_RTN MIN_UINT_RTN "
      "MAX_INT_RTN MAX_UINT_RTN AND_RTN OR_RTN XOR_RTN MSKOR_RTN INC_UINT_RTN DEC_UINT_RTN");
  std::string_view operation = operations[bits(first, 9, 4)];
  out.mnemonic += fmt::format("_{}{}", operation, bit(first, 14) ? "_ACK" : "");
  uint32_t indexMode = bits(first, 12, 11);
  out.operands = fmt::format("RAT({}{})[R{}]{}, {},", bits(first, 3, 0),
                             indexMode == 0 ? "" : fmt::format("+CF_IDX{}", indexMode - 1),
                             bits(first, 29, 23), writeMask(second),
                             registerName(bits(first, 21, 15), bit(first, 22)));
  out.space = operation == "STORE_TYPED" ? Space::Image : Space::Global;
  out.access = operation.starts_with("STORE") ? Access::Store : Access::Atomic;
  return !operation.empty();
}

bool describeExport(uint32_t first, uint32_t second, model::Instruction &out) {
  static const OpcodeNames names(
      "50 MEM_SCRATCH 52 MEM_RING EXP EXP_DONE MEM_EXPORT MEM_RAT MEM_RAT_CACHELESS MEM_RING1 "
      "MEM_RING2 MEM_RING3 MEM_EXPORT_COMBINED MEM_RAT_COMBINED_CACHELESS MEM_RAT_COMBINED");
  constexpr std::array targets{"PIX", "POS", "PARAM", "TYPE3_"};
  uint32_t opcode = bits(second, 29, 22);
  out.mnemonic = opcode < 0x50 ? fmt::format("MEM_STREAM{}_BUF{}", opcode / 4 % 4, opcode % 4)
                               : std::string(names[opcode]);
  if (out.mnemonic.empty())
    return false;
  std::string source = registerName(bits(first, 21, 15), bit(first, 22));
  std::string &text = out.operands;
  bool toMemory = out.mnemonic.starts_with("MEM_");
  if (!toMemory) {
    uint32_t type = bits(first, 14, 13), base = bits(first, 12, 0);
    text = fmt::format("{}{}, {}{}", targets.at(type), type == 1 && base >= 60 ? base - 60 : base,
                       source, swizzle(second, 0));
  } else if (!out.mnemonic.starts_with("MEM_RAT")) {
    out.space = out.mnemonic == "MEM_SCRATCH" ? Space::Private : Space::Global;
    out.access = Access::Store;
    out.mnemonic +=
        fmt::format("_WRITE{}{}", bit(first, 13) ? "_IND" : "", bit(first, 14) ? "_ACK" : "");
    text = fmt::format("PTR[{}{}]{}, {},", bits(first, 12, 0),
                       bit(first, 13) ? fmt::format("+R{}.x", bits(first, 29, 23)) : "",
                       writeMask(second), source);
  } else if (!describeRat(first, second, out)) {
    return false;
  }
  appendNumber(text, "ARRAY_SIZE", toMemory ? bits(second, 11, 0) : 0);
  appendNumber(text, "ELEM_SIZE", toMemory ? bits(first, 31, 30) : 0);
  appendNumber(text, "BRSTCNT", bits(second, 19, 16));
  if (text.ends_with(','))
    text.pop_back();
  appendIf(bit(second, 30), text, " MARK");
  appendIf(!bit(second, 31), text, "NO_BARRIER");
  appendIf(bit(second, 20), text, "  VPM");
  out.unit = toMemory ? model::Unit::Memory : model::Unit::Other;
  return true;
}

/// Loops, branches and calls. A branch is taken when no lane is left to run what follows it.
void describeJump(uint32_t address, uint32_t second, Control &control) {
  model::Instruction &out = control.instruction;
  const std::string &name = out.mnemonic;
  control.target = address;
  out.flow = Flow::Branch;
  out.conditional = true;
  if (name == "LOOP" || name == "LOOP_DX10" || name == "LOOP_NO_AL" || name == "ENDLOOP") {
    control.role = name == "ENDLOOP" ? Role::LoopEnd : Role::LoopStart;
    out.operands = fmt::format("i{} {}_JUMP_ADDR({})", bits(second, 7, 3),
                               name == "ENDLOOP" ? "PASS" : "FAIL", address);
    appendNumber(out.operands, "POP_CNT", bits(second, 2, 0));
    return;
  }
  if (name.starts_with("POP"))
    out.operands = fmt::format("({})", bits(second, 2, 0));
  else
    appendNumber(out.operands, "POP_CNT", bits(second, 2, 0));
  append(out.operands, fmt::format("ADDR({})", address));
  if (name.starts_with("POP") || name.starts_with("CALL")) {
    out.flow = name.starts_with("POP") ? Flow::Next : Flow::Call;
    out.conditional = false;
    appendNumber(out.operands, "CALL_CNT", bits(second, 15, 10));
  }
  if (name.starts_with("POP") || name == "CALL_FS" || name == "JUMPTABLE")
    control.target.reset();
}

bool describePlain(uint32_t first, uint32_t second, Family family, Control &control) {
  static const OpcodeNames clauses("01 TEX VTX GDS 1b TEX_ACK VTX_ACK");
  static const OpcodeNames jumps(
      "04 LOOP ENDLOOP LOOP_DX10 LOOP_NO_AL CONTINUE BREAK JUMP PUSH 0d ELSE POP 12 CALL CALL_FS "
      "1d JUMPTABLE 22 PUSH_WQM POP_WQM ELSE_WQM JUMP_ANY");
  static const OpcodeNames others(
      "00 NOP 14 RETURN EMIT_VERTEX EMIT_CUT_VERTEX CUT_VERTEX KILL 1a WAIT_ACK "
      "1e GLOBAL_WAVE_SYNC HALT END LDS_DEALLOC 26 REACTIVATE REACTIVATE_WQM INTERRUPT "
      "INTERRUPT_AND_SLEEP SET_PRIORITY");
  constexpr std::array conditions{"", "CND(FALSE)", "CND(BOOL)", "CND(NOT_BOOL)"};
  uint32_t opcode = bits(second, 29, 22), address = bits(first, 23, 0);
  model::Instruction &out = control.instruction;
  if (opcode >= firstCaymanOnly && family != Family::Cayman)
    return false;
  if (out.mnemonic = clauses[opcode]; !out.mnemonic.empty()) {
    control.role = Role::FetchClause;
    control.clause = address;
    control.count = bits(second, 15, 10) + 1;
    out.operands = fmt::format("ADDR({}) CNT({})", address, control.count);
  } else if (out.mnemonic = jumps[opcode]; !out.mnemonic.empty()) {
    describeJump(address, second, control);
  } else {
    out.mnemonic = others[opcode];
    appendNumber(out.operands, "ADDR", address);
    appendNumber(out.operands, "CNT", bits(second, 15, 10));
  }
  uint32_t condition = bits(second, 9, 8);
  appendIf(condition != 0, out.operands, conditions.at(condition));
  appendIf(condition >= 2, out.operands, fmt::format("CF_CONST({})", bits(second, 7, 3)));
  appendIf(!bit(second, 31), out.operands, "NO_BARRIER");
  appendIf(bit(second, 30), out.operands, "WHOLE_QUAD");
  appendIf(bit(second, 20), out.operands, "VPM");
  if (out.mnemonic == "RETURN")
    out.flow = Flow::Return;
  if (out.mnemonic == "WAIT_ACK")
    out.unit = model::Unit::Wait;
  control.endsProgram = out.mnemonic == "END";
  return !out.mnemonic.empty();
}

} // namespace

std::optional<Control> decodeControl(uint64_t words, Family family) {
  auto first = static_cast<uint32_t>(words), second = static_cast<uint32_t>(words >> 32);
  bool isAlu = bit(second, 29);
  Control control = isAlu ? decodeAluClause(first, second) : Control();
  control.instruction.unit = model::Unit::Control;
  if (isAlu)
    return control;
  if (bits(second, 29, 22) >= firstExport)
    control.role = Role::Export;
  if (control.role == Role::Export ? !describeExport(first, second, control.instruction)
                                   : !describePlain(first, second, family, control))
    return std::nullopt;
  control.endsProgram |= family == Family::Evergreen && bit(second, 21);
  return control;
}

} // namespace kloupe::isa::terascale
