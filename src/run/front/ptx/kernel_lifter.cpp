#include "front/ptx/kernel_lifter.h"

#include "front/ptx/function_lifter.h"
#include "front/ptx/matrix/pending_registers.h"
#include "front/ptx/runtime_calls.h"
#include "kernel/limits.h"

#include <llvm/ADT/SetVector.h>

namespace kloupe::engine::ptx {

using llvm::Function;
using llvm::FunctionType;
using llvm::GlobalVariable;
using llvm::Value;

namespace {

constexpr uint64_t largestParameter = 64 << 10;
/// For the `alloca` instruction.
constexpr uint64_t stackBytes = 16 << 10;
/// Where the hardware puts a block's first shared variable.
constexpr uint64_t firstSharedOffset = 1024;

unsigned addressSpaceOf(Space space) {
  return space == Space::Global     ? globalSpace
         : space == Space::Local    ? sharedSpace
         : space == Space::Constant ? constantSpace
                                    : localSpace;
}

std::vector<uint64_t> sizesOf(const std::vector<const PtxVariable *> &parameters) {
  std::vector<uint64_t> sizes;
  sizes.reserve(parameters.size());
  for (const PtxVariable *parameter : parameters)
    sizes.push_back(parameter->bytes);
  return sizes;
}

FunctionType *typeOfRoutine(llvm::LLVMContext &context, const Routine &routine) {
  if (routine.function.kernel)
    return typeOfCall(context, {}, {});
  return typeOfCall(context, sizesOf(routine.results), sizesOf(routine.parameters));
}

/// Of an array of bytes, the compiler has left nothing but its size.
uint32_t describeType(KernelInfo &info, const PtxVariable &variable) {
  const uint64_t size = variable.element.bytes();
  if (size == 0 || variable.bytes == 0)
    return 0;
  info.types.push_back({TypeInfo::Kind::Scalar, std::string(variable.type), size});
  if (variable.bytes > size)
    info.types.push_back(
        {TypeInfo::Kind::Array, fmt::format("{}[{}]", variable.type, variable.bytes / size),
         variable.bytes, static_cast<uint32_t>(info.types.size() - 1), variable.bytes / size});
  return size == 1 && variable.bytes > 1 ? 0 : info.types.size() - 1;
}

} // namespace

Value *addressOf(Builder &builder, Value *object, unsigned addressBits) {
  Value *address = builder.Insert(new llvm::PtrToIntInst(object, builder.getInt64Ty()));
  if (object->getType()->getPointerAddressSpace() != sharedSpace)
    return address;
  return builder.CreateSub(address, builder.getInt64(sharedBase(addressBits)));
}

llvm::SmallVector<llvm::Type *, 2> wordsOf(llvm::LLVMContext &context, uint64_t bytes) {
  if (bytes > largestParameter)
    fail("a parameter of {} bytes is past the limit of {}", bytes, largestParameter);
  if (bytes <= 4)
    return {llvm::Type::getInt32Ty(context)};
  return llvm::SmallVector<llvm::Type *, 2>((bytes + 7) / 8, llvm::Type::getInt64Ty(context));
}

FunctionType *typeOfCall(llvm::LLVMContext &context, llvm::ArrayRef<uint64_t> resultBytes,
                         llvm::ArrayRef<uint64_t> parameterBytes) {
  const auto allWords = [&](llvm::ArrayRef<uint64_t> sizes) {
    llvm::SmallVector<llvm::Type *> words;
    for (const uint64_t bytes : sizes)
      words.append(wordsOf(context, bytes));
    return words;
  };
  const llvm::SmallVector<llvm::Type *> results = allWords(resultBytes);
  llvm::Type *result = results.empty()       ? llvm::Type::getVoidTy(context)
                       : results.size() == 1 ? results.front()
                                             : llvm::StructType::get(context, results);
  return FunctionType::get(result, allWords(parameterBytes), false);
}

KernelLifter::KernelLifter(Build &state, const LinkedProgram &linked,
                           const ProgramVariables &lasting, const Routine &entry)
    : build(state), program(linked), variables(lasting), kernel(entry), places(state.info) {}

Function &KernelLifter::lift(const Signature &signature) {
  describeObjects(signature);
  surveyMeetings();
  Function &body = *functionFor(kernel);
  for (bool isComplete = false; !isComplete;) {
    while (!waiting.empty()) {
      const Routine &routine = *waiting.back();
      waiting.pop_back();
      FunctionLifter(*this, routine, *functions[&routine]).lift();
      checkPendingRegisters(build, *functions[&routine]);
    }
    for (const auto &[type, dispatcher] : dispatchers)
      if (dispatcher->isDeclaration())
        fillDispatcher(*dispatcher, type);
    isComplete = waiting.empty();
  }
  placeSharedObjects();
  return body;
}

uint32_t KernelLifter::describe(Declared declared, Space space, std::string_view name) {
  KernelInfo &info = build.info;
  const PtxVariable &variable = *declared.variable;
  const bool isRegister = variable.space == PtxSpace::Register;
  info.variables.push_back({Variable::Kind::Declared, space,
                            sourceName(name.empty() ? variable.name : name),
                            isRegister ? 0 : describeType(info, variable),
                            places.ofDeclaration(*declared.unit, variable.line)});
  return info.variables.size() - 1;
}

void KernelLifter::describeObjects(const Signature &signature) {
  KernelInfo &info = build.info;
  for (const ProgramVariable &variable : variables.all)
    info.objects.push_back({.home = ObjectInfo::Home::Program,
                            .space = variable.space,
                            .size = variable.size,
                            .address = variable.address});
  for (const auto [index, declared] : llvm::enumerate(variables.declared))
    info.objects[index + 1].variable = describe(declared, variables.all[index].space);

  info.firstArgument = info.objects.size();
  WindowPlan window({parameterWindow.begin, parameterCopies.begin});
  for (const auto [index, parameter] : llvm::enumerate(kernel.parameters)) {
    ObjectInfo object{ObjectInfo::Home::Argument, Space::Private};
    if (parameter->pointee == ".shared")
      object.space = Space::Local;
    else if (index < build.variant.isAddress.size() && build.variant.isAddress[index])
      object.space = Space::Global;
    else
      object.address = window.take(parameter->bytes);
    const Parameter &described = signature.parameters[index];
    object.variable = describe({&kernel.unit, parameter}, object.space, described.name);
    if (object.space != Space::Private) {
      Variable &pointee = info.variables.back();
      pointee.kind = Variable::Kind::Pointee;
      pointee.type = 0;
      if (described.element && !described.baseType.empty()) {
        info.types.push_back(
            {TypeInfo::Kind::Scalar, described.baseType, sizeOf(*described.element)});
        pointee.type = info.types.size() - 1;
      }
    }
    info.objects.push_back(object);
  }
}

/// Looks through whole modules rather than what the kernel reaches, which is not known yet. A
/// barrier that is wrongly taken to be counted is only slower.
void KernelLifter::surveyMeetings() {
  for (const Routine &routine : program.routines) {
    if (routine.function.kernel && &routine != &kernel)
      continue;
    for (const PtxStatement &statement : routine.body.statements) {
      if (statement.opcode.starts_with("bar"))
        countedBarriers |= barriersCountedBy(statement);
      usesReservedShared |= statement.operands.find("%reserved_smem") != std::string_view::npos;
    }
  }
}

Function *KernelLifter::functionFor(const Routine &routine) {
  Function *&function = functions[&routine];
  if (!function) {
    function =
        Function::Create(typeOfRoutine(build.module.getContext(), routine),
                         Function::ExternalLinkage, "ptx." + routine.function.name, build.module);
    waiting.push_back(&routine);
  }
  return function;
}

Function *KernelLifter::dispatcherFor(FunctionType *type) {
  Function *&dispatcher = dispatchers[type];
  if (!dispatcher) {
    llvm::SmallVector<llvm::Type *> parameters{llvm::Type::getInt64Ty(type->getContext())};
    llvm::append_range(parameters, type->params());
    dispatcher = Function::Create(FunctionType::get(type->getReturnType(), parameters, false),
                                  Function::ExternalLinkage, "ptx.dispatch", build.module);
  }
  return dispatcher;
}

/// Any kernel of the program may have stored such an address.
const std::vector<const Routine *> &KernelLifter::addressedRoutines() {
  if (addressed)
    return *addressed;
  llvm::SetVector<const Routine *, std::vector<const Routine *>> found;
  const auto search = [&](const Unit &unit, std::string_view text) {
    for (formats::nvidia::PtxLexer lexer(text); !lexer.atEnd();)
      if (const Routine *routine = program.findRoutine(unit, lexer.take().text);
          routine && !routine->function.kernel)
        found.insert(routine);
  };
  for (const auto &[unit, variable] : variables.declared)
    search(*unit, variable->initializer);
  for (const Routine &routine : program.routines)
    for (const PtxStatement &statement : routine.body.statements)
      if (!statement.opcode.starts_with("call"))
        search(routine.unit, statement.operands);
  return addressed.emplace(found.takeVector());
}

void KernelLifter::fillDispatcher(Function &dispatcher, FunctionType *type) {
  llvm::LLVMContext &context = type->getContext();
  Builder builder(llvm::BasicBlock::Create(context, "", &dispatcher));
  llvm::SwitchInst *choice = builder.CreateSwitch(
      dispatcher.getArg(0), llvm::BasicBlock::Create(context, "", &dispatcher));
  builder.SetInsertPoint(choice->getDefaultDest());
  reportBadTarget(build, builder, "call", dispatcher.getArg(0));
  builder.CreateUnreachable();

  const llvm::SmallVector<Value *> arguments(
      llvm::make_pointer_range(llvm::drop_begin(dispatcher.args())));
  for (const Routine *routine : addressedRoutines()) {
    if (typeOfRoutine(context, *routine) != type)
      continue;
    builder.SetInsertPoint(llvm::BasicBlock::Create(context, "", &dispatcher));
    choice->addCase(builder.getInt64(routine->address), builder.GetInsertBlock());
    Value *result = builder.CreateCall(functionFor(*routine), arguments);
    builder.CreateRet(result->getType()->isVoidTy() ? nullptr : result);
  }
}

GlobalVariable *KernelLifter::objectNumber(uint32_t id) {
  GlobalVariable *&global = globals[id];
  if (!global) {
    global = new GlobalVariable(build.module, llvm::Type::getInt8Ty(build.module.getContext()),
                                false, GlobalVariable::ExternalLinkage, nullptr, "kloupe.object",
                                nullptr, GlobalVariable::NotThreadLocal,
                                addressSpaceOf(build.info.objects[id].space));
    setTag(*global, tag::object, id);
  }
  return global;
}

GlobalVariable *KernelLifter::objectFor(Declared declared) {
  declared = program.definitionOf(declared);
  const PtxVariable &variable = *declared.variable;
  if (const auto index = variables.indices.find(&variable); index != variables.indices.end())
    return objectNumber(index->second + 1);
  if (variable.space != PtxSpace::Shared)
    fail("no module defines the variable {}", variable.name);

  // All external shared arrays are the launch's dynamic shared memory.
  const bool isDynamic = variable.linkage == formats::nvidia::PtxLinkage::External;
  if (isDynamic && dynamicShared)
    return objectNumber(*dynamicShared);
  for (const auto &[id, known] : sharedObjects)
    if (known == &variable)
      return objectNumber(id);
  const uint32_t id = build.info.objects.size();
  build.info.objects.push_back({.home = ObjectInfo::Home::Group,
                                .space = Space::Local,
                                .variable = describe(declared, Space::Local),
                                .size = isDynamic ? 0 : variable.bytes,
                                .hasLaunchSize = isDynamic});
  if (isDynamic)
    dynamicShared = id;
  else
    sharedObjects.emplace_back(id, &variable);
  return objectNumber(id);
}

void KernelLifter::placeSharedObjects() {
  std::vector<ObjectInfo> &objects = build.info.objects;
  const auto addressAt = [&](uint64_t slot, uint64_t offset) {
    return sharedBase(program.addressBits) + (slot << packedSharedBits) + offset;
  };
  uint64_t offset = firstSharedOffset;
  for (const auto [index, object] : llvm::enumerate(sharedObjects)) {
    const auto [id, variable] = object;
    offset = llvm::alignTo(offset,
                           std::clamp<uint64_t>(llvm::PowerOf2Ceil(variable->alignment), 16, 1024));
    objects[id].address = addressAt(sharedSlots.begin + index % sharedSlots.size(), offset);
    offset += variable->bytes;
    if (offset > uint64_t{1} << packedSharedBits)
      throw Unsupported(fmt::format("kernel {}: its shared variables are past the limit of 255 KiB",
                                    build.info.name));
  }
  uint64_t slot = sharedSlots.end;
  if (dynamicShared)
    objects[*dynamicShared].address = addressAt(slot, llvm::alignTo(offset, 1024));
  for (ObjectInfo &object : objects)
    if (object.home == ObjectInfo::Home::Argument && object.space == Space::Local)
      object.address = addressAt(slot += 2, 0);
}

uint32_t KernelLifter::keyOf(std::string_view text) {
  return keys.try_emplace(std::string(text), keys.size() + 1).first->second;
}

GlobalVariable *KernelLifter::stackTop() {
  if (!stack)
    stack =
        new GlobalVariable(build.module, llvm::Type::getInt64Ty(build.module.getContext()), false,
                           GlobalVariable::ExternalLinkage, nullptr, "kloupe.ptx.stack_top");
  return stack;
}

void KernelLifter::placeLocalObjects() {
  llvm::BasicBlock &entry = build.item->getEntryBlock();
  if (stack) {
    Builder builder(&entry, entry.begin());
    build.info.variables.push_back({Variable::Kind::Declared, Space::Private, "alloca"});
    Value *bytes = createLocalObject(builder, stackBytes, 16, build.info.variables.size() - 1);
    Value *top = builder.CreateAlloca(builder.getInt64Ty());
    builder.CreateStore(builder.CreateAdd(addressOf(builder, bytes, program.addressBits),
                                          builder.getInt64(stackBytes)),
                        top);
    stack->replaceUsesWithIf(top, [&](llvm::Use &use) {
      return llvm::cast<llvm::Instruction>(use.getUser())->getFunction() == build.item;
    });
  }
  WindowPlan locals(localWindow);
  for (llvm::Instruction &instruction : entry)
    if (auto *slot = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
        slot && tagOf(*slot, tag::variable) && !tagOf(*slot, tag::address))
      setTag(*slot, tag::address,
             locals.take(*slot->getAllocationSize(build.module.getDataLayout())));
}

} // namespace kloupe::engine::ptx
