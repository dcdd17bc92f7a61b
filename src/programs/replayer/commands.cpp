// The replayer's commands that use a device: devices, run and bench.
#include "cli/bench_arguments.h"
#include "cli/messages.h"
#include "driver/build.h"
#include "driver/compare.h"
#include "driver/device.h"
#include "driver/target.h"
#include "driver/variant.h"
#include "launch/launch_file.h"
#include "support/files.h"
#include "support/terminal.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <future>

#include <unistd.h>

namespace kloupe::cli {
namespace {

using Json = nlohmann::ordered_json;
using driver::Difference;

void printJson(const std::string &path, const Json &fields) {
  Json document{{"schema", 1}};
  document.update(fields);
  writeFile(path, document.dump(2, ' ', true, Json::error_handler_t::replace) + "\n");
}

void printText(const std::string &path, const std::string &text) {
  writeFile(path, printableLines(text));
}

Json asJson(const std::vector<Difference> &differences) {
  Json list = Json::array();
  for (const Difference &difference : differences)
    list.push_back(
        {{"argument", difference.argument ? Json(*difference.argument) : Json()},
         {"address", difference.argument ? Json() : Json(fmt::format("{:#x}", difference.address))},
         {"type", nameOf(difference.element)},
         {"elements", difference.elements},
         {"count", difference.count},
         {"mismatches", difference.mismatches},
         {"first", difference.first},
         {"expected", difference.expected},
         {"actual", difference.actual},
         {"max_ulps", difference.mostUlps ? Json(*difference.mostUlps) : Json()}});
  return list;
}

std::string asText(const std::vector<Difference> &differences, const std::string &expected,
                   const std::string &actual) {
  std::string text;
  for (const Difference &difference : differences)
    text += difference.describe(expected, actual) + "\n";
  return text;
}

/// While it exists, what kernels print goes to standard error, and so stays out of a result.
class KernelOutputAside {
public:
  KernelOutputAside() { ::dup2(STDERR_FILENO, STDOUT_FILENO); }
  ~KernelOutputAside() {
    std::fflush(stdout);
    ::dup2(saved, STDOUT_FILENO);
    ::close(saved);
  }
  KernelOutputAside(const KernelOutputAside &) = delete;
  KernelOutputAside &operator=(const KernelOutputAside &) = delete;

private:
  int saved = ::dup(STDOUT_FILENO);
};

/// A source that does not compile is something found, not wrong usage.
class DeviceCommand : public Command {
  virtual int runOnDevice() = 0;

  int run() final {
    try {
      return runOnDevice();
    } catch (const driver::BuildFailure &failure) {
      printError(failure.what());
      return status::found;
    }
  }
};

class Devices final : public Command {
  bool json = false;
  std::string output;

  void declare(Arguments &arguments) override {
    arguments.json(&json);
    arguments.output(&output);
  }

  int run() override {
    Json list = Json::array();
    std::string text;
    for (const driver::DeviceInfo &device : driver::listDevices()) {
      text += fmt::format("{}  {}\n   {}, {} compute units, {} MiB\n   {}, driver {}\n   {}\n",
                          list.size(), device.name, device.type, device.computeUnits,
                          device.memoryBytes >> 20, device.platform, device.driver, device.version);
      list.push_back({{"index", list.size()},
                      {"name", device.name},
                      {"type", device.type},
                      {"platform", device.platform},
                      {"version", device.version},
                      {"driver", device.driver},
                      {"compute_units", device.computeUnits},
                      {"memory_bytes", device.memoryBytes}});
    }
    if (list.empty())
      messages().note("this machine has no OpenCL device; PoCL provides one on the CPU");
    json ? printJson(output, {{"devices", list}}) : printText(output, text);
    return status::ok;
  }
};

class Run final : public DeviceCommand {
  std::string path;
  std::string out;
  std::string output;
  std::string reference = "capture";
  std::optional<uint64_t> index;
  std::optional<uint64_t> ulps;
  std::optional<double> timeout;
  bool fromBinary = false;
  bool json = false;

  void declare(Arguments &arguments) override {
    arguments.positional("LAUNCH", &path, "A launch file, or the folder of a capture");
    arguments.option("--device", "N", &index, "The device, as 'devices' numbers them (default 0)");
    arguments.option("--ulps", "N", &ulps, "How far floating-point outputs may differ");
    arguments.option("--reference", "NAME", &reference,
                     "What to call the outputs that the launch file holds");
    arguments.flag("--binary", &fromBinary, "Load the captured program binary, not the source");
    arguments.option("--out", "DIR", &out, "Write each buffer to DIR/argN.bin");
    arguments.option("--timeout", "SECONDS", &timeout, "Give up on a launch that takes longer");
    arguments.json(&json);
    arguments.output(&output);
  }

  launch::Launch read() const {
    launch::Launch launch = launch::readLaunchFile(path);
    if (fromBinary && launch.program->binary.empty())
      fail("{}: the launch has no program binary", path);
    if (fromBinary)
      launch.program = std::make_shared<const launch::Program>(
          launch::Program{.device = launch.program->device, .binary = launch.program->binary});
    return launch;
  }

  double runInTime(const driver::Prepared &prepared) const {
    if (timeout.value_or(0) <= 0)
      return prepared.run();
    std::future<double> seconds = std::async(std::launch::async, [&] { return prepared.run(); });
    constexpr double year = 3e7; // The clock overflows on much longer waits.
    if (seconds.wait_for(std::chrono::duration<double>(std::min(*timeout, year))) ==
        std::future_status::ready)
      return seconds.get();
    printError(fmt::format("the launch timed out on the device after {} s", *timeout));
    std::_Exit(status::found); // OpenCL cannot stop a kernel, and releasing it would wait for it.
  }

  int runOnDevice() override {
    const launch::Launch launch = read();
    const driver::Target device = driver::openTarget(*launch.program, index.value_or(0));
    std::optional<KernelOutputAside> aside;
    if (json)
      aside.emplace();
    const driver::Prepared prepared = device.prepare(launch);
    const double seconds = runInTime(prepared);
    const launch::Launch result = prepared.result();
    aside.reset();
    if (!out.empty())
      launch::writeArgumentFiles(result, out);

    // A device should repeat its own results exactly.
    const bool repeats = reference == "capture" && launch.program->device &&
                         launch.program->device->name == device.name;
    const std::vector<Difference> differences =
        driver::compareWithOutputs(result, ulps.value_or(repeats ? 0 : driver::defaultUlps));
    const bool compared = hasOutputs(launch);
    const bool agree = driver::agree(differences);
    if (json) {
      printJson(output, {{"kernel", launch.kernel},
                         {"device", device.name},
                         {"kernel_seconds", seconds},
                         {"compared_with", compared ? Json(reference) : Json()},
                         {"outputs_agree", compared ? Json(agree) : Json()},
                         {"differences", asJson(differences)}});
    } else {
      const std::string verdict = compared ? fmt::format("the outputs {} the {}'s",
                                                         agree ? "match" : "differ from", reference)
                                           : "there are no outputs to compare with";
      printText(output, fmt::format("{} ran on {} in {}\n{}{}\n", launch.kernel, device.name,
                                    driver::formatSeconds(seconds),
                                    asText(differences, reference, "device"), verdict));
    }
    return agree ? status::ok : status::found;
  }
};

class Bench final : public DeviceCommand {
  BenchArguments given;

  void declare(Arguments &arguments) override { given.declare(arguments); }

  void report(const driver::Target &device, const std::vector<Difference> &differences,
              const std::optional<driver::Timing> &timing) const {
    if (!given.json) {
      const std::string rest =
          timing ? "the outputs agree\n" + timing->describe(given.path, given.against)
                 : "the outputs differ, so nothing was timed; --ulps allows for rounding\n";
      return printText(given.output, fmt::format("on {}\n{}{}", device.name,
                                                 asText(differences, "baseline", "variant"), rest));
    }
    Json result{{"device", device.name},
                {"outputs_agree", timing.has_value()},
                {"differences", asJson(differences)}};
    if (timing)
      result.update({{"rounds", timing->rounds},
                     {"baseline_seconds", timing->baseline},
                     {"variant_seconds", timing->variant},
                     {"ratio", timing->ratio},
                     {"interval", {timing->low, timing->high}},
                     {"confidence", driver::confidencePercent / 100.0},
                     {"verdict", timing->verdictName()}});
    printJson(given.output, result);
  }

  int runOnDevice() override {
    const launch::Launch original = launch::readLaunchFile(given.path);
    const launch::Launch baseline = driver::withOptions(original, given.options);
    const launch::Launch variant =
        given.against.starts_with('-')
            ? driver::makeVariant(baseline, given.against)
            : driver::withOptions(driver::makeVariant(original, given.against), given.options);
    const driver::Target device = driver::openTarget(*baseline.program, given.device.value_or(0));
    std::optional<KernelOutputAside> aside(std::in_place);
    const driver::Prepared first = device.prepare(baseline);
    const driver::Prepared second = device.prepare(variant);
    // These first runs also take the drivers' one-time costs.
    first.run();
    second.run();
    const std::vector<Difference> differences = driver::compareLaunches(
        second.result(), first.result(), given.ulps.value_or(driver::defaultUlps));
    std::optional<driver::Timing> timing;
    if (driver::agree(differences))
      timing = driver::timeInterleaved(first.run, second.run, given.budget());
    aside.reset();
    report(device, differences, timing);
    return timing ? status::ok : status::found;
  }
};

const Registration<Devices> devices("devices", Group::Run, "List the OpenCL devices",
                                    "kloupe-replay devices");
const Registration<Run> run("run", Group::Run,
                            "Run a launch on a device, and compare with its captured outputs",
                            "kloupe-replay run captures/0003-blur --device 0");
const Registration<Bench> bench("bench", Group::Run, "Time a launch against a variant",
                                "kloupe-replay bench captures/0003-blur --against edited.ptx");

} // namespace
} // namespace kloupe::cli
