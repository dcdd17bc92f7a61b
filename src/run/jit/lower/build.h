// The state that the passes share while they turn one kernel into checked host code. It includes
// LLVM's headers, so only this room and the front ends that make IR include it.
#pragma once

#include "kernel/abi.h"
#include "kernel/debug_pass.h"
#include "kernel/kernel_info.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <map>

namespace kloupe::engine {

using Builder = llvm::IRBuilder<>;

/// Calls that stand for something until a later pass gives it code.
enum class Marker : uint8_t {
  Unset,      ///< (variable): a value of any type with no bit set.
  Declare,    ///< (pointer, size, is unset): a variable in memory begins its life.
  StoreLanes, ///< (pointer, vector, lane mask, alignment)
  Service,    ///< (site, iteration, operands...)
  Suspend,    ///< (site, iteration): let the other work-items run.
  Retire,     ///< (pointer, flag): the function of a variable returns, or is entered again.
  Context,    ///< (): the abi::Context, in any function.
  Item,       ///< (): the linear local id, likewise.
  Leave,      ///< Return from the step at once.
};

llvm::CallInst *createMarker(Builder &builder, Marker marker, llvm::Type *result,
                             llvm::ArrayRef<llvm::Value *> arguments);
std::optional<Marker> markerOf(const llvm::Value *value);
uint64_t constantArgument(const llvm::CallInst &call, unsigned index);

/// Numbers that passes attach to instructions and globals.
namespace tag {
constexpr const char *object = "kloupe.object";
constexpr const char *variable = "kloupe.variable";
constexpr const char *period = "kloupe.period";
constexpr const char *lanes = "kloupe.lanes";     ///< The lanes of a load that are used.
constexpr const char *flat = "kloupe.flat";       ///< This subscript does not narrow the bounds.
constexpr const char *site = "kloupe.site";       ///< Made beforehand, to name a builtin.
constexpr const char *address = "kloupe.address"; ///< Of a global or alloca: ObjectInfo::address.
constexpr const char *launchSize =
    "kloupe.launch_size";                       ///< Of a global: ObjectInfo::hasLaunchSize.
constexpr const char *mortal = "kloupe.mortal"; ///< Of an alloca: ObjectInfo::isMortal.
constexpr const char *copies =
    "kloupe.copies"; ///< Only unset bits with computedOrigin are a use here.
constexpr const char *unchecked = "kloupe.unchecked"; ///< Nor is this branch.
constexpr const char *counted = "kloupe.counted";     ///< This write adds to Context::changes.
constexpr const char *polled = "kloupe.polled";       ///< This read sets Context::polled.
} // namespace tag

llvm::MDNode *numberNode(llvm::LLVMContext &context, uint64_t number);
template <typename Holder> void setTag(Holder &holder, const char *name, uint64_t number) {
  holder.setMetadata(name, numberNode(holder.getContext(), number));
}
template <typename Holder> std::optional<uint64_t> tagOf(const Holder &holder, const char *name) {
  const llvm::MDNode *node = holder.getMetadata(name);
  if (!node)
    return std::nullopt;
  return llvm::mdconst::extract<llvm::ConstantInt>(node->getOperand(0))->getZExtValue();
}

/// Generic pointers count as private.
Space spaceOf(unsigned addressSpace);
/// A pointer of the kernel's, as opposed to one that the engine or the debugger added.
bool isKernelPointer(const llvm::Type *type);
/// One for what is no vector.
unsigned lanesOf(const llvm::Type *type);
/// Of a struct or array.
uint64_t memberCount(const llvm::Type *type);
bool isZero(const llvm::Value *value);
/// Null unless the instruction calls a function that has a body.
llvm::Function *definedCallee(const llvm::Instruction &instruction);
/// A copy of the list, which stays valid while instructions are added.
std::vector<llvm::Instruction *> instructionsOf(llvm::Function &function);
llvm::Value *fieldAddress(Builder &builder, llvm::Value *base, uint64_t offset);
/// Loads something that does not change during a step.
llvm::LoadInst *loadFixed(Builder &builder, llvm::Type *type, llvm::Value *base, uint64_t offset);
/// Adds "if (condition) { }" at the builder's place, as an unlikely branch. The builder stays after
/// it, and the result is the end of the body.
llvm::Instruction *ifRarely(Builder &builder, llvm::Value *condition, bool neverReturns = false);

/// The functions that a front end defines under this name are not inlined, and not checked.
constexpr llvm::StringLiteral helperPrefix = "kloupe.helper.";

class Build {
public:
  Build(llvm::Module &target, KernelInfo &tables, Variant &choices)
      : module(target), info(tables), variant(choices) {}

  llvm::Module &module;
  KernelInfo &info;
  Variant &variant;
  /// The whole kernel as one function of (Context *, local index), once flatten() has made it.
  llvm::Function *item = nullptr;
  llvm::SmallPtrSet<const llvm::Value *, 8> hooks; ///< The debugger's functions.

  llvm::Value *context() const { return item->getArg(0); }
  llvm::Value *itemIndex() const { return item->getArg(1); }

  /// A source location for a place that the front end has added to `info` itself.
  llvm::DILocation *locationOf(uint32_t place);
  /// A site at the builder's source location. Each call of a function gets a copy of its sites.
  uint32_t addSite(const Builder &builder, Site site);
  llvm::CallInst *createService(Builder &builder, Site site, llvm::Type *result,
                                llvm::ArrayRef<llvm::Value *> operands);
  /// Gives an atomic its order and scope, or any access the name of a builtin.
  void nameAccess(llvm::Instruction &access, Site site);
  /// Throws Unsupported, with the source location of `where`.
  [[noreturn]] void refuse(const llvm::Instruction &where, std::string_view what) const;
  [[noreturn]] void refuse(std::string_view what) const;

  uint32_t describe(const llvm::DILocation *location);
  uint32_t describe(const llvm::DIType *type);
  uint32_t describe(const llvm::DIVariable &variable, Variable::Kind kind, Space space);
  uint32_t describeResult(const llvm::DISubprogram &function);

private:
  uint32_t calledFrom(uint32_t place, uint32_t caller);
  uint32_t addType(TypeInfo type);
  uint32_t describeArray(const llvm::DICompositeType &array);
  uint32_t describeStruct(const llvm::DICompositeType &record);

  llvm::DenseMap<const llvm::MDNode *, uint32_t> described;
  llvm::DISubprogram *numbered = nullptr; ///< The scope whose lines are the numbers of places.
};

/// Adds the condition, as 0 or 1, to Context::changes.
void countChange(Build &build, Builder &builder, llvm::Value *condition);

} // namespace kloupe::engine
