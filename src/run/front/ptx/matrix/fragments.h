// What the matrix instructions share: their modifiers, and moving cells between a Matrix and
// registers or memory.
#pragma once

#include "front/ptx/matrix/layouts.h"
#include "front/ptx/matrix/product.h"
#include "front/ptx/service_call.h"

namespace kloupe::engine::ptx {

/// Takes .m16n8k8 or the like. `k` is zero for the shapes of ldmatrix.
Shape takeShape(Instruction &instruction);
Element takeElement(Instruction &instruction);
/// Takes .row or .col.
bool takeRowMajor(Instruction &instruction);
/// Takes .satfinite, the rounding of f64, and the operations on single bits. Fails unless the types
/// go together.
Arithmetic takeArithmetic(Instruction &instruction, Element d, Element a, Element b, Element c);
/// Takes .sp or .sp::ordered_metadata.
bool takeSparse(Instruction &instruction);

llvm::Value *readFragment(Lifter &lifter, const PtxOperand &operand, const Fragment &fragment);
llvm::Type *typeOfFragment(Lifter &lifter, const Fragment &fragment);
/// A site at which the warp meets. Its operands from `firstCarried` on may be unset.
Site warpSite(std::shared_ptr<const Service> service, uint32_t firstCarried,
              uint64_t alignment = 1);

/// Cells that are packed in some bytes, and where they belong in a matrix.
void unpackCells(const Carried &packed, Matrix &matrix, size_t first, size_t step);
void packCells(const Carried &packed, const Matrix &matrix, size_t first, size_t step);

/// From one operand of each of `items`, which belong to one warp or warpgroup.
Matrix gather(Group &group, uint32_t site, Items items, size_t operand, const Fragment &fragment);
/// To the result of each.
void scatter(Group &group, uint32_t site, Items items, const Fragment &fragment,
             const Matrix &matrix);
/// The metadata of each of `threads` threads, for sparsePlaces.
std::vector<uint32_t> gatherWords(Group &group, uint32_t site, Items items, size_t operand,
                                  size_t threads);
/// Reports a block that is too small to fill the warp or warpgroup of these.
void requireThreads(Group &group, uint32_t site, Items items, uint32_t threads);

// The instructions.
void liftLoadMatrix(Lifter &lifter, Instruction &instruction);
void liftStoreMatrix(Lifter &lifter, Instruction &instruction);
void liftMoveMatrix(Lifter &lifter, Instruction &instruction);
void liftWmmaLoad(Lifter &lifter, Instruction &instruction);
void liftWmmaStore(Lifter &lifter, Instruction &instruction);
void liftWarpgroupProduct(Lifter &lifter, Instruction &instruction);
void liftWarpgroupCommit(Lifter &lifter, Instruction &instruction);
void liftWarpgroupWait(Lifter &lifter, Instruction &instruction);

} // namespace kloupe::engine::ptx
