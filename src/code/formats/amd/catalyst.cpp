#include "formats/amd/catalyst.h"

#include "formats/amd/formats.h"
#include "formats/reading.h"
#include "support/text.h"

#include <llvm/BinaryFormat/ELF.h>

namespace kloupe::formats::amd {
namespace {

constexpr CatalystForm forms[] = {
    {".source", "source", "opencl-c"}, {".llvmir", "llvmir", ""},
    {".spir", "llvmir", ""},           {".spirv", "llvmir", ""},
    {".amdil", "amdil", "amd-il"},     {".debugil", "amdil", "amd-il"},
    {".brig", "amdil", "brig"},        {".hsail", "amdil", "hsail"},
    {".cg", "amdil", "hsail"},         {".text", "exe", ""},
};

constexpr std::pair<std::string_view, std::string_view> releases[] = {
    {"1016.4", "12.10"}, {"1124.2", "13.4"}, {"1348.5", "13.12"}, {"1642.5", "14.12"}};

void describeDriver(std::string_view text, model::Properties &properties) {
  text = trim(beforeNul(text));
  if (text.empty())
    return;
  properties.push_back({"driver", std::string(text)});
  constexpr std::string_view opening = "AMD-APP (";
  size_t start = text.find(opening);
  if (start == std::string_view::npos)
    return;
  std::string_view build = text.substr(start + opening.size());
  build = build.substr(0, build.find(')'));
  properties.push_back({"driver version", std::string(build)});
  for (const auto &[number, release] : releases)
    if (number == build)
      properties.push_back({"Catalyst release", std::string(release)});
}

std::optional<std::string> probeCpu(const Bytes &bytes) {
  std::optional<elf::Header> header = elf::peek(bytes);
  if (header && header->machine > 2000 && header->machine < 3000)
    return fmt::format("an ELF header with machine {}, Catalyst's number for a CPU",
                       header->machine);
  return std::nullopt;
}

void readCpu(const Bytes &bytes, const ReadOptions &options, Contents &contents) {
  CatalystFile file(bytes, options.diagnostics);
  contents.properties.push_back({"device", "x86 CPU"});
  file.describe(contents);
  if (Bytes text = file.text(); !text.empty())
    contents.parts.push_back(model::Part::of(".text", text));
}

} // namespace

std::span<const CatalystForm> catalystForms() { return forms; }

std::optional<std::string_view> between(std::string_view name, std::string_view prefix,
                                        std::string_view suffix) {
  if (name.size() <= prefix.size() + suffix.size() || !name.starts_with(prefix) ||
      !name.ends_with(suffix))
    return std::nullopt;
  return name.substr(prefix.size(), name.size() - prefix.size() - suffix.size());
}

CatalystFile::CatalystFile(const Bytes &bytes, const Diagnostics &diagnostics)
    : outer(bytes, diagnostics), messages(diagnostics), symbolList(outer.symbols()) {
  for (size_t index = 0; index < symbolList.size(); ++index)
    byName.emplace(symbolList[index].name, index);
}

Bytes CatalystFile::contents(std::string_view symbol) const {
  auto found = byName.find(symbol);
  return found == byName.end() ? Bytes() : contents(symbolList[found->second]);
}

Bytes CatalystFile::contents(const elf::Symbol &symbol) const {
  const elf::Section *section = outer.section(symbol.section);
  if (!section) {
    messages.damage("expected section {} for symbol {}, but the table at offset {:#x} has {}",
                    symbol.section, symbol.name, outer.headerField(elf::headerField::sectionTable),
                    outer.sections().size());
    return {};
  }
  return readableSlice(outer.bytes(), section->offset + symbol.value, symbol.size, symbol.name,
                       messages);
}

Bytes CatalystFile::text() const {
  const elf::Section *section = outer.section(".text");
  return section ? outer.readableContents(*section) : Bytes();
}

void CatalystFile::describe(Contents &result) const {
  model::Properties &properties = result.properties;
  properties.push_back({"address bits", outer.header().is64 ? "64" : "32"});
  const elf::Section *commentSection = outer.section(".comment");
  std::string_view comment = commentSection ? outer.readableContents(*commentSection).text() : "";
  size_t mark = comment.find("@(#)");
  describeDriver(mark == std::string_view::npos ? contents("acl_version_string").text()
                                                : comment.substr(mark + 4),
                 properties);
  for (std::string_view symbol : {"__OpenCL_compile_options", "__OpenCL_compiler_options"})
    if (byName.contains(symbol))
      properties.push_back(
          {"build options", std::string(trim(beforeNul(contents(symbol).text())))});

  Forms &held = result.forms.emplace();
  for (const CatalystForm &form : forms) {
    const elf::Section *section = outer.section(form.section);
    if (!section || section->size == 0)
      continue;
    held.source |= form.form == "source";
    held.llvmIr |= form.section == ".llvmir" || form.section == ".spir";
    held.amdIl |= form.format == "amd-il";
    held.machineCode |= form.form == "exe";
    if (form.form != "exe")
      result.parts.push_back(model::Part::of(
          std::string(form.section), outer.readableContents(*section), std::string(form.format)));
  }
  for (const elf::Symbol &symbol : symbolList)
    if (symbol.name == "__OpenCL_0_global" || symbol.name == "__OpenCL_2_global")
      result.parts.push_back(model::Part::of(std::string(symbol.name), contents(symbol), "data"));
}

std::vector<uint64_t> CatalystFile::embeddedImages() const {
  std::vector<uint64_t> starts;
  std::string_view all = outer.bytes().text();
  for (size_t at = 0; (at = all.find(llvm::ELF::ElfMagic, at + 1)) != std::string_view::npos;)
    starts.push_back(at);
  return starts;
}

const Format catalystCpuFormat{"catalyst-cpu", "AMD Catalyst OpenCL program for a CPU", probeCpu,
                               readCpu};

} // namespace kloupe::formats::amd
