// `kloupe build`: compiles a program for each target, or lists the kernels of a binary.
#include "cli/command.h"
#include "cli/compiling/build_files.h"
#include "cli/compiling/host_function.h"
#include "cli/compiling/kernel_table.h"
#include "cli/compiling/sources.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "support/error.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::cli {
namespace {

using compile::Diagnostic;
using compile::TargetKind;
constexpr std::string_view defaultTargets = "gfx1100,sm_90";

/// How one target, or one module of a binary, came out.
struct TargetResult {
  std::string name;
  bool succeeded = true;
  std::vector<std::string> files;
};

/// Notes on the options that none of `targets` has a use for.
std::vector<Diagnostic> unusedOptions(const compile::Options &options,
                                      const std::vector<compile::Target> &targets) {
  std::vector<Diagnostic> notes;
  const auto check = [&](bool given, std::string_view option, std::string_view reason,
                         std::initializer_list<std::string_view> families) {
    const auto uses = [&](const compile::Target &target) {
      return std::ranges::any_of(families, [&](auto family) { return target.isIn(family); });
    };
    if (given && std::ranges::none_of(targets, uses))
      notes.push_back(Diagnostic::plain(
          compile::Severity::Note, fmt::format("option '{}' has no effect: {}", option, reason)));
  };
  constexpr std::string_view nvidia = "it is for NVIDIA targets";
  constexpr std::string_view sections = "only AMD code objects have a place for it";
  check(options.maxRegisters.has_value(), "-cl-nv-maxrregcount", nvidia, {"nvidia"});
  check(options.ptxasLevel.has_value(), "-cl-nv-opt-level", nvidia, {"nvidia"});
  check(options.ptxasVerbose, "-cl-nv-verbose", nvidia, {"nvidia"});
  check(options.embedSource, "-fbin-source", sections, {"amdgcn"});
  check(options.embedLlvmIr, "-fbin-llvmir", sections, {"amdgcn"});
  check(options.wave64.has_value(), "-mwavefrontsize64", "only RDNA has two wave sizes", {"rdna"});
  check(options.debugInfo, "-g", "LLVM writes no debug information for these targets",
        {"amdgcn", "nvidia"});
  check(!options.executable, "-fno-bin-exe", "a build always writes executable code", {});
  return notes;
}

bool allSucceeded(const std::vector<compile::Build> &builds) {
  return std::ranges::all_of(builds, &compile::Build::succeeded);
}

class Build final : public Command {
  std::vector<std::string> paths;
  std::vector<std::string> archLists;
  std::vector<std::string> optionStrings;
  std::string folder;
  std::string function;
  std::optional<uint64_t> jobs;
  bool separately = false;
  bool noLimits = false;
  bool wantsJson = false;
  bool wantsCsv = false;

  std::vector<compile::SharedDiagnostic> log;
  std::vector<TargetResult> results;
  std::vector<KernelRow> rows;

  void declare(Arguments &arguments) override {
    arguments.positional("SOURCE", &paths, "The sources of one program, or a compiled binary");
    arguments.option("--arch", "ARCH,...", &archLists,
                     fmt::format("Targets, families or globs; by default {}", defaultTargets));
    arguments.option("--options", "STRING", &optionStrings, "The options of clBuildProgram");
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
    const std::string options = join(optionStrings, " ");
    if (!function.empty()) {
      if (!archLists.empty() || separately || wantsCsv)
        messages().warn("--arch, --separately and --csv have no effect with --function");
      return buildHostFunction(paths, function, options, folder, wantsJson);
    }
    if (wantsCsv && wantsJson)
      fail("choose one of --csv and --json");
    const std::vector<model::Part> files = readParts(paths);
    const bool isBinary = files.size() == 1 && !isSourceText(files.front());
    compile::Request program = isBinary
                                   ? compile::Request{.options = compile::parseOptions(options)}
                                   : makeProgram(files, options);
    addToLog(program.options.diagnostics);

    const bool usable = !hasErrors(program.options.diagnostics);
    if (usable && isBinary)
      listBinary(files.front(), program.options);
    else if (usable)
      buildSources(std::move(program));
    writeResult();
    if (!usable)
      return status::unusable;
    return std::ranges::all_of(results, &TargetResult::succeeded) ? status::ok : status::found;
  }

  void addToLog(const std::vector<Diagnostic> &diagnostics) {
    for (const Diagnostic &diagnostic : diagnostics)
      log.push_back({diagnostic, {}});
  }

  void listBinary(const model::Part &file, const compile::Options &options) {
    if (!options.saveTemps)
      messages().note("{} is already compiled; --options -save-temps writes its listings",
                      file.name);
    BuildFiles files(file.name, folder, options.saveTemps);
    const Input input{.path = file.name, .arch = join(archLists, ",")};
    input.forEachModule(file, [&](const model::Module &module) {
      const std::string name = module.arch.empty() ? module.format : module.arch;
      results.push_back({name, true, files.writeListings(module, name)});
      std::ranges::move(kernelRows(module, name), std::back_inserter(rows));
    });
    if (rows.empty())
      fail("{}: holds no compiled kernel; 'kloupe info' shows what it does hold", file.name);
  }

  void buildSources(compile::Request program) {
    const std::vector<compile::Target> targets = compile::selectTargets(
        archLists.empty() ? std::string(defaultTargets) : join(archLists, ","));
    addToLog(unusedOptions(program.options, targets));
    BuildFiles files(paths.front(), folder, program.options.saveTemps);
    const std::vector<compile::Build> builds = compileAll(std::move(program), targets);
    std::ranges::move(compile::mergeDiagnostics(builds), std::back_inserter(log));
    for (const compile::Build &build : builds) {
      results.push_back({build.target.id(), build.succeeded(), files.write(build)});
      if (build.succeeded())
        addRows(build);
    }
  }

  std::vector<compile::Build> compileAll(compile::Request program,
                                         const std::vector<compile::Target> &targets) {
    compile::BuildRequest request{.program = std::move(program),
                                  .separately = separately,
                                  .limited = !noLimits,
                                  .jobs = unsigned(std::min<uint64_t>(jobs.value_or(0), 256))};
    std::vector<compile::Build> builds = compile::buildTargets(request, targets);
    // Sources written for clLinkProgram each include the same headers and have their own statics.
    const bool clash = std::ranges::any_of(builds.front().diagnostics, [](const Diagnostic &each) {
      return each.message.find("redefinition") != std::string::npos;
    });
    if (paths.size() == 1 || separately || allSucceeded(builds) || !clash)
      return builds;
    request.separately = true;
    std::vector<compile::Build> linked = compile::buildTargets(request, targets);
    if (!linked.front().succeeded())
      return builds;
    addToLog({Diagnostic::plain(compile::Severity::Note,
                                "as one text the sources define a name twice, so each was compiled "
                                "by itself (--separately)")});
    return linked;
  }

  void addRows(const compile::Build &build) {
    if (build.target.kind == TargetKind::Spirv)
      for (const std::string &kernel : build.kernels)
        rows.push_back({kernel, build.target.id()});
    visitBuiltModule(build, [&](const model::Module &module) {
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

const Registration<Build>
    registration("build", Group::Write, "Compile OpenCL C for any GPU, with no driver",
                 "kloupe build blur.cl --arch gfx1100,sm_90 --options \"-I include\" -o out");

} // namespace
} // namespace kloupe::cli
