// The rules are those of the tables of manually inserted wait states in AMD's manuals, as far as
// LLVM obeys them too. Where the length of a matrix instruction is in doubt, the least is taken.
#include "analysis/verify/hazards.h"

#include "isa/gcn/traits.h"
#include "model/amd_operands.h"

#include <fmt/core.h>

#include <algorithm>

namespace kloupe::analysis {
namespace {

using model::AmdEncoding;
using model::AmdOperand;
using model::AmdOperands;
using model::Instruction;
using model::RegisterFile;
namespace special = model::special;

bool has(std::string_view name, std::string_view part) { return name.find(part) != name.npos; }
bool isMatrix(const Instruction &instruction) { return instruction.unit == model::Unit::Matrix; }

constexpr AmdOperand specialRegister(uint16_t number, uint8_t count) {
  return {.kind = AmdOperand::Kind::Register,
          .file = RegisterFile::Special,
          .first = number,
          .count = count};
}
constexpr AmdOperand vcc = specialRegister(special::vcc, 2),
                     exec = specialRegister(special::exec, 2), m0 = specialRegister(special::m0, 1);

std::string nameOf(const AmdOperand &operand) {
  if (operand.file == RegisterFile::Special) {
    if (operand.overlaps(vcc) || operand.overlaps(exec))
      return operand.overlaps(vcc) ? "vcc" : "exec";
    return operand.overlaps(m0) ? "m0" : "a special register";
  }
  char letter =
      operand.file == RegisterFile::Sgpr ? 's' : (operand.file == RegisterFile::Vgpr ? 'v' : 'a');
  return operand.count == 1
             ? fmt::format("{}{}", letter, operand.first)
             : fmt::format("{}[{}:{}]", letter, operand.first, operand.first + operand.count - 1);
}

/// The strictest of the rules that concern two instructions.
class Pair {
public:
  Pair(const Instruction &first, const Instruction &second, std::string_view arch, unsigned gfx)
      : earlier(first), later(second), before(*first.amd), after(*second.amd), generation(gfx),
        isCdna1(arch.starts_with("gfx908")),
        isCdna3(arch.starts_with("gfx94") || arch.starts_with("gfx95") ||
                arch.starts_with("gfx9-4")) {
    if (isMatrix(earlier))
      afterMatrix();
    else if (before.isVectorAlu())
      afterVectorAlu();
    else if (before.isVectorMemory())
      afterStore();
    else if (before.isScalarAlu())
      afterScalarAlu();
  }

  Hazard worst;

private:
  bool wrote(const AmdOperand &operand) const {
    return before.result.overlaps(operand) || before.secondResult.overlaps(operand) ||
           (before.name.starts_with("v_cmpx") && operand.overlaps(exec));
  }

  void require(unsigned states, std::string use, std::string cause) {
    if (states > worst.needed)
      worst = {.needed = states, .use = std::move(use), .cause = std::move(cause)};
  }

  void ifWritten(const AmdOperand &operand, unsigned states) {
    if (wrote(operand))
      require(states, "reads " + nameOf(operand), "wrote it");
  }

  void ifVectorSourceWritten(unsigned states) {
    for (const AmdOperand &source : after.sources)
      if (source.isVector())
        ifWritten(source, states);
  }

  void afterVectorAlu() {
    if ((after.encoding == AmdEncoding::Smem && generation == 6) ||
        (after.isVectorMemory() && generation >= 8))
      for (const AmdOperand &scalar : {after.memory.base, after.memory.scalarOffset})
        ifWritten(scalar, generation == 6 ? 4 : 5);
    if (!after.isVectorAlu())
      return;
    bool selectsLane = after.name == "v_readlane_b32" || after.name == "v_writelane_b32";
    if (selectsLane)
      ifWritten(after.sources[1], 4);
    if (after.name.starts_with("v_div_fmas"))
      ifWritten(vcc, 4);
    if (after.dpp.kind != model::AmdDpp::Kind::None) {
      ifWritten(after.sources[0], 2);
      ifWritten(exec, 5);
    }
    for (const AmdOperand &source : after.sources)
      if (source.isIn(RegisterFile::Special) &&
          (source.first == special::vccIsZero || source.first == special::execIsZero))
        ifWritten(source.first == special::vccIsZero ? vcc : exec, 5);
    if (isMatrix(later) && !before.result.isIn(RegisterFile::Agpr))
      ifVectorSourceWritten(2);
    if (isCdna3)
      forwardedOnCdna3(selectsLane || after.name == "v_readfirstlane_b32");
  }

  /// gfx942 and gfx950 run vector instructions closer together than their results can be passed on.
  void forwardedOnCdna3(bool movesLane) {
    for (const AmdOperand &source : after.sources)
      if (source.isIn(RegisterFile::Sgpr) || source.overlaps(vcc))
        ifWritten(source, 2);
    if (movesLane) {
      ifVectorSourceWritten(after.name == "v_writelane_b32" ? 0 : 1);
      ifWritten(exec, 4);
    }
    if (after.name.starts_with("v_permlane"))
      ifVectorSourceWritten(2);
    bool wrotePart = before.sdwa && before.result.part != model::AmdPart::Whole;
    bool fromSlowUnit =
        earlier.unit == model::Unit::Transcendental && later.unit != model::Unit::Transcendental;
    if (wrotePart || fromSlowUnit)
      ifVectorSourceWritten(1);
  }

  /// A store of more than 64 bits reads its data late.
  void afterStore() {
    const AmdOperand &data = before.memory.data[0];
    bool isBuffer = before.encoding != AmdEncoding::Flat;
    if (generation == 6 || data.count <= 2 || before.encoding == AmdEncoding::Image ||
        (isBuffer && before.memory.scalarOffset.isScalar()))
      return;
    if (after.isVectorAlu() && !isMatrix(later) && after.result.overlaps(data))
      require(isCdna3 ? 2 : 1, "overwrites " + nameOf(after.result), "began to store it");
  }

  void afterScalarAlu() {
    constexpr uint16_t hardwareRegister = 0x3f;
    if (before.name.starts_with("s_setreg") &&
        ((before.immediate ^ after.immediate) & hardwareRegister) == 0) {
      if (after.name.starts_with("s_getreg"))
        require(2, "reads a hardware register", "set it");
      if (after.name.starts_with("s_setreg"))
        require(generation <= 7 ? 1 : 2, "sets a hardware register", "set it");
    }
    bool sendsM0 =
        after.name.starts_with("s_sendmsg") || after.name == "s_ttracedata" || after.memory.gds;
    bool indexesByM0 = after.name.starts_with("s_movrel") || has(after.name, "addtid") ||
                       after.encoding == AmdEncoding::Interpolate || after.memory.toLds;
    if ((sendsM0 && generation >= 8) || (indexesByM0 && generation == 9))
      ifWritten(m0, 1);
  }

  /// Of four cycles each.
  unsigned passes() const {
    if (has(before.name, "_4x4x"))
      return 2;
    bool isSlow = !isCdna3 || before.name.ends_with("_f32") || has(before.name, "_2b_") ||
                  has(before.name, "_4b_");
    return (has(before.name, "_16x16x") ? 4 : 8) * (isSlow ? 2 : 1);
  }

  void afterMatrix() {
    bool isDouble = has(before.name, "f64");
    unsigned latency = passes() + (isCdna1 || (isCdna3 && before.name.ends_with("_f32")) ? 2 : 3);
    if (isDouble)
      latency = has(before.name, "_4x4x") ? 6 : 11;
    if (isMatrix(later)) {
      ifWritten(after.sources[0], isCdna1 ? 4 : latency);
      ifWritten(after.sources[1], isCdna1 ? 4 : latency);
      // A chain of instructions may add to the very same registers without a pause.
      const AmdOperand &sum = after.sources[2];
      if (!isDouble && (sum.first != before.result.first || sum.count != before.result.count))
        ifWritten(sum, isCdna1 ? 2 : passes());
      return;
    }
    ifVectorSourceWritten(latency);
    for (const AmdOperand &used :
         {after.memory.address, after.memory.data[0], after.memory.data[1]})
      ifWritten(used, latency);
    if (after.isVectorAlu() && wrote(after.result))
      require(isCdna1 ? passes() - 1 : latency, "overwrites " + nameOf(after.result), "wrote it");
  }

  const Instruction &earlier;
  const Instruction &later;
  const AmdOperands &before;
  const AmdOperands &after;
  unsigned generation;
  bool isCdna1;
  bool isCdna3;
};

/// The hardware does hold a scalar instruction back until the vector unit has written the registers
/// that it names. AMD's own compiler relies on that to cover what follows too.
bool waitsFor(const Instruction &between, const AmdOperands &producer) {
  const AmdOperand &result = producer.result.isScalar() ? producer.result : producer.secondResult;
  if (!between.amd || !between.amd->isScalarAlu() || !producer.isVectorAlu() || !result.isScalar())
    return false;
  return between.amd->result.overlaps(result) ||
         std::ranges::any_of(between.amd->sources, [&](const AmdOperand &source) {
           return source.overlaps(result) || source.overlaps(vcc);
         });
}

/// The instructions that can run fewer than `reach` wait states after the one at `start`, each with
/// the fewest that can lie between.
std::vector<std::pair<uint32_t, unsigned>>
followers(Code code, const FlowGraph &graph, BlockId block, uint32_t start, unsigned reach) {
  struct Place {
    BlockId block;
    uint32_t index;
    unsigned states;
  };
  std::vector<std::pair<uint32_t, unsigned>> found;
  std::vector<Place> pending;
  auto goOn = [&](BlockId id, uint32_t index, unsigned states) {
    if (states >= reach || code[index].flow == model::Flow::Call ||
        waitsFor(code[index], *code[start].amd))
      return;
    if (index < graph.blocks[id].last())
      return pending.push_back({id, index + 1, states});
    for (BlockId successor : graph.blocks[id].successors)
      pending.push_back({successor, graph.blocks[successor].first, states});
  };
  for (goOn(block, start, 0); !pending.empty();) {
    Place place = pending.back();
    pending.pop_back();
    auto known = std::ranges::find(found, place.index, &std::pair<uint32_t, unsigned>::first);
    if (known == found.end())
      found.emplace_back(place.index, place.states);
    else if (place.states < known->second)
      known->second = place.states;
    else
      continue;
    goOn(place.block, place.index, place.states + waitStatesOf(code[place.index]));
  }
  return found;
}

} // namespace

std::string Hazard::describe(Code code) const {
  constexpr unsigned longestNop = 16;
  unsigned missing = needed - present;
  std::string cure = missing <= longestNop ? fmt::format("s_nop {}", missing - 1)
                                           : fmt::format("s_nop {} and s_nop {}", longestNop - 1,
                                                         missing - longestNop - 1);
  return fmt::format("{} {} too soon after the {} at 0x{:x} {}: {} of {} wait states lie between; "
                     "put {} before it",
                     code[second].mnemonic, use, code[first].mnemonic, code[first].address, cause,
                     present, needed, cure);
}

unsigned waitStatesOf(const Instruction &instruction) {
  return instruction.amd && instruction.amd->name == "s_nop" ? instruction.amd->immediate % 32 + 1
                                                             : 1;
}

std::vector<Hazard> findHazards(Code code, const FlowGraph &graph, std::string_view arch) {
  constexpr unsigned longestWait = 5, longestMatrixWait = 19;
  std::vector<Hazard> hazards;
  unsigned generation = isa::gcn::generationOf(arch);
  for (BlockId id = 0; generation < 10 && id < graph.size(); ++id) {
    const Block &block = graph.blocks[id];
    for (uint32_t first = block.first; block.reachable && first < block.end; ++first) {
      if (!code[first].amd)
        continue;
      unsigned reach = isMatrix(code[first]) ? longestMatrixWait : longestWait;
      for (auto [second, states] : followers(code, graph, id, first, reach)) {
        if (!code[second].amd)
          continue;
        Hazard hazard = Pair(code[first], code[second], arch, generation).worst;
        hazard.first = first;
        hazard.second = second;
        hazard.present = states;
        if (states < hazard.needed)
          hazards.push_back(std::move(hazard));
      }
    }
  }
  return hazards;
}

} // namespace kloupe::analysis
