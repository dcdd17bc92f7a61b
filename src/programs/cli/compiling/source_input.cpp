#include "cli/compiling/source_input.h"

#include "cli/command.h"
#include "cli/compiling/sources.h"
#include "cli/messages.h"
#include "support/error.h"

#include <cstdlib>

namespace kloupe::cli {

model::Part compileIfSource(model::Part file, const std::string &arch, const std::string &options,
                            bool lineTables) {
  if (arch.empty() || !file.format.empty() || file.size == 0 || !compile::isSourceText(file))
    return file;
  const compile::Target target = selectOneTarget(arch);
  if (target.kind != compile::TargetKind::Amdgcn && target.kind != compile::TargetKind::Nvptx)
    fail("kloupe cannot decode code for {}; 'kloupe build --arch {}' writes it as a .{} file",
         target.name, target.name, target.extension());

  const compile::BuildRequest request{
      .program = makeCheckedProgram({&file, 1}, compile::parseOptions(options)),
      .lineTables = lineTables,
      .cubins = false};
  std::vector<compile::Build> builds = compile::buildTargets(request, {&target, 1});
  printLog(builds.front().diagnostics);
  if (!builds.front().succeeded()) {
    printError(fmt::format("{} does not compile as {} for {}", file.name,
                           request.program.options.cuda ? "CUDA" : "OpenCL C", target.name));
    std::exit(status::found);
  }
  return model::Part::of(file.name, Bytes::own(std::move(builds.front().code)));
}

} // namespace kloupe::cli
