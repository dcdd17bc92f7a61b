#include "assemble/instruction_parser.h"

#include "formats/listing/lines.h"
#include "isa/gcn/vendor_syntax.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/MC/MCExpr.h>
#include <llvm/MC/MCSymbol.h>
#include <llvm/MC/MCValue.h>

namespace kloupe::assemble {
namespace {

using llvm::SMLoc;
using llvm::StringRef;

StringRef withoutComment(StringRef line) {
  std::string_view text = line;
  return text.substr(0, std::min(text.find(';'), text.find("//")));
}

std::string withoutSpaces(StringRef text) {
  std::string result;
  llvm::copy_if(text, std::back_inserter(result), [](char next) { return !llvm::isSpace(next); });
  return result;
}

} // namespace

InstructionParser::InstructionParser(Session &owner, const Source &text)
    : MCTargetAsmParser(owner.target.options, *owner.target.subtarget, *owner.target.instructions),
      session(owner), source(text) {
  setArch(std::string(session.currentArch));
  session.parser->setTargetParser(*this);
  session.onEncoded = [this](auto &bytes, auto fixups) { adjust(bytes, fixups); };
}

void InstructionParser::setArch(const std::string &arch) {
  if (!gpus.contains(arch)) {
    unsigned generation = isa::gcn::generationOf(arch);
    // With both sizes on, LLVM takes vcc as well as vcc_lo: one file may hold code for either.
    bool anyWaveSize = generation >= 10 && !source.hasDescriptors && !arch.starts_with("gfx125");
    Gpu made{.arch = arch};
    made.subtarget = session.target.makeSubtarget(
        arch, source.features + (anyWaveSize ? "+wavefrontsize32,+wavefrontsize64" : ""));
    made.parser.reset(session.target.llvmTarget.createMCAsmParser(*made.subtarget, *session.parser,
                                                                  MII, session.target.options));
    made.parser->Initialize(*session.parser);
    if (generation <= 7)
      made.encoder = std::make_unique<isa::gcn::TableEncoder>(generation);
    if (source.isListing)
      made.reader = isa::gcn::makeReader(arch, 0);
    gpus.emplace(arch, std::move(made));
  }
  gpu = &gpus.at(arch);
  STI = gpu->subtarget.get();
  session.currentArch = arch;
}

llvm::ParseStatus InstructionParser::parseDirective(llvm::AsmToken directive) {
  if (session.mustStop()) {
    session.stop();
    return llvm::ParseStatus::Success;
  }
  llvm::ParseStatus status = onDirective ? onDirective(directive) : llvm::ParseStatus::NoMatch;
  return status.isNoMatch() ? gpu->parser->parseDirective(directive) : status;
}

bool InstructionParser::parseInstruction(llvm::ParseInstructionInfo &info, StringRef name,
                                         SMLoc location, llvm::OperandVector &operands) {
  current = {.mnemonic = name, .location = location};
  if (session.mustStop() || skipsInstructions) {
    session.mustStop() ? session.stop() : getParser().eatToEndOfStatement();
    current.isEmitted = true;
    return false;
  }
  if (onInstruction)
    onInstruction(location);
  StringRef line = session.restOfLine(location);
  line = line.substr(name.size());
  if (source.isListing)
    if (auto printed = formats::listing::printedWords(line); printed && !printed->isCut)
      current.printedWords = std::move(printed->bytes);
  try {
    bool failed = emitSpecially(withoutComment(line), SMLoc::getFromPointer(line.data()));
    if (failed || current.isEmitted)
      return failed;
  } catch (const kloupe::Error &error) {
    return Error(location, error.what());
  }
  return gpu->parser->parseInstruction(info, name, location, operands);
}

bool InstructionParser::matchAndEmitInstruction(SMLoc location, unsigned &opcode,
                                                llvm::OperandVector &operands,
                                                llvm::MCStreamer &out, uint64_t &errorInfo,
                                                bool isInline) {
  bool failed = !current.isEmitted && gpu->parser->matchAndEmitInstruction(
                                          location, opcode, operands, out, errorInfo, isInline);
  current = {};
  return failed;
}

/// Does nothing for an instruction that LLVM can take as it stands.
bool InstructionParser::emitSpecially(StringRef operands, SMLoc start) {
  StringRef mnemonic = current.mnemonic;
  bool isAsPrinted = !current.printedWords.empty() &&
                     textOf(current.printedWords) == mnemonic.str() + withoutSpaces(operands);
  bool isOurs = gpu->encoder && gpu->encoder->isUnknownToLlvm(mnemonic);
  std::optional<Statement> statement = rewriteStatement(mnemonic, operands, source.isVendors);
  if (!isAsPrinted && !isOurs && !statement)
    return false;

  Statement rewritten = statement.value_or(Statement{operands.str()});
  if (rewritten.unchecked && !gpu->encoder)
    fail("'{}' is for gfx6 and gfx7 only", uncheckedModifier);
  current.isEmitted = true;
  if (isAsPrinted) {
    emitBytes(std::exchange(current.printedWords, {}));
  } else {
    current.spareBits = std::move(rewritten.spareBits);
    if (!isOurs && !rewritten.unchecked)
      return emitRewritten(rewritten.operands, start);
    emitBytes(gpu->encoder->encode(mnemonic, rewritten.operands));
  }
  getParser().eatToEndOfStatement();
  return false;
}

bool InstructionParser::emitRewritten(const std::string &operands, SMLoc start) {
  SMLoc endOfLine = SMLoc::getFromPointer(session.restOfLine(start).end());
  session.divert(operands, start, 1);
  llvm::SmallVector<std::unique_ptr<llvm::MCParsedAsmOperand>, 8> parsed;
  llvm::ParseInstructionInfo info;
  unsigned opcode = 0;
  uint64_t errorInfo = 0;
  bool failed = gpu->parser->parseInstruction(info, current.mnemonic, current.location, parsed) ||
                getParser().hasPendingError() ||
                gpu->parser->matchAndEmitInstruction(current.location, opcode, parsed,
                                                     getStreamer(), errorInfo, false);
  session.rewind(endOfLine);
  getParser().eatToEndOfStatement();
  return failed;
}

void InstructionParser::emitBytes(llvm::ArrayRef<uint8_t> code) {
  llvm::SmallVector<char, 32> bytes(code.begin(), code.end());
  adjust(bytes, {});
  getStreamer().emitBytes({bytes.data(), bytes.size()});
}

/// In the syntax of the current line, without spaces. Empty for a branch or for no instruction.
std::string InstructionParser::textOf(llvm::ArrayRef<uint8_t> code) const {
  model::Instruction instruction;
  isa::gcn::Code words(code.data(), code.size());
  const isa::gcn::Traits *traits = gpu->reader->read(words, instruction);
  if (!traits || traits->hasTarget || instruction.size != code.size())
    return {};
  bool namesEncoding =
      isa::gcn::withoutEncoding(current.mnemonic).size() != current.mnemonic.size();
  if (!namesEncoding)
    isa::gcn::toVendorSyntax(instruction, words, isa::gcn::generationOf(gpu->arch));
  return instruction.mnemonic + withoutSpaces(instruction.operands);
}

void InstructionParser::adjust(llvm::SmallVectorImpl<char> &bytes,
                               llvm::ArrayRef<llvm::MCFixup> fixups) {
  for (const llvm::MCFixup &fixup : fixups)
    if (llvm::MCValue value; fixup.getValue()->evaluateAsRelocatable(value, nullptr))
      if (const llvm::MCSymbol *symbol = value.getAddSym())
        symbolUses.try_emplace(symbol->getName(), current.location);

  for (unsigned bit : current.spareBits) {
    if (bit / 8 < bytes.size())
      bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ 1 << bit % 8);
    else
      Error(current.location, fmt::format("this instruction has no bit {}", bit));
  }
  // Unless the line was edited, its words say which of several encodings of the text was used.
  if (!current.printedWords.empty() && current.spareBits.empty() && fixups.empty()) {
    std::string text = textOf(llvm::arrayRefFromStringRef({bytes.data(), bytes.size()}));
    if (!text.empty() && text == textOf(current.printedWords))
      bytes.assign(current.printedWords.begin(), current.printedWords.end());
  }
  lastBytes.assign(bytes.begin(), bytes.end());
}

std::vector<uint8_t> InstructionParser::encodeAlone(std::string_view statement) {
  session.divert(statement, {}, 0);
  SMLoc location = getTok().getLoc();
  StringRef name;
  llvm::SmallVector<std::unique_ptr<llvm::MCParsedAsmOperand>, 8> parsed;
  llvm::ParseInstructionInfo info;
  unsigned opcode = 0;
  uint64_t errorInfo = 0;
  lastBytes.clear();
  bool failed =
      getParser().parseIdentifier(name) || parseInstruction(info, name, location, parsed) ||
      getParser().hasPendingError() ||
      matchAndEmitInstruction(location, opcode, parsed, getStreamer(), errorInfo, false) ||
      getParser().hasPendingError() || !session.errors.empty() || !symbolUses.empty();
  getParser().clearPendingErrors();
  session.errors.clear();
  symbolUses.clear();
  return failed ? std::vector<uint8_t>() : std::vector<uint8_t>(lastBytes.begin(), lastBytes.end());
}

} // namespace kloupe::assemble
