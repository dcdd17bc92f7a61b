#include "isa/gcn/amd_decoder.h"

#include "isa/gcn/address_tracker.h"
#include "isa/gcn/encoded_length.h"
#include "isa/gcn/llvm_reader.h"
#include "isa/gcn/operands.h"
#include "isa/gcn/vendor_syntax.h"
#include "support/error.h"
#include "support/text.h"

#include <llvm/ADT/BitVector.h>

namespace kloupe::isa::gcn {
namespace {

using model::Flow;
using model::Instruction;

/// Of a branch of four bytes at `address`.
uint64_t targetOf(uint64_t address, Code code) {
  return address + 4 + int64_t{leading<int16_t>(code)} * 4;
}

void makeData(Code code, Instruction &instruction) {
  bool isWord = code.size() >= 4;
  instruction.size = isWord ? 4 : 1;
  instruction.mnemonic = isWord ? ".long" : ".byte";
  instruction.operands = isWord ? fmt::format("0x{:08x}", leading<uint32_t>(code))
                                : fmt::format("0x{:02x}", code.front());
}

void setControlFlow(const Traits &traits, Code code, Instruction &instruction) {
  instruction.flow = traits.flow;
  instruction.conditional = traits.conditional;
  instruction.padding = traits.flow == Flow::Stop;
  instruction.targets.clear();
  instruction.targetAt = -1;
  if (traits.hasTarget) {
    instruction.targets.push_back(targetOf(instruction.address, code));
    instruction.targetAt = static_cast<int32_t>(instruction.operands.rfind(' ') + 1);
  }
}

/// A quick test that nearly all instructions fail.
bool mayAskForLiteral(Code code, unsigned size) {
  constexpr uint8_t literal = 255;
  return size == 4 && (code[0] == literal || code[1] == literal);
}

/// Warns of the first few undecodable words of a function, and counts the rest.
class DataWarnings {
public:
  DataWarnings(const Diagnostics &diagnostics, const model::Module &module,
               const model::Function &function)
      : output(diagnostics), arch(module.arch), name(function.name) {}

  void add(const Instruction &data, uint64_t end) {
    uint64_t rest = end > data.address + 4 ? (end - data.address) / 4 - 1 : 0;
    if (++count <= shown)
      output.warn(
          "{}: {} at address 0x{:x} is no {} instruction; it is shown as data{}", name,
          data.operands, data.address, arch,
          rest == 0 ? ""
                    : fmt::format(", with the {} of its encoding", counted(rest, "further word")));
  }
  void addDroppedLiteral(const Instruction &instruction) {
    if (++droppedCount <= shown)
      output.warn(
          "{}: {} at address 0x{:x} asks for a literal in a field that it does not use; the "
          "next word is listed as an instruction, but a GPU may skip it",
          name, instruction.mnemonic, instruction.address);
  }
  void finish() const {
    if (count > shown)
      output.warn("{}: {} more words are no instructions", name, count - shown);
  }

private:
  static constexpr uint64_t shown = 10;

  const Diagnostics &output;
  const std::string &arch;
  const std::string &name;
  uint64_t count = 0;
  uint64_t droppedCount = 0;
};

/// A quick test for SOPK and SOPP, without the most common of them up to gfx8.
bool mayBranch(uint32_t word, unsigned generation) {
  constexpr uint32_t sopk = 0x160, sopp = 0x17f, fork = 0x170, nop = 0xbf80, wait = 0xbf8c;
  const uint32_t prefix = word >> 23;
  if (generation > 8)
    return prefix - sopk <= sopp - sopk;
  return prefix - fork < 2 || (prefix == sopp && word >> 16 != nop && word >> 16 != wait);
}

/// The words at which instructions start.
class InstructionStarts {
public:
  InstructionStarts(Reader &chosen, Code all, unsigned generation)
      : reader(chosen), code(all), isKnown(all.size() / 4, generation > 8),
        isStart(all.size() / 4) {
    if (generation > 8)
      for (size_t word = 0; word < isStart.size(); word += wordsAt(word))
        isStart.set(word);
  }

  /// Up to gfx8 an instruction has at most two words, so one starts after any word that cannot
  /// begin a pair. Only the words back to such a one need a look.
  bool includes(size_t word) {
    size_t from = word;
    for (; !isKnown[from]; --from)
      if (from == 0 || wordsAt(from - 1) == 1) {
        isStart.set(from);
        break;
      }
    for (size_t next = from + 1; next <= word; ++next)
      isStart[next] = !isStart[next - 1];
    isKnown.set(from, word + 1);
    return isStart[word];
  }

private:
  unsigned wordsAt(size_t word) { return reader.step(code.subspan(word * 4)).size / 4; }

  Reader &reader;
  Code code;
  llvm::BitVector isKnown, isStart;
};

class AmdDecoder final : public TextDecoder {
public:
  AmdDecoder(const model::Module &code, const DecodeOptions &chosen)
      : module(code), options(chosen), generation(generationOf(code.arch)),
        defaultReader(makeReader(code.arch, 0)) {
    for (const model::Function &function : module.functions) {
      functions.emplace(function.address, &function);
      kernelWaveSize = function.resources.waveSize.value_or(kernelWaveSize);
    }
  }

  void decode(const model::Function &function, const Sink &sink) override {
    decodeWith(function, {}, sink);
  }

  void decodeWith(const model::Function &function, const Shortcut &shortcut,
                  const Sink &sink) override {
    Reader &reader = readerFor(function);
    Code code = function.code.span().first(function.code.size() - paddingBytes(function));
    AddressTracker tracker(functions, function);
    DataWarnings warnings(options.diagnostics, module, function);
    const Traits dataTraits;
    Instruction instruction;
    uint64_t dataEnd = 0; // Of the last instruction that did not decode.
    for (instruction.address = function.address; !code.empty();) {
      bool isRest = instruction.address < dataEnd;
      if (shortcut && !isRest) {
        const size_t taken = shortcut(reader, code, instruction.address);
        instruction.address += taken;
        if ((code = code.subspan(taken)).empty())
          break;
      }
      const Traits *traits = code.size() < 4 || isRest ? nullptr
                             : options.effects ? readWithRegisters(reader, code, instruction)
                                               : reader.read(code, instruction);
      instruction.valid = traits != nullptr;
      if (!traits) [[unlikely]] {
        traits = &dataTraits;
        makeData(code, instruction);
        if (!isRest) {
          dataEnd = instruction.address + encodedLength(code, generation);
          warnings.add(instruction, dataEnd);
        }
      } else if (mayAskForLiteral(code, instruction.size) &&
                 encodedLength(code, generation) > instruction.size) [[unlikely]] {
        warnings.addDroppedLiteral(instruction);
      }
      setControlFlow(*traits, code, instruction);
      if (options.effects) {
        setEffects(*traits, code, instruction);
        tracker.follow(instruction, traits->role, code);
        if (options.operands)
          setOperands(reader, code, instruction);
      }
      if (options.syntax == Syntax::Amd && instruction.valid)
        toVendorSyntax(instruction, code, generation);
      sink(instruction);
      instruction.address += instruction.size;
      code = code.subspan(instruction.size);
    }
    warnings.finish();
  }

  /// A zero word is a v_cndmask_b32, but not after the last instruction that control can reach.
  uint64_t paddingBytes(const model::Function &function) override {
    Code code = function.code.span();
    size_t end = code.size();
    while (end >= 4 && end % 4 == 0 && leading<uint32_t>(code.subspan(end - 4)) == 0)
      end -= 4;
    if (end == 0 || end == code.size())
      return 0;
    Instruction last;
    const Traits *traits = readerFor(function).read(code.subspan(end - 4, 4), last);
    bool goesOn =
        !traits || traits->conditional || traits->flow == Flow::Next || traits->flow == Flow::Call;
    return goesOn ? 0 : code.size() - end;
  }

  std::optional<std::vector<uint64_t>> findLabels(const model::Function &function) override {
    Reader &reader = readerFor(function);
    Code code = function.code.span().first(function.code.size() - paddingBytes(function));
    size_t wordCount = code.size() / 4;
    InstructionStarts starts(reader, code, generation);
    llvm::BitVector isTarget(wordCount);
    for (size_t word = 0; word < wordCount; ++word)
      if (const Code rest = code.subspan(word * 4);
          mayBranch(leading<uint32_t>(rest), generation) &&
          targetOf(word * 4, rest) < wordCount * 4 && starts.includes(word) &&
          reader.step(rest).hasTarget)
        isTarget[targetOf(word * 4, rest) / 4] = true;
    std::vector<uint64_t> labels;
    Instruction before;
    for (size_t word : isTarget.set_bits())
      if (starts.includes(word) ||
          (starts.includes(word - 1) && !reader.read(code.subspan(word * 4 - 4), before)))
        labels.push_back(function.address + word * 4);
    return labels;
  }

private:
  Reader &readerFor(const model::Function &function) {
    if (generation < 10 || function.resources.waveSize.value_or(kernelWaveSize) != 64)
      return *defaultReader;
    if (!wave64Reader)
      wave64Reader = makeReader(module.arch, 64);
    return *wave64Reader;
  }

  static const Traits *readWithRegisters(Reader &reader, Code code, Instruction &instruction) {
    instruction.reads.clear();
    instruction.writes.clear();
    return reader.readWithRegisters(code, instruction);
  }

  void setOperands(Reader &reader, Code code, Instruction &instruction) const {
    instruction.amd = nullptr;
    if (instruction.valid)
      instruction.amd = std::make_shared<model::AmdOperands>(
          arrangeOperands(reader.listOperands(code), instruction.mnemonic,
                          code.first(instruction.size), module.arch));
  }

  void setEffects(const Traits &traits, Code code, Instruction &instruction) const {
    if (!instruction.valid) {
      instruction.reads.clear();
      instruction.writes.clear();
    }
    instruction.callees.clear();
    instruction.unit = traits.unit;
    instruction.space = traits.space;
    instruction.access = traits.access;
    bool returnsNothing = traits.access == model::Access::Atomic && instruction.writes.empty();
    instruction.counters = returnsNothing ? traits.countersWithoutResult : traits.counters;
    instruction.waits = waitsOf(instruction.mnemonic, leading<uint32_t>(code), generation);
  }

  const model::Module &module;
  DecodeOptions options;
  unsigned generation;
  std::unique_ptr<Reader> defaultReader;
  std::unique_ptr<Reader> wave64Reader;
  FunctionsByAddress functions;
  unsigned kernelWaveSize = 0; ///< Only kernels state one; the functions that they call share it.
};

} // namespace

std::unique_ptr<Reader> makeReader(const std::string &arch, unsigned waveSize) {
  unsigned generation = generationOf(arch);
  if (generation < 6)
    fail("'{}' is no AMD GPU that kloupe can decode", arch);
  if (generation <= 7)
    return makeTableReader(generation);
  return makeLlvmReader(arch.substr(0, arch.find(':')), waveSize);
}

std::unique_ptr<Decoder> makeAmdDecoder(const model::Module &module, const DecodeOptions &options) {
  if (module.arch.empty())
    fail("{}: the file does not say which GPU it is for; name one with --arch", module.name);
  if (options.syntax == Syntax::Intel)
    fail("{}: Intel syntax is for x86 code; AMD code has --syntax llvm and amd", module.name);
  return withContext(module.name, [&] { return std::make_unique<AmdDecoder>(module, options); });
}

} // namespace kloupe::isa::gcn
