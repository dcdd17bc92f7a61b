#include "assemble/assembler.h"

#include "assemble/container/image.h"
#include "assemble/directive_parser.h"
#include "assemble/line_recorder.h"
#include "assemble/version2.h"
#include "formats/amd/gpus.h"
#include "support/text.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/BinaryFormat/ELF.h>

namespace kloupe::assemble {
namespace {

namespace elf = formats::elf;
using container::toVector;

std::string chooseArch(const Source &source, const Options &options) {
  const std::string &name = options.arch.empty() ? source.arch : options.arch;
  if (name.empty())
    fail("{}: the source names no GPU; give --arch, or add a line such as '.arch gfx601'",
         source.path);
  const formats::amd::Gpu *gpu = formats::amd::findGpu(name);
  if (!gpu || gpu->teraScale())
    fail("{}: '{}' is no GCN, RDNA or CDNA GPU", source.path, name);
  return std::string(gpu->name);
}

void throwErrors(Session &session) {
  if (session.errors.size() >= Session::errorLimit)
    session.errors.emplace_back("too many errors; the rest of the source was not read");
  if (!session.errors.empty())
    throw SourceError(join(session.errors, "\n"));
}

/// The functions of one section of a source that has no `.kernel`.
void addFunctions(const elf::File &object, const elf::Section &section,
                  const std::vector<elf::Symbol> &symbols, Program &program) {
  Bytes code = object.contents(section);
  std::vector<elf::Symbol> starts;
  std::string_view firstLabel = defaultKernelName;
  for (const elf::Symbol &symbol : symbols) {
    if (symbol.section != section.index || symbol.value > code.size())
      continue;
    if (symbol.type == llvm::ELF::STT_FUNC || symbol.type == llvm::ELF::STT_AMDGPU_HSA_KERNEL)
      starts.push_back(symbol);
    else if (symbol.type == llvm::ELF::STT_NOTYPE && symbol.value == 0 &&
             !symbol.name.starts_with("label_"))
      firstLabel = symbol.name;
  }
  if (starts.empty())
    starts.push_back({.name = firstLabel});
  std::ranges::sort(starts, {}, &elf::Symbol::value);
  for (size_t i = 0; i < starts.size(); ++i) {
    uint64_t room = (i + 1 < starts.size() ? starts[i + 1].value : code.size()) - starts[i].value;
    uint64_t size = starts[i].size == 0 ? room : std::min(starts[i].size, room);
    program.functions.push_back(
        {.name = std::string(starts[i].name),
         .arch = program.arch,
         .code = toVector(code.slice(starts[i].value, size, "a function").text())});
  }
}

/// Where a source has descriptors, the functions that have none are no kernels.
void markKernels(const std::vector<elf::Symbol> &symbols, Program &program) {
  llvm::StringSet<> described;
  for (const elf::Symbol &symbol : symbols)
    if (llvm::StringRef name = symbol.name; name.consume_back(".kd"))
      described.insert(name);
  for (AssembledFunction &function : program.functions)
    function.kernel = described.empty() || described.contains(function.name);
}

void collectCode(const elf::File &object, const std::string &path, Assembly &assembly) {
  Program &program = assembly.program;
  std::vector<elf::Symbol> symbols = object.symbols();
  size_t block = 0;
  for (const elf::Section &section : object.sections()) {
    if (!section.executable())
      continue;
    Bytes code = object.contents(section);
    assembly.code.insert(assembly.code.end(), code.span().begin(), code.span().end());
    if (assembly.hasBlocks && block < program.functions.size() &&
        section.name == DirectiveParser::sectionOf(block))
      program.functions[block++].code = toVector(code.text());
    else if (assembly.hasBlocks && !code.empty())
      throw SourceError(fmt::format("{}: error: {} of code stand outside any .kernel or .function",
                                    path, counted(code.size(), "byte")));
    else if (!code.empty())
      addFunctions(object, section, symbols, program);
  }
  if (!assembly.hasBlocks)
    markKernels(symbols, program);
}

std::string findUnresolved(const elf::File &object, const Session &session,
                           const InstructionParser &instructions) {
  for (const elf::Section &table : object.sections()) {
    std::vector<elf::Relocation> relocations = object.relocations(table);
    const elf::Section *patched = object.section(uint64_t{table.info});
    if (relocations.empty() || !patched || !patched->executable())
      continue;
    elf::Symbol symbol = object.symbols().at(relocations.front().symbol);
    std::string message =
        symbol.section == llvm::ELF::SHN_UNDEF
            ? fmt::format("'{}' is not defined", symbol.name)
            : fmt::format("the address of '{}' is known only to a linker", symbol.name);
    return session.render(instructions.symbolUses.lookup(symbol.name), message);
  }
  return {};
}

void parse(Session &session, const Options &options) {
  for (const auto &[name, value] : options.symbols)
    session.target.context.setSymbolValue(*session.streamer, name, value);
  session.parser->Run(/*NoInitialTextSection=*/false, /*NoFinalize=*/true);
}

/// Expands the source without assembling it, and gives the error if that passes a limit. To get
/// that far in earnest would take seconds.
std::optional<std::string> findExcess(const Source &source, const Options &options) {
  Session session(source, chooseArch(source, options), {});
  InstructionParser instructions(session, source);
  DirectiveParser directives(session, instructions, options);
  instructions.skipsInstructions = true;
  parse(session, options);
  return directives.passedLimit() ? std::optional(session.errors.back()) : std::nullopt;
}

} // namespace

Assembly assemble(const Source &source, const Options &options) {
  Session session(source, chooseArch(source, options), options.diagnostics);
  InstructionParser instructions(session, source);
  DirectiveParser directives(session, instructions, options);
  LineRecorder lines(session);
  if (options.keepsLines)
    instructions.onInstruction = [&](llvm::SMLoc location) { lines.note(location); };
  directives.lookAhead = [&] { return findExcess(source, options); };
  parse(session, options);
  // After an error LLVM must not lay the code out.
  throwErrors(session);
  session.streamer->finish();
  throwErrors(session);

  Assembly assembly{.program = directives.finish(),
                    .object = {session.object.data(), session.object.size()}};
  if (source.isVersion2)
    markAsVersion2(assembly.object);
  lines.finish(assembly);
  assembly.hasBlocks = !assembly.program.functions.empty();
  elf::File object(container::viewOf(assembly.object));
  collectCode(object, source.path, assembly);
  assembly.unresolved = findUnresolved(object, session, instructions);
  return assembly;
}

} // namespace kloupe::assemble
