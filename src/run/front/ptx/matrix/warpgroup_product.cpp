// wgmma: four warps multiply matrices that lie in shared memory.
#include "front/ptx/async/flights.h"
#include "front/ptx/matrix/fragments.h"
#include "front/ptx/matrix/pending_registers.h"

#include <numeric>

namespace kloupe::engine::ptx {
namespace {

constexpr uint32_t warpgroupSize = 4 * warpSize;
constexpr unsigned rowsOfWarp = 16;

uint32_t leaderOf(uint32_t item) { return item / warpgroupSize * warpgroupSize; }

/// A descriptor names a byte of shared memory by the low bits of its address alone.
Location locateShared(Group &group, uint32_t address) {
  const abi::Object *nearest = &group.object(0);
  uint64_t least = UINT64_MAX;
  for (uint32_t id = 0; id < group.info.objects.size(); ++id) {
    const abi::Object &object = group.object(id);
    const uint64_t offset = (address - object.address) & SharedLayout::addressMask;
    if (group.info.objects[id].isInLocalMemory() && object.size != 0 && offset < least) {
      nearest = &object;
      least = offset;
    }
  }
  return {*nearest, least == UINT64_MAX ? address : least};
}

/// The threads whose product the first of their warpgroup has made, and who have yet to go on.
struct Served {
  std::vector<bool> items;

  static std::vector<bool> &of(Group &group) {
    std::vector<bool> &items = group.state<Served>().items;
    items.resize(group.context.items);
    return items;
  }
};

class WarpgroupProduct final : public FlyingService {
public:
  enum Operand : uint8_t { DescriptorOfA, DescriptorOfB, Adds, Metadata, Sums, RegistersOfA };

  WarpgroupProduct() : FlyingService("wgmma.wait_group", false) {}

  Arithmetic arithmetic;
  Fragment a, sums;
  Element elementOfB = Element::F16;
  unsigned depth = 0; ///< K
  bool holdsA = false;
  bool transposesA = false;
  bool transposesB = false;
  std::optional<unsigned> selector; ///< Of a sparse A.

  bool isReady(Group &group, uint32_t site, uint32_t item) const override {
    const std::vector<bool> &served = Served::of(group);
    if (served[item] || item != leaderOf(item))
      return served[item];
    for (uint32_t other = item; other < std::min(item + warpgroupSize, group.context.items);
         ++other)
      if (group.siteOf(other) != site || served[other])
        return false;
    return true;
  }

  void run(Group &group, uint32_t site, Items caller) const override {
    std::vector<bool> &served = Served::of(group);
    const uint32_t leader = caller.front();
    if (!served[leader]) {
      std::vector<uint32_t> items(std::min(warpgroupSize, group.context.items - leader));
      std::iota(items.begin(), items.end(), leader);
      requireThreads(group, site, items, warpgroupSize);
      compute(group, site, items);
      std::fill_n(served.begin() + leader, items.size(), true);
    }
    served[leader] = false;
  }

  Usage usage() const override { return {.read = true, .granule = SharedLayout::chunkBytes}; }

private:
  /// Each warp reads its own rows of A, and the first reads B.
  Matrix read(Group &group, uint32_t site, Items items, Operand descriptor,
              Flights &flights) const {
    const bool isA = descriptor == DescriptorOfA;
    const bool transposes = isA ? transposesA : transposesB;
    Matrix matrix =
        isA ? Matrix(a.element, a.rows, a.columns) : Matrix(elementOfB, sums.columns, depth);
    const SharedLayout layout(group.operands(site, items.front()).bits(descriptor));
    const uint32_t origin = layout.alongK(0, 0);
    const Location start = locateShared(group, origin);
    const unsigned bits = bitsOf(matrix.element);
    const unsigned cellsInChunk = SharedLayout::chunkBytes * 8 / bits;
    Staged chunk(SharedLayout::chunkBytes);
    for (unsigned row = 0; row < matrix.rows; row += transposes ? cellsInChunk : 1)
      for (unsigned k = 0; k < matrix.columns; k += transposes ? 1 : cellsInChunk) {
        const uint32_t address =
            transposes ? layout.acrossK(k, row * bits / 8) : layout.alongK(row, k * bits / 8);
        const Location at{start.object, start.offset + address - origin};
        const uint32_t reader =
            items[isA ? std::min<size_t>(size_t{row} / rowsOfWarp * warpSize, items.size() - 1)
                      : 0];
        group.context.item = reader;
        if (group.load(site, at, chunk.whole()))
          takeOff(group, site, at, SharedLayout::chunkBytes, flights,
                  group.races.stampOf(site, reader));
        unpackCells(chunk.whole(), matrix, size_t{row} * matrix.columns + k,
                    transposes ? matrix.columns : 1);
      }
    return matrix;
  }

  void compute(Group &group, uint32_t site, Items items) const {
    Flights flights;
    const Matrix left = holdsA ? gather(group, site, items, RegistersOfA, a)
                               : read(group, site, items, DescriptorOfA, flights);
    const Matrix right = read(group, site, items, DescriptorOfB, flights);
    const Matrix before = group.operands(site, items.front()).bits(Adds) != 0
                              ? gather(group, site, items, Sums, sums)
                              : Matrix(sums.element, sums.rows, sums.columns);
    std::vector<uint16_t> places;
    if (selector)
      places = sparsePlaces(a.element, a.rows, a.columns,
                            gatherWords(group, site, items, Metadata, warpgroupSize), *selector);
    scatter(group, site, items, sums, multiply(arithmetic, left, right, before, places));
    if (flights.empty())
      return;

    // Any one thread that has waited may tell others that the matrices have been read.
    Queues::of(group).add(group, Traffic::Products, flights);
    Knowledge read;
    for (size_t first = 0; first < items.size(); first += warpSize)
      group.races.order.release(items[first], read);
    for (const uint32_t item : items)
      group.races.order.acquire(item, read);
  }
};

struct Commit final : Service {
  void run(Group &group, uint32_t, Items items) const override {
    ++Queues::of(group).commits(Traffic::Products, items.front());
  }
};

struct Wait final : Service {
  void run(Group &group, uint32_t site, Items items) const override {
    Queues::of(group).wait(group, Traffic::Products, leaderOf(items.front()),
                           group.operands(site, items.front()).bits(0));
  }
};

void takeSyncAligned(Instruction &instruction) {
  instruction.takeOneOf({"sync"});
  instruction.takeOneOf({"aligned"});
}

/// The literals after scale-d: the signs of A and B, and for 16-bit types whether each is
/// transposed.
void readLiterals(const Instruction &instruction, size_t next, WarpgroupProduct &product) {
  if (isFloat(product.a.element)) {
    product.arithmetic.negates =
        (instruction.literal(next) == 1) != (instruction.literal(next + 1) == 1);
    next += 2;
  }
  if (bitsOf(product.a.element) == 16 && next < instruction.operands.size()) {
    product.transposesA = !product.holdsA && instruction.literal(next++) != 0;
    product.transposesB = instruction.literal(next++) != 0;
  }
  instruction.expectOperands(next);
}

} // namespace

void liftWarpgroupProduct(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  const bool isSparse = takeSparse(instruction);
  takeSyncAligned(instruction);
  const Shape shape = takeShape(instruction);
  const Element d = takeElement(instruction);
  const Element a = takeElement(instruction);
  const auto product = std::make_shared<WarpgroupProduct>();
  product->elementOfB = takeElement(instruction);
  product->arithmetic = takeArithmetic(instruction, d, a, product->elementOfB, d);
  product->arithmetic.unit = Arithmetic::Warpgroup;
  const unsigned stored = 256 / bitsOf(a);
  if (shape.m != 64 || shape.n == 0 || shape.n > 256 || shape.n % 8 != 0 || a == Element::F64 ||
      bitsOf(a) == 4 || shape.k != stored * (isSparse ? 2 : 1) || (isSparse && a == Element::B1))
    fail("{} has no such shape for its types", instruction.mnemonic);
  product->depth = shape.k;
  product->a = mmaFragment(Role::A, {shape.m, shape.n, stored}, a);
  product->sums = mmaFragment(Role::Accumulator, shape, d);
  product->holdsA = instruction.operand(1).kind == PtxOperand::Vector;
  if (isSparse)
    product->selector = instruction.literal(4) % 4;
  const size_t scale = isSparse ? 5 : 3;
  readLiterals(instruction, scale + 1, *product);

  std::vector<llvm::Value *> operands{
      product->holdsA ? builder.getInt64(0) : lifter.read(instruction.operand(1), b64),
      lifter.read(instruction.operand(2), b64),
      builder.CreateZExt(lifter.read(instruction.operand(scale), pred), builder.getInt32Ty()),
      isSparse ? lifter.read(instruction.operand(3), b32) : builder.getInt32(0),
      readFragment(lifter, instruction.operand(0), product->sums)};
  if (product->holdsA)
    operands.push_back(readFragment(lifter, instruction.operand(1), product->a));
  llvm::CallInst *call = callService(lifter, instruction,
                                     {.operation = Operation::Meet,
                                      .party = Party::Ready,
                                      .service = product,
                                      .firstCarried = WarpgroupProduct::Metadata},
                                     typeOfFragment(lifter, product->sums), operands);
  setTag(*call, productTag, 0);
  writeRegisters(lifter, instruction.operand(0), call);
}

void liftWarpgroupCommit(Lifter &lifter, Instruction &instruction) {
  takeSyncAligned(instruction);
  instruction.expectOperands(0);
  setTag(*callService(lifter, instruction,
                      {.operation = Operation::Call, .service = std::make_shared<Commit>()},
                      nullptr, {}),
         commitTag, 0);
}

void liftWarpgroupWait(Lifter &lifter, Instruction &instruction) {
  takeSyncAligned(instruction);
  instruction.expectOperands(1);
  const uint32_t kept = instruction.literal(0);
  setTag(*callService(lifter, instruction,
                      {.operation = Operation::Call, .service = std::make_shared<Wait>()}, nullptr,
                      lifter.builder.getInt32(kept)),
         waitTag, kept);
}

} // namespace kloupe::engine::ptx
