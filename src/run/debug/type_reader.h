// LLVM's debug information for types, to our own.
#pragma once

#include "debug/expression/type.h"

namespace llvm {
class DICompositeType;
class DIDerivedType;
class DIType;
} // namespace llvm

namespace kloupe::debug {

class TypeReader {
public:
  explicit TypeReader(Types &into) : types(into) {}

  /// Null is void.
  const Type &read(const llvm::DIType *type);

private:
  const Type &convert(const llvm::DIType &type);
  const Type &derived(const llvm::DIDerivedType &type);
  const Type &sequence(const llvm::DICompositeType &type);
  const Type &enumeration(const llvm::DICompositeType &type);
  const Type &record(const llvm::DICompositeType &type);

  Types &types;
  std::map<const llvm::DIType *, const Type *> known;
};

} // namespace kloupe::debug
