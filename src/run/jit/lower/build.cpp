#include "jit/lower/build.h"

#include "support/symbol_marks.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

constexpr StringLiteral markerPrefix = "kloupe.marker.";

std::string functionName(const DISubprogram &function) {
  StringRef name = function.getName();
  name.consume_front(kernelBodyPrefix);
  return name.str();
}

const DIType *withoutQualifiers(const DIType *type) {
  while (const auto *derived = dyn_cast_or_null<DIDerivedType>(type)) {
    if (derived->getTag() == dwarf::DW_TAG_pointer_type)
      break;
    type = derived->getBaseType();
  }
  return type;
}

} // namespace

CallInst *createMarker(Builder &builder, Marker marker, Type *result, ArrayRef<Value *> arguments) {
  SmallVector<Type *> parameters;
  for (Value *argument : arguments)
    parameters.push_back(argument->getType());
  FunctionType *type = FunctionType::get(result, parameters, false);
  std::string name = markerPrefix.str() + static_cast<char>('a' + static_cast<int>(marker));
  raw_string_ostream stream(name);
  type->print(stream, false, true);
  Module &module = *builder.GetInsertBlock()->getModule();
  return builder.CreateCall(module.getOrInsertFunction(name, type), arguments);
}

std::optional<Marker> markerOf(const Value *value) {
  const auto *call = dyn_cast<CallInst>(value);
  if (!call)
    return std::nullopt;
  StringRef name = call->getCalledOperand()->getName();
  if (!name.consume_front(markerPrefix))
    return std::nullopt;
  return static_cast<Marker>(name.front() - 'a');
}

uint64_t constantArgument(const CallInst &call, unsigned index) {
  return cast<ConstantInt>(call.getArgOperand(index))->getZExtValue();
}

MDNode *numberNode(LLVMContext &context, uint64_t number) {
  return MDNode::get(context,
                     ConstantAsMetadata::get(ConstantInt::get(Type::getInt64Ty(context), number)));
}

Space spaceOf(unsigned addressSpace) {
  switch (addressSpace) {
  case 1:
    return Space::Global;
  case 3:
    return Space::Local;
  case 4:
    return Space::Constant;
  default:
    return Space::Private;
  }
}

bool isKernelPointer(const Type *type) {
  return type->isPointerTy() && type->getPointerAddressSpace() != hostAddressSpace;
}

unsigned lanesOf(const Type *type) {
  const auto *vector = dyn_cast<FixedVectorType>(type);
  return vector ? vector->getNumElements() : 1;
}

uint64_t memberCount(const Type *type) {
  return type->isArrayTy() ? type->getArrayNumElements() : type->getStructNumElements();
}

bool isZero(const Value *value) {
  const auto *constant = dyn_cast<Constant>(value);
  return constant && constant->isNullValue();
}

Function *definedCallee(const Instruction &instruction) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  Function *callee = call ? call->getCalledFunction() : nullptr;
  return callee && !callee->isDeclaration() && !callee->getName().starts_with(helperPrefix)
             ? callee
             : nullptr;
}

std::vector<Instruction *> instructionsOf(Function &function) {
  std::vector<Instruction *> all;
  for (BasicBlock &block : function)
    for (Instruction &instruction : block)
      all.push_back(&instruction);
  return all;
}

Value *fieldAddress(Builder &builder, Value *base, uint64_t offset) {
  return offset == 0 ? base : builder.CreatePtrAdd(base, builder.getInt64(offset));
}

LoadInst *loadFixed(Builder &builder, Type *type, Value *base, uint64_t offset) {
  LoadInst *load = builder.CreateAlignedLoad(type, fieldAddress(builder, base, offset), Align(1));
  load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(builder.getContext(), {}));
  return load;
}

Instruction *ifRarely(Builder &builder, Value *condition, bool neverReturns) {
  const DebugLoc location = builder.getCurrentDebugLocation();
  Instruction *next = &*builder.GetInsertPoint();
  Instruction *body = SplitBlockAndInsertIfThen(
      condition, next, neverReturns, MDBuilder(builder.getContext()).createUnlikelyBranchWeights());
  body->setDebugLoc(location);
  builder.SetInsertPoint(next);
  builder.SetCurrentDebugLocation(location);
  return body;
}

void countChange(Build &build, Builder &builder, Value *condition) {
  Value *place = fieldAddress(builder, build.context(), offsetof(abi::Context, changes));
  builder.CreateStore(builder.CreateAdd(builder.CreateLoad(builder.getInt64Ty(), place),
                                        builder.CreateZExt(condition, builder.getInt64Ty())),
                      place);
}

DILocation *Build::locationOf(uint32_t place) {
  if (!numbered) {
    DIBuilder debug(module);
    DIFile *file = debug.createFile("places", "");
    debug.createCompileUnit(DISourceLanguageName(dwarf::DW_LANG_C), file, "", false, "", 0);
    numbered = debug.createFunction(file, "places", "", file, 0, nullptr, 0, DINode::FlagZero,
                                    DISubprogram::SPFlagDefinition);
    debug.finalize();
  }
  return DILocation::get(module.getContext(), place, 0, numbered);
}

void Build::nameAccess(Instruction &access, Site site) {
  setTag(access, tag::site, addSite(Builder(&access), std::move(site)));
}

uint32_t Build::addSite(const Builder &builder, Site site) {
  site.place = describe(builder.getCurrentDebugLocation().get());
  info.sites.push_back(std::move(site));
  return info.sites.size() - 1;
}

CallInst *Build::createService(Builder &builder, Site site, Type *result,
                               ArrayRef<Value *> operands) {
  info.suspends |= suspends(site.operation);
  SmallVector<Value *> arguments{builder.getInt32(addSite(builder, std::move(site))),
                                 builder.getInt32(0)};
  append_range(arguments, operands);
  return createMarker(builder, Marker::Service, result, arguments);
}

void Build::refuse(const Instruction &where, std::string_view what) const {
  const DILocation *location = where.getDebugLoc().get();
  if (!location)
    refuse(what);
  const Frame at = location->getScope() == numbered
                       ? info.places[location->getLine()].frame
                       : Frame{.file = location->getFilename().str(), .line = location->getLine()};
  throw Unsupported(fmt::format("{}:{}: the engine does not support {}", at.file, at.line, what));
}

void Build::refuse(std::string_view what) const {
  throw Unsupported(fmt::format("kernel {}: the engine does not support {}", info.name, what));
}

uint32_t Build::describe(const DILocation *location) {
  if (!location)
    return 0;
  if (const uint32_t known = described.lookup(location))
    return known;
  const uint32_t caller = describe(location->getInlinedAt());
  if (location->getScope() == numbered)
    return described[location] = calledFrom(location->getLine(), caller);
  info.places.push_back(
      {{functionName(*location->getScope()->getSubprogram()), location->getFilename().str(),
        location->getLine(), location->getColumn()},
       caller});
  return described[location] = info.places.size() - 1;
}

/// A copy of the place and of those that it is inlined in, the outermost of them called from
/// `caller`.
uint32_t Build::calledFrom(uint32_t place, uint32_t caller) {
  if (caller == 0 || place == 0)
    return place == 0 ? caller : place;
  const uint32_t outer = calledFrom(info.places[place].caller, caller);
  info.places.push_back({info.places[place].frame, outer});
  return info.places.size() - 1;
}

uint32_t Build::addType(TypeInfo type) {
  info.types.push_back(std::move(type));
  return info.types.size() - 1;
}

uint32_t Build::describeArray(const DICompositeType &array) {
  uint32_t element = describe(array.getBaseType());
  const DINodeArray dimensions = array.getElements();
  for (unsigned index = dimensions.size(); index-- > 0;) {
    const auto *bound =
        dyn_cast_if_present<ConstantInt *>(cast<DISubrange>(dimensions[index])->getCount());
    const uint64_t count = bound && !bound->isNegative() ? bound->getZExtValue() : 0;
    const TypeInfo inner = info.types[element];
    if (array.isVector())
      return addType({TypeInfo::Kind::Vector, fmt::format("{}{}", inner.name, count),
                      array.getSizeInBits() / 8, element, count});
    std::string name = inner.name;
    name.insert(std::min(name.find('['), name.size()), fmt::format("[{}]", count));
    element = addType({TypeInfo::Kind::Array, name, inner.size * count, element, count});
  }
  return element;
}

uint32_t Build::describeStruct(const DICompositeType &record) {
  const bool isUnion = record.getTag() == dwarf::DW_TAG_union_type;
  TypeInfo type{TypeInfo::Kind::Struct, (isUnion ? "union " : "struct ") + record.getName().str(),
                record.getSizeInBits() / 8};
  for (const DINode *element : record.getElements())
    if (const auto *member = dyn_cast<DIDerivedType>(element))
      type.fields.push_back({member->getName().str(), member->getOffsetInBits() / 8,
                             describe(member->getBaseType())});
  return addType(std::move(type));
}

uint32_t Build::describe(const DIType *type) {
  if (!type)
    return 0;
  if (const uint32_t known = described.lookup(type))
    return known;
  uint32_t result = 0;
  const auto *derived = dyn_cast<DIDerivedType>(type);
  const auto *composite = dyn_cast<DICompositeType>(type);
  if (type->getTag() == dwarf::DW_TAG_pointer_type) {
    result = addType({TypeInfo::Kind::Scalar, "pointer", type->getSizeInBits() / 8});
  } else if (type->getTag() == dwarf::DW_TAG_typedef) {
    TypeInfo renamed = info.types[describe(derived->getBaseType())];
    renamed.name = type->getName();
    result = addType(std::move(renamed));
  } else if (derived) {
    result = describe(derived->getBaseType());
  } else if (type->getTag() == dwarf::DW_TAG_array_type) {
    result = describeArray(*composite);
  } else if (composite && type->getTag() != dwarf::DW_TAG_enumeration_type) {
    result = describeStruct(*composite);
  } else {
    result = addType({TypeInfo::Kind::Scalar, type->getName().str(), type->getSizeInBits() / 8});
  }
  return described[type] = result;
}

uint32_t Build::describe(const DIVariable &variable, Variable::Kind kind, Space space) {
  const DIType *type = variable.getType();
  if (kind == Variable::Kind::Pointee) {
    const auto *pointer = dyn_cast_or_null<DIDerivedType>(withoutQualifiers(type));
    type = pointer ? pointer->getBaseType() : nullptr;
  }
  const auto *scope = dyn_cast_or_null<DILocalScope>(variable.getScope());
  info.places.push_back({{scope ? functionName(*scope->getSubprogram()) : "",
                          variable.getFilename().str(), variable.getLine()}});
  const uint32_t place = info.places.size() - 1;
  const uint32_t typeIndex = describe(type);
  info.variables.push_back({kind, space, variable.getName().str(), typeIndex, place});
  return info.variables.size() - 1;
}

uint32_t Build::describeResult(const DISubprogram &function) {
  const std::string name = functionName(function);
  info.places.push_back({{name, function.getFilename().str(), function.getLine()}});
  const uint32_t place = info.places.size() - 1;
  info.variables.push_back({Variable::Kind::Result, Space::Private, name, 0, place});
  return info.variables.size() - 1;
}

} // namespace kloupe::engine
