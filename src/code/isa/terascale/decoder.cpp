#include "isa/terascale/decoder.h"

#include "formats/amd/gpus.h"
#include "isa/terascale/alu.h"
#include "isa/terascale/control.h"
#include "isa/terascale/fetch.h"
#include "support/error.h"

#include <algorithm>

namespace kloupe::isa::terascale {
namespace {

using model::Flow;
using Role = Control::Role;

constexpr uint64_t slotBytes = 8;

Family familyOf(const model::Module &module) {
  const formats::amd::Gpu *gpu = formats::amd::findGpu(module.arch);
  if (!gpu || !gpu->teraScale())
    fail("{}: the file does not say which TeraScale GPU it is for; name one with --arch, such as "
         "redwood or cayman",
         module.name);
  if (gpu->elfMachine < formats::amd::findGpu("cedar")->elfMachine)
    fail("{}: code for {} is not decoded: kloupe reads TeraScale code from Evergreen (Radeon HD "
         "5000) on; info and extract work on it",
         module.name, module.arch);
  return gpu->name == "cayman" ? Family::Cayman : Family::Evergreen;
}

class ProgramReader {
public:
  ProgramReader(const model::Function &decoded, Family gpu, const Diagnostics &receiver)
      : function(decoded), family(gpu), diagnostics(receiver),
        slotCount(decoded.code.size() / slotBytes), firstClause(slotCount) {}

  std::vector<Line> read() {
    uint64_t farthestTarget = 0;
    bool ended = false;
    uint32_t at = 0;
    for (; at < firstClause && !(ended && at > farthestTarget); ++at) {
      std::optional<Control> control = decodeControl(slot(at), family);
      if (!control) {
        addData(Line::Kind::Control, at, 1).number = at;
        continue;
      }
      addControl(at, *control);
      farthestTarget = std::max<uint64_t>(farthestTarget, control->target.value_or(0));
      // A subroutine lies after the end of the program, and runs up to its RETURN.
      ended = control->endsProgram || control->instruction.flow == Flow::Return;
    }
    if (ended)
      addSpareEnd(at);
    if (!ended && !function.code.empty())
      diagnostics.warn("{}: the control-flow program has no end", function.name);
    if (dataCount > 0)
      diagnostics.warn("{}: {} words are no instructions, and are shown as data", function.name,
                       2 * dataCount);
    return std::move(lines);
  }

private:
  uint64_t slot(uint64_t index) const { return function.code.u64(index * slotBytes, "code"); }
  uint64_t addressOf(uint64_t index) const { return function.address + index * slotBytes; }

  Line &add(Line::Kind kind, uint64_t at, uint64_t slots, model::Instruction instruction) {
    instruction.address = addressOf(at);
    instruction.size = slots * slotBytes;
    return lines.emplace_back(Line{.instruction = std::move(instruction),
                                   .kind = kind,
                                   .depth = static_cast<unsigned>(breaksByLoop.size())});
  }

  Line &addData(Line::Kind kind, uint64_t at, uint64_t slots) {
    model::Instruction data{.valid = false, .mnemonic = ".long"};
    for (uint64_t index = at; index < at + slots; ++index)
      data.operands += fmt::format("{}0x{:08x}, 0x{:08x}", index == at ? "" : ", ",
                                   static_cast<uint32_t>(slot(index)), slot(index) >> 32);
    dataCount += slots;
    return add(kind, at, slots, std::move(data));
  }

  void addControl(uint32_t at, const Control &control) {
    if (control.role == Role::LoopEnd && !breaksByLoop.empty()) {
      for (size_t line : breaksByLoop.back())
        lines[line].instruction.targets = {addressOf(at)};
      breaksByLoop.pop_back();
    }
    bool hasClause = control.role == Role::AluClause || control.role == Role::FetchClause;
    bool hasColon = hasClause || control.role == Role::Export;
    Line &line = add(hasColon ? Line::Kind::ControlWithColon : Line::Kind::Control, at, 1,
                     control.instruction);
    line.number = at;
    if (control.target)
      line.instruction.targets = {addressOf(*control.target)};
    if (hasClause)
      addClause(at, control);

    model::Instruction &last = lines.back().instruction;
    if (control.goesToLoopEnd && !breaksByLoop.empty()) {
      last.flow = Flow::Branch;
      last.conditional = true;
      breaksByLoop.back().push_back(lines.size() - 1);
    }
    if (control.endsProgram && last.flow != Flow::Branch)
      last.flow = Flow::Return;
    lines.back().endsProgram = control.endsProgram;
    if (control.role == Role::LoopStart)
      breaksByLoop.emplace_back();
  }

  /// LLVM writes an end of its own even after an instruction that has ended the program.
  void addSpareEnd(uint32_t at) {
    std::optional<Control> end = at < firstClause ? decodeControl(slot(at), family) : std::nullopt;
    if (!end || !end->endsProgram || end->role != Role::Plain)
      return;
    end->instruction.padding = true;
    add(Line::Kind::Control, at, 1, end->instruction).number = at;
  }

  void addClause(uint32_t at, const Control &control) {
    uint64_t slots = uint64_t{control.count} * (control.role == Role::FetchClause ? 2 : 1);
    if (control.clause <= at || control.clause + slots > slotCount)
      return diagnostics.damage("{}: the clause of instruction {:02} lies outside the code",
                                function.name, at);
    // Any number of instructions may start one clause.
    if (slotsRead += slots; slotsRead > 4 * slotCount)
      fail("{}: its clauses add up to more than four times its code", function.name);
    firstClause = std::min<uint64_t>(firstClause, control.clause);
    for (uint64_t next = control.clause, end = next + slots; next < end;)
      next = control.role == Role::FetchClause ? addFetch(next) : addBundle(next, end);
  }

  uint64_t addFetch(uint64_t at) {
    FetchWords words{static_cast<uint32_t>(slot(at)), static_cast<uint32_t>(slot(at) >> 32),
                     static_cast<uint32_t>(slot(at + 1))};
    model::Instruction fetch;
    Line &line = describeFetch(words, family, fetch) ? add(Line::Kind::Fetch, at, 2, fetch)
                                                     : addData(Line::Kind::Fetch, at, 2);
    line.number = bundleCount++;
    return at + 2;
  }

  /// Returns the slot after the bundle and its literals.
  uint64_t addBundle(uint64_t start, uint64_t clauseEnd) {
    std::vector<AluInstruction> bundle;
    unsigned literalCount = 0;
    do {
      bundle.emplace_back(slot(start + bundle.size()), family);
      literalCount = std::max(literalCount, bundle.back().literalsNeeded());
    } while (!bundle.back().endsBundle() && start + bundle.size() < clauseEnd);
    uint64_t literalsAt = start + bundle.size(), end = literalsAt + (literalCount + 1) / 2;
    if (end > clauseEnd) {
      addData(Line::Kind::Fetch, start, clauseEnd - start).number = bundleCount++;
      return clauseEnd;
    }
    std::vector<uint32_t> literals;
    for (uint64_t index = 0; index < literalCount; ++index)
      literals.push_back(function.code.u32(literalsAt * slotBytes + 4 * index, "a literal"));

    unsigned taken = 0;
    for (uint64_t at = start; at < literalsAt; ++at) {
      const AluInstruction &alu = bundle[at - start];
      unsigned unit = alu.slot(taken);
      taken |= 1U << unit;
      uint64_t slots = at + 1 == literalsAt ? end - at : 1;
      model::Instruction described;
      if (alu.isValid())
        alu.describe(literals, unit, described);
      Line &line = alu.isValid() ? add(Line::Kind::Alu, at, slots, std::move(described))
                                 : addData(Line::Kind::Alu, at, slots);
      line.slot = "xyzwt"[unit];
      line.instruction.comment = fmt::format("bundle {}, slot {}", bundleCount, line.slot);
      if (at == start)
        line.number = bundleCount;
    }
    ++bundleCount;
    return end;
  }

  const model::Function &function;
  Family family;
  const Diagnostics &diagnostics;
  uint64_t slotCount;
  uint64_t firstClause; ///< The control-flow program cannot reach past it.
  std::vector<Line> lines;
  /// For each open loop, the lines that leave it without saying where it ends.
  std::vector<std::vector<size_t>> breaksByLoop;
  uint32_t bundleCount = 0;
  uint64_t slotsRead = 0;
  uint64_t dataCount = 0;
};

class TeraScaleDecoder final : public Decoder {
public:
  TeraScaleDecoder(Family gpu, Diagnostics receiver)
      : family(gpu), diagnostics(std::move(receiver)) {}

  void decode(const model::Function &function, const Sink &sink) override {
    for (const Line &line : ProgramReader(function, family, diagnostics).read())
      sink(line.instruction);
  }

  /// Branches name their targets by number.
  std::optional<std::vector<uint64_t>> findLabels(const model::Function &) override {
    return std::vector<uint64_t>();
  }

private:
  Family family;
  Diagnostics diagnostics;
};

} // namespace

std::vector<Line> decodeLines(const model::Module &module, const model::Function &function,
                              const Diagnostics &diagnostics) {
  return ProgramReader(function, familyOf(module), diagnostics).read();
}

std::unique_ptr<Decoder> makeDecoder(const model::Module &module, const DecodeOptions &options) {
  return std::make_unique<TeraScaleDecoder>(familyOf(module), options.diagnostics);
}

} // namespace kloupe::isa::terascale
