#include "front/ptx/debuggee.h"

#include "formats/nvidia/ptx_lexer.h"
#include "formats/nvidia/ptx_operands.h"
#include "front/ptx/variables.h"
#include "isa/decoder.h"
#include "support/text.h"

#include <bit>

namespace kloupe::engine::ptx {
namespace {

using namespace formats::nvidia;

CodeName nameOf(const PtxVariable &variable, std::string_view name) {
  const PtxType type = variable.element;
  const CodeName::Kind kind = type.kind == PtxType::Predicate ? CodeName::Kind::Predicate
                              : type.kind == PtxType::Float && type.lanes == 1
                                  ? CodeName::Kind::Float
                              : type.kind == PtxType::Unsigned ? CodeName::Kind::Unsigned
                                                               : CodeName::Kind::Bits;
  return {std::string(name), kind, std::max(type.bytes(), 1U)};
}

uint8_t floatSizeOf(std::string_view opcode) {
  constexpr std::array computing{"add",  "sub",   "mul", "mad", "fma", "div", "rcp",
                                 "sqrt", "rsqrt", "ex2", "lg2", "sin", "cos", "tanh"};
  if (std::ranges::count(computing, stem(opcode)) == 0)
    return 0;
  return opcode.ends_with(".f64")   ? 8
         : opcode.ends_with(".f32") ? 4
         : opcode.ends_with(".f16") ? 2
                                    : 0;
}

/// "%r2" comes before "%r10".
bool precedes(const Register &first, const Register &second) {
  auto key = [](std::string_view name) {
    return std::tuple(name.substr(0, name.find_last_not_of("0123456789") + 1), name.size(), name);
  };
  return key(first.name) < key(second.name);
}

} // namespace

PtxDebuggee::PtxDebuggee(const LinkedProgram &program, const ProgramVariables &lasting)
    : lastingCount(lasting.declared.size()) {
  for (const Declared &declared : lasting.declared)
    variables.emplace(declared.variable, variables.size());
  uint32_t instructions = 0;
  for (const Unit &unit : program.units) {
    CodeModule &module = modules.emplace_back(
        CodeModule{&unit.module, unit.file, std::string(unit.detail->text.text())});
    std::map<std::string_view, const PtxVariable *> sorted;
    for (const auto &[name, variable] : unit.detail->variables)
      sorted[name] = program.definitionOf({&unit, &variable}).variable;
    for (const auto &[name, variable] : sorted)
      module.variables.push_back(describe(*variable));

    const std::unique_ptr<isa::Decoder> decoder = isa::makeDecoder(unit.module, {.effects = false});
    for (const Routine &routine : program.routines) {
      if (&routine.unit != &unit)
        continue;
      const auto number = static_cast<uint32_t>(routines.size());
      Numbers &numbers = routines[&routine] = {number, instructions};
      CodeFunction &function = module.functions.emplace_back(
          CodeFunction{&routine.function, decoder->decodeAll(routine.function)});
      instructions += function.code.size();
      for (const auto &[label, index] : routine.body.labels)
        function.labels.emplace_back(label, index);
      addNames(function, routine, numbers);
    }
    readDebugSections(unit, module);
    // Those that only debug information refers to would clutter a listing.
    for (CodeFunction &function : module.functions)
      std::erase_if(function.labels, [](const auto &label) {
        return label.first.find("L__tmp") != std::string::npos ||
               label.first.find("L__func_") != std::string::npos;
      });
  }
}

CodeVariable PtxDebuggee::describe(const PtxVariable &variable) {
  const Space space = variable.space == PtxSpace::Shared     ? Space::Local
                      : variable.space == PtxSpace::Constant ? Space::Constant
                                                             : Space::Global;
  CodeVariable result{nameOf(variable, variable.name), CodeVariable::Home::Program,
                      variables.try_emplace(&variable, variables.size()).first->second, space,
                      variable.bytes};
  // Compilers declare every array as bytes, and leave only its alignment to tell what it holds.
  if (variable.element.kind == PtxType::Bits && result.elementSize == 1 &&
      variable.alignment >= 4 && variable.bytes % 4 == 0)
    result.elementSize = 4;
  return result;
}

void PtxDebuggee::addNames(CodeFunction &function, const Routine &routine, Numbers &numbers) {
  for (uint32_t index = 0; routine.function.kernel && index < routine.parameters.size(); ++index) {
    const PtxVariable &parameter = *routine.parameters[index];
    function.variables.push_back({nameOf(parameter, parameter.name), CodeVariable::Home::Parameter,
                                  index, Space::Private, parameter.bytes});
  }
  for (const PtxVariable &variable : routine.body.variables) {
    if (variable.space == PtxSpace::Local) {
      const uint32_t slot = numbers.slots.size() + 1;
      function.variables.push_back({nameOf(variable, variable.name), CodeVariable::Home::Slot,
                                    numbers.slots[&variable] = slot, Space::Private,
                                    variable.bytes});
    } else if (variable.space != PtxSpace::Register && variable.space != PtxSpace::Parameter) {
      function.variables.push_back(describe(variable));
    }
  }

  const PtxNames names(*routine.unit.detail, routine.body);
  std::map<uint32_t, size_t> registerAt;
  for (uint32_t index = 0; index < routine.body.statements.size(); ++index) {
    const PtxStatement &statement = routine.body.statements[index];
    auto note = [&](std::string_view name) -> std::optional<RegisterRange> {
      const PtxVariable *variable = names.find(name, statement.scope);
      if (!variable || variable->space != PtxSpace::Register)
        return std::nullopt;
      const CodeName described = nameOf(*variable, name);
      const uint32_t size = described.elementSize * variable->lanes;
      const uint32_t alignment = std::bit_ceil(described.elementSize);
      const auto [known, isNew] = numbers.registers.try_emplace(
          {variable, name}, (numbers.registerBytes + alignment - 1) / alignment * alignment);
      if (isNew) {
        numbers.registerBytes = known->second + size;
        registerAt[known->second] = function.registers.size();
        function.registers.push_back({described, {known->second, size}});
      }
      // One of an inner block is shown from its first use until just after its last.
      Register &used = function.registers[registerAt[known->second]];
      if (variable->scope > 1) {
        used.first = isNew ? index : used.first;
        used.end = index + 2;
      }
      return used.range;
    };
    if (!statement.guard.empty())
      note(statement.guard);
    function.floatSizes.push_back(floatSizeOf(statement.opcode));
    std::vector<RegisterRange> &results = function.results.emplace_back();
    for (PtxLexer lexer(statement.operands); !lexer.atEnd();)
      if (const Token token = lexer.take(); token.kind == Token::Name)
        if (const std::optional<RegisterRange> range = note(stem(token.text));
            range && results.empty() && function.floatSizes.back() != 0)
          results.push_back(*range);
  }
  std::ranges::sort(function.registers, precedes);
}

} // namespace kloupe::engine::ptx
