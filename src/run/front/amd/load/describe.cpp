// Tells the device about a kernel: a place and a site for each instruction, and its objects.
#include "formats/amd/catalyst.h"
#include "front/amd/load/loaded_kernel.h"
#include "front/amd/memory/transfer.h"
#include "model/toolkit.h"
#include "support/files.h"
#include "support/text.h"

#include <filesystem>

namespace kloupe::amd {
namespace {

using namespace engine;
using model::Access;
using Addressing = Transfer::Addressing;

/// The lines of the files that findings show.
class SourceLines {
public:
  Bytes lineOf(const model::SourceFile &file, unsigned number) {
    auto [entry, isNew] = files.try_emplace(file.path);
    std::vector<Bytes> &lines = entry->second;
    if (std::error_code ignored;
        isNew && (file.text || std::filesystem::is_regular_file(file.path, ignored))) {
      const Bytes text =
          Bytes::own(file.text ? *file.text : std::string(readFile(file.path).text()));
      for (std::string_view line : splitLines(text.text()))
        lines.push_back(text.slice(line.data() - text.text().data(), line.size(), "a line"));
    }
    return number - 1 < lines.size() ? lines[number - 1] : Bytes();
  }

private:
  std::map<std::string, std::vector<Bytes>> files;
};

class Describer {
public:
  Describer(const LoadedKernel &loaded, const std::string &name, const assemble::Runnable *text)
      : kernel(loaded), fileName(name), assembly(text) {
    for (const Step &step : kernel.steps) {
      invalidates |=
          isOneOf(step.instruction->mnemonic, "buffer_wbinvl1* buffer_gl* buffer_inv* global_inv");
      looksAtOthers |= step.transfer.result &&
                       (step.transfer.access == Access::Atomic || step.operands->memory.coherent);
    }
  }

  KernelInfo describe(const Signature &signature, const std::vector<ProgramVariable> &variables) {
    info.name = kernel.function.name;
    info.lanes = kernel.target.lanes;
    info.suspends = info.exitedItemsArrive = info.promisesProgress = true;
    for (const LoadedKernel::Part &part : kernel.parts)
      for (size_t index = 0; index < part.instructions.size(); ++index)
        addSite(kernel.steps[part.firstStep + index], part.function);
    addObjects(signature, variables);
    return std::move(info);
  }

private:
  uint32_t addPlace(Frame frame, uint32_t caller) {
    info.places.push_back({std::move(frame), caller});
    return info.places.size() - 1;
  }

  /// The user's source if there is a line table, or else the assembly text, or else the binary.
  uint32_t placeOf(const model::Instruction &instruction, const model::Function &function) {
    const assemble::Runnable::Line *text =
        assembly ? assembly->lineAt(function.name, instruction.address - function.address)
                 : nullptr;
    const model::LineRow *row = function.lines.find(instruction.address);
    const std::vector<model::SourceFile> &files = kernel.module.sourceFiles;
    uint32_t place = 0;
    for (size_t depth = row ? row->inlinedAt.size() + 1 : 0; depth-- > 0;) {
      const model::SourcePosition &at = depth == 0 ? row->position : row->inlinedAt[depth - 1].site;
      if (at.file >= files.size() || (place != 0 && model::isToolkitFile(files[at.file].path)))
        break;
      place =
          addPlace({depth < row->inlinedAt.size() ? row->inlinedAt[depth].callee : function.name,
                    files[at.file].path, at.line, at.column, lines.lineOf(files[at.file], at.line)},
                   place);
    }
    if (place != 0)
      info.places[place].frame.codeLine = text ? text->line : 0;
    else if (text)
      place = addPlace({function.name, assembly->files[text->file].path, text->line, text->column,
                        lines.lineOf(assembly->files[text->file], text->line)},
                       0);
    else
      place = addPlace({function.name, fileName, 0, 0,
                        Bytes::own(instruction.mnemonic + ' ' + instruction.operands)},
                       0);
    info.places[place].frame.address = instruction.address;
    return place;
  }

  /// Machine code does not mark its atomic stores before gfx942. One that releases follows a wait
  /// for all stores, in a kernel that also acquires.
  bool isAtomicStore(const Step &step) const {
    if (step.transfer.bytes > 8 || !looksAtOthers)
      return false;
    if (step.operands->memory.coherent && (kernel.target.isCdna3 || kernel.target.generation >= 12))
      return true;
    const model::Counter stores =
        kernel.target.generation >= 10 ? model::Counter::VectorStore : model::Counter::VectorLoad;
    for (uint32_t index = step.index;
         invalidates && index-- > 0 && kernel.steps[index].instruction->unit == model::Unit::Wait;)
      if (kernel.steps[index].instruction->waits[stores] == 0)
        return true;
    return false;
  }

  /// Compilers make a loop of compare-and-swaps of an atomic that the GPU lacks, and take its first
  /// guess from a plain load.
  bool guessesForSwapLoop(const Step &load) const {
    constexpr size_t reach = 48;
    const auto rest = std::span(kernel.steps).subspan(load.index + 1);
    bool swaps = false;
    for (const Step &step : rest.first(std::min(rest.size(), reach))) {
      if (step.instruction->unit == model::Unit::Barrier)
        return false;
      swaps |= step.transfer.access == Access::Atomic &&
               step.transfer.atomic == AtomicKind::CompareSwap &&
               step.transfer.bytes == load.transfer.bytes;
      if (swaps && step.polls)
        return step.target > load.index;
    }
    return false;
  }

  void describeAccess(const Step &step, Site &site) {
    const Transfer &transfer = step.transfer;
    const bool isLocal = transfer.addressing == Addressing::Local,
               reads = transfer.access == Access::Load;
    const bool isGuess = reads && !step.operands->memory.coherent && guessesForSwapLoop(step);
    const bool isAtomic =
        transfer.access == Access::Atomic || isGuess ||
        (reads ? step.operands->memory.coherent : !isLocal && isAtomicStore(step));
    site.operation = reads ? (isAtomic ? engine::Operation::AtomicRead : engine::Operation::Read)
                     : isAtomic ? engine::Operation::AtomicWrite
                                : engine::Operation::Write;
    // Nor does it say which atomics order memory. All are taken to, if the kernel could tell.
    const bool orders =
        isAtomic && !isGuess && looksAtOthers && (invalidates || isLocal || waitsInLoop);
    site.acquires = orders && transfer.result;
    site.releases = orders && !reads;
    site.scope = isLocal ? Scope::Group : Scope::Device;
    site.fences = fence::all;
    info.dependsOnOrder |= isAtomic && !isLocal &&
                           (transfer.result || transfer.atomic <= AtomicKind::CompareSwap ||
                            transfer.element >= Transfer::Element::Float);
    const uint64_t size = transfer.channels != 0 && !isWholeDwords(step) ? 1 : transfer.bytes;
    const Usage usage{.read = transfer.access != Access::Store,
                      .written = !reads && !isAtomic,
                      .atomic = isAtomic,
                      .copiedInto = transfer.access == Access::Store,
                      // A read that covers part of a cell is exact, as long as no write does.
                      .granule = reads ? 4 : std::min<uint64_t>(size, 4)};
    if (isLocal || transfer.addressing == Addressing::Flat)
      info.computedUsage[static_cast<size_t>(Space::Local)].add(usage);
    if (step.operands->memory.toLds)
      info.computedUsage[static_cast<size_t>(Space::Local)].add(
          {.written = true, .copiedInto = true, .granule = 4});
    if (!isLocal && transfer.addressing != Addressing::Scratch)
      for (Space space : {Space::Global, Space::Constant})
        info.computedUsage[static_cast<size_t>(space)].add(usage);
  }

  bool isWholeDwords(const Step &step) const {
    std::optional<BufferFormat> format =
        BufferFormat::decode(step.operands->memory.format, kernel.target.generation);
    return format && format->widths[0] == 32;
  }

  void addSite(const Step &step, const model::Function &function) {
    Site site{.place = placeOf(*step.instruction, function), .builtin = step.instruction->mnemonic};
    if (step.transfer.access != Access::None) {
      describeAccess(step, site);
    } else if (step.instruction->unit == model::Unit::Barrier) {
      site.operation = engine::Operation::Barrier;
      site.fences = fence::all;
      site.key = 1;
    } else if (step.instruction->flow != model::Flow::Next &&
               (step.target == Step::nowhere || step.target <= step.index)) {
      site.operation = engine::Operation::Yield;
      site.inSpinLoop = true;
      info.mayRunLong |= !step.instruction->mnemonic.starts_with("s_endpgm");
      info.waitsForGroups |= step.polls;
    }
    info.sites.push_back(std::move(site));
  }

  void addObject(ObjectInfo object, std::string name, uint32_t type, Variable::Kind kind) {
    object.variable = info.variables.size();
    info.variables.push_back({kind, object.space, std::move(name), type,
                              info.sites[kernel.steps[kernel.entry].site()].place});
    info.objects.push_back(object);
  }

  /// A scalar or vector type by its name, or 0.
  uint32_t addType(std::string_view name) {
    for (const formats::amd::ScalarType &scalar : formats::amd::scalarTypes())
      for (unsigned count : {1, 2, 3, 4, 8, 16}) {
        if (name !=
            (count == 1 ? std::string(scalar.name) : fmt::format("{}{}", scalar.name, count)))
          continue;
        info.types.push_back({.name = std::string(scalar.name), .size = scalar.size});
        if (count > 1)
          info.types.push_back({TypeInfo::Kind::Vector, std::string(name),
                                uint64_t{scalar.size} * (count == 3 ? 4 : count),
                                static_cast<uint32_t>(info.types.size() - 1), count});
        return info.types.size() - 1;
      }
    return 0;
  }

  void addObjects(const Signature &signature, const std::vector<ProgramVariable> &variables) {
    using Home = ObjectInfo::Home;
    for (const ProgramVariable &variable : variables)
      addObject({.home = Home::Program,
                 .space = variable.space,
                 .size = variable.size,
                 .address = variable.address},
                variable.name, 0, Variable::Kind::Declared);
    info.firstArgument = info.objects.size();
    for (const Parameter &parameter : signature.parameters) {
      const bool isPointer = parameter.kind == Parameter::Kind::Pointer || parameter.mayBeAddress;
      const uint32_t type =
          parameter.kind == Parameter::Kind::Pointer ? addType(parameter.baseType) : 0;
      ObjectInfo object{.home = isPointer ? Home::Argument : Home::Nowhere,
                        .space = parameter.mayBeAddress ? Space::Global : parameter.space};
      // Compilers join the stores of neighbouring bytes into a dword that need not be aligned.
      object.usage.granule = type != 0 ? std::min<uint64_t>(info.types[type].size, 4) : 4;
      addObject(object, parameter.name, type, Variable::Kind::Pointee);
    }
    addObject({.home = Home::Group,
               .space = Space::Local,
               .size = kernel.function.resources.ldsBytes.value_or(0)},
              "LDS", 0, Variable::Kind::Declared);
    addObject({.home = Home::Group, .space = Space::Local, .hasLaunchSize = true}, "dynamic LDS", 0,
              Variable::Kind::Declared);
  }

  const LoadedKernel &kernel;
  const std::string &fileName;
  const assemble::Runnable *assembly;
  KernelInfo info;
  SourceLines lines;
  bool invalidates = false;
  bool looksAtOthers = false;
  const bool waitsInLoop = std::ranges::any_of(kernel.steps, &Step::polls);
};

} // namespace

KernelInfo describeKernel(const LoadedKernel &kernel, const Signature &signature,
                          const std::vector<ProgramVariable> &variables,
                          const std::string &fileName, const assemble::Runnable *assembly) {
  return Describer(kernel, fileName, assembly).describe(signature, variables);
}

} // namespace kloupe::amd
