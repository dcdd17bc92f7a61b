#include "debug/code/listing.h"

#include "debug/code/sites.h"
#include "formats/demangle.h"
#include "model/toolkit.h"
#include "render/source_texts.h"
#include "support/text.h"

#include <algorithm>
#include <bit>
#include <filesystem>
#include <set>

namespace kloupe::debug {
namespace {

using engine::CodeFunction;
using engine::CodeModule;
using engine::CodeName;

constexpr const char *listingSuffix = ".listing";

const Type &typeOf(const CodeName &name, uint64_t size, Types &types) {
  const uint64_t width = std::min<uint64_t>(std::bit_floor(std::max(name.elementSize, 1U)), 8);
  const Type &element =
      name.kind == CodeName::Kind::Predicate            ? *types.named("bool")
      : name.kind == CodeName::Kind::Float && width > 1 ? types.number(Type::Kind::Float, width)
      : name.kind == CodeName::Kind::Unsigned           ? types.number(Type::Kind::Unsigned, width)
                                                        : types.bits(width);
  return size == width ? element : types.array(element, size / width);
}

/// A branch names its target by a label, or else by its address.
std::string textOf(const model::Instruction &instruction, const CodeFunction &function) {
  std::string operands = instruction.operands;
  if (instruction.targetAt >= 0 && !instruction.targets.empty()) {
    const uint64_t target = instruction.targets.front();
    const auto label = std::ranges::find_if(function.labels, [&](const auto &each) {
      return each.second < function.code.size() && function.code[each.second].address == target;
    });
    operands.replace(instruction.targetAt, operands.npos,
                     label == function.labels.end() ? fmt::format("{:#x}", target) : label->first);
  }
  return std::string(
      trim(fmt::format("{} {} {}", instruction.guard, instruction.mnemonic, operands)));
}

class ModuleReader {
public:
  ModuleReader(Symbols &into, const CodeModule &code, uint32_t first)
      : symbols(into), module(code), firstFunction(first) {
    lines.firstInstruction = symbols.instructions.size();
  }

  void read() {
    addFiles();
    for (const engine::CodeVariable &variable : module.variables)
      variables.push_back(describe(variable, 0));
    for (uint32_t index = 0; index < module.functions.size(); ++index)
      addFunction(symbols.functions[firstFunction + index], module.functions[index]);
    if (!module.text)
      symbols.files[textFile].text = std::move(listing);
    lines.dwarf = readDwarf(module, lines.firstInstruction,
                            symbols.instructions.size() - lines.firstInstruction, symbols.types,
                            [this](std::string_view name, uint32_t at) { return find(name, at); });
    for (uint32_t index = 0; index < module.functions.size(); ++index)
      addSites(symbols, firstFunction + index, module.functions[index], lines);
    std::ranges::copy(lines.dwarf.globals, std::back_inserter(symbols.globals));
    for (const Variable &variable : variables)
      if (std::ranges::count(lines.dwarf.globals, variable.name, &Variable::name) == 0)
        symbols.globals.push_back(variable);
  }

private:
  uint32_t addFile(const std::string &name, std::optional<std::string> text) {
    symbols.files.push_back(
        {name, std::filesystem::absolute(name).lexically_normal(), std::move(text)});
    return symbols.files.size() - 1;
  }

  void addFiles() {
    const std::string name = module.textName.empty() ? "binary" : module.textName;
    textFile = addFile(module.text ? name : name + listingSuffix, module.text);
    render::SourceTexts texts(*module.module, {std::filesystem::absolute(name).parent_path(), "."});
    for (uint32_t file = 0; file < module.module->sourceFiles.size(); ++file) {
      const std::string &path = module.module->sourceFiles[file].path;
      std::optional<std::string> text;
      for (std::string_view line : texts.lines(file))
        (text ? *text : text.emplace()).append(line).push_back('\n');
      lines.files.push_back(addFile(path.empty() ? "(unnamed)" : path, std::move(text)));
      lines.isToolkit.push_back(model::isToolkitFile(path));
      if (!texts.pathRead(file).empty())
        symbols.files.back().path =
            std::filesystem::absolute(texts.pathRead(file)).lexically_normal();
    }
  }

  static Home homeOf(const CodeName &name, uint32_t first, Home home) {
    home.first = first + name.first;
    home.end = name.end == UINT32_MAX ? UINT32_MAX : first + name.end;
    return home;
  }

  Variable describe(const engine::CodeVariable &variable, uint32_t first) {
    constexpr std::array kinds{Home::Kind::Slot, Home::Kind::Program, Home::Kind::Parameter};
    return {.name = variableName(variable.name),
            .type = &typeOf(variable, variable.size, symbols.types),
            .space = variable.space,
            .homes = {homeOf(variable, first,
                             {kinds.at(static_cast<size_t>(variable.home)), variable.index})},
            .symbol = variable.name};
  }

  void addFunction(Function &function, const CodeFunction &code) {
    const auto first = static_cast<uint32_t>(symbols.instructions.size());
    function = {.name = functionName(code.function->name),
                .symbol = code.function->name,
                .kernel = code.function->kernel,
                .returns = symbols.types.named("void"),
                .scopes = {{}},
                .slots = 1,
                .firstInstruction = first,
                .endInstruction = static_cast<uint32_t>(first + code.code.size())};
    for (const engine::Register &each : code.registers)
      function.registers.push_back({.name = each.name,
                                    .type = &typeOf(each, each.range.size, symbols.types),
                                    .homes = {homeOf(each, first, {.offset = each.range.offset})},
                                    .symbol = each.name,
                                    .isShared = each.range.isShared});
    for (const engine::CodeVariable &variable : code.variables) {
      function.storage.push_back(describe(variable, first));
      if (variable.home == engine::CodeVariable::Home::Slot)
        function.slots = std::max(function.slots, variable.index + 1);
    }
    addToListing(function.name + ":");
    for (size_t index = 0; index < code.code.size(); ++index) {
      const model::Instruction &source = code.code[index];
      Instruction instruction{.address = source.address,
                              .size = source.size,
                              .text = textOf(source, code),
                              .flow = source.flow,
                              .results = code.results[index],
                              .floatSize = code.floatSizes[index]};
      addToListing(fmt::format("  {:#06x}  {}", source.address, instruction.text));
      instruction.textPosition = {textFile,
                                  module.text ? std::max(source.textLine, 1U) : listingLines};
      symbols.instructions.push_back(std::move(instruction));
      if (source.flow == model::Flow::Call)
        addCallees(function, source);
    }
    for (const auto &[label, index] : code.labels)
      if (index < code.code.size())
        symbols.instructions[first + index].labels.push_back(label);
  }

  void addToListing(const std::string &line) {
    if (!module.text)
      listing.append(line).push_back('\n');
    ++listingLines;
  }

  /// Any function, where the code does not say which.
  void addCallees(Function &caller, const model::Instruction &call) const {
    for (uint32_t index = 0; index < module.functions.size(); ++index)
      if (const model::Function &callee = *module.functions[index].function;
          call.callees.empty() ? !callee.kernel
                               : std::ranges::count(call.callees, callee.name) != 0)
        if (std::ranges::count(caller.callees, firstFunction + index) == 0)
          caller.callees.push_back(firstFunction + index);
  }

  const Variable *find(std::string_view name, uint32_t instruction) const {
    const std::span functions(&symbols.functions[firstFunction], module.functions.size());
    instruction += lines.firstInstruction;
    auto function = std::ranges::upper_bound(functions, instruction, {}, &Function::endInstruction);
    if (const Variable *own =
            function == functions.end() ? nullptr : function->findInCode(name, instruction))
      return own;
    auto global = std::ranges::find(variables, name, &Variable::symbol);
    return global == variables.end() ? nullptr : &*global;
  }

  Symbols &symbols;
  const CodeModule &module;
  const uint32_t firstFunction;
  ModuleLines lines;
  std::vector<Variable> variables;
  uint32_t textFile = 0;
  std::string listing;
  uint32_t listingLines = 0;
};

void makeReferences(Symbols &symbols) {
  std::set<uint64_t> addresses;
  for (const Instruction &instruction : symbols.instructions)
    addresses.insert(instruction.address);
  const bool areUnique = addresses.size() == symbols.instructions.size();
  for (Instruction &instruction : symbols.instructions) {
    const uint64_t function = symbols.sites[instruction.sites.front()].function;
    instruction.reference = instruction.address + (areUnique ? 0 : (function + 1) << 32);
  }
}

} // namespace

std::unique_ptr<Symbols> readCode(const engine::Debuggee &debuggee) {
  auto symbols = std::make_unique<Symbols>();
  // The hooks number the real functions, so inlined calls come after all of them.
  for (const CodeModule &module : debuggee.modules)
    symbols->functions.resize(symbols->functions.size() + module.functions.size());
  uint32_t first = 0;
  for (const CodeModule &module : debuggee.modules) {
    if (!module.functions.empty())
      ModuleReader(*symbols, module, first).read();
    first += module.functions.size();
  }
  makeReferences(*symbols);
  return symbols;
}

bool isListing(const SourceFile &file) { return file.name.ends_with(listingSuffix); }

std::string describeSite(const Symbols &symbols, uint32_t site) {
  const SourcePlace place = symbols.placeOfSite(site);
  return symbols.isCompiled() && isListing(*place.file)
             ? fmt::format("{:#06x}", symbols.instructionAt(site).address)
             : place.describe();
}

std::string variableName(std::string_view symbol) {
  std::string name = formats::demangle(symbol);
  const size_t scope = name.rfind("::");
  return scope == name.npos ? name : name.substr(scope + 2);
}

} // namespace kloupe::debug
