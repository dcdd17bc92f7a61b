// The video instructions, which work on bytes and halves that suffixes of their operands choose.
//
// Recent GPUs lack the scalar ones, and what ptxas makes of them differs from the manual where
// values overflow. This follows an H100; docs/internals/errata.md lists the differences.
#include "front/ptx/integers.h"

namespace kloupe::engine::ptx {
namespace {

using llvm::Value;

bool takeSign(Instruction &instruction) { return instruction.takeOneOf({"u32", "s32"}) == "s32"; }

/// The register alone, without its selector and sign.
PtxOperand bare(PtxOperand operand) {
  operand.suffix = {};
  operand.negated = false;
  return operand;
}

struct Field {
  unsigned bits = 32;
  unsigned index = 0;
};

Field fieldOf(const PtxOperand &operand) {
  const std::string_view suffix = operand.suffix;
  if (suffix.empty())
    return {};
  const unsigned bits = suffix[0] == 'b' ? 8 : 16;
  if (suffix.size() != 2 || (suffix[0] != 'b' && suffix[0] != 'h') ||
      unsigned(suffix[1] - '0') >= 32 / bits)
    fail(".{} does not select a byte or a half", suffix);
  return {bits, unsigned(suffix[1] - '0')};
}

Value *readField(Lifter &lifter, const PtxOperand &operand, bool isSigned) {
  const Field field = fieldOf(operand);
  Value *part = partOf(lifter.builder, lifter.read(bare(operand), b32), field.bits, field.index);
  return resize(lifter.builder, part, 64, isSigned);
}

/// What comes before the types in vset's name, and after them in those of the others.
struct Arithmetic {
  explicit Arithmetic(Instruction &instruction)
      : name(instruction.name.substr(0, instruction.name.find_first_of("24"))),
        resultSigned(name != "vset" && takeSign(instruction)), leftSigned(takeSign(instruction)),
        rightSigned(takeSign(instruction)), saturates(instruction.accept("sat")) {
    if (name == "vset")
      mode = instruction.takeOneOf({"eq", "ne", "lt", "le", "gt", "ge"});
    else if (name == "vshl" || name == "vshr")
      mode = instruction.takeOneOf({"clamp", "wrap"});
  }

  /// The operands are 64 bits wide, so nothing overflows.
  Value *apply(Builder &builder, Value *left, Value *right) const {
    if (name == "vadd")
      return builder.CreateAdd(left, right);
    if (name == "vsub")
      return builder.CreateSub(left, right);
    if (name == "vabsdiff")
      return magnitude(builder, builder.CreateSub(left, right));
    if (name == "vmin" || name == "vmax")
      return (name == "vmin" ? smaller : larger)(builder, left, right, true);
    if (name == "vset")
      return resize(builder, compareIntegers(builder, mode, left, right, true), 64);
    if (name == "vavrg") {
      Value *sum = builder.CreateAdd(left, right);
      return builder.CreateAShr(
          builder.CreateAdd(sum, resize(builder, builder.CreateIsNotNeg(sum), 64)), 1);
    }
    Value *distance = mode == "clamp" ? smaller(builder, right, builder.getInt64(32), false)
                                      : builder.CreateAnd(right, 31);
    return name == "vshl" ? builder.CreateShl(left, distance) : builder.CreateAShr(left, distance);
  }

  std::string_view name;
  bool resultSigned;
  bool leftSigned;
  bool rightSigned;
  bool saturates;
  std::string_view mode;
};

Value *signExtended(Builder &builder, Value *value, unsigned bits) {
  return resize(builder, resize(builder, value, bits), 64, true);
}

Value *saturateScalar(Builder &builder, const Arithmetic &arithmetic, Value *value, unsigned bits) {
  if (arithmetic.name.starts_with("vsh"))
    return saturate(builder, signExtended(builder, value, 34), 32, arithmetic.resultSigned);
  if (bits < 32)
    return smaller(builder, value,
                   builder.getInt64(llvm::maxUIntN(bits - (arithmetic.resultSigned ? 1 : 0))),
                   false);
  return arithmetic.resultSigned ? saturate(builder, value, 32, true)
                                 : larger(builder, value, builder.getInt64(0), true);
}

void liftScalar(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  const Arithmetic arithmetic(instruction);
  const std::string_view name = arithmetic.name;
  const Field target = fieldOf(instruction.operand(0));
  Value *left = readField(lifter, instruction.operand(1), arithmetic.leftSigned);
  Value *result = arithmetic.apply(
      builder, left, readField(lifter, instruction.operand(2), arithmetic.rightSigned));
  if (arithmetic.saturates)
    result = saturateScalar(builder, arithmetic, result, target.bits);

  if (const std::string_view second = instruction.acceptOneOf({"add", "min", "max"});
      !second.empty()) {
    const bool isSigned = name == "vset" ? arithmetic.leftSigned : arithmetic.resultSigned;
    if (name == "vadd" || name == "vsub" || (name.starts_with("vsh") && arithmetic.saturates))
      result = signExtended(builder, result, 32);
    Value *other = readField(lifter, instruction.operand(3), isSigned);
    result = second == "add"
                 ? builder.CreateAdd(result, other)
                 : (second == "min" ? smaller : larger)(builder, result, other, isSigned);
  } else if (target.bits != 32) {
    Value *part = partOf(builder, result, target.bits, target.bits == 16 ? target.index : 0);
    result = withPart(builder, lifter.read(instruction.operand(3), b32), part,
                      target.bits * target.index);
  }
  lifter.write(bare(instruction.operand(0)), resize(builder, result, 32));
}

void liftMultiplyAdd(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  const Arithmetic arithmetic(instruction);
  const bool negatesProduct = instruction.operand(1).negated != instruction.operand(2).negated;
  const bool negatesAddend = instruction.operand(3).negated;
  const bool isSigned =
      arithmetic.leftSigned || arithmetic.rightSigned || negatesProduct || negatesAddend;
  const auto wide = [&](size_t index, bool extendsSign) {
    return signExtended(builder, readField(lifter, instruction.operand(index), extendsSign), 32);
  };
  Value *left = wide(1, arithmetic.leftSigned);
  Value *product = builder.CreateMul(left, wide(2, arithmetic.rightSigned));
  Value *addend = wide(3, isSigned);
  Value *result = negatesProduct  ? builder.CreateSub(addend, product)
                  : negatesAddend ? builder.CreateSub(product, addend)
                                  : builder.CreateAdd(product, addend);
  if (instruction.accept("po"))
    result = builder.CreateAdd(result, constantLike(result, 1));
  if (const std::string_view scale = instruction.acceptOneOf({"shr7", "shr15"}); !scale.empty())
    result = builder.CreateBinOp(isSigned ? llvm::Instruction::AShr : llvm::Instruction::LShr,
                                 result, builder.getInt64(scale == "shr7" ? 7 : 15));
  if (arithmetic.saturates)
    result = saturate(builder, result, 32, isSigned);
  lifter.write(instruction.operand(0), resize(builder, result, 32));
}

/// The digits of a suffix such as .b3210, from the last to the first.
std::vector<unsigned> digitsOf(const PtxOperand &operand, unsigned lanes, unsigned limit,
                               unsigned firstByDefault) {
  std::vector<unsigned> digits;
  if (operand.suffix.empty()) {
    for (unsigned lane = 0; lane < lanes; ++lane)
      digits.push_back(firstByDefault + lane);
    return digits;
  }
  for (const char digit : llvm::reverse(operand.suffix.substr(1)))
    digits.push_back(digit - '0');
  const bool isMask = limit == lanes;
  if (operand.suffix[0] != (lanes == 2 ? 'h' : 'b') || (!isMask && digits.size() != lanes) ||
      llvm::any_of(digits, [&](unsigned digit) { return digit >= limit; }))
    fail(".{} is no selector of this operand", operand.suffix);
  return digits;
}

void liftPacked(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  const unsigned lanes = instruction.name.back() - '0';
  const unsigned bits = 32 / lanes;
  const Arithmetic arithmetic(instruction);
  const bool accumulates = instruction.accept("add");
  const std::vector<unsigned> lefts = digitsOf(instruction.operand(1), lanes, 2 * lanes, 0);
  const std::vector<unsigned> rights = digitsOf(instruction.operand(2), lanes, 2 * lanes, lanes);
  Value *sources[] = {lifter.read(bare(instruction.operand(1)), b32),
                      lifter.read(bare(instruction.operand(2)), b32)};
  const auto pick = [&](unsigned index, bool isSigned) {
    return resize(builder, partOf(builder, sources[index / lanes], bits, index % lanes), 64,
                  isSigned);
  };
  Value *result = lifter.read(instruction.operand(3), b32);
  for (const unsigned lane : digitsOf(instruction.operand(0), lanes, lanes, 0)) {
    Value *left = pick(lefts[lane], arithmetic.leftSigned);
    Value *part = arithmetic.apply(builder, left, pick(rights[lane], arithmetic.rightSigned));
    if (arithmetic.saturates)
      part = saturate(builder, part, bits, arithmetic.resultSigned);
    result = accumulates ? builder.CreateAdd(result, resize(builder, part, 32))
                         : withPart(builder, result, resize(builder, part, bits), lane * bits);
  }
  lifter.write(bare(instruction.operand(0)), result);
}

constexpr Opcode rows[] = {
    {"vadd vsub vabsdiff vmin vmax vshl vshr vset", liftScalar, Opcode::Pure},
    {"vmad", liftMultiplyAdd, Opcode::Pure},
    {"vadd2 vsub2 vavrg2 vabsdiff2 vmin2 vmax2 vset2 vadd4 vsub4 vavrg4 vabsdiff4 vmin4 vmax4 "
     "vset4",
     liftPacked, Opcode::Pure},
};

} // namespace

std::span<const Opcode> videoOpcodes() { return rows; }

} // namespace kloupe::engine::ptx
