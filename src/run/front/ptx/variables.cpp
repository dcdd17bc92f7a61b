#include "front/ptx/variables.h"

#include "formats/nvidia/ptx_initializer.h"
#include "front/ptx/addresses.h"
#include "kernel/limits.h"
#include "launch/cuda_descriptors.h"

namespace kloupe::engine::ptx {
namespace {

using namespace formats::nvidia;

constexpr uint64_t gridWorkspaceBytes = 16;

/// A texture, surface or sampler reference.
bool isReference(const PtxVariable &variable) {
  return variable.space == PtxSpace::Other || variable.element.kind == PtxType::Opaque;
}

class Initializer {
public:
  Initializer(const LinkedProgram &linked, ProgramVariables &table, size_t index)
      : program(linked), variables(table), unit(*table.declared[index].unit),
        target(table.all[index]) {}

  void fill(const PtxVariable &variable) {
    PtxContents contents = parseInitializer(variable);
    target.bytes = std::move(contents.bytes);
    for (const PtxRelocation &relocation : contents.relocations)
      relocate(relocation);
  }

private:
  void put(const PtxRelocation &relocation, uint64_t address) {
    address = (address + relocation.addend) >> relocation.shift;
    std::memcpy(&target.bytes[relocation.offset], &address, relocation.size);
  }

  /// What no module defines stays null, since nothing may ever use it.
  void relocate(const PtxRelocation &relocation) {
    if (const Routine *routine = program.findRoutine(unit, relocation.symbol))
      return put(relocation, routine->address);
    const auto named = unit.detail->variables.find(relocation.symbol);
    if (named == unit.detail->variables.end())
      return;
    const PtxVariable &definition = *program.definitionOf({&unit, &named->second}).variable;
    const auto index = variables.indices.find(&definition);
    if (index == variables.indices.end() && definition.linkage != PtxLinkage::External)
      fail("only a global or constant variable has an address to start with, and {} is neither",
           definition.name);
    if (index == variables.indices.end())
      return;
    if (const uint64_t address = variables.all[index->second].address)
      return put(relocation, address);

    // A pointer in a packed struct is written byte by byte, from its low end.
    if (relocation.shift == 0)
      return target.pointers.push_back(
          {relocation.offset, index->second, relocation.addend, relocation.size});
    ProgramVariable::Pointer *last = target.pointers.empty() ? nullptr : &target.pointers.back();
    if (!last || last->variable != index->second ||
        last->offset + last->size != relocation.offset || last->size * 8 != relocation.shift)
      fail("the engine does not support an initializer with only the high bytes of an address");
    ++last->size;
  }

  const LinkedProgram &program;
  const ProgramVariables &variables;
  const Unit &unit;
  ProgramVariable &target;
};

} // namespace

ProgramVariables::ProgramVariables(const LinkedProgram &program)
    : declared(program.lastingVariables()) {
  WindowPlan constants(constantWindow);
  uint64_t total = 0;
  for (const auto &[unit, variable] : declared) {
    const bool isConstant = variable->space == PtxSpace::Constant;
    const uint64_t size =
        isReference(*variable) ? sizeof(launch::TextureDescriptor) : variable->bytes;
    total += size;
    if (total > limits::variableBytes)
      failAt(*unit, variable->line,
             fmt::format("the program's variables are past the limit of {} MiB",
                         limits::variableBytes >> 20));
    indices[variable] = all.size();
    all.push_back({.name = std::string(variable->name),
                   .space = isConstant ? Space::Constant : Space::Global,
                   .size = size,
                   .address = isConstant ? constants.take(size) : 0,
                   .isManaged = variable->isManaged});
  }
  for (size_t index = 0; index < declared.size(); ++index) {
    const auto [unit, variable] = declared[index];
    if (!isReference(*variable) && !variable->initializer.empty())
      withContext(fmt::format("{}:{}", unit->file, variable->line),
                  [&] { Initializer(program, *this, index).fill(*variable); });
  }
  if (std::ranges::any_of(program.units, [](const Unit &unit) {
        return unit.detail->text.text().find("%envreg2") != std::string_view::npos;
      })) {
    gridWorkspace = all.size();
    all.push_back({.name = "grid-barrier", .size = gridWorkspaceBytes});
  }
}

} // namespace kloupe::engine::ptx
