#include "front/ptx/host_functions.h"

#include "formats/nvidia/ptx_types.h"

#include <cmath>

namespace kloupe::engine::ptx {
namespace {

using formats::nvidia::PtxType;
using llvm::APFloat;

llvm::RoundingMode modeOf(uint32_t rounding) {
  switch (static_cast<Rounding>(rounding)) {
  case Rounding::Zero:
    return APFloat::rmTowardZero;
  case Rounding::Down:
    return APFloat::rmTowardNegative;
  case Rounding::Up:
    return APFloat::rmTowardPositive;
  default:
    return APFloat::rmNearestTiesToEven;
  }
}

uint32_t findNthBit(uint32_t mask, uint32_t base, int32_t offset) {
  if (offset == 0)
    return base < 32 && (mask >> base & 1) != 0 ? base : UINT32_MAX;
  int64_t remaining = std::abs(int64_t{offset});
  for (uint32_t position = base; position < 32; position += offset > 0 ? 1 : -1)
    if ((mask >> position & 1) != 0 && --remaining == 0)
      return position;
  return UINT32_MAX;
}

float widenE4m3(uint32_t bits) {
  return APFloat(APFloat::Float8E4M3FN(), llvm::APInt(8, bits)).convertToFloat();
}

uint32_t narrowFloat(float value, uint32_t kind, uint32_t rounding) {
  APFloat number(value);
  bool inexact = false;
  number.convert(kind == PtxType::E4M3     ? APFloat::Float8E4M3FN()
                 : kind == PtxType::E5M2   ? APFloat::Float8E5M2()
                 : kind == PtxType::BFloat ? APFloat::BFloat()
                                           : APFloat::IEEEhalf(),
                 modeOf(rounding), &inexact);
  return number.bitcastToAPInt().getZExtValue();
}

double roundInteger(uint64_t bits, uint32_t isSigned, uint32_t precision, uint32_t rounding) {
  APFloat number(precision == 53   ? APFloat::IEEEdouble()
                 : precision == 24 ? APFloat::IEEEsingle()
                 : precision == 11 ? APFloat::IEEEhalf()
                                   : APFloat::BFloat());
  number.convertFromAPInt(llvm::APInt(64, bits), isSigned != 0, modeOf(rounding));
  return number.convertToDouble();
}

double squareRoot(double value, Rounding rounding) {
  const double nearest = std::sqrt(value);
  if (!std::isfinite(nearest) || nearest == 0)
    return nearest;
  // Scaled, so that what is left over cannot underflow.
  const int exponent = std::ilogb(nearest);
  const double root = std::ldexp(nearest, -exponent);
  const double excess = std::fma(root, root, -std::ldexp(value, -2 * exponent));
  if (rounding == Rounding::Up)
    return excess < 0 ? std::nextafter(nearest, HUGE_VAL) : nearest;
  return excess > 0 ? std::nextafter(nearest, 0.0) : nearest;
}

/// Far from both ends of the range, what rounding to nearest has lost is itself a double, whose
/// sign tells where the other modes end up.
std::optional<double> roundedQuickly(DoubleOperation operation, Rounding rounding, double first,
                                     double second) {
  const auto isOrdinary = [](double value) {
    return std::fabs(value) > 0x1p-400 && std::fabs(value) < 0x1p400;
  };
  if (!isOrdinary(first) || !isOrdinary(second))
    return std::nullopt;
  double nearest = 0;
  double lost = 0;
  if (operation == DoubleOperation::Add) {
    nearest = first + second;
    lost = std::fabs(first) >= std::fabs(second) ? second - (nearest - first)
                                                 : first - (nearest - second);
  } else if (operation == DoubleOperation::Multiply) {
    nearest = first * second;
    lost = std::fma(first, second, -nearest);
  } else if (operation == DoubleOperation::Divide) {
    nearest = first / second;
    lost = std::fma(-nearest, second, first) * std::copysign(1.0, second);
  }
  if (nearest == 0)
    return std::nullopt;
  const bool isShort = (lost > 0) == (nearest > 0);
  const bool moves =
      lost != 0 && (rounding == Rounding::Up     ? lost > 0
                    : rounding == Rounding::Down ? lost < 0
                                                 : rounding == Rounding::Zero && !isShort);
  return moves ? std::bit_cast<double>(std::bit_cast<int64_t>(nearest) + (isShort ? 1 : -1))
               : nearest;
}

double roundedDouble(uint32_t operation, uint32_t rounding, double first, double second,
                     double third) {
  if (const std::optional<double> quick = roundedQuickly(
          static_cast<DoubleOperation>(operation), static_cast<Rounding>(rounding), first, second))
    return *quick;
  APFloat result(first);
  switch (static_cast<DoubleOperation>(operation)) {
  case DoubleOperation::Add:
    result.add(APFloat(second), modeOf(rounding));
    break;
  case DoubleOperation::Multiply:
    result.multiply(APFloat(second), modeOf(rounding));
    break;
  case DoubleOperation::MultiplyAdd:
    result.fusedMultiplyAdd(APFloat(second), APFloat(third), modeOf(rounding));
    break;
  case DoubleOperation::Divide:
    result.divide(APFloat(second), modeOf(rounding));
    break;
  case DoubleOperation::SquareRoot:
    return squareRoot(first, static_cast<Rounding>(rounding));
  }
  // The GPU makes a negative NaN of an invalid operation.
  if (result.isNaN() && !std::isnan(first) && !std::isnan(second) && !std::isnan(third))
    return -std::nan("");
  return result.convertToDouble();
}

} // namespace

llvm::Value *callHost(Builder &builder, const char *symbol, llvm::Type *result,
                      llvm::ArrayRef<llvm::Value *> arguments) {
  llvm::SmallVector<llvm::Type *> types;
  for (const llvm::Value *argument : arguments)
    types.push_back(argument->getType());
  llvm::Module &module = *builder.GetInsertBlock()->getModule();
  return builder.CreateCall(
      module.getOrInsertFunction(symbol, llvm::FunctionType::get(result, types, false)), arguments);
}

std::vector<std::pair<std::string, void *>> hostFunctions() {
  return {{host::findNthBit, reinterpret_cast<void *>(&findNthBit)},
          {host::widenE4m3, reinterpret_cast<void *>(&widenE4m3)},
          {host::narrowFloat, reinterpret_cast<void *>(&narrowFloat)},
          {host::roundInteger, reinterpret_cast<void *>(&roundInteger)},
          {host::roundedDouble, reinterpret_cast<void *>(&roundedDouble)}};
}

} // namespace kloupe::engine::ptx
