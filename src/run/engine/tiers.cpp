#include "engine/tiers.h"

#include "device/counter.h"
#include "device/execute.h"
#include "jit/codegen/host.h"
#include "jit/rows/limits.h"

#include <numeric>

namespace kloupe::engine {
namespace {

/// About what it takes to compile the quick form of a short kernel.
constexpr double secondsToWiden = 0.1;
/// With fewer work-items, no loop is worth compiling twice for until it has proved hot.
constexpr uint64_t smallestInRows = 1024;
constexpr uint64_t smallestInTwoRows = 65536;
/// With this many, even a long kernel is profiled sooner in rows.
constexpr uint64_t smallestCountedAsHot = 1 << 20;
constexpr unsigned widestRow = 16;
/// What the quick form may change is copied first. This much for each work-item, without and with
/// long loops, takes about as long as it saves.
constexpr uint64_t bytesPerItem = 512;
constexpr uint64_t longBytesPerItem = 16384;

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

/// KLOUPE_ROWS, which forces the quick form on any launch that can have it, or with 0 on none.
std::optional<unsigned> forcedRowLanes() {
  const char *setting = std::getenv("KLOUPE_ROWS");
  if (!setting)
    return std::nullopt;
  for (const unsigned lanes : {0, 4, 8, 16})
    if (setting == std::to_string(lanes))
      return lanes;
  fail("KLOUPE_ROWS must be 0, 4, 8 or 16, not '{}'", setting);
}

class Tiers {
public:
  Tiers(ProgramState &state, const Signature &kernel, launch::Launch &request,
        const Geometry &shape, const RunOptions &settings)
      : program(state), signature(kernel), launch(request), geometry(shape), options(settings),
        items(shape.groups * shape.groupSize) {}

  Result run() {
    std::string whyNotInRows;
    for (;;) {
      Variant variant = variantFor(launch, signature, options);
      variant.profile = counting != nullptr;
      variant.isHot = program.hotKernels.contains(signature.name);
      variant.optimize = variant.isHot || items > tinyLaunch;
      if (Variant quick = variant; program.frontEnd->hasRows && !options.trackReads &&
                                   (!options.trackAccesses || variant.races) && !variant.lockStep &&
                                   (quick.rowLanes = counting ? countedLanes() : rowLanes()) != 0) {
        try {
          return runInRows(quick);
        } catch (const Unsupported &reason) {
          whyNotInRows = reason.what();
        }
      }

      const Kernel *kernel = &exact(variant);
      if (options.checks.memory) {
        variant.noteReads |= mayGoAgainst(launch::Access::WriteOnly, kernel->info, launch);
        variant.noteWrites |= mayGoAgainst(launch::Access::ReadOnly, kernel->info, launch);
        kernel = &exact(variant);
      }
      if (counting)
        counting->begin(*program.frontEnd, *kernel);
      std::optional<Result> result = execute(program.loaded, *kernel, launch, geometry, options);
      if (!result || hasProvedHot(*kernel))
        program.hotKernels.insert(signature.name);
      if (!result)
        continue;
      if (counting)
        counting->end(result->findings);
      if (forced && !whyNotInRows.empty())
        result->warnings.push_back("the kernel did not run in rows: " + whyNotInRows);
      if (variant.nans && kernel->info.lanes > 1)
        result->warnings.emplace_back("the check for NaNs does not cover machine code");
      return std::move(*result);
    }
  }

private:
  bool hasProvedHot(const Kernel &kernel) const {
    if (const std::optional<double> cost = kernel.code->secondsToOptimize)
      return kernel.secondsSpent > *cost;
    return kernel.variant.optimize && items < smallestInRows &&
           geometry.groupSize % hostRowLanes() == 0 && kernel.secondsSpent > secondsToWiden;
  }

  /// Takes optimized code if there is any.
  const Kernel &exact(const Variant &variant) {
    Variant optimized = variant;
    optimized.optimize = true;
    for (const Variant &wanted : {optimized, variant})
      if (const auto found = program.kernels.find({signature.name, wanted});
          found != program.kernels.end())
        return found->second;
    Kernel made = program.frontEnd->compile(signature, variant, nullptr);
    return program.kernels[{signature.name, variant}] = std::move(made);
  }

  /// Something that is the same for all arguments that share memory, or null, and its size.
  std::pair<const void *, uint64_t> memoryOf(const launch::Argument &argument) const {
    if (const std::optional<launch::Window> window = launch::windowOf(argument))
      return {&launch.memory[window->memory], launch.memory[window->memory].bytes.size()};
    const std::optional<uint64_t> address = addressIn(options.memory, argument);
    const Allocation *allocation = address ? options.memory->find(*address) : nullptr;
    return {allocation, allocation ? allocation->bytes.size() : 0};
  }

  bool isSet(const launch::Argument &argument) const {
    if (const std::optional<launch::Window> window = launch::windowOf(argument)) {
      const launch::Memory &memory = launch.memory[window->memory];
      return memory.written.covers({0, memory.bytes.size()});
    }
    if (const std::optional<uint64_t> address = addressIn(options.memory, argument))
      return options.memory->find(*address)->isKnownToBeSet();
    return !std::holds_alternative<launch::LocalArgument>(argument);
  }

  /// The quick form tells objects apart by their numbers, and first copies what it may change.
  void requireToSuit(const KernelInfo &info) const {
    std::map<const void *, Usage> seen;
    for (const Allocation *variable : program.loaded.variables)
      if (variable)
        seen.emplace(variable, Usage{.written = true});
    uint64_t toBackUp = 0;
    for (size_t index = 0; index < launch.arguments.size(); ++index) {
      const auto [memory, size] = memoryOf(launch.arguments[index]);
      const ObjectInfo &object = info.objects[info.firstArgument + index];
      const Usage usage = info.usageOf(object);
      const auto [other, isNew] = seen.emplace(memory, usage);
      if (memory && !isNew && (usage.changed() || other->second.changed()))
        throw Unsupported("two arguments share memory that changes");
      if (size > rows::largestObject)
        throw Unsupported("an argument is too large");
      // Images have claims only: tags know neither their fence nor what the runtime writes.
      if (usage.written && (usage.read || object.hasWriteTags) &&
          std::holds_alternative<launch::ImageArgument>(launch.arguments[index]))
        throw Unsupported("it may come to a pixel again that it writes");
      toBackUp += usage.changed() ? size : 0;
    }
    if (!forced && toBackUp / items > (info.mayRunLong ? longBytesPerItem : bytesPerItem))
      throw Unsupported("its buffers are large for so few work-items");
    if (mayGoAgainst(launch::Access::WriteOnly, info, launch) ||
        mayGoAgainst(launch::Access::ReadOnly, info, launch))
      throw Unsupported("it may use a buffer against its flags");
  }

  /// Zero if the launch's shape allows no rows.
  unsigned rowLanes() const {
    // Two of the host's vectors hide each other's delays, but take longer to compile.
    unsigned lanes =
        forced.value_or(items < smallestInRows && !program.hotKernels.contains(signature.name) ? 0
                        : items < smallestInTwoRows ? hostRowLanes()
                                                    : widestRow);
    const uint64_t divisor = std::gcd(geometry.groupSize, geometry.offset[0]);
    if (lanes == 16 && (geometry.local[0] % 16 == 8 || divisor % 16 != 0))
      lanes = 8;
    for (size_t axis = 0; axis < 3; ++axis)
      if (geometry.global[axis] % geometry.local[axis] != 0)
        return 0;
    return lanes != 0 && divisor % lanes == 0 && geometry.clusterSize == 1 ? lanes : 0;
  }

  /// The same for a profile, whose rows must be warps.
  unsigned countedLanes() const {
    const bool fits = counting->warpSize() == countedRowLanes && !options.checks.races &&
                      std::gcd(geometry.groupSize, geometry.offset[0]) % countedRowLanes == 0;
    return fits && rowLanes() != 0 ? countedRowLanes : 0;
  }

  /// Throws Unsupported, with the reason, unless the launch has ended in the quick form.
  Result runInRows(Variant variant) {
    if (std::ranges::any_of(program.loaded.variables, [](const Allocation *variable) {
          return variable &&
                 (!variable->isKnownToBeSet() || variable->bytes.size() > rows::largestObject);
        }))
      throw Unsupported("a variable of the program is partly unset, or too large");
    variant.isHot |= forced || (counting && items >= smallestCountedAsHot);
    variant.localSize = geometry.local;
    variant.subGroupSize = std::clamp(options.subGroupSize, 1U, geometry.groupSize);
    variant.tagsRaces = std::exchange(variant.races, false);
    variant.claimsCells = variant.tagsRaces && !options.trackAccesses;
    for (const launch::Argument &argument : launch.arguments)
      variant.isSet.push_back(variant.uninitialized && isSet(argument));

    for (;; variant.claimsCells = false) {
      const auto [entry, isNew] = program.kernels.try_emplace({signature.name, variant});
      Kernel &kernel = entry->second;
      if (isNew)
        kernel = program.frontEnd->compile(signature, variant, nullptr);
      if (kernel.code) {
        requireToSuit(kernel.info);
        if (counting)
          counting->begin(*program.frontEnd, kernel);
        if (std::optional<Result> result =
                execute(program.loaded, kernel, launch, geometry, options)) {
          result->rowLanes = variant.rowLanes;
          if (counting)
            counting->end(result->findings);
          return std::move(*result);
        }
        kernel.code.reset();
      }
      if (!kernel.claimedTwice)
        throw Unsupported("it gave up");
    }
  }

  ProgramState &program;
  const Signature &signature;
  launch::Launch &launch;
  const Geometry &geometry;
  const RunOptions &options;
  const uint64_t items;
  Counting *const counting = Counting::current();
  const std::optional<unsigned> forced = forcedRowLanes();
};

} // namespace

Result runInBestForm(ProgramState &program, const Signature &signature, launch::Launch &launch,
                     const Geometry &geometry, const RunOptions &options) {
  return Tiers(program, signature, launch, geometry, options).run();
}

} // namespace kloupe::engine
