// kloupe run: one launch in the engine.
#include "cli/checking.h"
#include "cli/device_run.h"
#include "cli/messages.h"
#include "cli/profiling.h"
#include "launch/launch_file.h"
#include "support/terminal.h"
#include "support/text.h"

#include <chrono>
#include <csignal>
#include <cstdio>

#include <unistd.h>

namespace kloupe::cli {
namespace {

using engine::Outcome;

/// As a shell reports a program that Ctrl-C ended.
constexpr int interruptedStatus = 128 + SIGINT;
std::atomic<bool> stopWanted;

/// The first Ctrl-C stops the launch, so that we can say where it was. A second one ends kloupe.
void catchInterrupt() {
  struct sigaction action{};
  action.sa_handler = [](int) { stopWanted = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
}

/// One line on the terminal, from the first second on.
class ProgressLine {
public:
  ~ProgressLine() { clear(); }

  void show(uint64_t done, uint64_t groups) {
    const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
    if (seconds < 1)
      return;
    std::fputs(fmt::format("\r\x1b[K{} of {} ({}%), {:.0f} s", done, counted(groups, "work-group"),
                           done * 100 / groups, seconds)
                   .c_str(),
               stderr);
    visible = true;
  }
  void clear() {
    if (visible.exchange(false))
      std::fputs("\r\x1b[K", stderr);
  }

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Clock::now();
  std::atomic<bool> visible = false;
};

/// What the kernel prints, on standard output. The launch stops once that cannot be written.
class KernelOutput {
public:
  void write(std::string_view text) {
    if (failure)
      return;
    try {
      output.write(onTerminal ? printableLines(text) : std::string(text));
      if (onTerminal)
        output.flush();
    } catch (const Error &) {
      failure = std::current_exception();
      stopWanted = true;
    }
  }
  void finish() {
    if (failure)
      std::rethrow_exception(failure);
    output.commit();
  }

private:
  Output output;
  bool onTerminal = isTerminal(STDOUT_FILENO);
  std::exception_ptr failure;
};

class Run final : public Command {
  std::string path;
  std::string outFolder;
  std::string outputPath;
  bool json = false;
  Checking checking;
  Coverage coverage;
  DeviceRun onDevice;

  void declare(Arguments &arguments) override {
    arguments.positional("LAUNCH", &path, "A launch file, or the folder of a capture");
    checking.declare(arguments);
    coverage.declare(arguments);
    arguments.option("--out", "DIR", &outFolder, "Write each buffer to DIR/argN.bin afterwards");
    onDevice.declare(arguments);
    arguments.json(&json);
    arguments.output(&outputPath);
  }

  engine::Result execute(launch::Launch &launch, engine::RunOptions options) const {
    ProgressLine progress;
    if (isTerminal(STDERR_FILENO))
      options.progress = [&](uint64_t done, uint64_t groups) { progress.show(done, groups); };
    KernelOutput printed;
    if (!json && checking.sarif != "-")
      options.print = [&](std::string_view text) {
        progress.clear();
        printed.write(text);
      };
    options.cancel = &stopWanted;
    engine::Result result;
    try {
      engine::checkSize(launch);
      engine::Program program(launch.program);
      catchInterrupt();
      result = program.run(launch, options);
    } catch (const engine::BuildFailure &) {
      throw;
    } catch (const Error &error) {
      fail("{}: {}", path, error.what());
    }
    printed.finish();
    return result;
  }

  void writeJson(Output &output, const engine::Result &result, size_t suppressed) const {
    render::Json::document(output, [&](render::Json &document) {
      findings::writeJson(document, result.findings);
      document.field("suppressed", suppressed);
      document.object("launches", [&] {
        document.field("checked", 1);
        document.field("skipped", 0);
      });
      document.field("outcome", result.outcome == Outcome::Finished   ? "finished"
                                : result.outcome == Outcome::TimedOut ? "timeout"
                                                                      : "interrupted");
      findings::writeJson(document, result.positions);
      document.field("printed", result.printed);
      document.list("local_size", result.localSize);
      document.field("compile_seconds", result.compileSeconds);
      document.field("row_lanes", result.rowLanes);
      document.field("kernel_seconds", result.kernelSeconds);
    });
  }

  void writeText(Output &output, const engine::Result &result) const {
    for (const findings::Finding &finding : result.findings)
      output.write(findings::asText(finding, output.colour()) + "\n");
    output.write(findings::asText(result.positions, output.colour()));
  }

  void summarize(const launch::Launch &launch, const engine::Result &result,
                 size_t suppressed) const {
    if (result.outcome != Outcome::Finished)
      printError(fmt::format("{} after {:.1f} s, with {} of {} done",
                             result.outcome == Outcome::TimedOut ? "timed out" : "interrupted",
                             result.kernelSeconds, result.groupsDone,
                             counted(result.groups, "work-group")));
    else if (!json)
      messages().note("{}: {}{} in {}", launch.kernel,
                      result.findings.empty() ? "no findings"
                                              : counted(result.findings.size(), "finding"),
                      suppressed == 0 ? "" : fmt::format(" ({} suppressed)", suppressed),
                      counted(launch.global[0] * launch.global[1] * launch.global[2], "work-item"));
  }

  int run() override {
    if (coverage.isWanted() && onDevice.wanted())
      fail("--lcov needs the engine, so it does not go with --device");
    return coverage.around([&] { return runLaunch(); });
  }

  int runLaunch() {
    if (onDevice.wanted())
      return onDevice.run(path, checking, outFolder, json, outputPath);
    const engine::RunOptions options = checking.runOptionsForFile(path);
    findings::Suppressions suppressions = checking.suppressions();
    launch::Launch launch = launch::readLaunchFile(path);
    Output output(outputPath);
    engine::Result result;
    try {
      result = execute(launch, options);
    } catch (const engine::BuildFailure &failure) {
      std::fputs((printableLines(trim(failure.what())) + "\n").c_str(), stderr);
      printError(fmt::format("{}: the program does not build", path));
      return status::found;
    }

    const size_t suppressed = std::erase_if(result.findings, [&](const findings::Finding &finding) {
      return suppressions.suppresses(finding);
    });
    if (json)
      writeJson(output, result, suppressed);
    else if (checking.sarif != "-")
      writeText(output, result);
    output.commit();
    checking.writeFiles(path, launch, result, suppressions);
    if (!outFolder.empty() && result.outcome == Outcome::Finished)
      launch::writeArgumentFiles(launch, outFolder);

    for (const std::string &warning : result.warnings)
      messages().warn("{}", warning);
    for (const std::string &place : suppressions.unused())
      messages().note("{}: this rule matched nothing", place);
    summarize(launch, result, suppressed);
    if (result.outcome == Outcome::Cancelled)
      return interruptedStatus;
    return result.findings.empty() && result.outcome == Outcome::Finished ? status::ok
                                                                          : status::found;
  }
};

const Registration<Run> registration("run", Group::Run, "Run a kernel on the CPU and find its bugs",
                                     "kloupe run blur.json --checks memory,races");

} // namespace
} // namespace kloupe::cli
