// The race check of the quick form. It knows no order but barriers, and only says whether there may
// be a race, so a cell needs just the 32-bit tags of its last writer and reader.
//
// A thread numbers its tags upwards, and each barrier starts an epoch of them. In it, work-item N
// of the group has the tag epoch + N, and the tags above those stand for several readers. The
// device compares the threads' tags once the launch has ended.
//
// Several work-items may store one value in a cell of local memory that nothing reads meanwhile.
// Its tag is then the one for several. A work-item that has changed its own value leaves a higher
// tag, since whether another's store races with those depends on their order.
//
// Where accesses are tracked, the tags are also the record of them. Memory that cannot race then
// has readers' tags, all 1, also for atomics, and the mark of a page is the site of a read and the
// site of a write.
#include "jit/rows/touch.h"

#include <llvm/ADT/DenseSet.h>

namespace kloupe::engine::rows {

using namespace llvm;

namespace {

class Tags {
public:
  explicit Tags(Build &state) : build(state), builder(state.module.getContext()) {
    const launch::Size3 &size = build.variant.localSize;
    groupSize = size[0] * size[1] * size[2];
  }

  void run() {
    Touches touches;
    std::vector<CallInst *> waits;
    for (Instruction *instruction : instructionsOf(*build.item)) {
      auto *call = dyn_cast<CallInst>(instruction);
      if (isCallOf(instruction, name::touch))
        touches[Touch(call).object].emplace_back(call);
      else if (markerOf(instruction) == Marker::Suspend)
        waits.push_back(call);
    }
    notePhase(&build.item->getEntryBlock().front());
    for (CallInst *wait : waits) {
      if (endsPhase(*wait))
        notePhase(wait->getNextNode());
      hasSubGroups |= siteOf(*wait).party != Party::Group;
    }
    for (const Space space : {Space::Local, Space::Global, Space::Constant})
      pool(space);

    if (build.variant.claimsCells)
      claimCells(build, touches);
    for (const auto &[id, all] : touches)
      if (mayShareWrites(build.info.objects[id], all))
        sharingWrites.insert(id);
    followEpochs(waits);
    for (const auto &[id, all] : touches) {
      const ObjectInfo &object = build.info.objects[id];
      for (const Touch &touch : all) {
        if (!object.hasClaims)
          check(touch, object.space == Space::Local && !object.isPooled ? company.lookup(touch.call)
                                                                        : object.usage);
        touch.call->eraseFromParent();
      }
    }
  }

private:
  const Site &siteOf(const CallInst &wait) const {
    return build.info.sites[constantArgument(wait, 0)];
  }

  bool endsPhase(const Instruction &instruction) const {
    if (markerOf(&instruction) != Marker::Suspend)
      return false;
    const Site &site = siteOf(cast<CallInst>(instruction));
    return isPlainBarrier(site) && (*site.fences & fence::local);
  }

  /// A group passes the same barriers, so only what can run from one to the next meets in local
  /// memory.
  void notePhase(Instruction *start) {
    std::vector<Touch> touches;
    SmallPtrSet<const BasicBlock *, 16> seen;
    for (SmallVector<Instruction *> pending{start}; !pending.empty();) {
      for (Instruction *at = pending.pop_back_val(); at && !endsPhase(*at);
           at = at->getNextNode()) {
        if (isCallOf(at, name::touch))
          touches.emplace_back(cast<CallInst>(at));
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
      company[touch.call].add(usages[touch.object]);
  }

  bool mayShareWrites(const ObjectInfo &object, ArrayRef<Touch> all) const {
    return object.space == Space::Local && object.usage.written && !object.isPooled &&
           !object.usage.atomic && !hasSubGroups && all_of(all, [&](const Touch &touch) {
             return touch.operation == Operation::Read ||
                    (touch.stored() && touch.cells(build) == 1 && !company.lookup(touch.call).read);
           });
  }

  void pool(Space space) {
    auto members = make_filter_range(build.info.objects, [&](const ObjectInfo &object) {
      return object.isPooled && object.space == space;
    });
    Usage all;
    for (const ObjectInfo &object : members)
      all.add(object.usage);
    for (ObjectInfo &object : members) {
      object.usage = all;
      giveTags(object, all);
    }
  }

  bool isTracked(const ObjectInfo &object) const {
    return build.variant.noteReads && object.space != Space::Local;
  }

  void giveTags(ObjectInfo &object, const Usage &others) const {
    if (!others.written && !isTracked(object))
      return;
    object.hasWriteTags = true;
    object.hasReadTags |= others.read || !others.written;
  }

  /// With sub-groups, a tag's bits tell which one it is of: that takes a power of two for the
  /// work-items, as many tags for several readers of one sub-group, and one for those of several.
  void followEpochs(ArrayRef<CallInst *> waits) {
    if (hasSubGroups)
      groupSize = PowerOf2Ceil(groupSize);
    build.info.tagsPerEpoch =
        hasSubGroups ? 4 * groupSize : (sharingWrites.empty() ? 1 : 2) * groupSize + 1;
    subGroupSize = build.info.subGroupSize.value_or(build.variant.subGroupSize);
    builder.SetInsertPoint(build.item->getEntryBlock().begin());
    firstTag =
        loadFixed(builder, builder.getInt32Ty(), build.context(), offsetof(abi::Context, firstTag));
    for (AllocaInst *&slot : epochs)
      slot = builder.CreateAlloca(builder.getInt32Ty());
    readEpochs();
    for (CallInst *wait : waits) {
      builder.SetInsertPoint(wait->getNextNode());
      readEpochs();
    }
  }

  void readEpochs() {
    Value *ofGroup =
        loadFixed(builder, builder.getPtrTy(), build.context(), offsetof(abi::Context, epochs));
    Value *own = ofGroup;
    if (hasSubGroups) {
      Value *subGroup = builder.CreateUDiv(build.itemIndex(), builder.getInt32(subGroupSize));
      own = builder.CreateGEP(builder.getInt64Ty(), fieldAddress(builder, ofGroup, 8),
                              builder.CreateZExt(subGroup, builder.getInt64Ty()));
    }
    for (const auto [index, slot] : enumerate(epochs))
      builder.CreateStore(load(fieldAddress(builder, index < 2 ? ofGroup : own, index % 2 * 4)),
                          slot);
  }

  Value *load(Value *place) { return builder.CreateLoad(builder.getInt32Ty(), place); }

  Value *element(const Touch &touch, size_t field, Value *index) {
    return builder.CreateGEP(builder.getInt32Ty(), touch.array(builder, field), index);
  }

  Value *isOfOwnSubGroup(Value *tag) {
    const uint32_t telling = 2 * groupSize | ((groupSize - 1) & -subGroupSize);
    return builder.CreateIsNull(
        builder.CreateAnd(builder.CreateXor(tag, build.itemIndex()), telling));
  }

  /// Local memory starts anew in each group. In global memory, an earlier group's tag is a doubt.
  Value *isForeign(Value *tag) {
    return builder.CreateICmpULT(builder.CreateSub(tag, builder.getInt32(1)),
                                 builder.CreateSub(firstTag, builder.getInt32(1)));
  }

  /// `others` is what else may happen to the object meanwhile.
  void check(const Touch &touch, const Usage &others) {
    builder.SetInsertPoint(touch.call);
    const std::optional<uint64_t> cells = touch.cells(build);
    const bool mixes = others.atomic && (others.read || others.written);
    ObjectInfo &object = build.info.objects[touch.object];
    const bool needsTags = others.written || isTracked(object);
    if ((mixes && (isAtomic(touch.operation) || isTracked(object))) || (needsTags && !cells))
      return giveUpIf(build, builder, builder.getTrue());
    if (!needsTags)
      return;
    giveTags(object, others);

    const bool isLocal = object.space == Space::Local;
    Value *ofGroup = load(epochs[isLocal ? 0 : 1]);
    Value *epoch = hasSubGroups ? load(epochs[isLocal ? 2 : 3]) : ofGroup;
    Value *own = builder.CreateAdd(epoch, build.itemIndex());
    if (sharingWrites.contains(touch.object))
      return checkSharedWrite(touch, epoch, own);
    const auto isRival = [&](Value *tag) {
      Value *since =
          hasSubGroups ? builder.CreateSelect(isOfOwnSubGroup(tag), epoch, ofGroup) : epoch;
      return builder.CreateAnd(builder.CreateICmpUGE(tag, since), builder.CreateICmpNE(tag, own));
    };
    const auto requireOrdered = [&](Value *place) {
      Value *tag = load(place);
      giveUpIf(build, builder,
               isLocal ? isRival(tag) : builder.CreateOr(isRival(tag), isForeign(tag)));
    };
    Value *first = touch.firstCell(build, builder);
    for (uint64_t count = 0; count < *cells; ++count) {
      Value *cell = builder.CreateAdd(first, builder.getInt64(count));
      Value *writer = element(touch, offsetof(abi::Object, writeTags), cell);
      Value *reader = element(touch, offsetof(abi::Object, readTags), cell);
      if (!others.written) {
        builder.CreateStore(builder.getInt32(1), reader);
        continue;
      }
      requireOrdered(writer);
      if (touch.operation == Operation::Write) {
        if (others.read)
          requireOrdered(reader);
        putTag(writer, own, builder.getInt32(0));
        continue;
      }
      Value *old = load(reader);
      Value *several = builder.CreateAdd(epoch, builder.getInt32(groupSize));
      Value *joined = several;
      if (hasSubGroups) {
        several = builder.CreateAdd(several, builder.CreateAnd(build.itemIndex(), -subGroupSize));
        joined = builder.CreateSelect(isOfOwnSubGroup(old), several,
                                      builder.CreateAdd(epoch, builder.getInt32(2 * groupSize)));
      }
      Value *tag = builder.CreateSelect(isRival(old), joined, own);
      putTag(reader, isLocal ? tag : builder.CreateSelect(isForeign(old), old, tag), several);
    }
    if (!isLocal)
      markPage(touch, first);
  }

  void checkSharedWrite(const Touch &touch, Value *epoch, Value *own) {
    Value *writer =
        element(touch, offsetof(abi::Object, writeTags), touch.firstCell(build, builder));
    Value *several = builder.CreateAdd(epoch, builder.getInt32(groupSize));
    Value *changed = builder.CreateAdd(own, builder.getInt32(groupSize + 1));
    Value *old = load(writer);
    Value *isFirst = builder.CreateICmpULT(old, epoch);
    Value *isOwn =
        builder.CreateOr(builder.CreateICmpEQ(old, own), builder.CreateICmpEQ(old, changed));
    Value *keepsValue = builder.CreateICmpEQ(
        builder.CreateAlignedLoad(touch.stored()->getType(), touch.place(), Align(1)),
        touch.stored());
    Value *joins = builder.CreateAnd(keepsValue, builder.CreateICmpULE(old, several));
    giveUpIf(build, builder, builder.CreateNot(builder.CreateOr({isFirst, isOwn, joins})));
    Value *again =
        builder.CreateSelect(isOwn, builder.CreateSelect(keepsValue, old, changed), several);
    putTag(writer, builder.CreateSelect(isFirst, own, again), several);
    createCall(builder, name::agree, builder.getVoidTy(), {touch.place(), touch.stored()})
        ->setOnlyAccessesArgMemory();
  }

  void markPage(const Touch &touch, Value *cell) {
    Value *page = element(touch, offsetof(abi::Object, taggedPages),
                          builder.CreateLShr(cell, abi::tagPageShift));
    if (!build.variant.noteReads) {
      builder.CreateStore(builder.getInt32(1), page);
      return;
    }
    const uint64_t site = constantArgument(*touch.call, 5);
    if (site > UINT16_MAX || touch.operation == Operation::AtomicRead)
      return giveUpIf(build, builder, builder.getTrue());
    builder.CreateStore(
        builder.getInt16(site),
        builder.CreateConstGEP1_32(builder.getInt16Ty(), page, isStore(touch.operation)));
  }

  void putTag(Value *place, Value *tag, Value *onConflict) {
    CallInst *call =
        createCall(builder, name::putTag, builder.getVoidTy(), {place, tag, onConflict});
    call->setOnlyAccessesArgMemory();
    call->addFnAttr(Attribute::WillReturn);
  }

  Build &build;
  Builder builder;
  uint32_t groupSize;
  uint32_t subGroupSize = 0;
  bool hasSubGroups = false;
  DenseMap<const CallInst *, Usage> company;
  SmallDenseSet<uint32_t> sharingWrites; ///< Objects.
  Value *firstTag = nullptr;
  /// The group's for local and for global memory, then the sub-group's.
  std::array<AllocaInst *, 4> epochs{};
};

} // namespace

void checkRacesByTags(Build &build) { Tags(build).run(); }

} // namespace kloupe::engine::rows
