// vprintf takes a format and a struct of promoted arguments. It knows no vectors, so "%v2hlf"
// becomes "%f,%f" and the vector's lanes become arguments.
#include "compile/backend/ptx_printf.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace kloupe::compile::backend {
namespace {

/// One conversion, such as "%-8.3v4hlf".
struct Conversion {
  llvm::StringRef flags; ///< From the % to the precision.
  unsigned lanes = 1;
  llvm::StringRef length;
  char letter = 0;
};

Conversion takeConversion(llvm::StringRef &format) {
  Conversion conversion;
  conversion.flags = format.take_front(format.find_first_not_of("-+ #0123456789.", 1));
  format = format.drop_front(conversion.flags.size());
  if (format.consume_front("v"))
    format.consumeInteger(10, conversion.lanes);
  conversion.length = format.take_front(format.find_first_not_of("hl"));
  format = format.drop_front(conversion.length.size());
  if (!format.empty()) {
    conversion.letter = format.front();
    format = format.drop_front();
  }
  return conversion;
}

llvm::Value *promote(llvm::IRBuilder<> &builder, llvm::Value *value, const Conversion &conversion) {
  llvm::Type *type = value->getType();
  if (type->isPointerTy())
    return builder.CreateAddrSpaceCast(value, builder.getPtrTy());
  if (type->isFloatingPointTy())
    return builder.CreateFPExt(value, builder.getDoubleTy());
  if (!type->isIntegerTy() || type->getIntegerBitWidth() == 64)
    return value;
  if (conversion.length.starts_with("h") && conversion.length != "hl")
    value = builder.CreateTrunc(value, conversion.length == "hh" ? builder.getInt8Ty()
                                                                 : builder.getInt16Ty());
  return builder.CreateIntCast(value, builder.getInt32Ty(),
                               conversion.letter == 'd' || conversion.letter == 'i');
}

void lower(llvm::CallInst &call, llvm::StringRef format) {
  llvm::IRBuilder<> builder(&call);
  std::string plain;
  llvm::SmallVector<llvm::Value *> values;
  llvm::SmallVector<llvm::Type *> types;
  for (unsigned next = 1; !format.empty();) {
    const size_t literal = format.starts_with("%%") ? 2 : std::min(format.find('%'), format.size());
    plain += format.take_front(literal);
    format = format.drop_front(literal);
    if (literal != 0)
      continue;
    const Conversion conversion = takeConversion(format);
    if (next == call.arg_size())
      continue;
    llvm::Value *argument = call.getArgOperand(next++);
    const auto *vector = llvm::dyn_cast<llvm::FixedVectorType>(argument->getType());
    const unsigned lanes =
        vector != nullptr ? std::min(conversion.lanes, vector->getNumElements()) : 1;
    for (unsigned lane = 0; lane < lanes; ++lane) {
      values.push_back(promote(
          builder, vector != nullptr ? builder.CreateExtractElement(argument, lane) : argument,
          conversion));
      types.push_back(values.back()->getType());
      plain += (lane == 0 ? "" : ",") + conversion.flags.str() +
               (types.back()->isIntegerTy(64) ? "ll" : "") + conversion.letter;
    }
  }

  llvm::BasicBlock &entry = call.getFunction()->getEntryBlock();
  auto *layout = llvm::StructType::get(call.getContext(), types);
  llvm::AllocaInst *buffer = llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(layout);
  buffer->setAlignment(llvm::Align(8));
  for (unsigned index = 0; index < values.size(); ++index)
    builder.CreateStore(values[index], builder.CreateStructGEP(layout, buffer, index));
  const llvm::FunctionCallee vprintf = call.getModule()->getOrInsertFunction(
      "vprintf", builder.getInt32Ty(), builder.getPtrTy(), builder.getPtrTy());
  llvm::Value *count =
      builder.CreateCall(vprintf, {builder.CreateGlobalString(plain, "format"), buffer});
  // OpenCL's printf gives 0 or -1, where vprintf counts the arguments.
  call.replaceAllUsesWith(builder.CreateAShr(count, 31));
  call.eraseFromParent();
}

} // namespace

void lowerPrintfForPtx(llvm::Module &module) {
  llvm::Function *printf = module.getFunction("printf");
  if (printf == nullptr || !printf->isDeclaration())
    return;
  for (llvm::User *user : llvm::make_early_inc_range(printf->users())) {
    auto *call = llvm::dyn_cast<llvm::CallInst>(user);
    llvm::StringRef format;
    if (call != nullptr && llvm::getConstantStringInfo(call->getArgOperand(0), format))
      lower(*call, format);
  }
}

} // namespace kloupe::compile::backend
