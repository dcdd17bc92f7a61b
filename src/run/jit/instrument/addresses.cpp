#include "jit/instrument/addresses.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

/// Of a thread's stack. Variables beyond this go to the frames, which are on the heap.
constexpr uint64_t stackBudget = uint64_t{128} << 10;

bool derivesPointer(const Instruction &instruction) {
  return isKernelPointer(instruction.getType()) &&
         isa<GetElementPtrInst, AddrSpaceCastInst, BitCastInst, SelectInst, PHINode, AllocaInst>(
             instruction);
}

/// Clang spells both `array[i]` and the decay of `array` as element i of the array at the pointer.
bool narrows(const Value *value) {
  const auto *step = dyn_cast<GetElementPtrInst>(value);
  return step && step->getSourceElementType()->isArrayTy() && step->getNumIndices() > 1 &&
         isZero(step->getOperand(1)) && !tagOf(*step, tag::flat);
}

/// Whether every use is an access whose object is plain to see.
bool isOnlyAccessed(const AllocaInst &slot) {
  for (SmallVector<const Value *> pointers{&slot}; !pointers.empty();) {
    for (const Use &use : pointers.pop_back_val()->uses()) {
      const User *user = use.getUser();
      const bool isTarget =
          isa<StoreInst>(user) && use.getOperandNo() == StoreInst::getPointerOperandIndex();
      if (isa<GetElementPtrInst, AddrSpaceCastInst>(user))
        pointers.push_back(user);
      else if (!isTarget && !isa<LoadInst, MemIntrinsic>(user) &&
               markerOf(user) != Marker::Declare && markerOf(user) != Marker::StoreLanes)
        return false;
    }
  }
  return true;
}

SmallVector<const Value *> rootsOf(const Value *pointer) {
  SmallVector<const Value *> roots;
  getUnderlyingObjects(pointer, roots, nullptr, /*MaxLookup=*/0);
  return roots;
}

Value *add(Builder &builder, Value *left, Value *right) {
  return isZero(left) ? right : isZero(right) ? left : builder.CreateAdd(left, right);
}

} // namespace

DenseSet<const Value *> reachedFrom(Function &function,
                                    function_ref<bool(const Instruction &)> isSource,
                                    function_ref<bool(const Instruction &)> passesOn) {
  DenseSet<const Value *> reached;
  std::vector<const Value *> pending;
  for (const Instruction *instruction : instructionsOf(function))
    if (isSource(*instruction) && reached.insert(instruction).second)
      pending.push_back(instruction);
  while (!pending.empty()) {
    const Value *value = pending.back();
    pending.pop_back();
    for (const User *user : value->users())
      if (passesOn(*cast<Instruction>(user)) && reached.insert(user).second)
        pending.push_back(user);
  }
  return reached;
}

CallInst *callRuntime(Build &build, Builder &builder, const char *symbol, Type *result,
                      ArrayRef<Value *> arguments) {
  SmallVector<Value *> all{build.context()};
  append_range(all, arguments);
  SmallVector<Type *> types;
  for (const Value *argument : all)
    types.push_back(argument->getType());
  CallInst *call = builder.CreateCall(
      build.module.getOrInsertFunction(symbol, FunctionType::get(result, types, false)), all);
  call->setDoesNotThrow();
  call->addFnAttr(Attribute::WillReturn);
  // Only services touch the kernel's memory, unless a debugger is listening.
  if (!build.variant.debug && StringRef(symbol) != abi::entry::service)
    call->setOnlyAccessesInaccessibleMemory();
  return call;
}

Addresses::Addresses(Build &state, BasicBlock &start)
    : build(state), prologue(start.getTerminator()) {
  table =
      loadFixed(prologue, prologue.getPtrTy(), build.context(), offsetof(abi::Context, objects));
  frameOffset = prologue.CreateMul(prologue.CreateZExt(build.itemIndex(), prologue.getInt64Ty()),
                                   loadFixed(prologue, prologue.getInt64Ty(), build.context(),
                                             offsetof(abi::Context, frameStride)));
  windowed = reachedFrom(
      *build.item, [](const Instruction &step) { return narrows(&step); }, derivesPointer);
  uint64_t stackBytes = 0;
  for (Instruction *instruction : instructionsOf(*build.item))
    if (auto *slot = dyn_cast<AllocaInst>(instruction))
      placeVariable(*slot, stackBytes);
}

void Addresses::placeVariable(AllocaInst &slot, uint64_t &stackBytes) {
  ObjectInfo object{ObjectInfo::Home::Frame, Space::Private};
  object.variable = tagOf(slot, tag::variable).value_or(0);
  object.size = build.module.getDataLayout().getTypeAllocSize(slot.getAllocatedType());
  object.period = tagOf(slot, tag::period).value_or(0);
  object.address = tagOf(slot, tag::address).value_or(0);
  object.isMortal = tagOf(slot, tag::mortal).has_value();
  hasMortals |= object.isMortal;
  const uint32_t id = build.info.objects.size();
  if (id >= abi::maxObjects)
    build.refuse(slot, "this many variables");
  setTag(slot, tag::object, id);

  // Once the checks are in, LLVM may keep such a variable and its shadows in registers.
  if (object.period == 0 && object.size <= stackBudget - stackBytes && isOnlyAccessed(slot)) {
    stackBytes += object.size;
    object.home = ObjectInfo::Home::Stack;
    for (int plane = 0; plane < (build.variant.uninitialized ? 3 : 1); ++plane) {
      AllocaInst *bytes =
          prologue.CreateAlloca(ArrayType::get(prologue.getInt8Ty(), alignTo(object.size, 4)));
      bytes->setAlignment(std::min(slot.getAlign(), Align(16)));
      stackPlanes[id][plane] = bytes;
    }
  }
  build.info.objects.push_back(object);
}

std::optional<uint32_t> Addresses::idOf(const Value *root) const {
  if (const auto *global = dyn_cast<GlobalVariable>(root))
    return tagOf(*global, tag::object);
  if (const auto *slot = dyn_cast<AllocaInst>(root))
    return tagOf(*slot, tag::object);
  // A block holds its function's address, but Clang calls that function directly.
  return isa<ConstantPointerNull, Function>(root) ? std::optional(0U) : std::nullopt;
}

uint32_t Addresses::onlyObjectOf(Value *pointer) const {
  const SmallVector<const Value *> roots = rootsOf(pointer);
  return roots.size() == 1 ? idOf(roots.front()).value_or(0) : 0;
}

Address Addresses::ofObject(uint32_t id) {
  Value *&row = rows[id];
  if (!row)
    row = fieldAddress(prologue, table, id * sizeof(abi::Object));
  Address address{row, prologue.getInt64(0), id};
  ObjectInfo &object = build.info.objects[id];
  if (id != 0 && object.home == ObjectInfo::Home::Nowhere)
    object.home = ObjectInfo::Home::Group;
  if (object.home == ObjectInfo::Home::Argument && build.variant.argumentOffsets)
    address.offset =
        field(prologue, address, prologue.getInt64Ty(), offsetof(abi::Object, argumentOffset));
  return address;
}

Address Addresses::of(Value *pointer) {
  if (!known.contains(pointer)) {
    if (const std::optional<uint32_t> id = idOf(pointer))
      known[pointer] = ofObject(*id);
    else
      decode(prologue, cast<Constant>(pointer));
  }
  return known.lookup(pointer);
}

void Addresses::decode(Builder &builder, Value *pointer) {
  Address address;
  address.encoded = builder.CreatePtrToInt(pointer, builder.getInt64Ty());
  CallInst *row =
      callRuntime(build, builder, abi::entry::lookUp, builder.getPtrTy(), address.encoded);
  row->setDoesNotAccessMemory();
  row->addDereferenceableRetAttr(sizeof(abi::Object));
  address.object = row;
  address.offset = builder.CreateSub(address.encoded, field(builder, address, builder.getInt64Ty(),
                                                            offsetof(abi::Object, address)));
  known[pointer] = address;
}

Value *Addresses::encode(Builder &builder, const Address &address) {
  if (address.encoded)
    return address.encoded;
  if (address.object == table)
    return address.offset;
  if (const uint64_t chosen = build.info.objects[address.id].address)
    return builder.CreateAdd(address.offset, builder.getInt64(chosen));
  return add(builder, field(builder, address, builder.getInt64Ty(), offsetof(abi::Object, address)),
             address.offset);
}

Address Addresses::subscript(GetElementPtrInst &step) {
  Builder builder(&step);
  const DataLayout &layout = build.module.getDataLayout();
  Address address = of(step.getPointerOperand());
  address.encoded = nullptr;
  if (narrows(&step)) {
    const auto *outer = dyn_cast<GetElementPtrInst>(step.getPointerOperand());
    const uint64_t size = layout.getTypeAllocSize(step.getSourceElementType());
    address.windows.push_back(
        {address.offset, builder.getInt64(size),
         outer && narrows(outer) && outer->getResultElementType() == step.getSourceElementType()});
  }
  for (auto index = gep_type_begin(step); index != gep_type_end(step); ++index) {
    Value *bytes = nullptr;
    if (StructType *record = index.getStructTypeOrNull()) {
      const uint64_t member = cast<ConstantInt>(index.getOperand())->getZExtValue();
      bytes = builder.getInt64(layout.getStructLayout(record)->getElementOffset(member));
    } else {
      bytes = builder.CreateMul(builder.CreateSExtOrTrunc(index.getOperand(), builder.getInt64Ty()),
                                builder.getInt64(index.getSequentialElementStride(layout)));
    }
    address.offset = add(builder, address.offset, bytes);
  }
  return address;
}

Window Addresses::innermost(const Address &address) {
  if (address.windows.empty())
    return {prologue.getInt64(0), prologue.getInt64(UINT64_MAX)};
  return address.windows.back();
}

Address Addresses::choose(SelectInst &select) {
  Builder builder(&select);
  const Address yes = of(select.getTrueValue());
  const Address no = of(select.getFalseValue());
  const auto pick = [&](Value *first, Value *second) {
    return first == second ? first : builder.CreateSelect(select.getCondition(), first, second);
  };
  Address address{pick(yes.object, no.object), pick(yes.offset, no.offset),
                  yes.id == no.id ? yes.id : 0};
  if (windowed.contains(&select))
    address.windows.push_back({pick(innermost(yes).start, innermost(no).start),
                               pick(innermost(yes).size, innermost(no).size)});
  return address;
}

Address Addresses::merge(PHINode &phi) {
  Builder builder(&phi);
  const auto newPhi = [&](Type *type) {
    return builder.CreatePHI(type, phi.getNumIncomingValues());
  };
  const uint32_t id = onlyObjectOf(&phi);
  Address address{id != 0 ? ofObject(id).object : newPhi(builder.getPtrTy()),
                  newPhi(builder.getInt64Ty()), id};
  if (windowed.contains(&phi))
    address.windows.push_back({newPhi(builder.getInt64Ty()), newPhi(builder.getInt64Ty())});
  phis.push_back(&phi);
  return address;
}

void Addresses::completePhis() {
  for (PHINode *phi : phis) {
    const Address merged = of(phi);
    for (const auto [value, block] : zip(phi->incoming_values(), phi->blocks())) {
      const Address incoming = of(value);
      if (merged.id == 0)
        cast<PHINode>(merged.object)->addIncoming(incoming.object, block);
      cast<PHINode>(merged.offset)->addIncoming(incoming.offset, block);
      for (const Window &window : merged.windows) {
        cast<PHINode>(window.start)->addIncoming(innermost(incoming).start, block);
        cast<PHINode>(window.size)->addIncoming(innermost(incoming).size, block);
      }
    }
  }
}

bool Addresses::derive(Instruction &instruction) {
  if (!derivesPointer(instruction))
    return false;
  Address address;
  if (auto *step = dyn_cast<GetElementPtrInst>(&instruction))
    address = subscript(*step);
  else if (auto *select = dyn_cast<SelectInst>(&instruction))
    address = choose(*select);
  else if (auto *phi = dyn_cast<PHINode>(&instruction))
    address = merge(*phi);
  else
    address = of(isa<AllocaInst>(instruction) ? &instruction : instruction.getOperand(0));
  known[&instruction] = address;
  return true;
}

SmallVector<uint32_t> Addresses::objectsOf(Value *pointer) {
  if (const uint32_t id = of(pointer).id)
    return {id};
  SmallVector<uint32_t> ids;
  for (const Value *root : rootsOf(pointer)) {
    ids.push_back(idOf(root).value_or(0));
    if (ids.back() == 0 ||
        build.info.objects[ids.back()].space != build.info.objects[ids.front()].space)
      return {};
  }
  return ids;
}

std::optional<Space> Addresses::spaceOf(Value *pointer) {
  if (const SmallVector<uint32_t> ids = objectsOf(pointer); !ids.empty())
    return build.info.objects[ids.front()].space;
  const unsigned addressSpace = pointer->getType()->getPointerAddressSpace();
  return addressSpace == 0 ? std::nullopt : std::optional(engine::spaceOf(addressSpace));
}

void Addresses::noteUsage(Value *pointer, const Usage &usage) {
  if (const uint32_t id = of(pointer).id)
    return build.info.objects[id].usage.add(usage);
  for (const Value *root : rootsOf(pointer)) {
    if (const std::optional<uint32_t> id = idOf(root)) {
      build.info.objects[*id].usage.add(usage);
      continue;
    }
    // One buffer may be both a global and a constant argument, under one address.
    const std::optional<Space> space = spaceOf(pointer);
    for (const Space candidate : {Space::Global, Space::Constant, Space::Local})
      if (!space || (*space == Space::Local) == (candidate == Space::Local))
        build.info.computedUsage[static_cast<size_t>(candidate)].add(usage);
  }
}

Value *Addresses::field(Builder &builder, const Address &address, Type *type, size_t offset) {
  if (address.id == 0)
    return loadFixed(builder, type, address.object, offset);
  Value *&value = fields[{address.id, offset}];
  if (!value)
    value = loadFixed(prologue, type, address.object, offset);
  return value;
}

Value *Addresses::sizeOf(Builder &builder, const Address &address, bool forWriting) {
  const ObjectInfo &object = build.info.objects[address.id];
  if (address.id != 0 && object.home != ObjectInfo::Home::Argument && !object.hasLaunchSize)
    return builder.getInt64(forWriting && object.space == Space::Constant ? 0 : object.size);
  return field(builder, address, builder.getInt64Ty(),
               forWriting ? offsetof(abi::Object, writableSize) : offsetof(abi::Object, size));
}

Value *Addresses::host(Builder &builder, const Address &address, Plane plane, Value *offset) {
  const auto index = static_cast<size_t>(plane);
  if (const auto planes = stackPlanes.find(address.id); planes != stackPlanes.end())
    return builder.CreatePtrAdd(planes->second[index], offset);

  constexpr size_t planeFields[] = {offsetof(abi::Object, data), offsetof(abi::Object, unset),
                                    offsetof(abi::Object, origins)};
  return builder.CreatePtrAdd(ownCopy(builder, address, planeFields[index]), offset);
}

/// One of the object's host pointers, for this work-item's copy if it is a private variable.
Value *Addresses::ownCopy(Builder &builder, const Address &address, size_t pointerField) {
  Value *base = field(builder, address, builder.getPtrTy(), pointerField);
  if (address.id == 0) {
    Value *mask = field(builder, address, builder.getInt64Ty(), offsetof(abi::Object, frameMask));
    return builder.CreatePtrAdd(base, builder.CreateAnd(frameOffset, mask));
  }
  const bool isInFrame = build.info.objects[address.id].home == ObjectInfo::Home::Frame;
  return isInFrame ? builder.CreatePtrAdd(base, frameOffset) : base;
}

Value *Addresses::retiredFlag(Builder &builder, const Address &address) {
  const ObjectInfo &object = build.info.objects[address.id];
  const bool mayBeFreed =
      build.info.freesMemory && (address.id == 0 || object.home == ObjectInfo::Home::Argument);
  if (!mayBeFreed && !(address.id == 0 ? hasMortals : object.isMortal))
    return nullptr;
  return ownCopy(builder, address, offsetof(abi::Object, retired));
}

} // namespace kloupe::engine
