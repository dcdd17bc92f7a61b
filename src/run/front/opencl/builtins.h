// One call of a builtin, while it is being replaced. Each family has a file of its own.
#pragma once

#include "front/opencl/passes.h"

namespace kloupe::engine {

class BuiltinCall {
public:
  BuiltinCall(Build &state, llvm::CallInst &instruction);

  Build &build;
  llvm::CallInst &call;
  Builder builder;
  llvm::StringRef name;       ///< As the source has it.
  llvm::StringRef parameters; ///< Mangled. Empty for a function that is not overloaded.

  /// Throws Unsupported if it is not there: the user may have declared a form of their own.
  llvm::Value *argument(unsigned index) const;
  unsigned argumentCount() const { return call.arg_size(); }
  llvm::Type *resultType() const { return call.getType(); }
  /// Whether the first parameter is, holds or points to an unsigned integer.
  bool isUnsigned() const;
  /// The memory_scope that this argument gives. One that is no constant is taken as the widest.
  Scope scopeAt(unsigned index, Scope ifAbsent) const;
  [[noreturn]] void refuseThisForm() const;

  llvm::Value *service(Site site, llvm::Type *result, llvm::ArrayRef<llvm::Value *> operands);
  /// Has findings at `access` name this builtin.
  template <typename Access> Access *named(Access *access) {
    setTag(*access, tag::site, build.addSite(builder, {.builtin = name.str()}));
    return access;
  }
  /// Calls a function that has no effect but its result.
  llvm::Value *callPure(const llvm::Twine &symbol, llvm::Type *result,
                        llvm::ArrayRef<llvm::Value *> arguments);
  /// Replaces the call. `result` is ignored if it has none. Returns true.
  bool finish(llvm::Value *result = nullptr);
};

// Each returns whether the call is one of its family, and has then dealt with it.
bool lowerWorkItemFunction(BuiltinCall &builtin);
bool lowerGroupFunction(BuiltinCall &builtin);
bool lowerSubGroupFunction(BuiltinCall &builtin);
bool lowerAtomic(BuiltinCall &builtin);
bool lowerVectorAccess(BuiltinCall &builtin);
bool lowerImageFunction(BuiltinCall &builtin, ImageForms images);
bool lowerMath(BuiltinCall &builtin);

/// What a function such as get_sub_group_size gives, or null if there is none of this name.
llvm::Value *subGroupQuery(BuiltinCall &builtin, llvm::StringRef name);

} // namespace kloupe::engine
