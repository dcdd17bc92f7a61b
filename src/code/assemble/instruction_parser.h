// Stands between LLVM's generic parser and its AMDGPU parser. Most instructions pass straight
// through; those with our modifiers or in the vendor's syntax are rewritten first.
#pragma once

#include "assemble/session.h"
#include "assemble/statement.h"
#include "isa/gcn/reader.h"
#include "isa/gcn/table_encoder.h"

#include <llvm/MC/MCParser/MCTargetAsmParser.h>

#include <map>

namespace kloupe::assemble {

/// As everywhere in LLVM's parsers, a function that returns bool returns true on an error.
class InstructionParser final : public llvm::MCTargetAsmParser {
public:
  InstructionParser(Session &owner, const Source &text);

  /// For the instructions that follow. Fails if LLVM does not know the GPU.
  void setArch(const std::string &arch);
  /// Assembles one instruction outside any source. Empty if it is refused.
  std::vector<uint8_t> encodeAlone(std::string_view statement);

  /// Has the first say on each directive.
  std::function<llvm::ParseStatus(const llvm::AsmToken &)> onDirective;
  /// Hears of each instruction before it is assembled.
  std::function<void(llvm::SMLoc)> onInstruction;
  /// Whether to pass over instructions, which is many times faster than to assemble them.
  bool skipsInstructions = false;
  /// Where each symbol was first used by an instruction.
  llvm::StringMap<llvm::SMLoc> symbolUses;

private:
  struct Gpu {
    std::string arch;
    std::unique_ptr<llvm::MCSubtargetInfo> subtarget;
    std::unique_ptr<llvm::MCTargetAsmParser> parser;
    std::unique_ptr<isa::gcn::TableEncoder> encoder; ///< On gfx6 and gfx7.
    std::unique_ptr<isa::gcn::Reader> reader;        ///< For listings.
  };
  /// The instruction being assembled.
  struct Current {
    llvm::StringRef mnemonic;
    llvm::SMLoc location;
    std::vector<unsigned> spareBits;
    std::vector<uint8_t> printedWords;
    bool isEmitted = false;
  };

  bool parseInstruction(llvm::ParseInstructionInfo &info, llvm::StringRef name,
                        llvm::SMLoc location, llvm::OperandVector &operands) override;
  bool matchAndEmitInstruction(llvm::SMLoc location, unsigned &opcode,
                               llvm::OperandVector &operands, llvm::MCStreamer &out,
                               uint64_t &errorInfo, bool isInline) override;
  llvm::ParseStatus parseDirective(llvm::AsmToken directive) override;

  bool parsePrimaryExpr(const llvm::MCExpr *&result, llvm::SMLoc &end) override {
    return gpu->parser->parsePrimaryExpr(result, end);
  }
  bool parseRegister(llvm::MCRegister &reg, llvm::SMLoc &start, llvm::SMLoc &end) override {
    return gpu->parser->parseRegister(reg, start, end);
  }
  llvm::ParseStatus tryParseRegister(llvm::MCRegister &reg, llvm::SMLoc &start,
                                     llvm::SMLoc &end) override {
    return gpu->parser->tryParseRegister(reg, start, end);
  }
  void convertToMapAndConstraints(unsigned kind, const llvm::OperandVector &operands) override {
    gpu->parser->convertToMapAndConstraints(kind, operands);
  }
  void onBeginOfFile() override { gpu->parser->onBeginOfFile(); }
  void onEndOfFile() override { gpu->parser->onEndOfFile(); }

  bool emitSpecially(llvm::StringRef operands, llvm::SMLoc start);
  bool emitRewritten(const std::string &operands, llvm::SMLoc start);
  void emitBytes(llvm::ArrayRef<uint8_t> code);
  void adjust(llvm::SmallVectorImpl<char> &bytes, llvm::ArrayRef<llvm::MCFixup> fixups);
  std::string textOf(llvm::ArrayRef<uint8_t> code) const;

  Session &session;
  const Source &source;
  std::map<std::string, Gpu> gpus;
  Gpu *gpu = nullptr;
  Current current;
  llvm::SmallVector<char, 32> lastBytes;
};

} // namespace kloupe::assemble
