#include "compile/backend/finish.h"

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
    const std::string_view message = error.what();
    if (message.find("gpu-name") == message.npos &&
        message.find("Unsupported .version") == message.npos)
      throw;
    report(Severity::Note, "the installed ptxas does not know this GPU, so there is no cubin");
  }
}

std::vector<std::string> spirvImports(const std::string &code) {
  constexpr uint64_t headerBytes = 20;
  constexpr uint32_t opDecorate = 71, linkageAttributes = 41, import = 1;
  const Bytes bytes = Bytes::own(code);
  std::vector<std::string> imports;
  for (uint64_t at = headerBytes; at < bytes.size();) {
    const uint64_t size = uint64_t{bytes.u16(at + 2, "a SPIR-V instruction")} * 4;
    const Bytes instruction = bytes.slice(at, size, "a SPIR-V instruction");
    if (instruction.u16(0, "an opcode") == opDecorate &&
        instruction.u32(8, "a decoration") == linkageAttributes &&
        instruction.u32(size - 4, "a linkage type") == import) {
      const std::string_view name = instruction.cString(12, "a symbol");
      if (!name.starts_with("__spirv_BuiltIn"))
        imports.emplace_back(name);
    }
    at += size;
  }
  return imports;
}

} // namespace kloupe::compile::backend
