#include "assemble/source_writer.h"

#include "assemble/quoting.h"
#include "isa/gcn/reader.h"

namespace kloupe::assemble {
namespace {

/// On gfx10.1 a branch of this distance can hang, so for a label LLVM adds an s_nop after it.
constexpr int16_t avoidedDistance = 0x3f;

} // namespace

void SourceWriter::line(std::string_view text) {
  output.write(text);
  output.write("\n");
}

void SourceWriter::useGpuOf(const model::Module &module) {
  if (decoder && module.arch == gpu.arch)
    return;
  gpu = {.name = module.name, .isa = module.isa, .arch = module.arch};
  decoder = isa::makeDecoder(gpu, {.effects = false, .diagnostics = diagnostics});
  speller = std::make_unique<Speller>(gpu.arch);
  output.print(".arch {}\n", gpu.arch);
}

void SourceWriter::function(const model::Module &module, const model::Function &function,
                            std::span<const Annotation> annotations) {
  std::string_view kind = function.kernel ? "kernel" : "function";
  line("");
  useGpuOf(module);
  output.print(".{} {}\n", kind, quotedName(function.name));
  writeCode(function, annotations);
  output.print(".end_{}\n", kind);
}

void SourceWriter::bareCode(const model::Module &module, const model::Function &function) {
  useGpuOf(module);
  writeCode(function, {});
}

std::string SourceWriter::label(uint64_t offset) const {
  return fmt::format(".L{}_{:x}", functionNumber, offset);
}

void SourceWriter::writeCode(const model::Function &function,
                             std::span<const Annotation> annotations) {
  auto annotateUpTo = [&](uint64_t end) {
    for (; !annotations.empty() && annotations[0].codeOffset < end;
         annotations = annotations.subspan(1))
      output.print("  {}\n", annotations[0].line);
  };
  labels = decoder->findLabels(function).value();
  decoder->decode(function, [&](const model::Instruction &instruction) {
    uint64_t offset = instruction.address - function.address;
    if (std::ranges::binary_search(labels, instruction.address))
      output.print("{}:\n", label(offset));
    annotateUpTo(offset + instruction.size);
    writeInstruction(function, instruction);
  });
  uint64_t end = function.code.size();
  for (uint64_t at = end - decoder->paddingBytes(function); at < end;) {
    annotateUpTo(at + 1);
    uint64_t next = annotations.empty() ? end : std::min(end, annotations[0].codeOffset);
    output.print("  .zero {}\n", next - at);
    at = next;
  }
  annotateUpTo(UINT64_MAX);
  ++functionNumber;
}

void SourceWriter::writeInstruction(const model::Function &function,
                                    const model::Instruction &instruction) {
  if (!instruction.valid)
    return output.print("  {} {}\n", instruction.mnemonic, instruction.operands);
  std::span<const uint8_t> bytes =
      function.code.span().subspan(instruction.address - function.address, instruction.size);
  const std::optional<Speller::Spelling> &spelling = speller->spell(instruction, bytes);
  if (!spelling)
    return writeAsData(bytes, instruction);

  std::string operands = spelling->operands;
  bool keepsNumber =
      !spelling->modifiers.empty() ||
      (gpu.arch.starts_with("gfx10") && isa::gcn::leading<int16_t>(bytes) == avoidedDistance);
  if (instruction.targetAt >= 0 && !keepsNumber &&
      std::ranges::binary_search(labels, instruction.targets[0]))
    operands =
        operands.substr(0, instruction.targetAt) + label(instruction.targets[0] - function.address);
  output.print("  {}{}{}{}\n", spelling->mnemonic, operands.empty() ? "" : " ", operands,
               spelling->modifiers);
}

void SourceWriter::writeAsData(std::span<const uint8_t> bytes,
                               const model::Instruction &instruction) {
  for (size_t at = 0; at < bytes.size(); at += 4)
    output.print("{}0x{:08x}", at == 0 ? "  .long " : ", ",
                 isa::gcn::leading<uint32_t>(bytes.subspan(at)));
  output.print(" ; not legal on {}: {} {}\n", gpu.arch, instruction.mnemonic, instruction.operands);
}

} // namespace kloupe::assemble
