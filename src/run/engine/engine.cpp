#include "engine/engine.h"

#include "device/arguments.h"
#include "device/execute.h"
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
  return program.kernels[{signature.name, variant}] = compileKernel(program, signature, variant);
}

bool readsWriteOnlyBuffer(const KernelInfo &info, const launch::Launch &launch) {
  for (size_t index = 0; index < launch.arguments.size(); ++index)
    if (const auto *buffer = std::get_if<launch::BufferArgument>(&launch.arguments[index]);
        buffer && buffer->access == launch::Access::WriteOnly &&
        info.objects[info.firstArgument + index].usage.read)
      return true;
  return false;
}

} // namespace

Variant variantFor(const launch::Launch &launch, const RunOptions &options) {
  return {.races = options.checks.races,
          .uninitialized = options.checks.uninitialized,
          .noteReads = options.trackReads,
          .noteWrites = options.trackReads,
          .argumentOffsets =
              std::ranges::any_of(launch.arguments, [](const launch::Argument &argument) {
                const auto *buffer = std::get_if<launch::BufferArgument>(&argument);
                return buffer && buffer->pointerOffset != 0;
              })};
}

Checks Checks::parse(std::string_view list) {
  Checks checks{false, false, false, false};
  for (const std::string_view piece : split(list, ',')) {
    const std::string_view name = trim(piece);
    if (name == "all")
      checks.memory = checks.races = checks.uninitialized = true;
    else if (name == "memory")
      checks.memory = true;
    else if (name == "races")
      checks.races = true;
    else if (name == "uninitialized")
      checks.uninitialized = true;
    else if (name == "same-value-races")
      checks.races = checks.sameValueRaces = true;
    else if (name != "none")
      fail("there is no check '{}'; give all, none, or a list of memory, races, uninitialized and "
           "same-value-races",
           name);
  }
  return checks;
}

std::string_view nameOf(Space space) {
  constexpr std::string_view names[] = {"private", "global", "constant", "local"};
  return names[static_cast<size_t>(space)];
}

std::string Signature::describe() const {
  std::vector<std::string> declarations;
  for (const Parameter &parameter : parameters)
    declarations.push_back(parameter.declaration);
  return fmt::format("{}({})", name, join(declarations, ", "));
}

Program::Program(std::shared_ptr<const launch::Program> source, bool describeMacros)
    : state(std::make_unique<ProgramState>()) {
  const Clock::time_point start = Clock::now();
  loadProgram(*state, *source, describeMacros);
  state->unreportedSeconds = secondsSince(start);
}

Program::~Program() = default;

const std::vector<Signature> &Program::kernels() const { return state->signatures; }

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

const llvm::Module &Program::module() const { return *state->compiled.module; }

std::optional<std::string_view> Program::sourceText(std::string_view name) const {
  const compile::SourceFile *file = state->compiled.findFile(name);
  return file ? std::optional<std::string_view>(file->text) : std::nullopt;
}

Result Program::run(launch::Launch &launch, const RunOptions &options) {
  const Clock::time_point start = Clock::now();
  checkSize(launch);
  const Signature &signature = kernel(launch.kernel);
  const std::vector<std::string> warnings = checkArguments(launch, signature);
  const Geometry geometry(launch, signature);

  Variant variant = variantFor(launch, options);
  const uint64_t items = geometry.groups * geometry.groupSize;
  const Kernel *code = &kernelFor(*state, signature, variant, items);
  if (options.checks.memory && readsWriteOnlyBuffer(code->info, launch)) {
    variant.noteReads = true;
    code = &kernelFor(*state, signature, variant, items);
  }
  const double compileSeconds = secondsSince(start) + std::exchange(state->unreportedSeconds, 0);

  Result result = execute(*state, *code, launch, geometry, options);
  result.compileSeconds = compileSeconds;
  result.warnings.insert(result.warnings.begin(), warnings.begin(), warnings.end());
  return result;
}

} // namespace kloupe::engine
