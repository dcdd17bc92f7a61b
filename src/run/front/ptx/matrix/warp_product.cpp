// mma and wmma.mma, whose matrices are all in the registers of a warp, and the table of the matrix
// instructions.
#include "device/group.h"
#include "front/ptx/matrix/fragments.h"
#include "front/ptx/service_opcodes.h"

namespace kloupe::engine::ptx {
namespace {

/// Its operands are A, B and C, and then the metadata if A is sparse.
struct WarpProduct final : Service {
  Arithmetic arithmetic;
  Fragment a, b, c, d;
  std::optional<unsigned> selector; ///< Of a sparse A.
  std::vector<uint16_t> fixedPlaces;

  void run(Group &group, uint32_t site, Items items) const override {
    requireThreads(group, site, items, warpSize);
    const std::vector<uint16_t> places =
        selector ? sparsePlaces(a.element, a.rows, a.columns,
                                gatherWords(group, site, items, 3, warpSize), *selector)
                 : fixedPlaces;
    scatter(group, site, items, d,
            multiply(arithmetic, gather(group, site, items, 0, a), gather(group, site, items, 1, b),
                     gather(group, site, items, 2, c), places));
  }
};

void callProduct(Lifter &lifter, const Instruction &instruction,
                 const std::shared_ptr<const WarpProduct> &product) {
  std::vector<llvm::Value *> operands{readFragment(lifter, instruction.operand(1), product->a),
                                      readFragment(lifter, instruction.operand(2), product->b),
                                      readFragment(lifter, instruction.operand(3), product->c)};
  if (product->selector)
    operands.push_back(lifter.read(instruction.operand(4), b32));
  writeRegisters(lifter, instruction.operand(0),
                 callService(lifter, instruction, warpSite(product, 0),
                             typeOfFragment(lifter, product->d), operands));
}

bool isMmaShape(Shape shape, Element element, bool isSparse) {
  // Of a row of A as it is stored, where a double counts as one register.
  const uint64_t bits = uint64_t{shape.k} * std::min(bitsOf(element), 32U) / (isSparse ? 2 : 1);
  const bool isDouble = element == Element::F64;
  if (shape.n != 8 || (isSparse && (isDouble || element == Element::B1)))
    return false;
  if (shape.m == 8)
    return bits == 128 && !isSparse && (isDouble || !isFloat(element));
  return shape.m == 16 && (bits == 128 || bits == 256 || (isDouble && bits == 512));
}

void liftMma(Lifter &lifter, Instruction &instruction) {
  const auto product = std::make_shared<WarpProduct>();
  const bool isSparse = takeSparse(instruction);
  if (instruction.has("block_scale"))
    instruction.refuse();
  instruction.takeOneOf({"sync"});
  instruction.accept("aligned");
  instruction.expectOperands(isSparse ? 6 : 4);
  const Shape shape = takeShape(instruction);
  const bool aIsRowMajor = takeRowMajor(instruction);
  const bool bIsRowMajor = takeRowMajor(instruction);
  const Element d = takeElement(instruction);
  const Element a = takeElement(instruction);
  const Element b = takeElement(instruction);
  const Element c = takeElement(instruction);
  product->arithmetic = takeArithmetic(instruction, d, a, b, c);

  if (shape == Shape{8, 8, 4} && a == Element::F16 && !isSparse) {
    product->arithmetic.unit = Arithmetic::PlainFloat;
    product->a = quadPairFragment(Role::A, a, aIsRowMajor);
    product->b = quadPairFragment(Role::B, b, bIsRowMajor);
    product->c = quadPairFragment(Role::Accumulator, c, true);
    product->d = quadPairFragment(Role::Accumulator, d, true);
    product->fixedPlaces = quadPairPlaces();
    return callProduct(lifter, instruction, product);
  }
  if (!isMmaShape(shape, a, isSparse) || !aIsRowMajor || bIsRowMajor)
    fail("{} has no such shape or layout for its types", instruction.mnemonic);
  if (isSparse)
    product->selector = instruction.literal(5) % 4;
  product->a = mmaFragment(Role::A, {shape.m, shape.n, shape.k / (isSparse ? 2 : 1)}, a);
  product->b = mmaFragment(Role::B, shape, b);
  product->c = mmaFragment(Role::Accumulator, shape, c);
  product->d = mmaFragment(Role::Accumulator, shape, d);
  callProduct(lifter, instruction, product);
}

void liftWmma(Lifter &lifter, Instruction &instruction) {
  instruction.takeOneOf({"sync"});
  instruction.accept("aligned");
  instruction.expectOperands(4);
  const Shape shape = takeShape(instruction);
  // A fragment is the same whichever way it lay in memory.
  takeRowMajor(instruction);
  takeRowMajor(instruction);
  const Element d = takeElement(instruction);
  // With halves, only the types of D and C are spelled out.
  const bool isShort = std::ranges::count_if(instruction.modifiers, [](std::string_view word) {
                         return findElement(word).has_value();
                       }) == 1;
  const Element a = isShort ? Element::F16 : takeElement(instruction);
  const Element b = isShort ? Element::F16 : takeElement(instruction);
  const Element c = takeElement(instruction);
  const auto product = std::make_shared<WarpProduct>();
  product->arithmetic = takeArithmetic(instruction, d, a, b, c);
  if (!isWmmaShape(Role::A, shape, a))
    fail("{} has no such shape for its types", instruction.mnemonic);
  if (a == Element::TF32)
    product->arithmetic.unit = Arithmetic::WarpInTwoSteps;
  product->a = wmmaFragment(Role::A, shape, a);
  product->b = wmmaFragment(Role::B, shape, b);
  product->c = wmmaFragment(Role::Accumulator, shape, c);
  product->d = wmmaFragment(Role::Accumulator, shape, d);
  callProduct(lifter, instruction, product);
}

/// It orders the accesses of registers, which here are made in the order of the program.
void liftWarpgroupFence(Lifter &, Instruction &instruction) {
  instruction.takeOneOf({"sync"});
  instruction.takeOneOf({"aligned"});
  instruction.expectOperands(0);
}

} // namespace

std::span<const Opcode> matrixOpcodes() {
  static constexpr Opcode rows[] = {{"ldmatrix", liftLoadMatrix},
                                    {"stmatrix", liftStoreMatrix},
                                    {"movmatrix", liftMoveMatrix},
                                    {"mma", liftMma},
                                    {"wmma.load", liftWmmaLoad},
                                    {"wmma.store", liftWmmaStore},
                                    {"wmma.mma", liftWmma},
                                    {"wgmma.mma_async", liftWarpgroupProduct},
                                    {"wgmma.fence", liftWarpgroupFence},
                                    {"wgmma.commit_group", liftWarpgroupCommit},
                                    {"wgmma.wait_group", liftWarpgroupWait}};
  return rows;
}

} // namespace kloupe::engine::ptx
