#include "isa/ptx/decoder.h"

#include "formats/nvidia/ptx_lexer.h"
#include "isa/ptx/effects.h"

namespace kloupe::isa::ptx {
namespace {

using namespace formats::nvidia;

/// `bra .uni` is `bra.uni`.
void setMnemonic(std::string_view opcode, std::string &mnemonic) {
  mnemonic.clear();
  for (PtxLexer lexer(opcode); !lexer.atEnd();)
    mnemonic += lexer.take().text;
}

class PtxDecoder final : public Decoder {
public:
  PtxDecoder(const PtxDetail &parsed, bool effects) : detail(parsed), wantEffects(effects) {}

  void decode(const model::Function &function, const Sink &sink) override {
    const PtxBody &body = detail.bodies.at(function.code.origin());
    Effects effects(detail, body, function.kernel);
    model::Instruction instruction;
    for (const PtxStatement &statement : body.statements) {
      describe(statement, instruction);
      if (wantEffects)
        effects.describe(statement, instruction);
      sink(instruction);
      ++instruction.address;
    }
  }

private:
  static void describe(const PtxStatement &statement, model::Instruction &instruction) {
    instruction.textLine = statement.line;
    instruction.label = statement.label;
    instruction.guard.clear();
    if (!statement.guard.empty())
      instruction.guard.append(statement.guardNegated ? "@!" : "@").append(statement.guard);
    setMnemonic(statement.opcode, instruction.mnemonic);
    instruction.operands = tidyPtx(statement.operands);
    instruction.flow = statement.flow;
    instruction.conditional = !statement.guard.empty() && statement.flow != model::Flow::Next;
    instruction.targets.assign(statement.targets.begin(), statement.targets.end());
    instruction.callees.assign(statement.callees.begin(), statement.callees.end());
  }

  const PtxDetail &detail;
  bool wantEffects;
};

} // namespace

std::unique_ptr<Decoder> makeDecoder(const model::Module &module, const DecodeOptions &options) {
  return std::make_unique<PtxDecoder>(dynamic_cast<const PtxDetail &>(*module.detail),
                                      options.effects);
}

} // namespace kloupe::isa::ptx
