#include "engine/engine.h"

#include "device/arguments.h"
#include "device/execute.h"
#include "engine/front_ends.h"
#include "engine/program_state.h"
#include "support/text.h"

#include <chrono>

namespace kloupe::engine {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double slowSeconds = 0.1;

double secondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// Takes optimized code if there is any, and makes it once unoptimized code has proved slow.
const Kernel &kernelFor(ProgramState &program, const Signature &signature, Variant variant,
                        uint64_t items) {
  const auto find = [&](bool optimize) {
    variant.optimize = optimize;
    const auto found = program.kernels.find({signature.name, variant});
    return found == program.kernels.end() ? nullptr : &found->second;
  };
  if (const Kernel *optimized = find(true))
    return *optimized;
  const Kernel *first = find(false);
  variant.optimize =
      items > tinyLaunch || (first && first->secondsPerItem.value_or(0) * items > slowSeconds);
  if (first && (first->variant.optimize || !variant.optimize))
    return *first;
  return program.kernels[{signature.name, variant}] =
             program.frontEnd->compile(signature, variant, nullptr);
}

/// Whether the kernel may use a buffer in a way that the host ruled out, by creating it with
/// `access`.
bool mayGoAgainst(launch::Access access, const KernelInfo &info, const launch::Launch &launch) {
  for (size_t index = 0; index < launch.arguments.size(); ++index) {
    const auto *buffer = std::get_if<launch::BufferArgument>(&launch.arguments[index]);
    const Usage usage = info.usageOf(info.objects[info.firstArgument + index]);
    if (buffer && buffer->access == access &&
        (access == launch::Access::WriteOnly ? usage.read : usage.changed()))
      return true;
  }
  return false;
}

void initialize(const ProgramState &program, size_t index) {
  const std::vector<ProgramVariable> &variables = program.frontEnd->variables;
  Allocation &allocation = *program.loaded.variables[index];
  allocation.space = variables[index].space;
  allocation.markSet({0, allocation.bytes.size()});
  std::ranges::copy(variables[index].bytes, allocation.bytes.begin());
  for (const ProgramVariable::Pointer &pointer : variables[index].pointers) {
    const Allocation *target = program.loaded.variables[pointer.variable];
    const uint64_t chosen = variables[pointer.variable].address;
    const uint64_t address = (chosen != 0 || !target ? chosen : target->address) + pointer.addend;
    std::memcpy(&allocation.bytes[pointer.offset], &address, pointer.size);
  }
}

} // namespace

ProgramState::ProgramState(std::unique_ptr<FrontEnd> reader, const PlaceVariable &place)
    : frontEnd(std::move(reader)),
      loaded{{}, {frontEnd->addressBits, AddressPlan::Use::Objects}, frontEnd->addressBits} {
  for (const ProgramVariable &variable : frontEnd->variables) {
    Allocation *&allocation = loaded.variables.emplace_back();
    if (variable.space == Space::Local)
      continue;
    if (place) {
      allocation = &place(variable);
      continue;
    }
    allocation = &ownVariables.emplace_back(variable.size, nullptr);
    const AddressPlan::Place where = loaded.addresses.take(variable.size);
    allocation->address = where.address;
    allocation->reach = where.reach;
  }
  for (size_t index = 0; index < loaded.variables.size(); ++index)
    if (loaded.variables[index])
      initialize(*this, index);
}

Variant variantFor(const launch::Launch &launch, const Signature &signature,
                   const RunOptions &options) {
  const bool tracks = options.trackReads || options.trackAccesses;
  Variant variant{.races = options.checks.races,
                  .uninitialized = options.checks.uninitialized,
                  .noteReads = tracks,
                  .noteWrites = tracks,
                  .argumentOffsets = options.memory != nullptr,
                  .lockStep = options.lockStep};
  for (size_t index = 0; index < launch.arguments.size(); ++index) {
    const launch::Argument &argument = launch.arguments[index];
    const auto *buffer = std::get_if<launch::BufferArgument>(&argument);
    variant.argumentOffsets |= buffer && buffer->pointerOffset != 0;
    variant.isAddress.push_back(signature.parameters[index].mayBeAddress &&
                                (buffer || addressIn(options.memory, argument)));
  }
  return variant;
}

Program::Program(std::shared_ptr<const launch::Program> source, bool describeMacros,
                 const PlaceVariable &place) {
  const Clock::time_point start = Clock::now();
  state = std::make_unique<ProgramState>(loadFrontEnd(*source, describeMacros), place);
  state->unreportedSeconds = secondsSince(start);
}

Program::Program(std::unique_ptr<FrontEnd> frontEnd, const PlaceVariable &place)
    : state(std::make_unique<ProgramState>(std::move(frontEnd), place)) {}

Program::~Program() = default;

const std::vector<Signature> &Program::kernels() const { return state->frontEnd->signatures; }

const Signature &Program::kernel(std::string_view name) const {
  if (const auto found = std::ranges::find(kernels(), name, &Signature::name);
      found != kernels().end())
    return *found;
  std::vector<std::string> names;
  for (const Signature &signature : kernels())
    names.push_back(signature.name);
  fail("the program has no kernel '{}'; it has {}", name,
       names.empty() ? "none" : join(names, ", "));
}

const FrontEnd &Program::frontEnd() const { return *state->frontEnd; }

Allocation *Program::variable(std::string_view name) const {
  const std::vector<ProgramVariable> &variables = state->frontEnd->variables;
  const auto found = std::ranges::find(variables, name, &ProgramVariable::name);
  return found == variables.end() ? nullptr : state->loaded.variables[found - variables.begin()];
}

const llvm::Module &Program::module() const { return *state->frontEnd->module(); }

std::optional<std::string_view> Program::sourceText(std::string_view name) const {
  return state->frontEnd->sourceText(name);
}

Result Program::run(launch::Launch &launch, const RunOptions &options) {
  const Clock::time_point start = Clock::now();
  checkSize(launch);
  const Signature &signature = kernel(launch.kernel);
  const std::vector<std::string> warnings = checkArguments(launch, signature);
  const Geometry geometry(launch, signature);

  Variant variant = variantFor(launch, signature, options);
  const uint64_t items = geometry.groups * geometry.groupSize;
  const Kernel *code = &kernelFor(*state, signature, variant, items);
  if (options.checks.memory) {
    variant.noteReads |= mayGoAgainst(launch::Access::WriteOnly, code->info, launch);
    variant.noteWrites |= mayGoAgainst(launch::Access::ReadOnly, code->info, launch);
    code = &kernelFor(*state, signature, variant, items);
  }
  const double compileSeconds = secondsSince(start) + std::exchange(state->unreportedSeconds, 0);

  Result result = execute(state->loaded, *code, launch, geometry, options);
  result.compileSeconds = compileSeconds;
  result.warnings.insert(result.warnings.begin(), warnings.begin(), warnings.end());
  return result;
}

} // namespace kloupe::engine
