#include "compile/backend/cubin.h"

#include "formats/nvidia/ptxas.h"
#include "support/error.h"
#include "support/text.h"

namespace kloupe::compile::backend {

void addCubin(Build &build, const BuildRequest &request) {
  const auto report = [&](Severity severity, std::string_view message) {
    for (std::string_view line : splitLines(message))
      build.diagnostics.push_back(Diagnostic::plain(severity, std::string(line)));
  };
  if (!formats::nvidia::havePtxas())
    return report(Severity::Note,
                  "ptxas is not installed, so there is no cubin and no register count");

  const Options &options = request.program.options;
  formats::nvidia::PtxasOptions settings{.name = build.target.name + ".ptx",
                                         .arch = build.target.name};
  settings.diagnostics = Diagnostics([&](kloupe::Severity, const std::string &message) {
    report(message.find("warning") != std::string::npos ? Severity::Warning : Severity::Note,
           message);
  });
  settings.extra.push_back(fmt::format("-O{}", options.ptxasLevel.value_or(options.optimization)));
  if (options.maxRegisters)
    settings.extra.push_back(fmt::format("--maxrregcount={}", *options.maxRegisters));
  if (options.ptxasVerbose)
    settings.extra.emplace_back("--verbose");
  if (options.debugInfo || request.lineTables)
    settings.extra.emplace_back("-lineinfo");
  try {
    build.binary = formats::nvidia::assemblePtx(build.code, settings).text();
  } catch (const Error &error) {
    // Each release of ptxas knows only some GPUs and PTX versions. The PTX is no worse for that.
    const std::string_view message = trim(error.what());
    if (message.find("gpu-name") == message.npos &&
        message.find("Unsupported .version") == message.npos)
      return report(Severity::Error, message.substr(message.find('\n') + 1));
    report(Severity::Note, "the installed ptxas does not know this GPU, so there is no cubin");
  }
}

} // namespace kloupe::compile::backend
