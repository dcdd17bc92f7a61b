#include "assemble/readable.h"

#include "assemble/assembler.h"
#include "assemble/confinement.h"
#include "assemble/container/container.h"
#include "assemble/container/directives.h"
#include "formats/arch.h"
#include "formats/walk.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::assemble {
namespace {

bool isForCatalyst(const Program &program) {
  using namespace container;
  return findDirective(program.directives, directive::device) ||
         findDirective(program.directives, directive::addressBits) ||
         std::ranges::any_of(program.functions, [](const AssembledFunction &function) {
           return findDirective(function.directives, directive::userData) != nullptr;
         });
}

} // namespace

std::vector<uint8_t> package(Program &program, const Diagnostics &diagnostics) {
  countRegisters(program);
  if (!container::describedFormat(program).empty())
    return container::rebuild(program, diagnostics);
  return isForCatalyst(program) ? container::newCatalyst(program, "", diagnostics)
                                : container::newHsa(program, diagnostics);
}

bool isAssembly(const model::Part &file) {
  constexpr std::string_view signs[] = {".amdgcn_target", ".amdhsa_kernel", ".amd_kernel_code_t",
                                        ".container",     ".kernel",        "s_endpgm",
                                        "s_setpc_b64"};
  const formats::Format *format = formats::identify(file);
  if (!format || format->name != "text")
    return false;
  Bytes text = file.load();
  return std::ranges::any_of(splitLines(plainText(text.text())), [&](std::string_view line) {
    line = trim(line);
    // In C, ".kernel = k" sets a member.
    return std::ranges::count(signs, line.substr(0, line.find_first_of(" \t"))) > 0 &&
           line.substr(0, line.find(';')).find('=') == std::string_view::npos;
  });
}

Bytes assembleToRead(const std::string &path, const Bytes &text, const std::string &arch,
                     const Diagnostics &diagnostics) {
  return Confinement::run(path, diagnostics, [&](Confinement &confinement, auto &messages) {
    Source source = prepareSource(path, text);
    // As in a binary, --arch only selects where the file names its GPU.
    Options options{.arch = source.arch.empty() ? formats::canonicalArch(arch) : "",
                    .onWork = std::bind_front(&Confinement::allow, &confinement),
                    .diagnostics = messages};
    confinement.allow(source.text.size(), 0);
    Assembly assembly = assemble(source, options);
    confinement.lift();
    if (!assembly.hasBlocks && container::describedFormat(assembly.program).empty())
      return Bytes::own(std::move(assembly.object));
    if (!assembly.unresolved.empty())
      throw SourceError(assembly.unresolved);
    return Bytes::own(package(assembly.program, messages));
  });
}

} // namespace kloupe::assemble
