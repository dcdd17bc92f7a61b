// `kloupe build`: compiles a program for each target, or lists the kernels of a binary.
#include "cli/command.h"
#include "cli/compiling/host_function.h"
#include "cli/compiling/sources.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "compile/output/build_files.h"
#include "compile/output/build_log.h"
#include "compile/output/kernel_table.h"
#include "launch/launch_file.h"
#include "support/error.h"
#include "support/text.h"

#include <algorithm>
#include <filesystem>

namespace kloupe::cli {
namespace {

using namespace compile;

constexpr std::string_view defaultTargets = "gfx1100,sm_90";
constexpr std::string_view defaultCudaTarget = "sm_90";

/// How one target, or one module of a binary, came out.
struct TargetResult {
  std::string name;
  bool succeeded = true;
  std::vector<std::string> files;
};

class BuildCommand final : public Command {
  std::vector<std::string> paths;
  std::vector<std::string> archLists;
  CompilerFlags flags;
  std::string folder;
  std::string function;
  std::optional<uint64_t> jobs;
  bool separately = false;
  bool noLimits = false;
  bool wantsJson = false;
  bool wantsCsv = false;

  std::vector<SharedDiagnostic> log;
  std::vector<TargetResult> results;
  std::vector<KernelRow> rows;

  void declare(Arguments &arguments) override {
    arguments.positional(
        "SOURCE", &paths,
        "The sources of one program, a launch file or capture, or a compiled binary");
    arguments.option("--arch", "ARCH,...", &archLists,
                     fmt::format("Targets, families or globs; by default {}", defaultTargets));
    flags.declare(arguments);
    arguments.option("-O", "LEVEL", &flags.levels, "Optimize this much, from 0 to 3");
    arguments.option("-o,--output", "DIR", &folder,
                     "Where to write the code; without it, only check");
    arguments.option("--function", "NAME", &function,
                     "Write this function of a C or C++ program as assembly");
    arguments.flag("--separately", &separately, "Compile each source by itself, then link them");
    arguments.option("-j,--jobs", "N", &jobs, "Targets built at once; by default one on each core");
    arguments.flag("--no-limits", &noLimits, "Let the compiler take any memory and time");
    arguments.flag("--csv", &wantsCsv, "Print the table as CSV");
    arguments.json(&wantsJson);
  }

  int run() override {
    if (!function.empty())
      return buildFunction();
    if (wantsCsv && wantsJson)
      fail("choose one of --csv and --json");
    const std::vector<model::Part> files = readInputs();
    const bool isBinary = files.size() == 1 && !isSourceText(files.front());
    std::vector<Request> units =
        isBinary ? std::vector<Request>{{.options = flags.parse()}} : unitsOf(files);
    addToLog(units.front().options.diagnostics);

    const bool usable = !hasErrors(units.front().options.diagnostics);
    if (usable && isBinary)
      listBinary(files.front(), units.front().options);
    else if (usable)
      buildSources(std::move(units));
    writeResult();
    if (!usable)
      return status::unusable;
    return std::ranges::all_of(results, &TargetResult::succeeded) ? status::ok : status::found;
  }

  int buildFunction() const {
    if (!archLists.empty() || separately || wantsCsv)
      messages().warn("--arch, --separately and --csv have no effect with --function");
    std::vector<std::string> words = hostOptionWords("--options", join(flags.strings, " "));
    std::ranges::move(flags.words(), std::back_inserter(words));
    return buildHostFunction(paths, function, words, folder, wantsJson);
  }

  /// A capture's folder stands for its launch file.
  std::vector<model::Part> readInputs() {
    std::error_code ignored;
    if (const auto inside = std::filesystem::path(paths.front()) / "launch.json";
        std::filesystem::exists(inside, ignored))
      paths.front() = inside;
    return readParts(paths);
  }

  std::vector<Request> unitsOf(const std::vector<model::Part> &files) const {
    const model::Part &first = files.front();
    if (files.size() != 1 || !isLaunch(first))
      return {makeProgram(files, flags.parse())};
    const launch::Launch launch = first.name == "-"
                                      ? launch::parseLaunchFile(first.load().text(), ".")
                                      : launch::readLaunchFile(first.name);
    if (launch.program->units.empty())
      fail("{}: the launch has no source to build, only a binary", first.name);
    return unitsOfLaunch(*launch.program, flags);
  }

  void addToLog(const std::vector<Diagnostic> &diagnostics) {
    for (const Diagnostic &diagnostic : diagnostics)
      log.push_back({diagnostic, {}});
  }

  void listBinary(const model::Part &file, const Options &options) {
    if (!options.saveTemps)
      messages().note("{} is already compiled; --options -save-temps writes its listings",
                      file.name);
    BuildFiles files(file.name, folder, options.saveTemps, messages());
    const Input input{.path = file.name, .arch = join(archLists, ",")};
    input.forEachModule(file, [&](const model::Module &module) {
      const std::string name = module.arch.empty() ? module.format : module.arch;
      results.push_back({name, true, files.writeListings(module, name)});
      std::ranges::move(kernelRows(module, name), std::back_inserter(rows));
    });
    if (rows.empty())
      fail("{}: holds no compiled kernel; 'kloupe info' shows what it does hold", file.name);
  }

  void buildSources(std::vector<Request> units) {
    const Options &options = units.front().options;
    const std::string_view defaults = options.cuda ? defaultCudaTarget : defaultTargets;
    const std::vector<Target> targets =
        selectTargets(archLists.empty() ? std::string(defaults) : join(archLists, ","));
    BuildFiles files(paths.front(), folder, options.saveTemps, messages());
    const auto [builds, notes] =
        buildProgram({.program = std::move(units.front()),
                      .linkedUnits = {units.begin() + 1, units.end()},
                      .separately = separately,
                      .limited = !noLimits,
                      .jobs = unsigned(std::min<uint64_t>(jobs.value_or(0), 256))},
                     targets);
    addToLog(notes);
    std::ranges::move(mergeDiagnostics(builds), std::back_inserter(log));
    for (const Build &build : builds) {
      results.push_back({build.target.id(), build.succeeded(), files.write(build)});
      if (build.succeeded())
        addRows(build);
    }
  }

  void addRows(const Build &build) {
    if (build.target.kind == TargetKind::Spirv)
      for (const std::string &kernel : build.kernels)
        rows.push_back({kernel, build.target.id()});
    visitBuiltModule(build, messages(), [&](const model::Module &module) {
      std::ranges::move(kernelRows(module, build.target.id()), std::back_inserter(rows));
    });
  }

  void writeResult() const {
    printLog(log, results.size());
    std::vector<std::string> failed;
    for (const TargetResult &result : results)
      if (!result.succeeded)
        failed.push_back(result.name);
    if (!failed.empty())
      printError(fmt::format("the build failed for {}", join(failed, ", ")));

    Output output;
    if (wantsJson)
      render::Json::document(output, [&](render::Json &json) { writeJson(json); });
    else if (wantsCsv)
      writeKernelCsv(output, rows);
    else
      writeKernelTable(output, rows);
    output.commit();
  }

  void writeJson(render::Json &json) const {
    writeLogJson(json, log);
    json.array("targets", [&] {
      for (const TargetResult &result : results) {
        json.object([&] {
          json.field("arch", result.name);
          json.field("succeeded", result.succeeded);
          json.list("files", result.files);
        });
      }
    });
    writeKernelJson(json, rows);
  }
};

const Registration<BuildCommand>
    registration("build", Group::Write, "Compile OpenCL C or CUDA for any GPU, with no driver",
                 "kloupe build blur.cl --arch gfx1100,sm_90 -I include -o out");

} // namespace
} // namespace kloupe::cli
