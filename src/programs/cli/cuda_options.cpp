#include "cli/cuda_options.h"

#include "check/checker.h"
#include "cli/messages.h"
#include "cuda/machine/machine.h"
#include "render/json.h"

namespace kloupe::cli {
namespace {

void attachWith(CudaOptions &given, serve::Application &application, cuda::Settings settings) {
  if (given.real && !given.arch.empty())
    fail("--arch says which GPU kloupe claims to be, so it cannot go with --real-cuda");
  if (given.real)
    return;
  settings.gpu = withContext("--arch", [&] {
    return &cuda::findGpu(given.arch.empty() ? cuda::defaultArch : given.arch);
  });
  given.machine = std::make_shared<cuda::Machine>(std::move(settings));
  cuda::Machine::attach(given.machine, application);
}

} // namespace

void CudaOptions::declare(Arguments &arguments) {
  arguments.option("--arch", "GPU", &arch,
                   "The GPU that CUDA programs see: sm_70 to sm_90 (sm_80)");
  arguments.flag("--real-cuda", &real, "Leave CUDA to NVIDIA's driver");
}

void CudaOptions::attach(serve::Application &application) {
  attachWith(*this, application, {.diagnostics = messages(), .refused = printError});
}

void CudaOptions::attach(serve::Application &application, const Diagnostics &notices) {
  attachWith(*this, application,
             {.diagnostics = notices,
              .refused = [notices](const std::string &text) { notices.warn("{}", text); }});
}

void CudaOptions::attach(serve::Application &application, check::Checker &checker,
                         const check::CheckOptions &options) {
  cuda::Settings settings{.options = options.run,
                          .leaks = options.leaks,
                          .diagnostics = messages(),
                          .refused = printError};
  settings.options.cancel = &checker.cancelFlag();
  settings.inspector = {[&](const serve::Request &request) { return checker.isSelected(request); },
                        [&](const launch::Launch &launch, const engine::Result &result,
                            bool selected) { checker.count(launch, result, selected); },
                        [&](findings::Finding finding) {
                          const std::vector<std::string> stack = finding.hostStack;
                          checker.add(std::move(finding), {},
                                      [&](findings::Finding &it) { it.hostStack = stack; });
                        },
                        [&](const engine::Program &program) { checker.listKernels(program); }};
  attachWith(*this, application, std::move(settings));
}

void CudaOptions::writeJson(render::Json &json) const {
  if (!machine || !machine->wasUsed())
    return;
  const cuda::Tally &tally = machine->tally();
  json.object("cuda", [&] {
    json.field("launches_not_run", tally.notRun);
    json.list("refusals", tally.refusals);
    json.list("unsupported", tally.unsupported);
    json.array("failed_calls", [&] {
      for (const auto &entry : tally.failures)
        json.object([&] {
          json.field("function", entry.second.function);
          json.field("error", entry.second.error);
          json.field("count", entry.second.count);
          json.list("host_stack", entry.second.stack);
        });
    });
  });
}

void CudaOptions::summarize() const {
  if (machine)
    machine->summarize();
}

bool CudaOptions::hasRefused() const { return machine && !machine->tally().refusals.empty(); }

} // namespace kloupe::cli
