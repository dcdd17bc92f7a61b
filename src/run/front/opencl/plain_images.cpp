// The common case of an image access, as a plain load or store: one pixel inside a 2D image of a
// usual format. It is then checked like any other access, and can run in rows. Whatever else turns
// up, such as a border or a filter, is left to the service.
#include "front/opencl/plain_images.h"

#include "device/images/access.h"
#include "jit/lower/complaints.h"

namespace kloupe::engine {

using namespace llvm;

namespace {

using launch::ChannelOrder;
using launch::ChannelType;

// The CLK_* bits of a sampler.
constexpr uint32_t clampToEdge = 0x2;
constexpr uint32_t clampToBorder = 0x4;
constexpr uint32_t nearest = 0x10;

struct Format {
  unsigned channels = 0;
  unsigned bits = 0;
  launch::Scalar texel = launch::Scalar::Float;
  bool isNormalized = false;
};

std::optional<Format> formatOf(const ImageForm &image) {
  using enum launch::Scalar;
  const unsigned channels = image.order == ChannelOrder::R      ? 1
                            : image.order == ChannelOrder::RG   ? 2
                            : image.order == ChannelOrder::RGBA ? 4
                                                                : 0;
  if (channels == 0 || image.type != launch::ImageType::Image2D)
    return std::nullopt;
  switch (image.channelType) {
  case ChannelType::UnormInt8:
    return Format{channels, 8, Float, true};
  case ChannelType::UnormInt16:
    return Format{channels, 16, Float, true};
  case ChannelType::Float:
    return Format{channels, 32, Float};
  case ChannelType::UnsignedInt8:
    return Format{channels, 8, UInt};
  case ChannelType::UnsignedInt16:
    return Format{channels, 16, UInt};
  case ChannelType::UnsignedInt32:
    return Format{channels, 32, UInt};
  default:
    return std::nullopt;
  }
}

/// The number of the kernel's argument that the first operand is, if that is a known image.
std::optional<size_t> argumentOf(const BuiltinCall &builtin, ImageForms forms) {
  const auto *global = dyn_cast<GlobalVariable>(builtin.argument(0));
  const std::optional<uint64_t> id = global ? tagOf(*global, tag::object) : std::nullopt;
  const Build &build = builtin.build;
  if (!id || *id < build.info.firstArgument)
    return std::nullopt;
  const size_t index = *id - build.info.firstArgument;
  return index < forms.size() && forms[index] ? std::optional(index) : std::nullopt;
}

Value *sizeAlong(Build &build, Builder &builder, size_t argument, unsigned axis) {
  Value *values = loadFixed(builder, build.context()->getType(), build.context(),
                            offsetof(abi::Context, values));
  return loadFixed(builder, builder.getInt32Ty(), values,
                   argument * valueSlotSize + images::sizeOffset + axis * sizeof(uint32_t));
}

/// Its bits, without `nearest`.
std::optional<uint32_t> constantSampler(const Value *sampler) {
  const auto *cast = dyn_cast<Operator>(sampler);
  const auto *bits = cast && cast->getOpcode() == Instruction::IntToPtr
                         ? dyn_cast<ConstantInt>(cast->getOperand(0))
                         : nullptr;
  return bits ? std::optional<uint32_t>(bits->getZExtValue() & ~nearest) : std::nullopt;
}

class PlainAccess {
public:
  PlainAccess(BuiltinCall &call, size_t index, Format layout)
      : builtin(call), builder(call.builder), argument(index), format(layout),
        pixel(FixedVectorType::get(builder.getIntNTy(layout.bits), layout.channels)),
        alignment(layout.channels * layout.bits / 8) {}

  /// Whether the access is a plain one. `sampler` may be null.
  Value *locate(Value *coordinates, Value *sampler) {
    Value *isPlain = builder.getTrue();
    Value *clamps = builder.getFalse();
    if (sampler) {
      const std::optional<uint32_t> known = constantSampler(sampler);
      Value *bits = known ? builder.getInt32(*known)
                          : builder.CreateAnd(builder.CreatePtrToInt(sampler, builder.getInt32Ty()),
                                              ~nearest);
      clamps = builder.CreateICmpEQ(bits, builder.getInt32(clampToEdge));
      isPlain =
          builder.CreateOr(clamps, builder.CreateIsNull(builder.CreateAnd(bits, ~clampToBorder)));
    }
    for (const unsigned axis : {0, 1}) {
      Value *size = sizeAlong(builtin.build, builder, argument, axis);
      Value *index = builder.CreateExtractElement(coordinates, axis);
      if (index->getType()->isFloatTy())
        index = wholePart(index);
      Value *last = builder.CreateSub(size, builder.getInt32(1));
      if (!isZero(clamps))
        index = builder.CreateSelect(clamps, bounded(index, builder.getInt32(0), last), index);
      isPlain = builder.CreateAnd(builder.CreateICmpULT(index, size), isPlain);
      at[axis] = index;
    }
    return isPlain;
  }

  Value *read() {
    Value *stored = builtin.named(builder.CreateAlignedLoad(memoryType(), address(), alignment));
    Type *lane = builtin.resultType()->getScalarType();
    Value *texel = builder.CreateInsertElement(
        Constant::getNullValue(builtin.resultType()),
        lane->isFloatTy() ? ConstantFP::get(lane, 1) : ConstantInt::get(lane, 1), 3);
    for (unsigned channel = 0; channel < format.channels; ++channel) {
      Value *value = format.channels == 1 ? stored : builder.CreateExtractElement(stored, channel);
      value = format.isNormalized ? builder.CreateFDiv(builder.CreateUIToFP(value, lane),
                                                       ConstantFP::get(lane, most()))
                                  : builder.CreateZExtOrBitCast(value, lane);
      texel = builder.CreateInsertElement(texel, value, channel);
    }
    return texel;
  }

  void write(Value *texel) {
    Value *stored = Constant::getNullValue(memoryType());
    for (unsigned channel = 0; channel < format.channels; ++channel) {
      Value *value = encode(builder.CreateExtractElement(texel, channel));
      stored = format.channels == 1 ? value : builder.CreateInsertElement(stored, value, channel);
    }
    builtin.named(builder.CreateAlignedStore(stored, address(), alignment));
  }

private:
  uint32_t most() const { return maxUIntN(format.bits); }
  Type *memoryType() const { return format.channels == 1 ? pixel->getScalarType() : pixel; }

  Value *bounded(Value *value, Value *low, Value *high) {
    const bool isReal = value->getType()->isFloatTy();
    return builder.CreateBinaryIntrinsic(
        isReal ? Intrinsic::minimumnum : Intrinsic::smin,
        builder.CreateBinaryIntrinsic(isReal ? Intrinsic::maximumnum : Intrinsic::smax, value, low),
        high);
  }

  /// NaN lies before the image, as it does for the service.
  Value *wholePart(Value *real) {
    Type *type = real->getType();
    return builder.CreateFPToSI(
        builder.CreateUnaryIntrinsic(Intrinsic::floor, bounded(real, ConstantFP::get(type, -1),
                                                               ConstantFP::get(type, 0x1p30))),
        builder.getInt32Ty());
  }

  Value *encode(Value *value) {
    Type *type = value->getType();
    if (format.isNormalized) {
      value = builder.CreateFMul(bounded(value, ConstantFP::get(type, 0), ConstantFP::get(type, 1)),
                                 ConstantFP::get(type, most()));
      value = builder.CreateFPToSI(builder.CreateUnaryIntrinsic(Intrinsic::rint, value),
                                   builder.getInt32Ty());
    } else if (format.bits < 32) {
      value = builder.CreateBinaryIntrinsic(Intrinsic::umin, value, builder.getInt32(most()));
    }
    return builder.CreateTruncOrBitCast(value, pixel->getScalarType());
  }

  Value *address() {
    const auto wide = [&](Value *value) { return builder.CreateSExt(value, builder.getInt64Ty()); };
    Value *width = wide(sizeAlong(builtin.build, builder, argument, 0));
    Value *index = builder.CreateAdd(builder.CreateMul(wide(at[1]), width), wide(at[0]));
    return builder.Insert(GetElementPtrInst::Create(memoryType(), builtin.argument(0), index));
  }

  BuiltinCall &builtin;
  Builder &builder;
  size_t argument;
  Format format;
  FixedVectorType *pixel;
  Align alignment;
  std::array<Value *, 2> at{};
};

} // namespace

Value *knownImageSize(BuiltinCall &builtin, ImageForms forms, unsigned axis) {
  const std::optional<size_t> argument = argumentOf(builtin, forms);
  return argument ? sizeAlong(builtin.build, builtin.builder, *argument, axis) : nullptr;
}

bool lowerPlainImageAccess(BuiltinCall &builtin, ImageForms forms, const Site &site,
                           ArrayRef<Value *> operands) {
  const std::optional<size_t> argument = argumentOf(builtin, forms);
  if (!argument || builtin.name.ends_with("h"))
    return false;
  const ImageForm &image = *forms[*argument];
  const std::optional<Format> format = formatOf(image);
  const bool isRead = site.operation == Operation::ImageRead;
  if (!format || format->texel != site.scalar || lanesOf(operands[1]->getType()) != 2 ||
      lanesOf(isRead ? builtin.resultType() : operands[2]->getType()) != 4 ||
      image.access == (isRead ? launch::Access::WriteOnly : launch::Access::ReadOnly))
    return false;

  Value *sampler = isRead && operands.size() == 3 ? operands[2] : nullptr;
  const std::optional<uint32_t> mode =
      sampler ? constantSampler(sampler) : std::optional<uint32_t>(0);
  const bool elseIsFault = mode == 0U || mode == clampToEdge;
  if (mode && !elseIsFault && mode != clampToBorder)
    return false;

  Builder &builder = builtin.builder;
  PlainAccess access(builtin, *argument, *format);
  Value *isPlain = access.locate(operands[1], sampler);
  Instruction *rare = ifRarelyUnchecked(builder, builder.CreateNot(isPlain));
  BasicBlock *after = builtin.call.getParent();
  BasicBlock *usual = BasicBlock::Create(builder.getContext(), "", after->getParent(), after);
  rare->getParent()->getSinglePredecessor()->getTerminator()->replaceSuccessorWith(after, usual);
  const DebugLoc place = builtin.call.getDebugLoc();
  const auto moveTo = [&](Instruction *next) {
    builder.SetInsertPoint(next);
    builder.SetCurrentDebugLocation(place);
  };

  moveTo(rare);
  Value *served = nullptr;
  if (builtin.build.variant.rowLanes == 0 || !elseIsFault)
    served = builtin.service(site, builtin.resultType(), operands);
  else // Rows give up at a call that has no result.
    builtin.service({.operation = Operation::Call}, builder.getVoidTy(), {});
  moveTo(BranchInst::Create(after, usual));
  if (!isRead) {
    access.write(operands[2]);
    return builtin.finish();
  }
  Value *texel = access.read();
  PHINode *result = PHINode::Create(texel->getType(), 2, "", after->begin());
  result->addIncoming(texel, usual);
  result->addIncoming(served ? served : Constant::getNullValue(texel->getType()),
                      rare->getParent());
  return builtin.finish(result);
}

} // namespace kloupe::engine
