// kloupe profile: what each line of a kernel costs. `run` or `check` does the running.
#include "cli/application.h"
#include "cli/checking.h"
#include "cli/profile_page.h"
#include "cuda/protocol/gpus.h"
#include "profile/profiler.h"
#include "profile/write.h"

#include <cstdio>

#include <fcntl.h>
#include <unistd.h>

namespace kloupe::cli {
namespace {

/// While it exists, what is written to standard output goes to standard error.
class Diversion {
public:
  Diversion() : saved(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)) {
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
  }
  ~Diversion() {
    ::dup2(saved, STDOUT_FILENO);
    ::close(saved);
  }
  Diversion(const Diversion &) = delete;
  Diversion &operator=(const Diversion &) = delete;

private:
  int saved;
};

/// Runs another command with the values of those of its arguments that `given` also has.
int delegate(std::string_view name, const Arguments &given) {
  const std::unique_ptr<Command> command =
      std::ranges::find(allCommands(), name, &CommandInfo::name)->make();
  Arguments arguments;
  command->declare(arguments);
  for (const ArgumentSpec &spec : arguments.specs)
    if (const auto same = std::ranges::find(given.specs, spec.names, &ArgumentSpec::names);
        same != given.specs.end())
      std::visit([&]<typename Value>(Value *value) { *value = *std::get<Value *>(same->target); },
                 spec.target);
  if (arguments.application)
    *arguments.application = *given.application;
  return command->run();
}

bool canClaim(const std::string &arch) {
  try {
    cuda::findGpu(arch);
    return true;
  } catch (const Error &) {
    return false;
  }
}

class Profile final : public Command {
  std::string path;
  std::string arch;
  std::string claimedArch; ///< That a CUDA application sees.
  std::string lcovPath;
  std::string outputPath;
  std::optional<uint64_t> top;
  bool instructions = false;
  bool json = false;
  ApplicationOptions application;
  Checking checking{.checks = "memory"};
  Arguments forRunning;

  void declare(Arguments &arguments) override {
    arguments.positional("LAUNCH", &path, "A launch file, or the folder of a capture")
        .required(false);
    application.declare(arguments);
    checking.declareRuns(arguments);
    std::ranges::find(arguments.specs, "--checks", &ArgumentSpec::names)->help =
        "memory (the default), all, none, or some of memory,races,uninitialized";
    forRunning = arguments;
    forRunning.option("--arch", "GPU", &claimedArch, "");
    arguments.option("--arch", "GPU", &arch,
                     "Count by this GPU's rules (the code's own, or sm_90)");
    arguments.option("--top", "N", &top, "Explain this many wasteful lines of each kernel (5)");
    arguments.flag("--instructions", &instructions,
                   "Also list each instruction of PTX or AMD code");
    arguments.option("--lcov", "FILE", &lcovPath,
                     "Also write which lines and branches ran, for genhtml");
    arguments.json(&json);
    arguments.option("-o,--output", "FILE", &outputPath, "Write to this file; OUT.html is a page");
  }

  int run() override {
    if (path.empty() == application.command.empty())
      fail("give either a launch file, or an application with its arguments after --");
    if (!path.empty() && !(application.kernels.empty() && application.launches.empty()))
      fail("--kernel and --launch choose among the launches of an application");
    Output output(outputPath);
    if (!lcovPath.empty()) {
      const Output trial(lcovPath);
    }
    const profile::Profiler profiler =
        withContext("--arch", [&] { return profile::Profiler(arch); });
    if (!application.command.empty() && canClaim(arch))
      claimedArch = arch;
    int outcome = status::ok;
    {
      std::optional<Diversion> diversion;
      if (!path.empty() || lcovPath == "-" || (json && (outputPath.empty() || outputPath == "-")))
        diversion.emplace();
      outcome = delegate(path.empty() ? "check" : "run", forRunning);
    }

    const profile::Profile &made = profiler.profile();
    if (json)
      render::Json::document(output,
                             [&](render::Json &document) { profile::writeJson(document, made); });
    else if (outputPath.ends_with(".html") || outputPath.ends_with(".htm"))
      writeProfilePage(output, path.empty() ? application.command.front() : path, made);
    else if (lcovPath != "-" || !outputPath.empty())
      profile::writeText(output, made,
                         {top.value_or(profile::TextOptions().mostAdvice), instructions});
    output.commit();
    if (!lcovPath.empty())
      profile::writeLcov(lcovPath, made);
    return outcome;
  }
};

const Registration<Profile>
    registration("profile", Group::Run,
                 "Count what each line of a kernel costs, and which never ran",
                 "kloupe profile transpose.json --arch sm_90");

} // namespace
} // namespace kloupe::cli
