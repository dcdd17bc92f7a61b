#include "cli/check_summary.h"

#include "findings/findings.h"
#include "launch/opencl.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::cli {
namespace {

constexpr size_t mostFrames = 6;
constexpr size_t mostLogLines = 30;
constexpr size_t mostNames = 3;

std::string someOf(std::vector<std::string> names) {
  if (names.size() <= mostNames + 1)
    return join(names, ", ");
  return fmt::format("{} and {} more", join(std::span(names).first(mostNames), ", "),
                     names.size() - mostNames);
}

std::string cureForBinaries(const std::set<std::string> &files) {
  if (files.empty())
    return "if the application caches its kernels, clear that cache once";
  std::set<std::string> folders;
  for (const std::string &file : files)
    folders.insert(file.substr(0, file.rfind('/')));
  return fmt::format("if it is a cache, remove {} once; kloupe then keeps the source",
                     files.size() == 1
                         ? *files.begin()
                         : "the binaries in " + someOf({folders.begin(), folders.end()}));
}

} // namespace

std::string describeFailure(const check::Failure &failure) {
  const serve::FailedCall &call = failure.call;
  std::string text = fmt::format("{} failed with {}", call.function, launch::errorName(call.code));
  if (!call.kernel.empty())
    text += call.argument
                ? fmt::format(" for argument {} of kernel {}", *call.argument, call.kernel)
                : " for kernel " + call.kernel;
  const auto frames = std::span(failure.stack).subspan(failure.usersDepth);
  for (const std::string &frame : frames.first(std::min(frames.size(), mostFrames)))
    text += "\n    from " + frame;
  const std::vector<std::string_view> log = splitLines(call.log);
  for (const std::string_view line : std::span(log).first(std::min(log.size(), mostLogLines)))
    text += fmt::format("\n  | {}", line);
  if (log.size() > mostLogLines)
    text += fmt::format("\n  | and {}, which --report has",
                        counted(log.size() - mostLogLines, "more line"));
  return text;
}

std::vector<std::string> describeSkips(const check::Tally &tally) {
  std::vector<std::string> texts;
  std::set<std::string> told;
  for (const check::Skip &first : tally.skips) {
    if (!told.insert(first.reason).second)
      continue;
    uint64_t launches = 0;
    std::vector<std::string> kernels;
    for (const check::Skip &skip : tally.skips)
      if (skip.reason == first.reason) {
        launches += skip.count;
        kernels.push_back(skip.kernel);
      }
    texts.push_back(fmt::format("{} of {} ran on the driver, unchecked: {}",
                                counted(launches, "launch"), someOf(kernels), first.reason));
    if (first.reason == check::noSource)
      texts.back() += "\n    " + cureForBinaries(tally.cachedBinaries);
  }
  return texts;
}

std::string describeCounts(const check::Tally &tally, uint64_t unselected, bool compares) {
  std::string text =
      tally.findings.empty() ? "no findings" : counted(tally.findings.size(), "finding");
  if (tally.suppressed != 0)
    text += fmt::format(" ({} suppressed)", tally.suppressed);
  text += fmt::format("; {} checked, {} skipped", counted(tally.checked, "launch"), tally.skipped);
  if (unselected != 0)
    text += fmt::format(", {} not selected", unselected);
  if (compares)
    text += fmt::format("; {} compared with the driver", tally.compared);
  uint64_t failedCalls = 0;
  for (const check::Failure &failure : tally.failures)
    failedCalls += failure.count;
  if (failedCalls != 0)
    text += "; " + counted(failedCalls, "failed OpenCL call");
  return text;
}

void writeTally(render::Json &json, const check::Tally &tally, uint64_t unselected, bool compares) {
  findings::writeJson(json, tally.findings);
  json.field("suppressed", tally.suppressed);
  json.object("launches", [&] {
    json.field("checked", tally.checked);
    json.field("skipped", tally.skipped);
    json.field("unselected", unselected);
    if (compares)
      json.field("compared", tally.compared);
  });
  json.array("skips", [&] {
    for (const check::Skip &skip : tally.skips)
      json.object([&] {
        json.field("kernel", skip.kernel);
        json.field("reason", skip.reason);
        json.field("launch", skip.firstLaunch);
        json.field("count", skip.count);
      });
  });
  json.list("cached_binaries", tally.cachedBinaries);
  json.array("failed_calls", [&] {
    for (const check::Failure &failure : tally.failures)
      json.object([&] {
        json.field("function", failure.call.function);
        json.field("error", launch::errorName(failure.call.code));
        json.field("count", failure.count);
        if (!failure.call.kernel.empty())
          json.field("kernel", failure.call.kernel);
        json.field("argument", failure.call.argument);
        if (!failure.call.log.empty())
          json.field("log", failure.call.log);
        json.list("host_stack", failure.stack);
      });
  });
}

} // namespace kloupe::cli
