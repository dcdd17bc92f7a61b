// Image functions become services. A sampler's value is its CLK_* bits.
#include "front/opencl/plain_images.h"

#include <llvm/ADT/StringSwitch.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

launch::Scalar texelScalar(StringRef name) {
  return name.ends_with("ui")  ? launch::Scalar::UInt
         : name.ends_with("i") ? launch::Scalar::Int
                               : launch::Scalar::Float;
}

Value *queryImage(BuiltinCall &builtin, ImageForms images, ImageProperty property, Type *type) {
  Builder &builder = builtin.builder;
  if (property == ImageProperty::Width || property == ImageProperty::Height)
    if (Value *size = knownImageSize(builtin, images, static_cast<unsigned>(property)))
      return builder.CreateZExtOrTrunc(size, type);
  Value *answer =
      builtin.service({.operation = Operation::ImageQuery}, builder.getInt64Ty(),
                      {builtin.argument(0), builder.getInt8(static_cast<uint8_t>(property))});
  return builder.CreateTrunc(answer, type);
}

bool lowerQuery(BuiltinCall &builtin, ImageForms images, StringRef name) {
  if (name == "dim") {
    auto *type = cast<FixedVectorType>(builtin.resultType());
    Value *sizes = Constant::getNullValue(type);
    for (unsigned axis = 0; axis < std::min(type->getNumElements(), 3U); ++axis)
      sizes = builtin.builder.CreateInsertElement(
          sizes,
          queryImage(builtin, images, static_cast<ImageProperty>(axis), type->getElementType()),
          axis);
    return builtin.finish(sizes);
  }
  const auto property = StringSwitch<std::optional<ImageProperty>>(name)
                            .Case("width", ImageProperty::Width)
                            .Case("height", ImageProperty::Height)
                            .Case("depth", ImageProperty::Depth)
                            .Case("array_size", ImageProperty::ArraySize)
                            .Case("channel_data_type", ImageProperty::ChannelType)
                            .Case("channel_order", ImageProperty::ChannelOrder)
                            .Default(std::nullopt);
  return property && builtin.finish(queryImage(builtin, images, *property, builtin.resultType()));
}

} // namespace

bool lowerImageFunction(BuiltinCall &builtin, ImageForms images) {
  Builder &builder = builtin.builder;
  StringRef name = builtin.name;
  if (name == "__translate_sampler_initializer")
    return builtin.finish(builder.CreateIntToPtr(builtin.argument(0), builtin.resultType()));
  if (!builtin.parameters.contains("ocl_image"))
    return false;
  if (builtin.parameters.contains("msaa"))
    builtin.build.refuse(builtin.call, "multi-sample images");
  if (name.consume_front("get_image_"))
    return lowerQuery(builtin, images, name);

  const bool isHalf = name.ends_with("h");
  const bool isRead = name.starts_with("read_image");
  const bool hasSampler = builtin.parameters.contains("ocl_sampler");
  if (builtin.argumentCount() != (isRead && !hasSampler ? 2 : 3))
    builtin.build.refuse(builtin.call, "mipmaps");
  Site site{.operation = isRead ? Operation::ImageRead : Operation::ImageWrite,
            .scalar = texelScalar(name)};
  // The operands are the image, the coordinates, and then the sampler or the texel.
  SmallVector<Value *> operands(builtin.call.args());
  if (hasSampler)
    std::swap(operands[1], operands[2]);
  // The fourth coordinate of a 3D image or 2D array means nothing and need not be set.
  if (lanesOf(operands[1]->getType()) == 4)
    operands[1] = builder.CreateShuffleVector(operands[1], {0, 1, 2});

  if (lowerPlainImageAccess(builtin, images, site, operands))
    return true;

  const auto widened = [&](Type *type) {
    return isHalf ? type->getWithNewType(builder.getFloatTy()) : type;
  };
  if (isRead) {
    Value *texel = builtin.service(std::move(site), widened(builtin.resultType()), operands);
    return builtin.finish(isHalf ? builder.CreateFPTrunc(texel, builtin.resultType()) : texel);
  }
  if (isHalf)
    operands[2] = builder.CreateFPExt(operands[2], widened(operands[2]->getType()));
  return builtin.finish(builtin.service(std::move(site), builder.getVoidTy(), operands));
}

} // namespace kloupe::engine
