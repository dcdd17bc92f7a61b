#include "assemble/speller.h"

#include "assemble/instruction_parser.h"
#include "isa/gcn/llvm_reader.h"
#include "isa/gcn/vendor_syntax.h"

namespace kloupe::assemble {
namespace {

/// " spare_bits(12)" for the bits in which two encodings differ.
std::string spareBits(std::span<const uint8_t> made, std::span<const uint8_t> wanted) {
  std::string list;
  for (size_t bit = 0; bit < made.size() * 8; ++bit)
    if ((made[bit / 8] ^ wanted[bit / 8]) >> bit % 8 & 1)
      list += (list.empty() ? "" : ", ") + std::to_string(bit);
  return list.empty() ? list : fmt::format(" {}({})", spareBitsModifier, list);
}

/// `operands` with each number in turn marked as a literal.
std::vector<std::string> withForcedLiteral(const std::string &operands) {
  std::vector<std::string> variants;
  for (size_t at = 0; at < operands.size(); ++at) {
    bool startsOperand = at == 0 || operands[at - 1] == ' ' || operands[at - 1] == '|';
    size_t end = std::min(operands.find_first_not_of("-.0123456789abcdefx", at), operands.size());
    size_t digit = at + (operands[at] == '-');
    if (startsOperand && digit < end && operands[digit] >= '0' && operands[digit] <= '9')
      variants.push_back(std::string(operands).insert(end, ")").insert(at, "lit("));
  }
  return variants;
}

/// LLVM prints all 32 bits of some 16-bit constants, and then refuses them.
std::string withShortConstant(std::string operands) {
  size_t at = operands.find("0x");
  size_t end = std::min(operands.find_first_not_of("0123456789abcdefx", at), operands.size());
  if (at != std::string::npos && end - at > 6)
    operands.erase(at + 2, end - at - 6);
  return operands;
}

/// In a 16-bit integer operand, LLVM prints the bits of an inline float, and reads them as a
/// literal.
std::string withFloatNames(std::string operands) {
  static constexpr std::pair<std::string_view, std::string_view> names[] = {
      {"0x3800", "0.5"},  {"0xb800", "-0.5"}, {"0x3c00", "1.0"},
      {"0xbc00", "-1.0"}, {"0x4000", "2.0"},  {"0xc000", "-2.0"},
      {"0x4400", "4.0"},  {"0xc400", "-4.0"}, {"0x3118", "0.15915494"}};
  for (auto [bits, name] : names)
    for (size_t at = 0; (at = operands.find(bits, at)) != std::string::npos;)
      operands.replace(at, bits.size(), name);
  return operands;
}

} // namespace

struct Speller::Assembler {
  explicit Assembler(const std::string &arch)
      : source{.triple = isa::gcn::amdgpuTriple}, session(source, arch, {}),
        parser(session, source) {
    session.parser->Run(/*NoInitialTextSection=*/false, /*NoFinalize=*/true);
  }

  Source source;
  Session session;
  InstructionParser parser;
};

Speller::Speller(const std::string &arch)
    : assembler(std::make_unique<Assembler>(arch)), hasTable(isa::gcn::generationOf(arch) <= 7) {}

Speller::~Speller() = default;

bool Speller::fits(Spelling &spelling, std::span<const uint8_t> bytes) {
  std::vector<uint8_t> made = assembler->parser.encodeAlone(spelling.mnemonic + " " +
                                                            spelling.operands + spelling.modifiers);
  if (made.size() != bytes.size())
    return false;
  spelling.modifiers += spareBits(made, bytes);
  return true;
}

std::optional<Speller::Spelling> Speller::search(const model::Instruction &instruction,
                                                 std::span<const uint8_t> bytes) {
  const std::string &mnemonic = instruction.mnemonic;
  const std::string &operands = instruction.operands;
  if (Spelling plain{mnemonic, operands}; fits(plain, bytes))
    return plain;
  std::vector<Spelling> others;
  if (hasTable) {
    others.push_back({mnemonic, operands, fmt::format(" {}", uncheckedModifier)});
  } else {
    if (isa::gcn::withoutEncoding(mnemonic) == mnemonic)
      for (const char *suffix : {"_e64", "_sdwa", "_dpp"})
        others.push_back({mnemonic + suffix, operands});
    if (mnemonic.find("16") != std::string::npos) {
      others.push_back({mnemonic, withFloatNames(operands)});
      others.push_back({mnemonic, withShortConstant(operands)});
    }
    for (std::string &variant : withForcedLiteral(operands))
      others.push_back({mnemonic, std::move(variant)});
  }
  for (Spelling &spelling : others)
    if (fits(spelling, bytes))
      return spelling;
  return std::nullopt;
}

const std::optional<Speller::Spelling> &Speller::spell(const model::Instruction &instruction,
                                                       std::span<const uint8_t> bytes) {
  constexpr size_t mostKnown = 200'000;
  if (known.size() > mostKnown)
    known.clear();
  // The operands are in the key because the same bytes read differently in wave32 and wave64.
  auto [entry, isNew] =
      known.try_emplace(std::string(bytes.begin(), bytes.end()) + instruction.operands);
  if (isNew)
    entry->second = search(instruction, bytes);
  return entry->second;
}

} // namespace kloupe::assemble
