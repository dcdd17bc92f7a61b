#include "cli/profile_page.h"

#include "assemble/readable.h"
#include "cli/commands/analysed_input.h"
#include "cli/compiling/sources.h"
#include "cli/messages.h"
#include "compile/build.h"
#include "front/opencl/request.h"
#include "profile/write.h"
#include "render/report/report.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::cli {
namespace {

/// What ran, or for source what the GPU of the rules would run.
model::Part codeOf(const profile::KernelProfile &kernel) {
  const launch::Program &program = *kernel.program;
  if (program.units.empty()) {
    model::Part file = model::Part::of(
        program.binaryName, Bytes::own(std::string(program.binary.begin(), program.binary.end())));
    if (!assemble::isAssembly(file))
      return file;
    return model::Part::of(
        file.name, assemble::assembleToRead(file.name, file.load(), program.arch, messages()));
  }
  compile::BuildRequest request{.program = engine::requestFor(program, program.units.front()),
                                .lineTables = true,
                                .cubins = false};
  for (const launch::Unit &unit : std::span(program.units).subspan(1))
    request.linkedUnits.push_back(engine::requestFor(program, unit));
  const compile::Target target = selectOneTarget(kernel.arch);
  compile::Build build = std::move(compile::buildTargets(request, {&target, 1}).front());
  if (!build.succeeded())
    fail("it does not compile for {}", kernel.arch);
  return model::Part::of(kernel.name, Bytes::own(std::move(build.code)));
}

/// Adds one module, with the kernel and the functions that ran in it.
void addKernel(render::Report &report, const profile::KernelProfile &kernel) {
  AnalysedInput input;
  input.path = kernel.program->binaryName;
  input.arch = kernel.program->arch;
  input.lines = true;
  bool isShown = false;
  input.forEachAnalysed(codeOf(kernel), [&](AnalysedModule &each) {
    if (isShown || std::ranges::count(each.selected, kernel.name, &model::Function::name) == 0)
      return;
    isShown = true;
    report.beginModule(each.module);
    for (const model::Function &function : each.selected)
      if (function.name == kernel.name || !function.kernel) {
        const std::vector<model::Instruction> code = each.decoder.decodeAll(function);
        report.addFunction(each.analyse(function, code), each.sources);
      }
  });
  if (!isShown)
    fail("its code was not found");
}

} // namespace

void writeProfilePage(Output &output, const std::string &subject, const profile::Profile &profile) {
  render::Report report(output, subject);
  profile::Profile shown{.findings = profile.findings};
  for (const profile::KernelProfile &kernel : profile.kernels) {
    try {
      addKernel(report, kernel);
      shown.kernels.push_back(kernel);
    } catch (const Error &error) {
      messages().warn("the page leaves out {}: {}", kernel.name, error.what());
    }
  }
  output.write(R"(<script type="application/json" id="profile">)");
  render::Json::writeInPage(output, [&](render::Json &json) { profile::writeHeat(json, shown); });
  output.write("</script>\n");
  report.finish();
  if (const std::vector<std::string> files = report.filesIncluded(); !files.empty())
    messages().note("the page holds the text of {}", join(files, ", "));
}

} // namespace kloupe::cli
