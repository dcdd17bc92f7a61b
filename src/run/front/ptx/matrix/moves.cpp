// ldmatrix, stmatrix, movmatrix, wmma.load and wmma.store. The warp has converged at each, so its
// threads' earlier accesses come before it and their later ones after.
#include "device/group.h"
#include "front/ptx/matrix/fragments.h"
#include "kernel/counting_plan.h"

namespace kloupe::engine::ptx {
namespace {

constexpr unsigned tileSide = 8;
constexpr unsigned tileRowBytes = 16;

/// The tiles of ldmatrix below each other, one in each register.
Fragment tilesFragment(unsigned tiles, bool transposes) {
  Fragment fragment{Element::F16, tiles * tileSide, tileSide, tiles * 2};
  for (unsigned lane = 0; lane < warpSize; ++lane)
    for (unsigned index = 0; index < fragment.perThread; ++index) {
      const unsigned row = lane / 4;
      const unsigned column = lane % 4 * 2 + index % 2;
      fragment.cells.push_back(index / 2 * tileSide * tileSide +
                               (transposes ? column * tileSide + row : row * tileSide + column));
    }
  return fragment;
}

/// Moves a fragment from or to memory, line by line. Operand 0 is an address, operand 1 of wmma is
/// the distance between lines in cells, and the last operand of a store is the fragment.
class Transfer : public Service {
public:
  struct Form {
    Fragment fragment;
    bool stores = false;
    bool hasStride = false;   ///< Otherwise each thread gives the address of one line.
    bool linesAreRows = true; ///< Otherwise they are columns.

    unsigned lines() const { return linesAreRows ? fragment.rows : fragment.columns; }
    unsigned lineCells() const { return linesAreRows ? fragment.columns : fragment.rows; }
    unsigned lineBytes() const { return lineCells() * bitsOf(fragment.element) / 8; }
  };

  explicit Transfer(Form how) : form(std::move(how)) {}

  void run(Group &group, uint32_t site, Items items) const override {
    const Fragment &fragment = form.fragment;
    requireThreads(group, site, items, warpSize);
    order(group, items);
    Matrix matrix = form.stores ? gather(group, site, items, form.hasStride ? 2 : 1, fragment)
                                : Matrix(fragment.element, fragment.rows, fragment.columns);
    Staged staged(form.lineBytes());
    for (const uint32_t item : items) {
      const size_t line = item % warpSize;
      if (line >= form.lines())
        continue;
      group.context.item = item;
      const Operands operands = group.operands(site, item);
      const Location start = group.locate(operands.bits(0));
      const uint64_t stride = form.hasStride ? operands.bits(1) * bitsOf(fragment.element) / 8 : 0;
      const Location at{start.object, start.offset + line * stride};
      const size_t first = form.linesAreRows ? line * fragment.columns : line;
      const size_t step = form.linesAreRows ? 1 : fragment.columns;
      if (form.stores) {
        packCells(staged.whole(), matrix, first, step);
        store(group, site, at, staged);
      } else {
        group.load(site, at, staged.whole());
        unpackCells(staged.whole(), matrix, first, step);
      }
    }
    if (!form.stores)
      scatter(group, site, items, fragment, matrix);
    order(group, items);
  }

  bool ordersMemory() const override { return true; }
  Usage usage() const override {
    return {.read = !form.stores,
            .written = form.stores,
            .granule = std::min(form.lineBytes(), tileRowBytes)};
  }

protected:
  Form form;

private:
  static void order(Group &group, Items items) {
    if (group.binding.kernel.variant.races)
      group.races.order.meet(items, fence::all);
  }

  static void store(Group &group, uint32_t site, const Location &at, Staged &staged) {
    if (at.object.space == Space::Global && std::ranges::any_of(staged.unset, std::identity())) {
      group.reporter.unsetUse(site, staged.origin);
      std::ranges::fill(staged.unset, 0);
    }
    group.store(site, at, staged.whole());
  }
};

/// ldmatrix and stmatrix
struct TileTransfer final : Transfer, CountedService {
  using Transfer::Transfer;

  Accesses accesses() const override {
    return {{0, {tileRowBytes, tileRowBytes, !form.stores, form.stores, Space::Local, true}}};
  }
};

class Transpose final : public Service {
public:
  void run(Group &group, uint32_t site, Items items) const override {
    requireThreads(group, site, items, warpSize);
    scatter(group, site, items, to, gather(group, site, items, 0, from));
  }

private:
  Fragment from = tilesFragment(1, false);
  Fragment to = tilesFragment(1, true);
};

void takeTileModifiers(Instruction &instruction) {
  instruction.takeOneOf({"sync"});
  instruction.takeOneOf({"aligned"});
  if (takeShape(instruction) != Shape{tileSide, tileSide} || !instruction.accept("b16"))
    instruction.refuse();
  instruction.expectOperands(2);
}

void transfer(Lifter &lifter, const Instruction &instruction, const Transfer::Form &form,
              std::vector<llvm::Value *> operands, uint32_t firstCarried) {
  const Site site = warpSite(form.hasStride ? std::make_shared<Transfer>(form)
                                            : std::make_shared<TileTransfer>(form),
                             firstCarried, std::min(form.lineBytes(), tileRowBytes));
  if (form.stores) {
    operands.push_back(readFragment(lifter, instruction.operand(1), form.fragment));
    callService(lifter, instruction, site, nullptr, operands);
  } else {
    writeRegisters(
        lifter, instruction.operand(0),
        callService(lifter, instruction, site, typeOfFragment(lifter, form.fragment), operands));
  }
}

void liftTiles(Lifter &lifter, Instruction &instruction, bool stores) {
  takeTileModifiers(instruction);
  const unsigned tiles = instruction.takeOneOf({"x1", "x2", "x4"}).back() - '0';
  const Transfer::Form form{tilesFragment(tiles, instruction.accept("trans")), stores};
  // The address of a thread that has no line need not be set.
  llvm::Value *address = lifter.builder.CreateSelect(
      lifter.builder.CreateICmpULT(lifter.read({.name = "%laneid"}, b32),
                                   lifter.builder.getInt32(form.lines())),
      lifter.address(instruction.operand(stores ? 0 : 1), instruction.takeSpace()),
      lifter.builder.getInt64(0));
  transfer(lifter, instruction, form, {address}, 1);
}

void liftWmmaTransfer(Lifter &lifter, Instruction &instruction, Role role, bool stores) {
  instruction.takeOneOf({"sync"});
  instruction.accept("aligned");
  instruction.expectOperands(2, 3);
  const Shape shape = takeShape(instruction);
  const Element element = takeElement(instruction);
  if (!isWmmaShape(role, shape, element))
    fail("{} has no such shape for its type", instruction.mnemonic);
  const Transfer::Form form{wmmaFragment(role, shape, element), stores, true,
                            takeRowMajor(instruction) != (role == Role::B)};
  if (form.lines() > warpSize)
    fail("{} has no such layout for its type", instruction.mnemonic);
  transfer(lifter, instruction, form,
           {lifter.address(instruction.operand(stores ? 0 : 1), instruction.takeSpace()),
            instruction.operands.size() == 3 ? lifter.read(instruction.operand(2), b32)
                                             : lifter.builder.getInt32(form.lineCells())},
           2);
}

} // namespace

void liftLoadMatrix(Lifter &lifter, Instruction &instruction) {
  liftTiles(lifter, instruction, false);
}

void liftStoreMatrix(Lifter &lifter, Instruction &instruction) {
  liftTiles(lifter, instruction, true);
}

void liftMoveMatrix(Lifter &lifter, Instruction &instruction) {
  takeTileModifiers(instruction);
  instruction.takeOneOf({"trans"});
  writeRegisters(lifter, instruction.operand(0),
                 callService(lifter, instruction, warpSite(std::make_shared<Transpose>(), 0),
                             registersType(lifter, 1),
                             readRegisters(lifter, instruction.operand(1), 1)));
}

void liftWmmaLoad(Lifter &lifter, Instruction &instruction) {
  const std::string_view matrix = instruction.takeOneOf({"a", "b", "c"});
  liftWmmaTransfer(lifter, instruction,
                   matrix == "a"   ? Role::A
                   : matrix == "b" ? Role::B
                                   : Role::Accumulator,
                   false);
}

void liftWmmaStore(Lifter &lifter, Instruction &instruction) {
  instruction.takeOneOf({"d"});
  liftWmmaTransfer(lifter, instruction, Role::Accumulator, true);
}

} // namespace kloupe::engine::ptx
