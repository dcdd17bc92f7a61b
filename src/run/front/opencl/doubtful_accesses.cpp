// Warnings for accesses that work here and may not on a GPU: through types that an optimizer takes
// for different memory, and from a base whose alignment nothing promises. The IR shows which
// accesses could be such, and the first work-group then shows which really are.
#include "device/group.h"
#include "front/opencl/narrow_pointers.h"
#include "front/opencl/passes.h"
#include "jit/lower/complaints.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

struct Access {
  Instruction *instruction = nullptr;
  std::string type; ///< Empty for one that may alias anything, such as a char, vector or union.
  uint64_t size = 0;
  bool writes = false;
  /// An optimizer sees for itself whether two accesses at constant distances from this overlap.
  uintptr_t anchor = 0;

  bool mayPass(const Access &other) const {
    return (writes || other.writes) && type != other.type && anchor != other.anchor;
  }
};

/// By Clang's rules, which know no signs and take all pointers for alike.
std::string aliasClassOf(const Instruction &access) {
  const MDNode *tag = access.getMetadata(LLVMContext::MD_tbaa);
  if (!tag || access.isVolatile())
    return "";
  if (getLoadStoreType(&access)->isPointerTy() || access.hasMetadata(movesPointer))
    return "a pointer";
  const StringRef name =
      cast<MDString>(cast<MDNode>(tag->getOperand(1))->getOperand(0))->getString();
  return name == "omnipotent char" || name.starts_with("_ZTS") ? "" : "`" + name.str() + "`";
}

/// What each work-item has done since its last barrier, by work-item and pair of bytes.
struct History {
  struct Use {
    const Access *access = nullptr;
    uint32_t site = 0;
  };
  std::unordered_map<uint32_t, std::unordered_map<uint64_t, std::array<Use, 2>>> lastReadAndWrite;
  uint64_t accesses = 0;
};

class NoteAccess final : public Service {
public:
  explicit NoteAccess(Access access) : access(std::move(access)) {}

  void run(Group &group, uint32_t site, Items items) const override {
    constexpr uint64_t mostAccesses = 1 << 18;
    auto &history = group.state<History>();
    if (++history.accesses > mostAccesses)
      return;
    const uint64_t address = group.operands(site, items.front()).bits(0);
    for (uint64_t at = address; at < address + access.size; at += 2) {
      auto &uses = history.lastReadAndWrite[items.front()][at];
      for (const History::Use &earlier : uses)
        if (earlier.access && access.mayPass(*earlier.access))
          warn(group, site, earlier, address);
      uses[access.writes ? 1 : 0] = {&access, site};
    }
  }

private:
  void warn(Group &group, uint32_t site, const History::Use &earlier, uint64_t address) const {
    const Frame &other = group.info.places[group.info.sites[earlier.site].place].frame;
    group.reporter.warn(
        site, fmt::format("`{}` is {} as {} here, and was {} as {} at {}:{}; an optimizer may "
                          "reorder the two, unless they go through a union or a char pointer",
                          group.reporter.explainer.nameOf(group.locate(address).object),
                          access.writes ? "written" : "read", access.type,
                          earlier.access->writes ? "written" : "read", earlier.access->type,
                          other.file, other.line));
  }

  Access access;
};

class NoteBarrier final : public Service {
  void run(Group &group, uint32_t, Items items) const override {
    group.state<History>().lastReadAndWrite.erase(items.front());
  }
};

class Warning final : public Service {
public:
  explicit Warning(std::string text) : text(std::move(text)) {}
  void run(Group &group, uint32_t site, Items) const override { group.reporter.warn(site, text); }

private:
  std::string text;
};

void callInFirstGroup(Build &build, Instruction &before, std::shared_ptr<const Service> service,
                      ArrayRef<Value *> operands = {}) {
  Builder builder(&before);
  Value *ids = builder.getInt64(0);
  for (size_t axis = 0; axis < 3; ++axis)
    ids = builder.CreateOr(loadFixed(builder, builder.getInt64Ty(), build.context(),
                                     offsetof(abi::Context, groupId) + axis * sizeof(uint64_t)),
                           ids);
  Builder rare(ifRarelyUnchecked(builder, builder.CreateIsNull(ids)));
  build.createService(
      rare, {.operation = Operation::Call, .service = std::move(service), .firstCarried = 0},
      rare.getVoidTy(), operands);
}

/// The variable or argument that an access goes to, if there is just one.
const Value *baseOf(const Instruction &access) {
  SmallVector<const Value *> bases;
  getUnderlyingObjects(getLoadStorePointerOperand(&access), bases, nullptr, 0);
  return bases.size() == 1 && isa<AllocaInst, GlobalVariable>(bases.front()) ? bases.front()
                                                                             : nullptr;
}

/// Those of one base that are not all of one type, and not all plain to an optimizer.
bool mayPassEachOther(ArrayRef<Access> accesses) {
  const auto differs = [&](auto member) {
    return any_of(accesses,
                  [&](const Access &each) { return each.*member != accesses[0].*member; });
  };
  return differs(&Access::type) && differs(&Access::anchor) &&
         any_of(accesses, std::mem_fn(&Access::writes));
}

void watchTypes(Build &build, ArrayRef<Instruction *> instructions) {
  const DataLayout &layout = build.module.getDataLayout();
  MapVector<const Value *, std::vector<Access>> byBase;
  for (Instruction *instruction : instructions) {
    if (!isa<LoadInst, StoreInst>(instruction))
      continue;
    std::string type = aliasClassOf(*instruction);
    const Value *base = type.empty() ? nullptr : baseOf(*instruction);
    if (!base)
      continue;
    const Value *pointer = getLoadStorePointerOperand(instruction);
    APInt offset(layout.getIndexTypeSizeInBits(pointer->getType()), 0);
    byBase[base].push_back({instruction, std::move(type),
                            layout.getTypeStoreSize(getLoadStoreType(instruction)),
                            isa<StoreInst>(instruction),
                            reinterpret_cast<uintptr_t>(
                                pointer->stripAndAccumulateConstantOffsets(layout, offset, true))});
  }
  byBase.remove_if([](const auto &entry) { return !mayPassEachOther(entry.second); });
  for (const auto &[base, accesses] : byBase)
    for (const Access &access : accesses)
      callInFirstGroup(build, *access.instruction, std::make_shared<NoteAccess>(access),
                       getLoadStorePointerOperand(access.instruction));
  for (Instruction *instruction : instructions)
    if (!byBase.empty() && markerOf(instruction) == Marker::Service &&
        suspends(build.info.sites[constantArgument(*cast<CallInst>(instruction), 0)].operation))
      callInFirstGroup(build, *instruction, std::make_shared<NoteBarrier>());
}

struct Promise {
  uint32_t variable = 0;
  uint64_t alignment = 1;
  bool isArgument = false;
};

/// A buffer is aligned for every type, while variables and local arguments are for their own.
std::optional<Promise> promiseOf(const Build &build, const Function &kernel, const Value *base) {
  if (const auto *slot = dyn_cast_or_null<AllocaInst>(base))
    return Promise{static_cast<uint32_t>(tagOf(*slot, tag::variable).value_or(0)),
                   slot->getAlign().value()};
  const auto *global = cast_or_null<GlobalVariable>(base);
  const std::optional<uint64_t> id = global ? tagOf(*global, tag::object) : std::nullopt;
  if (!id)
    return std::nullopt;
  const ObjectInfo &object = build.info.objects[*id];
  if (*id < build.info.firstArgument)
    return Promise{object.variable, global->getAlign().valueOrOne().value()};
  if (spaceOf(global->getAddressSpace()) != Space::Local)
    return std::nullopt;
  return Promise{object.variable,
                 kernel.getParamAlign(*id - build.info.firstArgument).valueOrOne().value(), true};
}

void watchAlignment(Build &build, const Function &kernel, ArrayRef<Instruction *> instructions) {
  for (Instruction *access : instructions) {
    if (!isa<LoadInst, StoreInst>(access))
      continue;
    const uint64_t needed = getLoadStoreAlignment(access).value();
    const std::optional<Promise> promise = promiseOf(build, kernel, baseOf(*access));
    if (!promise || promise->variable == 0 || promise->alignment >= needed)
      continue;
    const std::string &name = build.info.variables[promise->variable].name;
    callInFirstGroup(
        build, *access,
        std::make_shared<Warning>(fmt::format(
            "this access needs an alignment of {} bytes, and `{}` is only promised {}; {}", needed,
            name, promise->alignment,
            promise->isArgument
                ? "declare the argument as a pointer to the wider type"
                : fmt::format("declare it with __attribute__((aligned({})))", needed))));
  }
}

} // namespace

void watchDoubtfulAccesses(Build &build, const Function &kernel) {
  const std::vector<Instruction *> instructions = instructionsOf(*build.item);
  watchTypes(build, instructions);
  watchAlignment(build, kernel, instructions);
}

} // namespace kloupe::engine
