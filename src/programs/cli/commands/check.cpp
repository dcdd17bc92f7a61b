// kloupe check: an unmodified application, with its launches run in the engine.
// Standard output is the application's, so everything here goes to standard error or to files.
#include "check/checker.h"
#include "cli/application.h"
#include "cli/checking.h"
#include "cli/messages.h"
#include "launch/opencl.h"
#include "serve/signals.h"
#include "support/terminal.h"
#include "support/text.h"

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
  std::string reportPath;

  findings::Suppressions suppressions;
  std::optional<check::Checker> checker;
  std::optional<serve::Session> session;
  std::optional<ExitStatus> ended;
  bool timedOut = false;

  void declare(Arguments &arguments) override {
    options.declare(arguments);
    checking.declare(arguments);
    arguments.option("--report", "FILE", &reportPath, "Also write the results as JSON");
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
    constexpr size_t mostFrames = 6;
    std::string text =
        fmt::format("{} failed with {}", failure.function, launch::errorName(failure.code));
    for (size_t depth = 0; depth < std::min(failure.stack.size(), mostFrames); ++depth)
      text += "\n    from " + failure.stack[depth];
    warned(text);
  }

  void stopped(const launch::Launch &launch, const engine::Result &result) override {
    timedOut = result.outcome == engine::Outcome::TimedOut;
    show(findings::asText(result.positions, wantsColour(STDERR_FILENO)));
    printError(fmt::format("launch {} ({}) {} after {:.1f} s, with {} of {} done", launch.number,
                           launch.kernel, timedOut ? "timed out" : "was interrupted",
                           result.kernelSeconds, result.groupsDone,
                           counted(result.groups, "work-group")));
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
    const check::Tally &tally = checker->tally();
    findings::writeJson(json, tally.findings);
    json.field("suppressed", tally.suppressed);
    json.object("launches", [&] {
      json.field("checked", tally.checked);
      json.field("skipped", tally.skipped);
      json.field("unselected", unselected());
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
    json.array("failed_calls", [&] {
      for (const check::Failure &failure : tally.failures)
        json.object([&] {
          json.field("function", failure.function);
          json.field("error", launch::errorName(failure.code));
          json.field("count", failure.count);
          json.list("host_stack", failure.stack);
        });
    });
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
    if (ended || canRewrite(checking.sarif))
      checking.writeSarif(checker->tally().findings);
  }

  void summarize() const {
    const check::Tally &tally = checker->tally();
    for (const check::Skip &skip : tally.skips)
      messages().warn("{} of {} ran on the driver, unchecked: {}", counted(skip.count, "launch"),
                      skip.kernel, skip.reason);
    for (const std::string &place : suppressions.unused())
      messages().note("{}: this rule matched nothing", place);
    uint64_t failedCalls = 0;
    for (const check::Failure &failure : tally.failures)
      failedCalls += failure.count;
    std::string text =
        tally.findings.empty() ? "no findings" : counted(tally.findings.size(), "finding");
    if (tally.suppressed != 0)
      text += fmt::format(" ({} suppressed)", tally.suppressed);
    text +=
        fmt::format("; {} checked, {} skipped", counted(tally.checked, "launch"), tally.skipped);
    if (unselected() != 0)
      text += fmt::format(", {} not selected", unselected());
    if (failedCalls != 0)
      text += "; " + counted(failedCalls, "failed OpenCL call");
    messages().note("{}", text);
  }

  int run() override {
    const serve::Application application = options.application();
    serve::Filter filter = options.filter();
    suppressions = checking.suppressions();
    checker.emplace(checking.runOptions(), filter, static_cast<check::CheckListener &>(*this));
    writeReports(); // A path that cannot be written is better known now.
    session.emplace(application, *checker, messages());
    const serve::SignalRelay relay(session->processId(), &checker->cancelFlag());
    ended = session->run();

    const check::Tally &tally = checker->tally();
    const int signal = serve::SignalRelay::received();
    writeReports();
    options.reportEnd(*session, timedOut || signal != 0 ? ExitStatus{} : *ended, filter,
                      tally.checked + tally.skipped + tally.failures.size());
    summarize();
    if (!tally.findings.empty() || timedOut)
      return status::found;
    return signal != 0 && ended->signal != 0 ? 128 + signal : ended->code;
  }
};

const Registration<Check>
    registration("check", Group::Run, "Run an OpenCL application and find the bugs in its kernels",
                 "kloupe check --kernel blur --report findings.json -- ./app input.png");

} // namespace
} // namespace kloupe::cli
