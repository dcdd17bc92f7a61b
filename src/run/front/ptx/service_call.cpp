#include "front/ptx/service_call.h"

#include "support/text.h"

namespace kloupe::engine::ptx {
namespace {

std::string shortNameOf(const Instruction &instruction) {
  constexpr std::string_view partsOfNames[] = {
      "async", "bulk",    "tensor",    "reduce",      "mma_async", "mma",      "load",
      "store", "cluster", "mbarrier",  "arrive",      "init",      "inval",    "arrive_drop",
      "wait",  "replace", "expect_tx", "complete_tx", "test_wait", "try_wait", "cp_fenceproxy"};
  const std::vector<std::string_view> words = split(instruction.mnemonic, '.');
  std::string name(words.front());
  for (size_t index = 1; index < words.size() && llvm::is_contained(partsOfNames, words[index]);
       ++index)
    name += fmt::format(".{}", words[index]);
  return name;
}

} // namespace

llvm::Type *registersType(Lifter &lifter, unsigned count, unsigned bits) {
  return llvm::FixedVectorType::get(lifter.builder.getIntNTy(bits), count);
}

llvm::Value *readRegisters(Lifter &lifter, const PtxOperand &operand, unsigned count,
                           PtxType type) {
  llvm::Value *vector = llvm::Constant::getNullValue(registersType(lifter, count, type.bits()));
  uint64_t index = 0;
  for (const PtxOperand &element : lifter.elements(operand, count))
    vector = lifter.builder.CreateInsertElement(
        vector,
        lifter.builder.CreateBitCast(lifter.read(element, type),
                                     vector->getType()->getScalarType()),
        index++);
  return vector;
}

void writeRegisters(Lifter &lifter, const PtxOperand &operand, llvm::Value *vector) {
  uint64_t index = 0;
  for (const PtxOperand &element : lifter.elements(operand, lanesOf(vector->getType())))
    lifter.write(element, lifter.builder.CreateExtractElement(vector, index++));
}

llvm::CallInst *callService(Lifter &lifter, const Instruction &instruction, Site site,
                            llvm::Type *result, llvm::ArrayRef<llvm::Value *> operands) {
  site.builtin = shortNameOf(instruction);
  return lifter.build.createService(lifter.builder, std::move(site),
                                    result ? result : lifter.builder.getVoidTy(), operands);
}

uint32_t addAccess(Lifter &lifter, const Instruction &instruction, Site site) {
  site.builtin = shortNameOf(instruction);
  return lifter.build.addSite(lifter.builder, std::move(site));
}

Carried partOf(const Carried &value, size_t start, size_t size) {
  return {value.bytes.subspan(start, size),
          value.unset.empty() ? value.unset : value.unset.subspan(start, size), value.origin};
}

void copyValue(const Carried &to, const Carried &from) {
  std::ranges::copy(from.bytes, to.bytes.begin());
  if (to.unset.empty() || from.unset.empty())
    return;
  std::ranges::copy(from.unset, to.unset.begin());
  if (std::ranges::any_of(from.unset, std::identity()))
    *to.origin = *from.origin;
}

} // namespace kloupe::engine::ptx
