#include "compile/backend/ptx_math.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>

#include <numbers>

namespace kloupe::compile::backend {
namespace {

namespace intrinsic = llvm::Intrinsic;

/// f(x) = after * instruction(before * x)
struct Rewrite {
  intrinsic::ID function;
  intrinsic::ID instruction;
  double before = 1;
  double after = 1;
};

constexpr double log10Of2 = std::numbers::ln2 / std::numbers::ln10;
constexpr Rewrite rewrites[] = {
    {intrinsic::log, intrinsic::nvvm_lg2_approx_f, 1, std::numbers::ln2},
    {intrinsic::log2, intrinsic::nvvm_lg2_approx_f},
    {intrinsic::log10, intrinsic::nvvm_lg2_approx_f, 1, log10Of2},
    {intrinsic::exp, intrinsic::exp2, std::numbers::log2e},
    {intrinsic::exp10, intrinsic::exp2, 1 / log10Of2},
    {intrinsic::sin, intrinsic::nvvm_sin_approx_f},
    {intrinsic::cos, intrinsic::nvvm_cos_approx_f},
};

llvm::Value *apply(llvm::IRBuilder<> &builder, const Rewrite &rewrite, llvm::Value *value) {
  llvm::Type *type = value->getType();
  if (const auto *vector = llvm::dyn_cast<llvm::FixedVectorType>(type)) {
    for (unsigned lane = 0; lane < vector->getNumElements(); ++lane)
      value = builder.CreateInsertElement(
          value, apply(builder, rewrite, builder.CreateExtractElement(value, lane)), lane);
    return value;
  }
  value = builder.CreateFMul(value, llvm::ConstantFP::get(type, rewrite.before));
  value = builder.CreateIntrinsic(type, rewrite.instruction, {value});
  return builder.CreateFMul(value, llvm::ConstantFP::get(type, rewrite.after));
}

} // namespace

void lowerNativeMathForPtx(llvm::Module &module) {
  for (llvm::Function &function : module) {
    const auto *rewrite =
        std::ranges::find(rewrites, function.getIntrinsicID(), &Rewrite::function);
    if (rewrite == std::end(rewrites) || !function.getReturnType()->getScalarType()->isFloatTy())
      continue;
    for (llvm::User *user : llvm::make_early_inc_range(function.users())) {
      auto *call = llvm::cast<llvm::CallInst>(user);
      llvm::IRBuilder<> builder(call);
      call->replaceAllUsesWith(apply(builder, *rewrite, call->getArgOperand(0)));
      call->eraseFromParent();
    }
  }
}

} // namespace kloupe::compile::backend
