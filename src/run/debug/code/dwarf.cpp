#include "debug/code/dwarf.h"

#include "debug/type_reader.h"
#include "formats/demangle.h"

#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/DebugInfo/DWARF/LowLevel/DWARFExpression.h>
#include <llvm/Support/MemoryBuffer.h>

namespace kloupe::debug {
namespace {

using namespace llvm::dwarf;
using llvm::DWARFDie;

constexpr unsigned deepestScope = 200;

/// An attribute, also if it stands in the declaration or the function that was inlined.
std::optional<llvm::DWARFFormValue> inherited(const DWARFDie &die, Attribute attribute) {
  return die.findRecursively(attribute);
}

std::string nameOf(const DWARFDie &die) { return toString(inherited(die, DW_AT_name), ""); }

DWARFDie typeOf(const DWARFDie &die) {
  std::optional<llvm::DWARFFormValue> type = inherited(die, DW_AT_type);
  return type ? die.getAttributeValueAsReferencedDie(*type) : DWARFDie();
}

uint64_t numberOf(const DWARFDie &die) { return die ? die.getOffset() : 0; }

uint64_t constantOf(const std::optional<llvm::DWARFFormValue> &value) {
  return value ? value->getRawUValue() : 0;
}

llvm::DWARFExpression expressionOf(llvm::ArrayRef<uint8_t> bytes, const DWARFDie &die) {
  const uint8_t addressSize = die.getDwarfUnit()->getAddressByteSize();
  return {llvm::DataExtractor(bytes, true, addressSize), addressSize, DWARF32};
}

uint64_t memberOffset(const DWARFDie &member) {
  std::optional<llvm::DWARFFormValue> place = member.find(DW_AT_data_member_location);
  std::optional<llvm::ArrayRef<uint8_t>> block = toBlock(place);
  if (!block)
    return constantOf(place);
  for (const llvm::DWARFExpression::Operation &operation : expressionOf(*block, member))
    if (!operation.isError() && operation.getCode() == DW_OP_plus_uconst)
      return operation.getRawOperand(0);
  return 0;
}

bool isReference(const DWARFDie &type) {
  return type &&
         (type.getTag() == DW_TAG_reference_type || type.getTag() == DW_TAG_rvalue_reference_type);
}

TypeEntry::Part readMember(const DWARFDie &die) {
  TypeEntry::Part member{nameOf(die), numberOf(typeOf(die)), memberOffset(die)};
  member.isReference = isReference(typeOf(die));
  // nvcc describes a base class as a member of such a name.
  if (member.name.starts_with("__b_"))
    member.name.clear();
  member.bits = std::min<uint64_t>(constantOf(die.find(DW_AT_bit_size)), 64);
  if (member.bits == 0)
    return member;
  uint64_t first = 8 * member.number + constantOf(die.find(DW_AT_data_bit_offset));
  // Early DWARF counts from the top of the word that holds the field.
  if (const std::optional<llvm::DWARFFormValue> fromTop = die.find(DW_AT_bit_offset))
    first += 8 * constantOf(die.find(DW_AT_byte_size)) - constantOf(fromTop) - member.bits;
  member.number = first / 8;
  member.firstBit = first % 8;
  return member;
}

TypeEntry entryOf(const DWARFDie &die) {
  if (!die)
    return {};
  TypeEntry entry{.tag = die.getTag(),
                  .name = nameOf(die),
                  .size = constantOf(die.find(DW_AT_byte_size)),
                  .base = die.getTag() == DW_TAG_subroutine_type ? 0 : numberOf(typeOf(die)),
                  .encoding = static_cast<unsigned>(constantOf(die.find(DW_AT_encoding))),
                  .isVector = die.find(DW_AT_GNU_vector).has_value()};
  for (const DWARFDie &child : die.children()) {
    const bool isData = (child.getTag() == DW_TAG_member || child.getTag() == DW_TAG_inheritance) &&
                        !child.find({DW_AT_declaration, DW_AT_external});
    const std::optional<llvm::DWARFFormValue> last = child.find(DW_AT_upper_bound);
    if (isData)
      entry.parts.push_back(readMember(child));
    else if (child.getTag() == DW_TAG_enumerator)
      entry.parts.push_back(
          {formats::demangle(nameOf(child)), 0, constantOf(child.find(DW_AT_const_value))});
    else if (child.getTag() == DW_TAG_subrange_type)
      entry.parts.push_back(
          {.number = last ? constantOf(last) + 1 : constantOf(child.find(DW_AT_count))});
  }
  return entry;
}

std::string registerName(uint64_t number) {
  std::string name;
  for (; number != 0; number >>= 8)
    name.insert(name.begin(), static_cast<char>(number));
  return name;
}

class Reader {
public:
  Reader(const engine::CodeModule &code, llvm::DWARFContext &dwarf, uint32_t first, uint32_t count,
         Types &into, const NameFinder &finder)
      : module(code), firstInstruction(first), find(finder),
        types(into, [&dwarf](uint64_t offset) { return entryOf(dwarf.getDIEForOffset(offset)); }) {
    result.ofInstruction.resize(count);
    for (const std::unique_ptr<llvm::DWARFUnit> &unit : dwarf.compile_units())
      readChildren(unit->getUnitDIE(false), std::nullopt, 0, 0);
  }

  DwarfScopes result;

private:
  /// The number in the module of the instruction at this address.
  uint32_t instructionAt(uint64_t address) const {
    return std::min<uint64_t>(address - 1, result.ofInstruction.size());
  }

  /// `start` is an instruction of the scope.
  void readChildren(const DWARFDie &parent, std::optional<uint32_t> scope, uint32_t start,
                    unsigned depth) {
    if (!parent || depth == deepestScope)
      return;
    unsigned arguments = 0;
    for (const DWARFDie &die : parent.children()) {
      const Tag tag = die.getTag();
      if (tag == DW_TAG_subprogram ||
          (scope && (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine))) {
        readScope(die, tag == DW_TAG_subprogram ? std::nullopt : scope, depth + 1);
      } else if ((tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) &&
                 !nameOf(die).empty()) {
        Variable variable = readVariable(die, start);
        variable.argument = tag == DW_TAG_formal_parameter ? ++arguments : 0;
        if (scope || !variable.homes.empty())
          (scope ? result.scopes[*scope].variables : result.globals).push_back(std::move(variable));
      } else if (tag == DW_TAG_namespace || tag == DW_TAG_structure_type ||
                 tag == DW_TAG_class_type) {
        readChildren(die, std::nullopt, 0, depth + 1);
      } else if (tag == DW_TAG_enumeration_type) {
        types.read(die.getOffset());
      }
    }
  }

  void readScope(const DWARFDie &die, std::optional<uint32_t> parent, unsigned depth) {
    const llvm::DWARFAddressRangesVector ranges =
        llvm::expectedToOptional(die.getAddressRanges()).value_or(llvm::DWARFAddressRangesVector());
    if (ranges.empty())
      return;
    const auto scope = static_cast<uint32_t>(result.scopes.size());
    result.scopes.push_back({parent, die.getTag() == DW_TAG_inlined_subroutine, nameOf(die),
                             static_cast<uint32_t>(constantOf(die.find(DW_AT_call_line)))});
    if (!parent)
      result.scopes.back().returns = &types.read(numberOf(typeOf(die)));
    for (const llvm::DWARFAddressRange &range : ranges)
      for (uint32_t index = instructionAt(range.LowPC); index < instructionAt(range.HighPC);
           ++index)
        result.ofInstruction[index] = scope;
    readChildren(die, scope, instructionAt(ranges.front().LowPC), depth);
  }

  Variable readVariable(const DWARFDie &die, uint32_t start) {
    // A reference is shown as what it refers to.
    DWARFDie type = typeOf(die);
    for (unsigned hops = 0; type && type.getTag() == DW_TAG_const_type && hops < deepestScope;
         ++hops)
      type = typeOf(type);
    const bool refers = isReference(type);
    Variable variable{nameOf(die), &types.read(numberOf(refers ? typeOf(type) : type))};
    if (std::optional<llvm::DWARFFormValue> value = inherited(die, DW_AT_const_value);
        value && !value->getAsBlock())
      variable.homes.push_back({Home::Kind::Constant, constantOf(value)});
    for (const llvm::DWARFLocationExpression &location :
         llvm::expectedToOptional(die.getLocations(DW_AT_location))
             .value_or(llvm::DWARFLocationExpressionsVector())) {
      const uint32_t first = location.Range ? instructionAt(location.Range->LowPC) : start;
      std::optional<Home> home = homeOf(expressionOf(location.Expr, die), first, refers, variable);
      if (!home)
        continue;
      home->first = location.Range ? firstInstruction + first : 0;
      home->end =
          location.Range ? firstInstruction + instructionAt(location.Range->HighPC) : UINT32_MAX;
      variable.homes.push_back(*home);
    }
    return variable;
  }

  /// Follows a register, a name with an offset, and a register that points to the variable.
  std::optional<Home> homeOf(const llvm::DWARFExpression &expression, uint32_t instruction,
                             bool refers, Variable &variable) const {
    const Variable *holder = nullptr;
    Home home;
    for (const llvm::DWARFExpression::Operation &operation : expression) {
      const uint8_t code = operation.getCode();
      const bool names = code == DW_OP_addr || code == DW_OP_regx || code == DW_OP_bregx;
      if (operation.isError() || names == (holder != nullptr) ||
          (!names && code != DW_OP_plus_uconst))
        return std::nullopt;
      const uint64_t operand = operation.getRawOperand(0);
      if (!names) {
        (home.pointsBefore ? *home.pointsBefore : home.offset) += static_cast<int64_t>(operand);
        continue;
      }
      const uint64_t name = operand - engine::CodeModule::firstName;
      holder = find(code != DW_OP_addr           ? registerName(operand)
                    : name < module.names.size() ? module.names[name]
                                                 : "",
                    instruction);
      if (!holder || (code == DW_OP_regx && !refers && holder->type->size < variable.type->size))
        return std::nullopt;
      home = holder->homes.front();
      variable.space = holder->space;
      if (code == DW_OP_bregx)
        home.pointsBefore = operation.getRawOperand(1);
    }
    if (!holder || (refers && home.pointsBefore))
      return std::nullopt;
    if (refers)
      home.pointsBefore = 0;
    return home;
  }

  const engine::CodeModule &module;
  uint32_t firstInstruction;
  const NameFinder &find;
  TypeReader types;
};

} // namespace

DwarfScopes readDwarf(const engine::CodeModule &module, uint32_t first, uint32_t count,
                      Types &types, const NameFinder &find) {
  llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> sections;
  for (const auto &[name, bytes] : module.sections)
    sections[name] = llvm::MemoryBuffer::getMemBuffer(bytes, name, false);
  const auto ignore = [](llvm::Error error) { llvm::consumeError(std::move(error)); };
  const std::unique_ptr<llvm::DWARFContext> dwarf =
      llvm::DWARFContext::create(sections, sizeof(uint64_t), true, ignore, ignore);
  return Reader(module, *dwarf, first, count, types, find).result;
}

} // namespace kloupe::debug
