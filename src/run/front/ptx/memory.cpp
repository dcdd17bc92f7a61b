// Loads, stores, and conversions between state spaces.
#include "front/ptx/memory.h"

#include "front/ptx/function_lifter.h"
#include "front/ptx/integers.h"
#include "front/ptx/warp.h"

namespace kloupe::engine::ptx {
namespace {

using llvm::Value;

/// One ld, ldu or st.
class Access {
public:
  Access(Lifter &owner, Instruction &source)
      : lifter(owner), builder(owner.builder), space(source.takeSpace()), lanes(source.takeLanes()),
        type(source.takeType()), order(takeOrder(source)), isVolatile(source.accept("volatile")) {
    source.acceptOneOf({"weak", "mmio"});
    source.takeCacheHints();
    if (type.bytes() == 0)
      source.rejectType();
    const bool stores = source.name == "st";
    place = &source.operand(stores ? 0 : 1);
    values = lifter.elements(source.operand(stores ? 1 : 0), lanes);
    const PtxOperand &base = place->kind == PtxOperand::Address ? place->parts.front() : *place;
    if (const PtxVariable *variable = lifter.variableOf(base);
        variable && lifter.function.isInWords(*variable)) {
      words = lifter.function.wordSlotsOf(*variable);
      offset = base.constant.bits;
      if (offset % type.bytes() != 0 || offset > words.size() * wordBytes() ||
          bytes() > words.size() * wordBytes() - offset)
        fail("this is misaligned or beyond {}, which has {} bytes", variable->name,
             variable->bytes);
    }
  }

  void load() {
    const llvm::SmallVector<Value *> loaded = !words.empty()        ? loadFromWords()
                                              : order || isVolatile ? loadInPieces()
                                                                    : loadPlainly();
    for (const auto [target, value] : llvm::zip(values, loaded))
      lifter.write(target, value, type.isSigned());
  }

  void store() {
    llvm::SmallVector<Value *> stored;
    for (const PtxOperand &source : values)
      stored.push_back(lifter.read(source, type));
    if (!words.empty())
      return storeInWords(stored);
    Value *pointer = approach();
    if (order || isVolatile) {
      Value *whole = concatenate(builder, stored);
      for (unsigned piece = 0; piece < bytes() / pieceBytes(); ++piece)
        finish(*builder.CreateAlignedStore(partOf(builder, whole, pieceBytes() * 8, piece),
                                           pieceOf(pointer, piece), alignmentOf(piece)));
      return;
    }
    Value *value = lanes == 1 ? stored.front() : llvm::Constant::getNullValue(vectorType());
    for (unsigned lane = 0; lanes > 1 && lane < lanes; ++lane)
      value = builder.CreateInsertElement(value, stored[lane], lane);
    builder.CreateAlignedStore(value, pointer, llvm::Align(bytes()));
  }

private:
  unsigned bytes() const { return lanes * type.bytes(); }
  unsigned wordBytes() const { return words.front()->getAllocatedType()->getIntegerBitWidth() / 8; }
  llvm::Type *vectorType() const { return llvm::FixedVectorType::get(lifter.typeOf(type), lanes); }

  Value *approach() {
    approachMemory(lifter, space, !order && !isVolatile);
    return lifter.pointer(*place, space);
  }

  llvm::SmallVector<Value *> loadPlainly() {
    Value *value = builder.CreateAlignedLoad(lanes == 1 ? lifter.typeOf(type) : vectorType(),
                                             approach(), llvm::Align(bytes()));
    llvm::SmallVector<Value *> loaded;
    for (unsigned lane = 0; lane < lanes; ++lane)
      loaded.push_back(lanes == 1 ? value : builder.CreateExtractElement(value, lane));
    return loaded;
  }

  // What is or may become an atomic is made of integers that the host can access at once.
  unsigned pieceBytes() const { return std::min<unsigned>(bytes(), sizeof(uint64_t)); }
  Value *pieceOf(Value *pointer, unsigned piece) {
    return fieldAddress(builder, pointer, uint64_t{piece} * pieceBytes());
  }
  llvm::Align alignmentOf(unsigned piece) const {
    return llvm::Align(piece == 0 ? bytes() : pieceBytes());
  }

  template <typename LoadOrStore> LoadOrStore *finish(LoadOrStore &access) {
    access.setVolatile(isVolatile);
    if (order) {
      access.setAtomic(llvm::AtomicOrdering::SequentiallyConsistent);
      lifter.build.nameAccess(access, *order);
    }
    return &access;
  }

  llvm::SmallVector<Value *> loadInPieces() {
    Value *pointer = approach();
    llvm::SmallVector<Value *> pieces;
    for (unsigned piece = 0; piece < bytes() / pieceBytes(); ++piece)
      pieces.push_back(finish(*builder.CreateAlignedLoad(
          builder.getIntNTy(pieceBytes() * 8), pieceOf(pointer, piece), alignmentOf(piece))));
    Value *whole = concatenate(builder, pieces);
    llvm::SmallVector<Value *> loaded;
    for (unsigned lane = 0; lane < lanes; ++lane)
      loaded.push_back(partOf(builder, whole, type.bits(), lane));
    return loaded;
  }

  Value *word(uint64_t byte) {
    llvm::AllocaInst *slot = words[byte / wordBytes()];
    return builder.CreateLoad(slot->getAllocatedType(), slot);
  }

  llvm::SmallVector<Value *> loadFromWords() {
    const unsigned step = std::min(type.bytes(), wordBytes());
    llvm::SmallVector<Value *> loaded;
    for (uint64_t at = offset; loaded.size() < lanes;) {
      llvm::SmallVector<Value *, 2> parts;
      for (; parts.size() < type.bytes() / step; at += step)
        parts.push_back(partOf(builder, word(at), step * 8, at % wordBytes() / step));
      loaded.push_back(concatenate(builder, parts));
    }
    return loaded;
  }

  void storeInWords(llvm::ArrayRef<Value *> stored) {
    const unsigned step = std::min(type.bytes(), wordBytes());
    uint64_t at = offset;
    for (Value *value : stored)
      for (unsigned part = 0; part < type.bytes() / step; ++part, at += step)
        builder.CreateStore(withPart(builder, word(at), partOf(builder, value, step * 8, part),
                                     at % wordBytes() * 8),
                            words[at / wordBytes()]);
  }

  Lifter &lifter;
  Builder &builder;
  std::optional<PtxSpace> space;
  unsigned lanes;
  PtxType type;
  std::optional<Site> order;
  bool isVolatile;
  const PtxOperand *place = nullptr;
  std::vector<PtxOperand> values;
  llvm::ArrayRef<llvm::AllocaInst *> words; ///< Of a parameter that lives in registers.
  uint64_t offset = 0;
};

void liftLoad(Lifter &lifter, Instruction &instruction) { Access(lifter, instruction).load(); }
void liftStore(Lifter &lifter, Instruction &instruction) { Access(lifter, instruction).store(); }

PtxSpace takeNamedSpace(Instruction &instruction) {
  const std::optional<PtxSpace> space = instruction.takeSpace();
  if (!space)
    fail("{} needs a state space", instruction.mnemonic);
  return *space;
}

void liftConvertAddress(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  const bool leavesGeneric = instruction.accept("to");
  const PtxSpace space = takeNamedSpace(instruction);
  const PtxType type = instruction.takeInteger(32);
  Value *address =
      lifter.address(instruction.operand(1), leavesGeneric ? std::nullopt : std::optional(space));
  if (leavesGeneric && space == PtxSpace::Shared)
    address = builder.CreateSub(address, builder.getInt64(sharedBase(lifter.addressBits())));
  lifter.write(instruction.operand(0), resize(builder, address, type.bits()));
}

void liftIsInSpace(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  const bool takesInPeers = instruction.has("shared::cluster");
  const PtxSpace space = takeNamedSpace(instruction);
  Value *address = lifter.address(instruction.operand(1), std::nullopt);
  const auto isIn = [&](Window window) {
    return builder.CreateICmpULT(builder.CreateSub(address, builder.getInt64(window.begin)),
                                 builder.getInt64(window.size()));
  };
  const auto isShared = [&](bool withPeers) {
    const uint64_t base = sharedBase(lifter.addressBits());
    if (withPeers && base != 0)
      return isIn({base, base + UINT32_MAX});
    const auto ofRank = [&](Value *rank) {
      return builder.CreateICmpEQ(
          builder.CreateUDiv(builder.CreateSub(address, builder.getInt64(base)),
                             builder.getInt64(peerStride)),
          resize(builder, rank, 64));
    };
    Value *own = builder.CreateAdd(
        lifter.contextField(builder.getInt32Ty(), offsetof(abi::Context, clusterRank)),
        builder.getInt32(1));
    return builder.CreateAnd(builder.CreateOr(ofRank(builder.getInt32(0)), ofRank(own)),
                             builder.CreateIsNotNull(address));
  };
  Value *result = nullptr;
  if (space == PtxSpace::Shared) {
    result = isShared(takesInPeers);
  } else if (space == PtxSpace::Global) {
    // A kernel's parameters count as global too.
    result = builder.CreateNot(
        builder.CreateOr({isShared(true), isIn(localWindow), isIn(constantWindow)}));
  } else {
    result = isIn(space == PtxSpace::Local      ? localWindow
                  : space == PtxSpace::Constant ? constantWindow
                                                : parameterWindow);
  }
  lifter.write(instruction.operand(0), result);
}

constexpr Opcode rows[] = {
    {"ld ldu", liftLoad},
    {"st", liftStore},
    {"cvta", liftConvertAddress, Opcode::Pure},
    {"isspacep", liftIsInSpace, Opcode::Pure},
};

} // namespace

Scope takeScope(Instruction &instruction) {
  const std::string_view scope = instruction.acceptOneOf({"cta", "cluster", "gpu", "gl", "sys"});
  return scope == "cta" ? Scope::Group : scope == "cluster" ? Scope::Cluster : Scope::Device;
}

std::optional<Site> takeOrder(Instruction &instruction) {
  const std::string_view order =
      instruction.acceptOneOf({"relaxed", "acquire", "release", "acq_rel", "sc"});
  if (order.empty())
    return std::nullopt;
  return Site{.builtin = fmt::format("{}.{}", instruction.name, order),
              .acquires = order != "relaxed" && order != "release",
              .releases = order != "relaxed" && order != "acquire",
              .scope = takeScope(instruction),
              .fences = fence::all};
}

void approachMemory(Lifter &lifter, std::optional<PtxSpace> space, bool isPlain) {
  // Compilers do not keep plain accesses to global memory in order, so old code cannot count on it.
  const bool isWanted = lifter.build.variant.lockStep ||
                        (lifter.architecture() < 70 && (space != PtxSpace::Global || !isPlain));
  if (isWanted && (!space || space == PtxSpace::Shared || space == PtxSpace::Global))
    keepInStep(lifter);
}

std::span<const Opcode> memoryOpcodes() { return rows; }

} // namespace kloupe::engine::ptx
