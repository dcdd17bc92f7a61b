#include "jit/lower/complaints.h"

#include "device/group.h"

namespace kloupe::engine {

using namespace llvm;

namespace {

/// The last operand is the condition.
class Complaint final : public Service {
public:
  Complaint(FindingKind kind, Wording wording) : kind(kind), wording(std::move(wording)) {}

  void run(Group &group, uint32_t site, Items items) const override {
    const Operands values = group.operands(site, items.front());
    const size_t condition = values.size() - 1;
    for (unsigned lane = 0; lane < values.shape(condition).lanes; ++lane)
      if (values.bits(condition, lane) != 0 && isSet(values, lane))
        return group.report(kind, site, [&](Finding &finding) { wording(finding, values, lane); });
  }

private:
  static bool isSet(const Operands &values, unsigned lane) {
    for (size_t index = 0; index + 1 < values.size(); ++index) {
      const Operand &shape = values.shape(index);
      const size_t start = size_t{lane % shape.lanes} * shape.laneSize;
      if (any_of(values[index].unset.subspan(start, shape.laneSize), std::identity()))
        return false;
    }
    return true;
  }

  FindingKind kind;
  Wording wording;
};

} // namespace

Instruction *ifRarelyUnchecked(Builder &builder, Value *condition) {
  Instruction *body = ifRarely(builder, condition);
  setTag(*body->getParent()->getSinglePredecessor()->getTerminator(), tag::unchecked, 1);
  return body;
}

void complainIf(Build &build, Builder &builder, Value *wrong, FindingKind kind,
                ArrayRef<Value *> values, Wording wording) {
  if (isZero(wrong))
    return;
  Value *lanes = builder.CreateBitCast(wrong, builder.getIntNTy(lanesOf(wrong->getType())));
  Builder rare(ifRarelyUnchecked(builder, builder.CreateIsNotNull(lanes)));
  SmallVector<Value *> operands(values);
  operands.push_back(wrong);
  build.createService(rare,
                      {.operation = Operation::Call,
                       .service = std::make_shared<Complaint>(kind, std::move(wording)),
                       .firstCarried = 0},
                      rare.getVoidTy(), operands);
}

double realIn(const Operands &values, size_t index, unsigned lane) {
  using launch::Scalar;
  const Operand &shape = values.shape(index);
  const uint64_t bits = values.bits(index, lane % shape.lanes);
  const Scalar scalar = shape.laneSize == 2   ? Scalar::Half
                        : shape.laneSize == 4 ? Scalar::Float
                                              : Scalar::Double;
  return launch::loadNumber(scalar, reinterpret_cast<const uint8_t *>(&bits));
}

} // namespace kloupe::engine
