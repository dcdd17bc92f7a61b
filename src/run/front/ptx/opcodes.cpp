// The table of all instructions.
#include "front/ptx/service_opcodes.h"
#include "support/text.h"

namespace kloupe::engine::ptx {
namespace {

using Table = std::unordered_map<std::string_view, const Opcode *>;

Table tableOf(std::initializer_list<std::span<const Opcode>> files) {
  Table table;
  for (const std::span<const Opcode> rows : files)
    for (const Opcode &row : rows)
      for (const std::string_view name : split(row.names, ' '))
        table.emplace(name, &row);
  return table;
}

const Opcode *find(const Table &table, std::string_view name) {
  const auto found = table.find(name);
  return found == table.end() ? nullptr : found->second;
}

bool namesFloat(std::string_view modifier) {
  const std::optional<PtxType> type = formats::nvidia::findPtxType(modifier);
  return type && type->isFloat();
}

} // namespace

const Opcode *findOpcode(Instruction &instruction) {
  static const Table floats = tableOf({floatOpcodes()});
  static const Table others =
      tableOf({integerOpcodes(), bitOpcodes(), videoOpcodes(), comparisonOpcodes(),
               conversionOpcodes(), memoryOpcodes(), atomicOpcodes(), controlOpcodes(),
               barrierOpcodes(), warpOpcodes(), matrixOpcodes(), asyncOpcodes(), textureOpcodes()});

  if (!instruction.modifiers.empty()) {
    if (const Opcode *row =
            find(others, fmt::format("{}.{}", instruction.name, instruction.modifiers.front()))) {
      instruction.modifiers.erase(instruction.modifiers.begin());
      return row;
    }
  }
  const Opcode *forFloats = find(floats, instruction.name);
  const Opcode *other = find(others, instruction.name);
  return forFloats && (!other || std::ranges::any_of(instruction.modifiers, namesFloat)) ? forFloats
                                                                                         : other;
}

} // namespace kloupe::engine::ptx
