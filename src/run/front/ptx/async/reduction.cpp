#include "front/ptx/async/reduction.h"

#include "front/ptx/matrix/elements.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace kloupe::engine::ptx {
namespace {

uint64_t applyToFloats(const Reduction &reduction, uint64_t old, uint64_t operand) {
  const PtxType type = reduction.type;
  const Element element = type.kind == PtxType::BFloat ? Element::BF16
                          : type.bits() == 16          ? Element::F16
                          : type.bits() == 32          ? Element::F32
                                                       : Element::F64;
  const auto flushed = [&](double value) {
    return reduction.flushes && std::fabs(value) < FLT_MIN ? std::copysign(0.0, value) : value;
  };
  const double first = flushed(valueOf(element, old));
  const double second = flushed(valueOf(element, operand));
  if (reduction.what == Reduction::Add)
    return nearest(element, flushed(first + second));
  // The two zeros differ in their sign bit alone.
  if (first == second)
    return reduction.what == Reduction::Min ? old | operand : old & operand;
  return nearest(element, reduction.what == Reduction::Min ? std::fmin(first, second)
                                                           : std::fmax(first, second));
}

} // namespace

uint64_t Reduction::apply(uint64_t old, uint64_t operand) const {
  if (type.isFloat())
    return applyToFloats(*this, old, operand);
  const uint64_t sign = type.isSigned() ? uint64_t{1} << (type.bits() - 1) : 0;
  switch (what) {
  case Add:
    return old + operand;
  case Min:
    return std::min(old ^ sign, operand ^ sign) ^ sign;
  case Max:
    return std::max(old ^ sign, operand ^ sign) ^ sign;
  case Inc:
    return old >= operand ? 0 : old + 1;
  case Dec:
    return old == 0 || old > operand ? operand : old - 1;
  case And:
    return old & operand;
  case Or:
    return old | operand;
  case Xor:
    break;
  }
  return old ^ operand;
}

void reduce(Group &group, uint32_t site, const Location &at, const Reduction &reduction,
            const Carried &values) {
  if (!group.checkAccess(site, at, values.bytes.size(), true))
    return;
  if (std::ranges::any_of(values.unset, std::identity()))
    group.reporter.unsetUse(site, *values.origin);
  else if (const std::optional<uint32_t> origin = group.unsetOrigin(at, values.bytes.size()))
    group.reporter.unsetUse(site, *origin);
  const unsigned size = reduction.type.bytes();
  for (size_t done = 0; done + size <= values.bytes.size(); done += size) {
    uint64_t value = 0;
    std::memcpy(&value, &values.bytes[done], size);
    group.update(site, {at.object, at.offset + done}, size,
                 [&](uint64_t old) { return reduction.apply(old, value); });
  }
}

Reduction::Operator takeOperator(Instruction &instruction) {
  // In the order of Operator.
  const std::initializer_list<std::string_view> names = {"add", "min", "max", "inc",
                                                         "dec", "and", "or",  "xor"};
  return static_cast<Reduction::Operator>(std::ranges::find(names, instruction.takeOneOf(names)) -
                                          names.begin());
}

Reduction takeReduction(Instruction &instruction) {
  const Reduction reduction{takeOperator(instruction), instruction.takeType()};
  const PtxType type = reduction.type;
  if (type.lanes != 1 || type.bits() < 16 || type.bits() > 64 || type.kind > PtxType::BFloat ||
      (!type.isInteger() && (!type.isFloat() || reduction.what > Reduction::Max)))
    fail("{} has no such operation for its type", instruction.mnemonic);
  return reduction;
}

} // namespace kloupe::engine::ptx
