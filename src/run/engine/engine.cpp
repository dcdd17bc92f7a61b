#include "engine/engine.h"

#include "device/arguments.h"
#include "engine/front_ends.h"
#include "engine/tiers.h"
#include "formats/spellings.h"
#include "kernel/open_signatures.h"
#include "launch/placed_variables.h"
#include "support/text.h"

#include <chrono>

namespace kloupe::engine {
namespace {

using Clock = std::chrono::steady_clock;

double secondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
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

void ProgramState::adaptTo(const launch::Launch &launch) {
  auto *open = dynamic_cast<OpenSignatures *>(frontEnd.get());
  if (!open || !open->adaptTo(launch))
    return;
  const auto isStale = [&](const auto &entry) { return entry.first.first == launch.kernel; };
  std::erase_if(kernels, isStale);
  std::erase_if(quickForms, isStale);
}

Variant variantFor(const launch::Launch &launch, const Signature &signature,
                   const RunOptions &options) {
  const bool tracks = options.trackReads || options.trackAccesses;
  Variant variant{.races = options.checks.races,
                  .uninitialized = options.checks.uninitialized ||
                                   (options.checks.memory && signature.defersDivisions),
                  .domains = options.checks.memory,
                  .nans = options.checks.nan,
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
  state->heats.keepFor(*source);
  for (const auto &[address, name] : launch::placedVariables(*source))
    if (Allocation *placed = variable(name))
      placed->address = address;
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
  std::vector<const Signature *> demangled;
  for (const Signature &signature : kernels()) {
    names.push_back(signature.name);
    if (std::ranges::count(formats::spellingsOf(signature.name), name) != 0)
      demangled.push_back(&signature);
  }
  if (demangled.size() == 1)
    return *demangled.front();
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
  state->adaptTo(launch);
  const Signature &signature = kernel(launch.kernel);
  const std::vector<std::string> warnings = checkArguments(launch, signature);
  const Geometry geometry(launch, signature);

  Result result = runInBestForm(*state, signature, launch, geometry, options);
  result.compileSeconds =
      secondsSince(start) - result.kernelSeconds + std::exchange(state->unreportedSeconds, 0);
  result.warnings.insert(result.warnings.begin(), warnings.begin(), warnings.end());
  return result;
}

} // namespace kloupe::engine
