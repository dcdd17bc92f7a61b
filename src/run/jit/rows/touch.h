// An access, as the two race checks of the quick form see it.
#pragma once

#include "jit/rows/rows.h"

namespace kloupe::engine::rows {

struct Touch {
  explicit Touch(llvm::CallInst *marker)
      : call(marker), object(constantArgument(*marker, 0)),
        operation(static_cast<Operation>(constantArgument(*marker, 1))),
        offset(marker->getArgOperand(2)), size(marker->getArgOperand(3)) {}

  /// None if there are too many to check one by one.
  std::optional<uint64_t> cells(const Build &build) const {
    const auto *bytes = llvm::dyn_cast<llvm::ConstantInt>(size);
    const uint64_t granule = build.info.objects[object].usage.granule;
    if (!bytes || bytes->getZExtValue() > abi::mostTaggedCells * granule)
      return std::nullopt;
    return bytes->getZExtValue() / granule;
  }

  llvm::Value *firstCell(const Build &build, Builder &builder) const {
    return builder.CreateLShr(offset, llvm::Log2_64(build.info.objects[object].usage.granule), "",
                              true);
  }

  /// One of the pointers of its abi::Object.
  llvm::Value *array(Builder &builder, size_t field) const {
    return loadFixed(builder, builder.getPtrTy(), call->getArgOperand(4), field);
  }

  /// Null unless the store could be one that others make alike.
  llvm::Value *stored() const { return call->arg_size() > 6 ? call->getArgOperand(7) : nullptr; }
  llvm::Value *place() const { return call->getArgOperand(6); }

  llvm::CallInst *call;
  uint32_t object;
  Operation operation;
  llvm::Value *offset;
  llvm::Value *size;
};

/// By object.
using Touches = std::map<uint32_t, std::vector<Touch>>;

/// Checks the objects for which claims look enough, and sets their ObjectInfo::hasClaims.
void claimCells(Build &build, const Touches &touches);

} // namespace kloupe::engine::rows
