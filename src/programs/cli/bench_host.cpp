#include "cli/bench_host.h"

#include "cli/compiling/host_function.h"
#include "cli/messages.h"
#include "hostcode/tune/tune.h"
#include "render/json.h"
#include "support/terminal.h"
#include "support/text.h"

namespace kloupe::cli {
namespace {

constexpr uint64_t defaultUlps = 64;

bool succeeded(const hostcode::TrialResult &result) {
  return result.called && result.difference.empty();
}

void writeJson(Output &output, const hostcode::TrialResult &result) {
  render::Json::document(output, [&](render::Json &json) {
    json.list("functions", result.functions);
    json.field("called", result.called);
    json.field("outputs_agree", succeeded(result));
    if (!result.difference.empty())
      json.field("difference", result.difference);
    if (!succeeded(result))
      return;
    const driver::Timing &timing = result.timing;
    json.field("rounds", timing.rounds);
    json.field("baseline_seconds", timing.baseline);
    json.field("variant_seconds", timing.variant);
    json.field("ratio", timing.ratio);
    json.list("interval", std::array{timing.low, timing.high});
    json.field("confidence", driver::confidencePercent / 100.0);
    json.field("verdict", timing.verdictName());
  });
}

void writeText(Output &output, const hostcode::Trial &trial, const hostcode::TrialResult &result) {
  std::string functions = printable(join(result.functions, ", "));
  if (!result.called)
    return output.print("the program never calls {}, so there is nothing to time\n", functions);
  output.print("the program calls {} from {}\n", functions, printable(trial.assembly));
  if (!result.difference.empty())
    return output.print("the outputs differ: {}\n", printable(result.difference));
  output.print("the outputs agree{}\n",
               result.identical ? "" : fmt::format(" within {} ulps", trial.ulps));
  output.write(printableLines(result.timing.describe(trial.source, trial.assembly)));
}

} // namespace

int benchHostProgram(const BenchArguments &arguments) {
  if (arguments.device)
    fail("--device is for a launch file, and {} is a program", arguments.path);
  hostcode::Trial trial{.source = arguments.path,
                        .assembly = arguments.against,
                        .options = hostOptionWords("--options", arguments.options),
                        .arguments = arguments.application,
                        .ulps = arguments.ulps.value_or(defaultUlps),
                        .budget = arguments.budget()};
  try {
    hostcode::TrialResult result = hostcode::runTrial(trial);
    Output output(arguments.output);
    if (arguments.json)
      writeJson(output, result);
    else
      writeText(output, trial, result);
    output.commit();
    return succeeded(result) ? status::ok : status::found;
  } catch (const hostcode::CompileError &error) {
    printError(error.what());
    return status::found;
  }
}

} // namespace kloupe::cli
