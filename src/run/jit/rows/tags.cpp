// The race check of the quick form. It knows no order but barriers, and only says whether there may
// be a race, so a cell needs just the 32-bit tags of its last writer and reader.
//
// A thread numbers its tags upwards. After each barrier, work-item N of the group has the tag
// epoch + N, and epoch + the group's size stands for several readers. The device compares the
// threads' tags once the launch has ended.
//
// Where accesses are tracked, the tags are also the record of them. Memory that cannot race then
// has readers' tags, all 1, also for atomics, and the mark of a page is the site of a read and the
// site of a write.
#include "jit/rows/rows.h"

#include <llvm/ADT/SetVector.h>

namespace kloupe::engine::rows {

using namespace llvm;

namespace {

struct Touch {
  explicit Touch(CallInst &marker)
      : call(marker), object(constantArgument(marker, 0)),
        operation(static_cast<Operation>(constantArgument(marker, 1))) {}

  CallInst &call;
  uint32_t object;
  Operation operation;
};

class Tags {
public:
  explicit Tags(Build &state) : build(state), builder(state.module.getContext()) {
    const launch::Size3 &size = build.variant.localSize;
    groupSize = size[0] * size[1] * size[2];
  }

  void run() {
    std::vector<CallInst *> touches;
    std::vector<CallInst *> barriers;
    for (Instruction *instruction : instructionsOf(*build.item)) {
      if (isCallOf(instruction, name::touch))
        touches.push_back(cast<CallInst>(instruction));
      else if (markerOf(instruction) == Marker::Suspend)
        barriers.push_back(cast<CallInst>(instruction));
    }
    notePhase(&build.item->getEntryBlock().front());
    for (CallInst *barrier : barriers)
      if (fencesOf(*barrier) & fence::local)
        notePhase(barrier->getNextNode());

    countBarriers(barriers);
    for (CallInst *call : touches) {
      const Touch touch(*call);
      const ObjectInfo &object = build.info.objects[touch.object];
      check(touch, object.space == Space::Local ? company.lookup(call) : object.usage);
      call->eraseFromParent();
    }
  }

private:
  uint32_t fencesOf(const CallInst &barrier) const {
    return *build.info.sites[constantArgument(barrier, 0)].fences;
  }

  /// A group passes the same barriers, so only what can run from one to the next meets in local
  /// memory.
  void notePhase(Instruction *start) {
    std::vector<Touch> touches;
    SmallPtrSet<const BasicBlock *, 16> seen;
    for (SmallVector<Instruction *> pending{start}; !pending.empty();) {
      for (Instruction *at = pending.pop_back_val(); at; at = at->getNextNode()) {
        if (markerOf(at) == Marker::Suspend && (fencesOf(*cast<CallInst>(at)) & fence::local))
          break;
        if (isCallOf(at, name::touch))
          touches.emplace_back(*cast<CallInst>(at));
        if (at->isTerminator())
          for (BasicBlock *next : successors(at))
            if (seen.insert(next).second)
              pending.push_back(&next->front());
      }
    }
    std::map<uint32_t, Usage> usages;
    for (const Touch &touch : touches)
      usages[touch.object].add({.read = touch.operation == Operation::Read,
                                .written = touch.operation == Operation::Write,
                                .atomic = isAtomic(touch.operation)});
    for (const Touch &touch : touches)
      company[&touch.call].add(usages[touch.object]);
  }

  void countBarriers(ArrayRef<CallInst *> barriers) {
    builder.SetInsertPoint(build.item->getEntryBlock().begin());
    firstTag =
        loadFixed(builder, builder.getInt32Ty(), build.context(), offsetof(abi::Context, firstTag));
    for (AllocaInst **slot : {&now, &localEpoch, &globalEpoch}) {
      *slot = builder.CreateAlloca(builder.getInt32Ty());
      builder.CreateStore(firstTag, *slot);
    }
    for (CallInst *barrier : barriers) {
      builder.SetInsertPoint(barrier->getNextNode());
      Value *next = builder.CreateAdd(load(now), builder.getInt32(groupSize + 1));
      builder.CreateStore(next, now);
      builder.CreateStore(
          next, fieldAddress(builder, build.context(), offsetof(abi::Context, lastEpoch)));
      if (fencesOf(*barrier) & fence::local)
        builder.CreateStore(next, localEpoch);
      if (fencesOf(*barrier) & fence::global)
        builder.CreateStore(next, globalEpoch);
      giveUpIf(build, builder, builder.CreateICmpUGT(next, builder.getInt32(abi::lastTag)));
    }
  }

  Value *load(Value *place) { return builder.CreateLoad(builder.getInt32Ty(), place); }

  Value *element(uint32_t object, size_t field, Value *index) {
    Value *table =
        loadFixed(builder, builder.getPtrTy(), build.context(), offsetof(abi::Context, objects));
    Value *tags =
        loadFixed(builder, builder.getPtrTy(), table, object * sizeof(abi::Object) + field);
    return builder.CreateGEP(builder.getInt32Ty(), tags, index);
  }

  /// `others` is what else may happen to the object meanwhile.
  void check(const Touch &touch, const Usage &others) {
    if (others.atomic && (others.read || others.written))
      refuse();
    ObjectInfo &object = build.info.objects[touch.object];
    const bool isLocal = object.space == Space::Local;
    if (!others.written && (isLocal || !build.variant.noteReads))
      return;
    const auto *size = dyn_cast<ConstantInt>(touch.call.getArgOperand(3));
    if (!size || size->getZExtValue() > abi::mostTaggedCells * object.usage.granule)
      refuse();
    object.hasWriteTags = true;
    object.hasReadTags |= others.read || !others.written;

    builder.SetInsertPoint(&touch.call);
    Value *epoch = load(isLocal ? localEpoch : globalEpoch);
    Value *own = builder.CreateAdd(epoch, build.itemIndex());
    // Local memory starts anew in each group. In global memory, an earlier group's tag is a doubt.
    const auto isForeign = [&](Value *tag) {
      return builder.CreateICmpULT(builder.CreateSub(tag, builder.getInt32(1)),
                                   builder.CreateSub(firstTag, builder.getInt32(1)));
    };
    const auto isRival = [&](Value *tag) {
      return builder.CreateAnd(builder.CreateICmpUGE(tag, epoch), builder.CreateICmpNE(tag, own));
    };
    const auto requireOrdered = [&](Value *place) {
      Value *tag = load(place);
      giveUpIf(build, builder,
               isLocal ? isRival(tag) : builder.CreateOr(isRival(tag), isForeign(tag)));
    };
    Value *first =
        builder.CreateLShr(touch.call.getArgOperand(2), Log2_64(object.usage.granule), "", true);
    for (uint64_t count = 0; count < size->getZExtValue() / object.usage.granule; ++count) {
      Value *cell = builder.CreateAdd(first, builder.getInt64(count));
      Value *writer = element(touch.object, offsetof(abi::Object, writeTags), cell);
      Value *reader = element(touch.object, offsetof(abi::Object, readTags), cell);
      if (!others.written) {
        builder.CreateStore(builder.getInt32(1), reader);
        continue;
      }
      requireOrdered(writer);
      if (touch.operation == Operation::Write) {
        if (others.read)
          requireOrdered(reader);
        claim(writer, own, builder.getInt32(0));
      } else {
        Value *several = builder.CreateAdd(epoch, builder.getInt32(groupSize));
        Value *old = load(reader);
        Value *tag = builder.CreateSelect(isRival(old), several, own);
        claim(reader, isLocal ? tag : builder.CreateSelect(isForeign(old), old, tag), several);
      }
    }
    if (!isLocal)
      markPage(touch, first);
  }

  void markPage(const Touch &touch, Value *cell) {
    Value *page = element(touch.object, offsetof(abi::Object, taggedPages),
                          builder.CreateLShr(cell, abi::tagPageShift));
    if (!build.variant.noteReads) {
      builder.CreateStore(builder.getInt32(1), page);
      return;
    }
    const uint64_t site = constantArgument(touch.call, 4);
    if (site > UINT16_MAX || touch.operation == Operation::AtomicRead)
      refuse();
    builder.CreateStore(
        builder.getInt16(site),
        builder.CreateConstGEP1_32(builder.getInt16Ty(), page, isStore(touch.operation)));
  }

  void claim(Value *place, Value *tag, Value *onConflict) {
    CallInst *call =
        createCall(builder, name::claim, builder.getVoidTy(), {place, tag, onConflict});
    call->setOnlyAccessesArgMemory();
    call->addFnAttr(Attribute::WillReturn);
  }

  Build &build;
  Builder builder;
  uint32_t groupSize;
  DenseMap<const CallInst *, Usage> company;
  Value *firstTag = nullptr;
  AllocaInst *now = nullptr;
  AllocaInst *localEpoch = nullptr;
  AllocaInst *globalEpoch = nullptr;
};

} // namespace

void checkRacesByTags(Build &build) { Tags(build).run(); }

} // namespace kloupe::engine::rows
