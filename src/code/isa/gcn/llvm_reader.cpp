#include "isa/gcn/llvm_reader.h"

#include "isa/gcn/encoded_length.h"
#include "isa/gcn/llvm_screen.h"
#include "isa/gcn/operands.h"
#include "isa/gcn/register_template.h"
#include "isa/gcn/text_cache.h"
#include "isa/mc/target.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/MC/MCExpr.h>
#include <llvm/MC/MCInst.h>

namespace kloupe::isa::gcn {
namespace {

using model::RegisterFile;

/// LLVM names a tuple by its members, as in VGPR4_VGPR5, and a half as in VGPR4_LO16.
std::optional<model::Registers> registersNamed(llvm::StringRef name) {
  static constexpr std::pair<llvm::StringLiteral, RegisterFile> files[] = {
      {"VGPR", RegisterFile::Vgpr}, {"SGPR", RegisterFile::Sgpr}, {"AGPR", RegisterFile::Agpr}};
  static constexpr std::pair<llvm::StringLiteral, uint32_t> pairs[] = {
      {"FLAT_SCR", 104}, {"VCC", 106}, {"EXEC", 126}};
  for (auto [prefix, file] : files) {
    llvm::StringRef rest = name;
    uint32_t first = 0;
    if (rest.consume_front(prefix) && !rest.consumeInteger(10, first))
      return model::Registers{file, first, static_cast<uint32_t>(name.count(prefix))};
  }
  for (auto [prefix, first] : pairs)
    if (name.starts_with(prefix))
      return model::Registers{RegisterFile::Special, first + name.contains("_HI"),
                              name.contains("_LO") || name.contains("_HI") ? 1U : 2U};
  if (name.starts_with("M0"))
    return model::Registers{RegisterFile::Special, 124, 1};
  return std::nullopt;
}

model::AmdOperand operandNamed(llvm::StringRef name) {
  namespace special = model::special;
  static constexpr std::pair<llvm::StringLiteral, uint32_t> singles[] = {
      {"SGPR_NULL", special::null},
      {"SRC_SHARED_BASE", special::sharedBase},
      {"SRC_SHARED_LIMIT", special::sharedLimit},
      {"SRC_PRIVATE_BASE", special::privateBase},
      {"SRC_PRIVATE_LIMIT", special::privateLimit},
      {"SRC_VCCZ", special::vccIsZero},
      {"SRC_EXECZ", special::execIsZero},
      {"SRC_SCC", special::scc}};
  model::Registers registers{RegisterFile::Special, special::other, 1};
  llvm::StringRef rest = name;
  if (std::optional<model::Registers> named = registersNamed(name))
    registers = *named;
  else if (rest.consume_front("TTMP") && !rest.consumeInteger(10, registers.first))
    registers = {RegisterFile::Special, special::firstTrapTemporary + registers.first,
                 static_cast<uint32_t>(name.count("TTMP"))};
  else if (name.starts_with("XNACK_MASK"))
    registers = {RegisterFile::Special, uint32_t{special::xnackMask} + name.contains("_HI"),
                 name == "XNACK_MASK" ? 2U : 1U};
  for (auto [prefix, number] : singles)
    if (name.starts_with(prefix))
      registers.first = number;
  model::AmdOperand operand = registerOperand(registers);
  if (operand.isVector() && (name.ends_with("_LO16") || name.ends_with("_HI16")))
    operand.part = name.ends_with("_LO16") ? model::AmdPart::LowHalf : model::AmdPart::HighHalf;
  return operand;
}

constexpr size_t longestInstruction = 24;

/// A copy of the start of `code`. It is filled up with zeros, since LLVM crashes where its input
/// ends before a literal.
std::array<uint8_t, longestInstruction> withFirstWords(Code code, uint64_t firstWords) {
  std::array<uint8_t, longestInstruction> words{};
  if (code.size() >= words.size())
    std::memcpy(words.data(), code.data(), words.size());
  else
    std::memcpy(words.data(), code.data(), code.size());
  std::memcpy(words.data(), &firstWords, sizeof firstWords);
  return words;
}

class LlvmReader final : public Reader {
public:
  LlvmReader(const std::string &arch, unsigned lanes)
      : generation(generationOf(arch)), waveSize(lanes),
        target(amdgpuTriple, arch, generation >= 10 && lanes == 64 ? "+wavefrontsize64" : ""),
        disassembler(target.makeDisassembler()), printer(target.makePrinter()),
        opcodes(target.instructions->getNumOpcodes()) {}

  Step step(Code code) override {
    // Only SOPK and SOPP branch, and only a field that asks for a literal may be unused.
    const uint32_t prefix = leading<uint32_t>(code) >> 23;
    const unsigned length = encodedLength(code, generation);
    const bool mayBranch = prefix - 0x160 < 0x1d || prefix == 0x17f;
    const unsigned mayHaveLiteral = prefix >> 7 == 2 ? length != 4 : code[0] == 0xff;
    if (generation <= 11 && mayBranch + mayHaveLiteral == 0)
      return {length};
    std::optional<TextCache::Entry> entry =
        lookUpTemplate(code, length, {leading<uint64_t>(code), generation});
    if (!entry)
      entry = lookUp(code, length);
    return entry ? Step{entry->size, opcodes[entry->opcode]->traits.hasTarget} : Step{length};
  }

  const Traits *read(Code code, model::Instruction &instruction) override {
    const unsigned length = encodedLength(code, generation);
    RegisterTemplate registers(leading<uint64_t>(code), generation);
    if (std::optional<TextCache::Entry> pattern = lookUpTemplate(code, length, registers)) {
      std::array<char, RegisterTemplate::fillRoom> filled; // NOLINT(*-member-init)
      instruction.operands.assign(filled.data(), registers.fill(pattern->operands, filled.data()));
      return name(*pattern, instruction);
    }
    std::optional<TextCache::Entry> entry = lookUp(code, length);
    return entry ? fill(*entry, instruction) : nullptr;
  }

  Written writePlain(Code code, char *out) override {
    static_assert(mnemonicRoom + RegisterTemplate::fillRoom <= plainRoom);
    const unsigned length = encodedLength(code, generation);
    const RegisterTemplate registers(leading<uint64_t>(code), generation);
    const std::optional<TextCache::Entry> pattern = lookUpTemplate(code, length, registers);
    if (!pattern || pattern->size != length)
      return {};
    const OpcodeFacts &facts = *opcodes[pattern->opcode];
    if (facts.traits.hasTarget || facts.mnemonic.size() >= mnemonicRoom)
      return {};
    std::memcpy(out, facts.padded.data(), mnemonicRoom);
    char *operands = out + facts.mnemonic.size() + 1;
    char *end = registers.fill(pattern->operands, operands);
    return {end - (end == operands), length};
  }

  const Traits *readWithRegisters(Code code, model::Instruction &instruction) override {
    std::optional<TextCache::Entry> entry = decode(code);
    if (!entry)
      return nullptr;
    const Traits *traits = fill(*entry, instruction);
    listRegisters(leading<uint64_t>(code), instruction);
    return traits;
  }

  OperandLists listOperands(Code) override {
    const llvm::MCInstrDesc &description = target.instructions->get(decoded.getOpcode());
    // LLVM ties WMMA's accumulator to its result, though it has a field of its own.
    bool keepsTied = opcodes[decoded.getOpcode()]->mnemonic.starts_with("v_wmma");
    OperandLists lists;
    for (unsigned i = 0; i < std::min(decoded.getNumOperands(), description.getNumOperands());
         ++i) {
      if (description.operands()[i].RegClass < 0 ||
          (!keepsTied && description.getOperandConstraint(i, llvm::MCOI::TIED_TO) >= 0))
        continue;
      if (model::AmdOperand operand = operandOf(decoded.getOperand(i)))
        (i < description.getNumDefs() ? lists.results : lists.sources).push_back(operand);
    }
    std::vector<model::Registers> used, defined;
    listImpliedVcc(description.implicit_uses(), used);
    listImpliedVcc(description.implicit_defs(), defined);
    if (!used.empty())
      lists.sources.push_back(registerOperand(used[0]));
    if (!defined.empty() && std::ranges::none_of(lists.results, &model::AmdOperand::isScalar))
      lists.results.push_back(registerOperand(defined[0]));
    return lists;
  }

private:
  model::AmdOperand operandOf(const llvm::MCOperand &operand) const {
    if (operand.isReg())
      return operand.getReg() ? operandNamed(target.registers->getName(operand.getReg()))
                              : model::AmdOperand{};
    int64_t value = operand.isImm() ? operand.getImm() : 0;
    if (operand.isExpr())
      operand.getExpr()->evaluateAsAbsolute(value);
    return constantOperand(value);
  }

  static constexpr size_t mnemonicRoom = 32;

  struct OpcodeFacts {
    OpcodeFacts(llvm::StringRef name, unsigned generation)
        : traits(traitsOf(name, generation)), mnemonic(name) {
      padded.fill(' ');
      mnemonic.copy(padded.data(), padded.size());
    }

    Traits traits;
    std::string mnemonic;
    std::array<char, mnemonicRoom> padded{}; ///< For a copy of fixed length.
  };

  const Traits *name(const TextCache::Entry &entry, model::Instruction &instruction) const {
    const OpcodeFacts &facts = *opcodes[entry.opcode];
    instruction.size = entry.size;
    instruction.mnemonic = facts.mnemonic;
    return &facts.traits;
  }

  const Traits *fill(const TextCache::Entry &entry, model::Instruction &instruction) const {
    instruction.operands = entry.operands;
    return name(entry, instruction);
  }

  /// Near the end of the code, `length` may have been cut short.
  static bool hasKey(Code code, unsigned length) {
    return length <= TextCache::Key::mostBytes && code.size() >= longestInstruction;
  }

  static constexpr unsigned noTemplate = 0; // No instruction has this opcode.

  [[gnu::always_inline]] std::optional<TextCache::Entry>
  lookUpTemplate(Code code, unsigned length, const RegisterTemplate &registers) {
    if (!registers.applies() || !hasKey(code, length))
      return std::nullopt;
    const auto key = TextCache::Key::of(registers.markedWords(), code, length);
    std::optional<TextCache::Entry> entry = templates.find(key);
    if (!entry) [[unlikely]]
      entry = makeTemplate(code, length, registers);
    return entry->opcode != noTemplate ? entry : std::nullopt;
  }

  [[gnu::noinline]] TextCache::Entry makeTemplate(Code code, unsigned length,
                                                  const RegisterTemplate &registers) {
    std::optional<TextCache::Entry> entry = decode(withFirstWords(code, registers.markedWords()));
    std::optional<std::string> pattern =
        entry && entry->size <= length ? registers.patternOf(entry->operands) : std::nullopt;
    return templates.insert(TextCache::Key::of(registers.markedWords(), code, length),
                            pattern ? TextCache::Entry{entry->opcode, entry->size, *pattern}
                                    : TextCache::Entry{noTemplate});
  }

  std::optional<TextCache::Entry> lookUp(Code code, unsigned length) {
    if (!hasKey(code, length))
      return decode(code);
    const auto key = TextCache::Key::of(leading<uint64_t>(code), code, length);
    std::optional<TextCache::Entry> entry = cache.find(key);
    if (!entry && (entry = decode(code)) && entry->size <= length)
      cache.insert(key, *entry);
    return entry;
  }

  /// Decodes `code` with other first words. Leaves the result in `decoded` and `text`, and returns
  /// its size, or 0.
  unsigned askLlvm(Code code, uint64_t firstWords) {
    std::array<uint8_t, longestInstruction> words = withFirstWords(code, firstWords);
    if (crashesLlvm(words, generation))
      return 0;
    uint64_t size = 0;
    decoded = {};
    if (!disassembler->getInstruction(decoded, size, words, 0, llvm::nulls()))
      return 0;
    text.clear();
    llvm::raw_svector_ostream stream(text);
    printer->printInst(&decoded, 0, "", *target.subtarget, stream);
    // An operand that does not exist is not a failure to LLVM: it prints a remark in its place.
    bool hasRemark =
        text.str().contains('/') || text.str().contains('<') || text.str().contains("invalid_");
    return hasRemark || size > code.size() ? 0 : size;
  }

  /// Decodes with a harmless constant in the second word, and puts the real one in the text.
  unsigned askLlvmWithStandIn(Code code, uint64_t words) {
    constexpr llvm::StringLiteral standIn = "0x1234";
    unsigned size = askLlvm(code, uint64_t{0x1234} << 32 | static_cast<uint32_t>(words));
    std::string respelled(text);
    for (size_t at = 0; (at = respelled.find(standIn, at)) != std::string::npos;)
      respelled.replace(at, standIn.size(), "0x" + llvm::utohexstr(words >> 32, true));
    text = respelled;
    return size;
  }

  /// Whether the instruction that `words` make, whose text is `plain`, has no operand in `field`.
  bool isUnused(Code code, uint64_t words, uint64_t field, llvm::StringRef plain) {
    uint64_t registerFour = (field & -field) << 2;
    return askLlvm(code, words | registerFour) == 0 || text == plain;
  }

  /// Tries again without the fields that the opcode may not use, in each combination.
  unsigned askLlvmWithoutSpareFields(Code code) {
    auto original = leading<uint64_t>(code);
    std::vector<uint64_t> fields = optionalFields(original, generation);
    std::erase_if(fields, [&](uint64_t field) { return (original & field) == 0; });
    for (unsigned choice = 1; choice < 1U << fields.size(); ++choice) {
      uint64_t words = original;
      for (size_t i = 0; i < fields.size(); ++i)
        words &= choice >> i & 1 ? ~fields[i] : ~uint64_t{0};
      if (askLlvm(code, words) == 0)
        continue;
      std::string plain(text);
      for (uint64_t field : fields)
        if ((words & field) == 0 && !isUnused(code, words, field, plain))
          return 0;
      return askLlvm(code, words);
    }
    return 0;
  }

  std::optional<TextCache::Entry> decode(Code code) {
    auto words = leading<uint64_t>(code);
    unsigned size = hasMisreadConstant(words, generation) ? askLlvmWithStandIn(code, words)
                                                          : askLlvm(code, words);
    if (size == 0 && (size = askLlvmWithoutSpareFields(code)) == 0)
      return std::nullopt;
    auto [mnemonic, operands] = text.str().trim().split(' ');
    std::unique_ptr<OpcodeFacts> &facts = opcodes[decoded.getOpcode()];
    if (!facts)
      facts = std::make_unique<OpcodeFacts>(mnemonic, generation);
    return TextCache::Entry{decoded.getOpcode(), size, operands.ltrim()};
  }

  void listImpliedVcc(llvm::ArrayRef<llvm::MCPhysReg> implied,
                      std::vector<model::Registers> &list) const {
    for (llvm::MCPhysReg reg : implied)
      if (llvm::StringRef(target.registers->getName(reg)).starts_with("VCC"))
        list.push_back({RegisterFile::Special, 106, generation >= 10 && waveSize != 64 ? 1U : 2U});
  }

  void listRegisters(uint64_t words, model::Instruction &instruction) const {
    const llvm::MCInstrDesc &description = target.instructions->get(decoded.getOpcode());
    constexpr uint64_t sdwa = 249, preserves = 2; // A first source, and a value of dst_unused.
    bool keepsPart = llvm::StringRef(instruction.mnemonic).contains("_d16") ||
                     ((words & 0x800001ff) == sdwa && (words >> 43 & 3) == preserves);
    for (unsigned i = 0; i < decoded.getNumOperands(); ++i) {
      const llvm::MCOperand &operand = decoded.getOperand(i);
      if (!operand.isReg() || !operand.getReg())
        continue;
      llvm::StringRef name = target.registers->getName(operand.getReg());
      std::optional<model::Registers> registers = registersNamed(name);
      if (!registers)
        continue;
      bool isResult = i < description.getNumDefs();
      bool isHalf = name.ends_with("_LO16") || name.ends_with("_HI16");
      if (!isResult || (registers->file == RegisterFile::Vgpr && (keepsPart || isHalf)))
        instruction.reads.push_back(*registers);
      if (isResult)
        instruction.writes.push_back(*registers);
    }
    // A compare-and-swap in a buffer or image takes two values in one operand and returns one.
    llvm::StringRef mnemonic = instruction.mnemonic;
    if (!instruction.writes.empty() && mnemonic.contains("cmpswap") &&
        (mnemonic.contains("buffer_") || mnemonic.starts_with("image_")))
      instruction.writes[0].count = (instruction.writes[0].count + 1) / 2;
    listImpliedVcc(description.implicit_uses(), instruction.reads);
    listImpliedVcc(description.implicit_defs(), instruction.writes);
  }

  unsigned generation;
  unsigned waveSize;
  mc::Target target;
  std::unique_ptr<llvm::MCDisassembler> disassembler;
  std::unique_ptr<llvm::MCInstPrinter> printer;
  std::vector<std::unique_ptr<OpcodeFacts>> opcodes;
  TextCache cache;
  TextCache templates;
  llvm::MCInst decoded;
  llvm::SmallString<256> text;
};

} // namespace

std::unique_ptr<Reader> makeLlvmReader(const std::string &arch, unsigned waveSize) {
  return std::make_unique<LlvmReader>(arch, waveSize);
}

} // namespace kloupe::isa::gcn
