// Runs each target's pipeline in a child process. The child sends its Build after every stage, so
// the warnings and temporary files of the earlier stages outlive a crash in a later one.
#include "compile/build.h"

#include "compile/backend/machine.h"
#include "compile/backend/pipeline.h"
#include "compile/wire.h"
#include "support/child_tasks.h"
#include "support/error.h"
#include "support/resource_limits.h"
#include "support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>

namespace kloupe::compile {

static auto fields(Build &x) {
  return std::tie(x.diagnostics, x.kernels, x.code, x.binary, x.preprocessed, x.llvmIr,
                  x.sourceBytes);
}

namespace {

/// What one target's build may use. Inlining and unrolling have no bound that shows beforehand.
struct Allowance {
  uint64_t mebibytes;
  uint64_t seconds;

  /// `build` knows of the included files once its front end has run.
  Allowance(const BuildRequest &request, const Build &build) {
    uint64_t bytes = 0;
    for (const SourceFile &source : request.program.sources)
      bytes += source.text.size();
    const uint64_t kibibytes = std::max(bytes, build.sourceBytes) >> 10;
    mebibytes = 1024 + 16 * kibibytes;
    seconds = 30 + 4 * kibibytes;
  }

  void apply(const ResourceLimits &limits) const {
    limits.allowMemory(mebibytes << 20);
    limits.allowTime(std::chrono::seconds(seconds));
  }
};

void buildInChild(const BuildRequest &request, const Target &target, const SendToParent &send) {
  const ResourceLimits limits;
  if (request.limited)
    Allowance(request, {}).apply(limits);
  backend::runPipeline(request, target, [&](Build &build) {
    if (request.limited)
      Allowance(request, build).apply(limits);
    send(wire::toBytes(build));
  });
}

std::string whyItEnded(const BuildRequest &request, const Build &build, const ChildResult &child) {
  const Allowance allowance(request, build);
  if (request.limited && (ranOutOfMemory(child) || ranOutOfTime(child)))
    return fmt::format(
        "{}, the limit for a source of this size (or than ulimit allows); "
        "'kloupe build --no-limits' lifts it",
        ranOutOfTime(child)
            ? fmt::format("timed out: the compiler needs more than {} seconds", allowance.seconds)
            : fmt::format("the compiler needs more than {} MiB of memory", allowance.mebibytes));
  const std::vector<std::string_view> lines = splitLines(trim(child.errors));
  return fmt::format("LLVM crashed: the compiler {}{}{}", child.status.describe(),
                     lines.empty() ? "" : ": ", lines.empty() ? "" : lines.front());
}

/// A full disk is no fault of the source. LLD and ptxas tell of it only in their messages.
void failIfDiskIsFull(const Build &build) {
  for (const Diagnostic &each : build.diagnostics)
    for (const std::string &sign :
         {std::generic_category().message(ENOSPC), std::generic_category().message(EDQUOT),
          std::generic_category().message(EFBIG), std::string("SIGXFSZ")})
      if (each.severity == Severity::Error && each.location.file.empty() &&
          each.message.find(sign) != std::string::npos)
        fail("{}: {}", build.target.id(), each.message);
}

Build collect(const BuildRequest &request, const Target &target, const ChildResult &child) {
  Build build = child.lastMessage.empty() ? Build() : wire::fromBytes<Build>(child.lastMessage);
  build.target = target;
  failIfDiskIsFull(build);
  if (child.status.ok())
    return build;
  build.code.clear();
  // A fatal error has reported itself.
  if (build.succeeded())
    build.diagnostics.push_back(
        Diagnostic::plain(Severity::Error, whyItEnded(request, build, child)));
  return build;
}

/// Notes on the options that none of `targets` has a use for.
std::vector<Diagnostic> unusedOptions(const Options &options, std::span<const Target> targets) {
  std::vector<Diagnostic> notes;
  const auto check = [&](bool given, std::string_view option, std::string_view reason,
                         std::initializer_list<std::string_view> families) {
    const auto uses = [&](const Target &target) {
      return std::ranges::any_of(families, [&](auto family) { return target.isIn(family); });
    };
    if (given && std::ranges::none_of(targets, uses))
      notes.push_back(Diagnostic::plain(
          Severity::Note, fmt::format("option '{}' has no effect: {}", option, reason)));
  };
  constexpr std::string_view nvidia = "it is for NVIDIA targets";
  constexpr std::string_view sections = "only AMD code objects have a place for it";
  check(options.maxRegisters.has_value(), "-cl-nv-maxrregcount", nvidia, {"nvidia"});
  check(options.ptxasLevel.has_value(), "-cl-nv-opt-level", nvidia, {"nvidia"});
  check(options.ptxasVerbose, "-cl-nv-verbose", nvidia, {"nvidia"});
  check(options.embedSource, "-fbin-source", sections, {"amdgcn"});
  check(options.embedLlvmIr, "-fbin-llvmir", sections, {"amdgcn"});
  check(options.wave64.has_value(), "-mwavefrontsize64", "only RDNA has two wave sizes", {"rdna"});
  check(!options.amdFeatures.empty(), "-m...", "it is for AMD targets", {"amdgcn"});
  check(options.debugInfo, "-g", "LLVM writes no debug information for these targets",
        {"amdgcn", "nvidia"});
  check(!options.executable, "-fno-bin-exe", "a build always writes executable code", {});
  return notes;
}

} // namespace

std::vector<Build> buildTargets(const BuildRequest &request, std::span<const Target> targets) {
  backend::initialize();
  std::vector<ChildResult> results =
      runChildTasks(targets.size(), request.jobs, [&](size_t index, const SendToParent &send) {
        buildInChild(request, targets[index], send);
      });
  std::vector<Build> builds;
  for (size_t index = 0; index < targets.size(); ++index)
    builds.push_back(collect(request, targets[index], results[index]));
  return builds;
}

ProgramBuild buildProgram(BuildRequest request, std::span<const Target> targets) {
  ProgramBuild result{buildTargets(request, targets),
                      unusedOptions(request.program.options, targets)};
  if (request.program.sources.size() == 1 || request.separately ||
      !hasCause(result.builds.front().diagnostics, Cause::Redefinition))
    return result;
  request.separately = true;
  if (std::vector<Build> linked = buildTargets(request, targets); linked.front().succeeded()) {
    result.builds = std::move(linked);
    result.notes.push_back(Diagnostic::plain(
        Severity::Note, "as one text the sources define a name twice, so each was compiled by "
                        "itself (--separately)"));
  }
  return result;
}

std::vector<SharedDiagnostic> mergeDiagnostics(std::span<const Build> builds) {
  std::vector<SharedDiagnostic> merged;
  for (const Build &build : builds) {
    for (const Diagnostic &diagnostic : build.diagnostics) {
      // Notes name built-in types and candidates that differ from target to target.
      auto found = std::ranges::find_if(merged, [&](const SharedDiagnostic &each) {
        return each.diagnostic.severity == diagnostic.severity &&
               each.diagnostic.location == diagnostic.location &&
               each.diagnostic.message == diagnostic.message &&
               each.diagnostic.includedFrom == diagnostic.includedFrom;
      });
      if (found == merged.end())
        merged.push_back({diagnostic, {build.target.id()}});
      else if (found->targets.back() != build.target.id())
        found->targets.push_back(build.target.id());
    }
  }
  return merged;
}

} // namespace kloupe::compile
