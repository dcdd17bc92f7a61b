// Runs each target's pipeline in a child process. The child sends its Build after every stage, so
// the warnings and temporary files of the earlier stages outlive a crash in a later one.
#include "compile/build.h"

#include "compile/backend/machine.h"
#include "compile/backend/pipeline.h"
#include "compile/source_limits.h"
#include "support/child_tasks.h"
#include "support/error.h"
#include "support/resource_limits.h"
#include "support/text.h"
#include "support/wire.h"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>

namespace kloupe::compile {

static auto fields(Location &it) { return std::tie(it.file, it.line, it.column); }
static auto fields(Note &it) { return std::tie(it.location, it.message); }
static auto fields(Diagnostic &it) {
  return std::tie(it.severity, it.location, it.message, it.flag, it.includedFrom, it.notes,
                  it.text);
}
/// Without its target, which the parent knows.
static auto fields(Build &it) {
  return std::tie(it.diagnostics, it.kernels, it.code, it.binary, it.preprocessed, it.llvmIr,
                  it.sourceBytes);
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
  else
    liftSourceLimits();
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
        "the compiler needs more than {}, the limit for a source of this size (or than "
        "ulimit allows); "
        "'kloupe build --no-limits' lifts it",
        ranOutOfTime(child) ? fmt::format("{} seconds", allowance.seconds)
                            : fmt::format("{} MiB of memory", allowance.mebibytes));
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

Build collect(const BuildRequest &request, const Target &target, ChildResult child) {
  Build build = child.lastMessage.empty() ? Build{} : wire::fromBytes<Build>(child.lastMessage);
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

} // namespace

std::vector<Build> buildTargets(const BuildRequest &request, std::span<const Target> targets) {
  backend::initialize();
  std::vector<ChildResult> results =
      runChildTasks(targets.size(), request.jobs, [&](size_t index, const SendToParent &send) {
        buildInChild(request, targets[index], send);
      });
  std::vector<Build> builds;
  for (size_t index = 0; index < targets.size(); ++index)
    builds.push_back(collect(request, targets[index], std::move(results[index])));
  return builds;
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
