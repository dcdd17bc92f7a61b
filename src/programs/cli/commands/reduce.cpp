// kloupe reduce: the smallest launch that keeps a finding, and a C program that runs it.
#include "reduce/reduce.h"

#include "cli/checking.h"
#include "cli/messages.h"
#include "launch/launch_file.h"
#include "support/files.h"
#include "support/terminal.h"
#include "support/text.h"

namespace kloupe::cli {
namespace {

/// What of the user's data an argument still holds, or nothing.
std::string dataIn(const launch::Argument &argument, const launch::Launch &launch) {
  if (std::optional<launch::Window> window = launch::windowOf(argument)) {
    uint64_t bytes = reduce::countBytes(launch.memory[window->memory].written.slice(window->range));
    return bytes == 0 ? "" : fmt::format("{} that the kernel reads", counted(bytes, "byte"));
  }
  const auto *value = std::get_if<launch::ValueArgument>(&argument);
  if (!value)
    return "";
  if (!value->element)
    return fmt::format("a value of {}", counted(value->bytes.size(), "byte"));
  std::vector<std::string> numbers;
  for (size_t at = 0; at < value->bytes.size(); at += launch::sizeOf(*value->element))
    numbers.push_back(launch::formatNumber(*value->element, &value->bytes[at]));
  return "the value " + join(numbers, ", ");
}

std::vector<std::string> remainingData(const reduce::Reproducer &reproducer) {
  const launch::Launch &launch = reproducer.launch;
  std::vector<std::string> remains{"the kernel's logic, with its numbers and constant tables"};
  if (reproducer.readableStrings != 0)
    remains.push_back("the text of " + counted(reproducer.readableStrings, "string"));
  remains.emplace_back("the sizes of the launch and of its buffers");
  for (size_t index = 0; index < launch.arguments.size(); ++index)
    if (std::string data = dataIn(launch.arguments[index], launch); !data.empty())
      remains.push_back(fmt::format("argument {}: {}", index, data));
  for (const launch::Memory &memory : launch.memory)
    if (uint64_t bytes = reduce::countBytes(memory.written); bytes != 0 && memory.svmAddress != 0)
      remains.push_back(fmt::format("{} of shared virtual memory", counted(bytes, "byte")));
  if (launch.program->device)
    remains.emplace_back("the name, driver and extensions of the device");
  return remains;
}

class Reduce final : public Command {
  std::string path;
  std::string folder;
  std::optional<uint64_t> finding;
  bool rename = false;
  bool keepResults = false;
  bool json = false;
  Checking checking;

  void declare(Arguments &arguments) override {
    arguments.positional("LAUNCH", &path, "A launch file, or the folder of a capture");
    arguments.option("-o,--output", "DIR", &folder, "A new or empty folder for the reproducer")
        .required();
    arguments.flag("--rename", &rename, "Also drop comments, paths, strings and your identifiers");
    arguments.option("--finding", "N", &finding, "Keep the Nth finding, not the first");
    arguments.flag("--keep-results", &keepResults,
                   "Keep what the kernel writes, not a finding: for a bug in a driver");
    checking.declareRuns(arguments);
    arguments.json(&json);
  }

  int run() override {
    reduce::checkFolder(folder);
    if (finding && keepResults)
      messages().warn("--finding has no effect with --keep-results");
    findings::Suppressions suppressions = checking.suppressions();
    const reduce::Options options{
        .run = checking.runOptionsForFile(path),
        .finding = finding.value_or(1),
        .suppresses =
            [&](const findings::Finding &found) { return suppressions.suppresses(found); },
        .keepResults = keepResults,
        .rename = rename,
        .diagnostics = messages()};
    launch::Launch launch = launch::readLaunchFile(path);
    reduce::Reproducer reproducer =
        withContext(path, [&] { return reduce::reduce(std::move(launch), options); });
    reduce::writeReproducer(reproducer, folder);

    Output output;
    json ? writeJson(output, reproducer) : writeText(output, reproducer);
    output.commit();
    return status::ok;
  }

  void writeText(Output &output, const reduce::Reproducer &reproducer) const {
    const bool isPtx = reproducer.launch.program->units.empty();
    const reduce::Size &before = reproducer.before;
    const reduce::Size &after = reproducer.after;
    output.print("source       {} in {} -> {} in {}\n", counted(before.sourceLines, "line"),
                 counted(before.sourceFiles, "file"), after.sourceLines,
                 isPtx ? "kernel.ptx" : "kernel.cl");
    output.print("work-groups  {} -> {}\n", before.groups, after.groups);
    output.print("input bytes  {} -> {}\n\n", before.inputBytes, after.inputBytes);
    if (reproducer.finding)
      output.print("The finding is still there:\n{}\n",
                   findings::asText(*reproducer.finding, output.colour()));
    else
      output.write("The kernel still writes the same results.\n\n");
    if (rename)
      output.print("Comments, paths and identifiers are gone. What remains of your data:\n  {}\n\n",
                   join(remainingData(reproducer), "\n  "));
    output.print("To run it:   kloupe run {}/launch.json\n", printable(folder));
    if (isPtx)
      output.print("On a driver: kloupe run {}/launch.json --device 0\n", printable(folder));
    else
      output.print("On a driver: cc {}/reproduce.c -lOpenCL -o reproduce && ./reproduce\n",
                   printable(folder));
  }

  static void writeJson(Output &output, const reduce::Reproducer &reproducer) {
    render::Json::document(output, [&](render::Json &json) {
      for (const auto &[name, size] :
           {std::pair("before", reproducer.before), {"after", reproducer.after}})
        json.object(name, [&] {
          json.field("source_files", size.sourceFiles);
          json.field("source_lines", size.sourceLines);
          json.field("work_groups", size.groups);
          json.field("input_bytes", size.inputBytes);
        });
      const std::optional<findings::Finding> &kept = reproducer.finding;
      findings::writeJson(json, kept ? std::span(&*kept, 1) : std::span<const findings::Finding>());
      json.list("remains", remainingData(reproducer));
    });
  }
};

const Registration<Reduce> registration("reduce", Group::Run,
                                        "Shrink a launch to a minimal reproducer of its finding",
                                        "kloupe reduce launch.json --rename -o reproducer");

} // namespace
} // namespace kloupe::cli
