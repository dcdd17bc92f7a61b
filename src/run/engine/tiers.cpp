#include "engine/tiers.h"

#include "device/counter.h"
#include "device/execute.h"
#include "jit/codegen/host.h"
#include "jit/rows/limits.h"

#include <numeric>

namespace kloupe::engine {
namespace {

/// About what it takes to compile the quick form of a short kernel.
constexpr double secondsToWiden = 0.04;
/// For a kernel that is too large to optimize. It is a part of the cost only, since the cache keeps
/// the result for later runs.
constexpr double secondsPerSite = 2.5e-5;
/// A quick form that gives up sits out one launch, and this many times more after each next time.
constexpr uint64_t restGrowth = 8;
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

/// A quick form cannot be compiled, whatever the arguments are.
class NoCode : public Unsupported {
public:
  using Unsupported::Unsupported;
};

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
  for (const unsigned lanes : {0, 1, 4, 8, 16, 32, 64})
    if (setting == std::to_string(lanes))
      return lanes;
  fail("KLOUPE_ROWS must be 0, 1, 4, 8, 16, 32 or 64, not '{}'", setting);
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
      heat = program.heats.of(signature.name, variant, geometry.local);
      variant.isHot = heat == Heat::Hot;
      variant.optimize = variant.isHot || items > tinyLaunch;
      try {
        if (std::optional<Result> result = runQuickly(variant))
          return std::move(*result);
      } catch (const Unsupported &reason) {
        whyNotInRows = reason.what();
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
      program.heats.raise(signature.name, variant, geometry.local,
                          result ? heatShownBy(*kernel) : Heat::Hot);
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
  Heat heatShownBy(const Kernel &kernel) const {
    const auto past = [&](double seconds, Heat shown) {
      return kernel.secondsSpent > seconds ? shown : Heat::Cold;
    };
    if (const std::optional<double> cost = kernel.code->secondsToOptimize)
      return past(*cost, Heat::Hot);
    return kernel.variant.optimize
               ? past(secondsToWiden, Heat::Hot)
               : past(secondsToWiden + secondsPerSite * kernel.info.sites.size(), Heat::Warm);
  }

  /// Takes the best code that there is, unless heat would make it better.
  const Kernel &exact(const Variant &variant) {
    for (const auto &[isHot, optimize] : {std::pair(true, true), {false, true}, {false, false}}) {
      Variant wanted = variant;
      wanted.isHot = isHot;
      wanted.optimize = optimize;
      if (const auto found = program.kernels.find({signature.name, wanted});
          found != program.kernels.end() &&
          (wanted >= variant || !found->second.code->secondsToOptimize))
        return found->second;
    }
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

  bool mayBeQuick() const {
    for (size_t axis = 0; axis < 3; ++axis)
      if (geometry.global[axis] % geometry.local[axis] != 0)
        return false;
    return geometry.clusterSize == 1 &&
           (forced ? *forced != 0 : items >= smallestInRows || heat != Heat::Cold);
  }

  /// Zero if the launch's shape allows no rows.
  unsigned rowLanes() const {
    // Two of the host's vectors hide each other's delays, but take longer to compile.
    unsigned lanes = forced.value_or(items < smallestInTwoRows ? hostRowLanes() : widestRow);
    const uint64_t divisor = std::gcd(geometry.groupSize, geometry.offset[0]);
    if (lanes == 16 && (geometry.local[0] % 16 == 8 || divisor % 16 != 0))
      lanes = 8;
    return divisor % lanes == 0 ? lanes : 0;
  }

  /// The same for a profile, whose rows must be warps.
  unsigned countedLanes() const {
    const unsigned lanes = counting->warpSize();
    return std::gcd(geometry.groupSize, geometry.offset[0]) % lanes == 0 && rowLanes() > 1 ? lanes
                                                                                           : 0;
  }

  /// None if no quick form is worth trying. Throws Unsupported, with the reason, if one was and the
  /// launch has not ended in it.
  std::optional<Result> runQuickly(Variant variant) {
    if (!program.frontEnd->hasRows || options.trackReads || variant.lockStep ||
        (options.trackAccesses && !variant.races) || !mayBeQuick())
      return std::nullopt;
    // Without these checks, the exact form is as quick for single work-items.
    const bool mayGoSingly = !forced && !counting && (variant.races || variant.uninitialized);
    variant.rowLanes = counting ? countedLanes() : rowLanes();
    try {
      if (variant.rowLanes != 0 && (forced || heat != Heat::Warm))
        return runInRows(variant);
    } catch (const NoCode &) {
      if (!mayGoSingly)
        throw;
    }
    if (!mayGoSingly)
      return std::nullopt;
    variant.rowLanes = 1;
    variant.isHot = heat != Heat::Cold;
    return runInRows(variant);
  }

  QuickForm &quickForm(const Variant &variant) {
    Variant key = variant;
    const std::pair effort(std::exchange(key.isHot, false), std::exchange(key.optimize, false));
    const auto [entry, isNew] = program.quickForms.try_emplace({signature.name, std::move(key)});
    QuickForm &form = entry->second;
    if (isNew || (!form.refusal.empty() && effort > form.effort)) {
      form.effort = effort;
      form.refusal = "its code has no such form";
      try {
        form.kernel = program.frontEnd->compile(signature, variant, nullptr);
        if (form.kernel.code)
          form.refusal.clear();
      } catch (const Unsupported &reason) {
        form.refusal = reason.what();
      }
    }
    if (!form.refusal.empty())
      throw NoCode(form.refusal);
    return form;
  }

  Result runInRows(Variant variant) {
    if (std::ranges::any_of(program.loaded.variables, [](const Allocation *variable) {
          return variable &&
                 (!variable->isKnownToBeSet() || variable->bytes.size() > rows::largestObject);
        }))
      throw Unsupported("a variable of the program is partly unset, or too large");
    variant.isHot |= forced || (counting && items >= smallestCountedAsHot);
    variant.insistsOnRows = forced || counting;
    variant.localSize = geometry.local;
    variant.subGroupSize = std::clamp(options.subGroupSize, 1U, geometry.groupSize);
    variant.tagsRaces = std::exchange(variant.races, false);
    variant.sharesWrites = variant.tagsRaces && !options.checks.sameValueRaces;
    variant.claimsCells = variant.tagsRaces && !options.trackAccesses;
    for (const launch::Argument &argument : launch.arguments)
      variant.isSet.push_back(variant.uninitialized && isSet(argument));

    for (;; variant.claimsCells = false) {
      QuickForm &form = quickForm(variant);
      if (!form.kernel.code)
        continue;
      requireToSuit(form.kernel.info);
      if (form.rest > 0) {
        --form.rest;
        throw Unsupported("it gave up");
      }
      if (counting)
        counting->begin(*program.frontEnd, form.kernel);
      if (std::optional<Result> result =
              execute(program.loaded, form.kernel, launch, geometry, options)) {
        result->rowLanes = variant.rowLanes;
        form.nextRest -= form.nextRest / 8;
        if (counting)
          counting->end(result->findings);
        return std::move(*result);
      }
      if (!form.kernel.claimedTwice || !variant.claimsCells) {
        form.rest = std::exchange(form.nextRest, form.nextRest * restGrowth);
        throw Unsupported("it gave up");
      }
      form.kernel.code.reset();
    }
  }

  ProgramState &program;
  const Signature &signature;
  launch::Launch &launch;
  const Geometry &geometry;
  const RunOptions &options;
  const uint64_t items;
  Heat heat = Heat::Cold;
  Counting *const counting = Counting::current();
  const std::optional<unsigned> forced = forcedRowLanes();
};

} // namespace

Result runInBestForm(ProgramState &program, const Signature &signature, launch::Launch &launch,
                     const Geometry &geometry, const RunOptions &options) {
  return Tiers(program, signature, launch, geometry, options).run();
}

} // namespace kloupe::engine
