// Writes source that assembles to the very bytes that it was made from.
#pragma once

#include "assemble/program.h"
#include "assemble/speller.h"
#include "isa/decoder.h"
#include "support/files.h"

namespace kloupe::assemble {

class SourceWriter final : public SourceSink {
public:
  SourceWriter(Output &destination, Diagnostics receiver)
      : output(destination), diagnostics(std::move(receiver)) {}

  void line(std::string_view text) override;
  void function(const model::Module &module, const model::Function &function,
                std::span<const Annotation> annotations) override;
  /// Code that has no container and no name.
  void bareCode(const model::Module &module, const model::Function &function);

private:
  void useGpuOf(const model::Module &module);
  void writeCode(const model::Function &function, std::span<const Annotation> annotations);
  void writeInstruction(const model::Function &function, const model::Instruction &instruction);
  void writeAsData(std::span<const uint8_t> bytes, const model::Instruction &instruction);
  std::string label(uint64_t offset) const;

  Output &output;
  Diagnostics diagnostics;
  model::Module gpu; ///< What the decoder works on, as the caller's modules come and go.
  std::unique_ptr<isa::Decoder> decoder;
  std::unique_ptr<Speller> speller;
  std::vector<uint64_t> labels;
  size_t functionNumber = 0;
};

} // namespace kloupe::assemble
