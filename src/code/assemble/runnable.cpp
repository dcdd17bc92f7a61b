#include "assemble/runnable.h"

#include "assemble/confinement.h"
#include "assemble/container/container.h"
#include "assemble/container/directives.h"
#include "assemble/container/image.h"
#include "assemble/directive_parser.h"
#include "assemble/readable.h"
#include "formats/arch.h"
#include "formats/listing/vendor_listing.h"
#include "formats/walk.h"
#include "support/wire.h"

#include <llvm/BinaryFormat/ELF.h>

namespace kloupe::assemble {
namespace {

namespace elf = formats::elf;

/// Finds the function that holds a place in a section of the object file.
class Functions {
public:
  Functions(const Assembly &assembly, const elf::File &object, bool hasHeaders) {
    const std::vector<AssembledFunction> &functions = assembly.program.functions;
    for (size_t index = 0; assembly.hasBlocks && index < functions.size(); ++index)
      starts[{DirectiveParser::sectionOf(index), 0}] = functions[index].name;
    if (assembly.hasBlocks)
      return;
    for (const elf::Symbol &symbol : object.symbols()) {
      const elf::Section *section = object.section(uint64_t{symbol.section});
      const bool hasHeader = hasHeaders && symbol.type == llvm::ELF::STT_AMDGPU_HSA_KERNEL;
      if (section &&
          (symbol.type == llvm::ELF::STT_FUNC || symbol.type == llvm::ELF::STT_AMDGPU_HSA_KERNEL))
        starts[{std::string(section->name), symbol.value + (hasHeader ? 256 : 0)}] = symbol.name;
    }
    if (starts.empty() && !functions.empty())
      starts[{".text", 0}] = functions.front().name;
  }

  /// Its name, which is empty if there is none, and the offset in its code.
  std::pair<std::string, uint64_t> at(std::string_view section, uint64_t offset) const {
    auto after = starts.upper_bound({std::string(section), offset});
    if (after == starts.begin() || (--after)->first.first != section)
      return {};
    return {after->second, offset - after->first.second};
  }

private:
  std::map<std::pair<std::string, uint64_t>, std::string> starts;
};

bool describesKernels(const Source &source) {
  return source.hasDescriptors || source.isVersion2 ||
         source.text.find(".amd_kernel_code_t") != std::string::npos;
}

std::string assembleAndEncode(const Source &source, const Options &options,
                              Confinement &confinement) {
  confinement.allow(source.text.size(), 0);
  Assembly assembly = assemble(source, options);
  confinement.lift();
  const bool isObject = !assembly.hasBlocks && describesKernels(source);
  if (!isObject && !assembly.unresolved.empty())
    throw SourceError(assembly.unresolved);

  const elf::File object(container::viewOf(assembly.object));
  const Functions functions(assembly, object, isObject);
  std::vector<Runnable::Line> lines;
  for (const Assembly::Line &line : assembly.lines) {
    auto [function, offset] = functions.at(line.section, line.offset);
    lines.push_back(
        {function, offset, line.position.file, line.position.line, line.position.column});
  }
  std::vector<Runnable::Label> labels;
  for (const elf::Symbol &symbol : object.symbols())
    if (const elf::Section *section = object.section(uint64_t{symbol.section});
        section && section->executable() && symbol.type == llvm::ELF::STT_NOTYPE) {
      auto [function, offset] = functions.at(section->name, symbol.value);
      labels.push_back({function, offset, std::string(symbol.name)});
    }
  wire::StringSink sink;
  wire::encode(sink, isObject ? container::toVector(assembly.object)
                              : package(assembly.program, options.diagnostics));
  wire::encode(sink, lines);
  wire::encode(sink, labels);
  for (const model::SourceFile &file : assembly.files) {
    wire::encode(sink, file.path);
    wire::encode(sink, file.text);
  }
  return std::move(sink.bytes);
}

auto keyOf(const Runnable::Line &line) {
  return std::pair<std::string_view, uint64_t>(line.function, line.offset);
}

} // namespace

const Runnable::Line *Runnable::lineAt(std::string_view function, uint64_t offset) const {
  auto found = std::ranges::lower_bound(lines, std::pair(function, offset), {}, keyOf);
  return found != lines.end() && keyOf(*found) == std::pair(function, offset) ? &*found : nullptr;
}

bool isRunnableText(const model::Part &file) {
  const formats::Format *format = formats::identify(file);
  return (format && format->name == formats::listing::formatName) || isAssembly(file);
}

std::optional<Bytes> assembleInPlace(const std::string &path, const Bytes &text,
                                     const std::string &arch, const Bytes &original) {
  const model::Part baseline = model::Part::of("the baseline", original);
  if (!isRunnableText(model::Part::of(path, text)) || isRunnableText(baseline))
    return std::nullopt;
  std::string gpu = formats::canonicalArch(arch);
  formats::walk(baseline, {.brief = true}, [&](formats::Node &node) {
    if (gpu.empty() && node.contents.module && node.contents.module->isa == model::Isa::Amdgcn)
      gpu = node.contents.module->arch;
  });
  const Bytes patched =
      Confinement::run(path, {}, [&](Confinement &confinement, const Diagnostics &messages) {
        const Source source = prepareSource(path, text);
        confinement.allow(source.text.size(), 0);
        Assembly assembly =
            assemble(source, {.arch = source.arch.empty() || source.archIsVague ? gpu : "",
                              .onWork = std::bind_front(&Confinement::allow, &confinement),
                              .diagnostics = messages});
        confinement.lift();
        auto hasArguments = [](const AssembledFunction &function) {
          return container::findDirective(function.directives, container::directive::argument) !=
                 nullptr;
        };
        if (gpu.empty() || describesKernels(source) ||
            !container::describedFormat(assembly.program).empty() ||
            std::ranges::any_of(assembly.program.functions, hasArguments))
          return Bytes();
        if (!assembly.unresolved.empty())
          throw SourceError(assembly.unresolved);
        countRegisters(assembly.program);
        return Bytes::own(container::replaceInto(baseline, assembly.program, messages));
      });
  return patched.empty() ? std::nullopt : std::optional(patched);
}

Runnable assembleToRun(const std::string &path, const Bytes &text, const std::string &arch) {
  const Bytes encoded =
      Confinement::run(path, {}, [&](Confinement &confinement, const Diagnostics &messages) {
        const Options options{.arch = formats::canonicalArch(arch),
                              .onWork = std::bind_front(&Confinement::allow, &confinement),
                              .diagnostics = messages,
                              .keepsLines = true};
        return Bytes::own(assembleAndEncode(prepareSource(path, text), options, confinement));
      });
  wire::StringSource source{encoded.text()};
  Runnable runnable{.container = Bytes::own(wire::take<std::vector<uint8_t>>(source))};
  wire::decode(source, runnable.lines);
  wire::decode(source, runnable.labels);
  while (!source.rest.empty()) {
    wire::decode(source, runnable.files.emplace_back().path);
    wire::decode(source, runnable.files.back().text);
  }
  std::ranges::sort(runnable.lines, {}, keyOf);
  return runnable;
}

} // namespace kloupe::assemble
