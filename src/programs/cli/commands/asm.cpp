// kloupe asm: assembly text to AMD code and containers, to a cubin, or to a host program.
#include "assemble/assembler.h"
#include "assemble/confinement.h"
#include "assemble/container/container.h"
#include "assemble/container/directives.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "compile/link.h"
#include "formats/amd/gpus.h"
#include "formats/nvidia/formats.h"
#include "formats/nvidia/ptxas.h"
#include "formats/walk.h"
#include "hostcode/link/program.h"
#include "support/files.h"
#include "support/terminal.h"
#include "support/text.h"

#include <llvm/ADT/StringRef.h>

#include <cstdio>

namespace kloupe::cli {
namespace {

namespace container = assemble::container;

std::pair<std::string, int64_t> parseDefinition(llvm::StringRef definition) {
  auto [name, text] = definition.split('=');
  int64_t value = 1;
  if (name.empty() || (definition.contains('=') && text.getAsInteger(0, value)))
    fail("-D takes NAME or NAME=INTEGER, not '{}'", definition.str());
  return {name.str(), value};
}

/// The GPU of a file that has code for only one.
std::string onlyArchOf(const model::Part &file) {
  std::vector<std::string> found;
  formats::walk(file, {.brief = true}, [&](formats::Node &node) {
    const std::optional<model::Module> &module = node.contents.module;
    if (module && module->isa == model::Isa::Amdgcn && (found.empty() || found[0] != module->arch))
      found.push_back(module->arch);
  });
  return found.size() == 1 ? found[0] : "";
}

class Asm final : public Command {
  std::string path;
  std::string arch;
  std::string format;
  std::string originalPath;
  std::string kernel;
  std::string syntax;
  std::vector<std::string> includeFolders;
  std::vector<std::string> definitions;
  hostcode::ProgramSource host;
  bool noLimits = false;
  std::string outputPath;

  void declare(Arguments &arguments) override {
    arguments.positional("FILE", &path, "The source, or - for standard input");
    arguments.option("--arch", "ARCH", &arch, "The GPU, if the source names none or another");
    arguments
        .option("--format", "FORMAT", &format, "What to write, if not what the source describes")
        .oneOf({"raw", "hsa", "catalyst", "cubin", "elf", "pe"});
    arguments.option("--into", "ORIGINAL", &originalPath, "Replace kernels in a copy of this file");
    arguments.option("--kernel", "NAME", &kernel, "The name of the source's only kernel");
    arguments.option("--syntax", "SYNTAX", &syntax, "Whose syntax, if the source does not show it")
        .oneOf({"llvm", "amd", "intel", "masm"});
    arguments.option("-I", "DIR", &includeFolders, "Where else .include looks");
    arguments.option("-D", "NAME=VALUE", &definitions, "Define a symbol");
    arguments.flag("--no-limits", &noLimits, "For AMD code: let the source expand to any size");
    arguments.option("--import", "LIBRARY:NAMES", &host.imports,
                     "For elf and pe: functions of a shared library");
    arguments.option("--entry", "SYMBOL", &host.entry, "For elf and pe: where the program starts");
    arguments.flag("--windowed", &host.windowed, "For pe: a program without a console");
    arguments.option("-o,--output", "FILE", &outputPath, "The file to write").required();
  }

  Bytes assemblePtx(const Bytes &text) const {
    if (!originalPath.empty() || (!format.empty() && format != "cubin"))
      fail("{}: PTX can only be assembled into a new cubin", path);
    if (!kernel.empty() || !syntax.empty() || !includeFolders.empty() || !definitions.empty())
      messages().warn("{}: --kernel, --syntax, -I and -D have no effect on PTX", path);
    return formats::nvidia::assemblePtx(withContext(path, [&] { return plainText(text.text()); }),
                                        {.name = path, .arch = arch, .diagnostics = messages()});
  }

  std::string assembleHost(const Bytes &text) {
    if (syntax == "amd" || !kernel.empty() || noLimits)
      fail("--syntax amd, --kernel and --no-limits are for AMD GPU code");
    for (const std::string &definition : definitions)
      host.symbols.push_back(parseDefinition(definition));
    host.path = path;
    host.text = text.text();
    host.format = format;
    host.arch = arch;
    host.intel = syntax == "intel";
    host.masm = syntax == "masm";
    host.includeFolders = includeFolders;
    return hostcode::assembleProgram(host, messages());
  }

  assemble::Options optionsFor(const assemble::Source &source,
                               const std::optional<model::Part> &original) const {
    assemble::Options options{.arch = arch, .includeFolders = includeFolders, .limited = !noLimits};
    for (const std::string &definition : definitions)
      options.symbols.push_back(parseDefinition(definition));
    if (original && arch.empty() && (source.arch.empty() || source.archIsVague)) {
      // A dump for another generation must not be taken for this GPU's code without a word.
      const formats::amd::Gpu *named = formats::amd::findGpu(source.arch);
      const formats::amd::Gpu *held = formats::amd::findGpu(onlyArchOf(*original));
      if (held && (!named || named->generation == held->generation))
        options.arch = held->name;
    }
    return options;
  }

  void nameKernel(assemble::Program &program) const {
    if (program.functions.size() != 1)
      fail("{}: --kernel is for a source with one kernel, and this has {}", path,
           program.functions.size());
    program.functions[0].name = kernel;
  }

  std::vector<uint8_t> package(assemble::Program &program,
                               const std::optional<model::Part> &original,
                               const Diagnostics &diagnostics) const {
    assemble::countRegisters(program);
    if (original)
      return container::replaceInto(*original, program, diagnostics);
    std::string described = container::describedFormat(program);
    if (!described.empty() && described.starts_with(format))
      return container::rebuild(program, diagnostics);
    return format == "hsa" ? container::newHsa(program, diagnostics)
                           : container::newCatalyst(program, arch, diagnostics);
  }

  Bytes assembleAmd(const Bytes &text) const {
    std::optional<model::Part> original;
    if (!originalPath.empty())
      original = model::Part::of(originalPath, readFile(originalPath));
    return assemble::Confinement::run(path, messages(), [&](auto &confinement, auto &diagnostics) {
      return assembleConfined(text, original, confinement, diagnostics);
    });
  }

  Bytes assembleConfined(const Bytes &text, const std::optional<model::Part> &original,
                         assemble::Confinement &confinement, const Diagnostics &diagnostics) const {
    assemble::Source source = assemble::prepareSource(path, text, includeFolders);
    if (!syntax.empty())
      source.isVendors = syntax == "amd";
    bool isForLinker = source.hasDescriptors && !original && (format.empty() || format == "hsa");
    if (isForLinker && !kernel.empty())
      diagnostics.warn("{}: --kernel has no effect on kernels that .amdhsa_kernel describes", path);
    assemble::Options options = optionsFor(source, original);
    options.diagnostics = diagnostics;
    options.onWork = std::bind_front(&assemble::Confinement::allow, &confinement);
    if (options.limited)
      confinement.allow(source.text.size(), 0);
    assemble::Assembly assembly = assemble::assemble(source, options);
    if (isForLinker)
      return withContext(path, [&] { return compile::linkCodeObject(assembly.object); });
    confinement.lift();
    if (!assembly.unresolved.empty())
      throw assemble::SourceError(assembly.unresolved);
    if (!kernel.empty())
      nameKernel(assembly.program);
    bool wantsContainer = original || !container::describedFormat(assembly.program).empty();
    if (format == "raw" || (format.empty() && !wantsContainer)) {
      if (std::string dropped = container::describeDirectives(assembly.program); !dropped.empty())
        diagnostics.note("{}: raw code has no place for {}; --format hsa or catalyst keeps them",
                         path, dropped);
      return Bytes::own(std::move(assembly.code));
    }
    return Bytes::own(package(assembly.program, original, diagnostics));
  }

  int run() override {
    if (!originalPath.empty() && !format.empty())
      fail("--into keeps the original's format, so it does not go with --format");
    if (path == "-" && originalPath == "-")
      fail("only one of the files can be standard input");
    bool isHost = format == "elf" || format == "pe";
    if (!isHost && (syntax == "intel" || syntax == "masm" || !host.imports.empty() ||
                    !host.entry.empty() || host.windowed))
      fail("--syntax intel and masm, --import, --entry and --windowed are for --format elf and pe");
    Bytes text = readFile(path);
    try {
      if (isHost) {
        writeFile(outputPath, assembleHost(text), /*executable=*/true);
        return status::ok;
      }
      bool isPtx = format == "cubin" || formats::nvidia::ptxFormat.probe(text);
      writeFile(outputPath, (isPtx ? assemblePtx(text) : assembleAmd(text)).text());
    } catch (const assemble::SourceError &error) {
      // Each message starts with its place, as editors expect.
      std::fputs((printableLines(error.what()) + "\n").c_str(), stderr);
      return status::found;
    } catch (const hostcode::AssemblyError &error) {
      printError(error.what());
      return status::found;
    }
    return status::ok;
  }
};

const Registration<Asm> registration("asm", Group::Write,
                                     "Assemble GPU code, or a small host program",
                                     "kloupe asm kernel.s --into old.bin -o new.bin");

} // namespace
} // namespace kloupe::cli
