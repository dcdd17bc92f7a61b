// kloupe check: an unmodified application, with its launches run in the engine.
// Standard output is the application's, so everything here goes to standard error or to files.
#include "check/checker.h"
#include "cli/application.h"
#include "cli/check_summary.h"
#include "cli/checking.h"
#include "cli/cuda_options.h"
#include "cli/messages.h"
#include "cli/profiling.h"
#include "driver/compare.h"
#include "formats/demangle.h"
#include "serve/signals.h"
#include "support/terminal.h"
#include "support/text.h"

#include <algorithm>
#include <cstdio>

#include <sys/stat.h>
#include <unistd.h>

namespace kloupe::cli {
namespace {

void show(const std::string &text) { std::fwrite(text.data(), 1, text.size(), stderr); }

/// A stream, such as a pipe, can take only one report.
bool canRewrite(const std::string &path) {
  struct stat status{};
  return path != "-" && !path.starts_with("/dev/") &&
         (::stat(path.c_str(), &status) != 0 || S_ISREG(status.st_mode));
}

class Check final : public Command, check::CheckListener {
  ApplicationOptions options;
  Checking checking;
  CudaOptions cuda;
  Coverage coverage;
  std::string reportPath;
  bool strict = false;
  bool compare = false;
  bool leaks = false;
  std::optional<uint64_t> ulps;

  findings::Suppressions suppressions;
  std::optional<check::Checker> checker;
  std::optional<serve::Session> session;
  std::optional<ExitStatus> ended;
  bool timedOut = false;
  findings::SarifRun stop; ///< Of a launch that did not finish.

  void declare(Arguments &arguments) override {
    options.declare(arguments);
    checking.declare(arguments);
    cuda.declare(arguments);
    coverage.declare(arguments);
    arguments.option("--report", "FILE", &reportPath, "Also write the results as JSON");
    arguments.flag("--strict", &strict, "Fail if any selected launch goes unchecked");
    arguments.flag("--compare", &compare,
                   "Also run each launch on the driver, and compare outputs");
    arguments.option("--ulps", "N", &ulps, "With --compare: how far floats may differ (64)");
    arguments.flag("--leaks", &leaks, "Also report objects that are never released");
  }

  bool suppresses(const findings::Finding &finding) override {
    return suppressions.suppresses(finding);
  }
  void warned(const std::string &text) override { messages().warn("{}", text); }

  void found(const findings::Finding &finding) override {
    writeReports();
    show(findings::asText(finding, wantsColour(STDERR_FILENO)) + "\n");
  }

  void failed(const check::Failure &failure) override {
    // One place can fail for hundreds of kernels.
    constexpr long mostOfOnePlace = 3;
    const auto sofar = std::ranges::count_if(checker->tally().failures, [&](const auto &other) {
      return other.call.code == failure.call.code && other.stack == failure.stack;
    });
    if (sofar <= mostOfOnePlace)
      warned(describeFailure(failure));
    else if (sofar == mostOfOnePlace + 1)
      messages().note("further failures of this {} are only counted; --report lists them",
                      failure.call.function);
  }

  void stopped(const launch::Launch &launch, const engine::Result &result) override {
    timedOut = result.outcome == engine::Outcome::TimedOut;
    show(findings::asText(result.positions, wantsColour(STDERR_FILENO)));
    stop.positions = result.positions;
    stop.failure =
        fmt::format("launch {} ({}) {} after {:.1f} s, with {} of {} done", launch.number,
                    launch.kernel, timedOut ? "timed out" : "was interrupted", result.kernelSeconds,
                    result.groupsDone, counted(result.groups, "work-group"));
    printError(stop.failure);
    // Otherwise its process has died, and the application's other processes may go on.
    if (timedOut || serve::SignalRelay::received() != 0)
      session->kill();
  }

  void explainedBuild(const std::string &log) override {
    if (log.empty())
      return warned("the driver's build failed with an empty log, and our compiler finds nothing "
                    "wrong with the program");
    warned("the driver's build failed with an empty log; our compiler says:");
    show(printableLines(trim(log)) + "\n");
  }

  uint64_t unselected() const {
    const check::Tally &tally = checker->tally();
    return session && !options.filter().selectsAll()
               ? session->launchCount() - tally.checked - tally.skipped
               : 0;
  }

  void writeJson(render::Json &json) const {
    writeTally(json, checker->tally(), unselected(), compare);
    cuda.writeJson(json);
    json.field("complete", ended.has_value());
    if (ended)
      json.field("application_status", ended->code);
  }

  /// Also at each new finding, so that the findings outlive kloupe if it is killed.
  void writeReports() const {
    if (!reportPath.empty() && (ended || canRewrite(reportPath))) {
      Output output(reportPath);
      render::Json::document(output, [&](render::Json &json) { writeJson(json); });
      output.commit();
    }
    if (!ended && !canRewrite(checking.sarif))
      return;
    findings::SarifRun run = stop;
    run.folders.assign(checker->tally().folders.begin(), checker->tally().folders.end());
    if (run.failure.empty())
      run.failure = ended ? whyNoPass() : "the application has not ended";
    checking.writeSarif(checker->tally().findings, run);
  }

  /// Why the run shows nothing, even if it has no findings. Empty if it does.
  std::string whyNoPass() const {
    const check::Tally &tally = checker->tally();
    if (cuda.hasRefused())
      return "some of the application's CUDA code could not run";
    if (tally.checked == 0 && (tally.skipped != 0 || strict))
      return "no launch was checked";
    if (strict && (tally.skipped != 0 || tally.hasUnseen))
      return "not every launch was checked, as --strict demands";
    return {};
  }

  void summarize() const {
    for (const std::string &text : describeSkips(checker->tally()))
      messages().warn("{}", text);
    for (const std::string &place : suppressions.unused())
      messages().note("{}: this rule matched nothing", place);
    std::vector<std::string> idle;
    for (const auto &[kernel, wasLaunched] : checker->tally().built)
      if (!wasLaunched)
        idle.push_back(formats::demangle(kernel));
    if (!idle.empty())
      messages().note("{} {} built and never launched: {}", counted(idle.size(), "kernel"),
                      idle.size() == 1 ? "was" : "were", join(idle, ", "));
    cuda.summarize();
    if (const std::string cause = whyNoPass(); !cause.empty())
      printError(cause);
    messages().note("{}", describeCounts(checker->tally(), unselected(), compare));
  }

  check::CheckOptions checkOptions() const {
    if (ulps && !compare)
      fail("--ulps needs --compare");
    return {checking.runOptions(), checking.subGroupSize.has_value(), leaks,
            compare ? std::optional(ulps.value_or(driver::defaultUlps)) : std::nullopt,
            coverage.isWanted()};
  }

  int run() override {
    return coverage.around([&] { return runApplication(); });
  }

  int runApplication() {
    serve::Application application = options.application();
    serve::Filter filter = options.filter();
    suppressions = checking.suppressions();
    checker.emplace(checkOptions(), filter, static_cast<check::CheckListener &>(*this));
    cuda.attach(application, *checker, checkOptions());
    writeReports(); // A path that cannot be written is better known now.
    session.emplace(application, *checker, messages());
    const serve::SignalRelay relay(session->processId(), &checker->cancelFlag());
    const ExitStatus outcome = session->run();
    if (outcome.signal == 0)
      checker->reportLeaks();
    ended = outcome;

    const check::Tally &tally = checker->tally();
    const int signal = serve::SignalRelay::received();
    writeReports();
    checking.writeBaseline(suppressions);
    options.reportEnd(*session, timedOut || signal != 0 ? ExitStatus{} : *ended, filter,
                      tally.checked + tally.skipped + tally.failures.size() +
                          tally.findings.size() + (cuda.hasRefused() ? 1 : 0));
    summarize();
    if (!tally.findings.empty() || timedOut)
      return status::found;
    if (signal != 0 && ended->signal != 0)
      return 128 + signal;
    return whyNoPass().empty() ? ended->code : status::unusable;
  }
};

const Registration<Check>
    registration("check", Group::Run, "Run an OpenCL or CUDA application and find its bugs",
                 "kloupe check --kernel blur --report findings.json -- ./app input.png");

} // namespace
} // namespace kloupe::cli
