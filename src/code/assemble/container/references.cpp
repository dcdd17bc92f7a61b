#include "assemble/container/references.h"

#include "assemble/container/image.h"
#include "formats/amd/code_object.h"
#include "support/sequence_match.h"

#include <llvm/BinaryFormat/ELF.h>

#include <algorithm>

namespace kloupe::assemble::container {
namespace {

using Kind = Reference::Kind;

/// Where a literal is in nearly every instruction that has one.
constexpr uint64_t literalAt = 4;
/// Operand codes.
constexpr unsigned zeroCode = 128, minusOneCode = 193, longLiteralCode = 254, literalCode = 255;
/// Compilers put only waits and a sign extension between the instructions of a sequence.
constexpr unsigned longestSequence = 8;

struct ScalarFields {
  unsigned destination, source0, source1;

  explicit ScalarFields(uint32_t word)
      : destination(word >> 16 & 0x7f), source0(word & 0xff), source1(word >> 8 & 0xff) {}
  /// The other operand, if the instruction updates register `number` in place.
  std::optional<unsigned> operandFor(unsigned number) const {
    if (destination != number || (source0 != number && source1 != number))
      return std::nullopt;
    return source0 == number ? source1 : source0;
  }
};

/// Follows one s_getpc_b64 to the additions that make an address of its result.
class Sequence {
public:
  Sequence(uint64_t start, uint64_t size, uint32_t word)
      : site{start, start + size}, low(ScalarFields(word).destination) {}

  /// Whether the sequence is over, with a `result` or without.
  bool take(std::string_view mnemonic, uint64_t at, const Bytes &code) {
    ScalarFields fields(code.u32(at, "an instruction"));
    bool adds = mnemonic.starts_with("s_add_") || mnemonic == "s_addc_u32";
    bool subtracts = mnemonic.starts_with("s_sub_") || mnemonic == "s_subb_u32";
    std::optional<unsigned> operand = fields.operandFor(site.lowAt == 0 ? low : low + 1);
    if (!(adds || subtracts) || !operand)
      return ++skipped > longestSequence;
    if (site.lowAt != 0)
      return takeHigh(*operand, at, code);
    if (*operand != literalCode && *operand != longLiteralCode)
      return true;
    site.lowAt = at + literalAt;
    site.subtracts = subtracts;
    if (!mnemonic.ends_with("_u64"))
      return false;
    return takeHigh(*operand == longLiteralCode ? literalCode : zeroCode, site.lowAt, code);
  }

  std::optional<PcRelativeSite> result;

private:
  bool takeHigh(unsigned operand, uint64_t at, const Bytes &code) {
    uint64_t high = operand == minusOneCode ? UINT32_MAX : 0;
    if (operand == literalCode && code.holds(at + literalAt, 4))
      high = code.u32(site.highAt.emplace(at + literalAt), "a literal");
    else if (operand != zeroCode && operand != minusOneCode)
      return true;
    uint64_t amount = high << 32 | code.u32(site.lowAt, "a literal");
    site.distance = int64_t(site.subtracts ? -amount : amount);
    result = site;
    return true;
  }

  PcRelativeSite site;
  unsigned low;
  unsigned skipped = 0;
};

std::vector<uint64_t> hashInstructions(const Bytes &code, const CodeMap &map) {
  std::vector<uint64_t> hashes;
  for (size_t index = 0; index + 1 < map.starts.size(); ++index)
    hashes.push_back(std::hash<std::string_view>()(
        code.text().substr(map.starts[index], map.starts[index + 1] - map.starts[index])));
  return hashes;
}

void sortByOffset(std::vector<Reference> &references) {
  std::ranges::sort(references, {}, [](const Reference &each) {
    return std::tie(each.instruction, each.within, each.kind, each.name);
  });
}

} // namespace

std::string Reference::directiveText() const {
  std::string byte = fmt::format(", {}", within);
  switch (kind) {
  case Kind::Relocation:
    return fmt::format("{} {}, {}, {}{}", directive::relocation, amd::relocationName(type),
                       quote(name), addend, within == literalAt ? "" : byte);
  case Kind::PcRelative:
    return fmt::format("{} {}, {}", directive::pcRelative, quote(name), addend);
  case Kind::Symbol:
    break;
  }
  return fmt::format("{} {}{}", directive::symbol, quote(name), within == 0 ? "" : byte);
}

std::vector<Reference> parseReferences(const AssembledFunction &function) {
  std::vector<Reference> references;
  for (const Directive &each : function.directives) {
    if (each.name == directive::relocation) {
      Operands operands(each, 3, 4, "TYPE, \"SYMBOL\", ADDEND [, BYTE]");
      std::optional<uint32_t> type =
          operands.isNumber(0) ? operands.number(0) : amd::relocationType(operands.text(0));
      if (!type)
        operands.reject(fmt::format("'{}' is no type of relocation", operands.text(0)));
      references.push_back({Kind::Relocation, each.codeOffset,
                            operands.size() > 3 ? operands.number(3) : literalAt, operands.text(1),
                            operands.signedNumber(2), *type});
      if (references.back().offset() >= function.code.size())
        operands.reject("no instruction with a literal follows");
    } else if (each.name == directive::pcRelative) {
      Operands operands(each, 1, 2, "\"NAME\" [, OFFSET]");
      references.push_back({Kind::PcRelative, each.codeOffset, 0, operands.text(0),
                            operands.size() > 1 ? operands.signedNumber(1) : 0});
    } else if (each.name == directive::symbol) {
      Operands operands(each, 1, 2, "\"NAME\" [, BYTE]");
      references.push_back({Kind::Symbol, each.codeOffset,
                            operands.size() > 1 ? operands.number(1) : 0, operands.text(0)});
    }
  }
  return references;
}

void PcRelativeSite::store(std::string &image, uint64_t start, int64_t newDistance) const {
  uint64_t amount = subtracts ? -uint64_t(newDistance) : newDistance;
  uint64_t oldAmount = subtracts ? -uint64_t(distance) : distance;
  container::store(image, start + lowAt, 4, amount);
  if (highAt)
    container::store(image, start + *highAt, 4, amount >> 32);
  else if (amount >> 32 != oldAmount >> 32)
    fail("the s_getpc_b64 at offset {:#x} cannot reach its target: the high half of the distance "
         "must be a literal",
         instruction);
}

CodeMap::CodeMap(isa::Decoder &decoder, const Bytes &code) {
  uint64_t end = 0;
  std::vector<Sequence> open;
  decoder.decode({.code = code}, [&](const model::Instruction &next) {
    starts.push_back(next.address);
    end = next.address + next.size;
    if (!next.valid)
      return;
    for (auto sequence = open.begin(); sequence != open.end();) {
      bool over = sequence->take(next.mnemonic, next.address, code);
      if (sequence->result)
        sites.push_back(*sequence->result);
      sequence = over ? open.erase(sequence) : sequence + 1;
    }
    if (next.mnemonic == "s_getpc_b64" || next.mnemonic == "s_get_pc_i64")
      open.emplace_back(next.address, next.size, code.u32(next.address, "an instruction"));
  });
  starts.push_back(end);
  std::ranges::sort(sites, {}, &PcRelativeSite::instruction);
}

uint64_t CodeMap::instructionAt(uint64_t offset) const {
  return offset >= starts.back() ? offset : *std::prev(std::ranges::upper_bound(starts, offset));
}

const PcRelativeSite *CodeMap::siteAt(uint64_t instruction) const {
  auto found = std::ranges::lower_bound(sites, instruction, {}, &PcRelativeSite::instruction);
  return found != sites.end() && found->instruction == instruction ? &*found : nullptr;
}

ReferenceFinder::ReferenceFinder(const model::Module &module)
    : layout(*amd::Layout::of(module)), object(*layout.object),
      decoder(isa::makeDecoder(module, {.effects = false})) {
  auto add = [&](std::string_view name, Place place) {
    if (!name.empty() && places.emplace(name, place).second)
      names.emplace(place, name);
  };
  for (const model::Function &function : module.functions)
    add(function.name, startOf(function));
  for (const elf::Symbol &symbol : object.symbols()) {
    if (symbol.section == 0 || !object.section(symbol.section) || symbol.name.empty() ||
        symbol.type == llvm::ELF::STT_SECTION)
      continue;
    Place place{symbol.section, object.offsetInSection(symbol)};
    symbols.emplace(place, symbol.name);
    add(symbol.name, place);
  }
  for (const elf::Section &section : object.sections())
    add(section.name, {section.index, 0});
}

Place ReferenceFinder::startOf(const model::Function &function) const {
  const elf::Section &section = *object.section(layout.at(function).section);
  return {section.index, function.code.origin() - object.bytes().origin() - section.offset};
}

std::optional<Place> ReferenceFinder::resolve(const std::string &name) const {
  auto found = places.find(name);
  return found == places.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Place> ReferenceFinder::target(const model::Function &function,
                                             const PcRelativeSite &site) const {
  Place start = startOf(function);
  uint64_t offset = start.offset + site.base + site.distance;
  const elf::Section &home = *object.section(start.section);
  if (offset < home.size)
    return Place{home.index, offset};
  const elf::Section *other =
      object.header().type == llvm::ELF::ET_REL ? nullptr : object.sectionAt(home.address + offset);
  return other ? std::optional(Place{other->index, home.address + offset - other->address})
               : std::nullopt;
}

void ReferenceFinder::addPcRelative(const model::Function &function, const CodeMap &code,
                                    const PcRelativeSite &site,
                                    std::vector<Reference> &found) const {
  bool relocated = std::ranges::binary_search(function.relocations, function.address + site.lowAt,
                                              {}, &model::Relocation::address);
  std::optional<Place> place = relocated ? std::nullopt : target(function, site);
  if (!place)
    return;
  if (uint64_t offset = site.base + site.distance; offset != 0 && offset < function.code.size()) {
    std::string name = fmt::format("target_{:x}", site.instruction);
    uint64_t instruction = code.instructionAt(offset);
    found.push_back({Kind::Symbol, instruction, offset - instruction, name});
    found.push_back({Kind::PcRelative, site.instruction, 0, name});
    return;
  }
  auto after = names.upper_bound(*place);
  if (after != names.begin() && std::prev(after)->first.section == place->section)
    found.push_back({Kind::PcRelative, site.instruction, 0, std::prev(after)->second,
                     int64_t(place->offset - std::prev(after)->first.offset)});
}

std::vector<Reference> ReferenceFinder::find(const model::Function &function) {
  CodeMap code = map(function.code);
  std::vector<Reference> found;
  auto add = [&](Kind kind, uint64_t offset, const std::string &name) -> Reference & {
    uint64_t instruction = code.instructionAt(offset);
    return found.emplace_back(Reference{kind, instruction, offset - instruction, name});
  };
  for (const model::Relocation &each : function.relocations) {
    Reference &added = add(Kind::Relocation, each.address - function.address, each.symbol);
    added.addend = each.addend;
    std::optional<uint32_t> known = amd::relocationType(each.type);
    added.type = known ? *known : std::stoul(each.type);
  }
  Place start = startOf(function);
  Place end{start.section, start.offset + function.code.size()};
  for (auto symbol = symbols.upper_bound(start); symbol != symbols.end() && symbol->first < end;
       ++symbol)
    add(Kind::Symbol, symbol->first.offset - start.offset, symbol->second);
  for (const PcRelativeSite &site : code.sites)
    addPcRelative(function, code, site, found);
  sortByOffset(found);
  return found;
}

std::vector<model::Relocation> ReferenceFinder::pcRelativeUses(const model::Function &function) {
  CodeMap code = map(function.code);
  std::vector<model::Relocation> uses;
  for (const PcRelativeSite &site : code.sites) {
    std::vector<Reference> found;
    addPcRelative(function, code, site, found);
    if (found.size() == 1) // A target within the function has no name.
      uses.push_back({function.address + site.lowAt, found[0].name, found[0].addend});
  }
  return uses;
}

std::vector<Reference> ReferenceFinder::carryOver(const model::Function &function,
                                                  const Bytes &newCode,
                                                  const Diagnostics &diagnostics) {
  std::vector<Reference> references = find(function);
  if (references.empty() || newCode.text() == function.code.text())
    return references;
  CodeMap before = map(function.code);
  CodeMap after = map(newCode);
  std::map<uint64_t, uint64_t> moves;
  for (Match match :
       matchSequences(hashInstructions(function.code, before), hashInstructions(newCode, after)))
    moves[before.starts[match.left]] = after.starts[match.right];

  std::vector<Reference> carried;
  for (Reference reference : references) {
    uint64_t old = reference.instruction;
    auto move = moves.lower_bound(old);
    bool survives = move != moves.end() && move->first == old;
    if (survives && reference.kind == Kind::PcRelative) {
      const PcRelativeSite *site = after.siteAt(move->second);
      survives = site && site->distance == before.siteAt(old)->distance;
    }
    if (!survives && reference.kind != Kind::Symbol) {
      diagnostics.warn("the instruction at offset {:#x} that referred to {} is gone or changed, so "
                       "the reference is dropped; to keep it, write '{}' before the new one",
                       old, reference.name, reference.directiveText());
      continue;
    }
    reference.instruction = move == moves.end() ? after.starts.back() : move->second;
    carried.push_back(std::move(reference));
  }
  return carried;
}

} // namespace kloupe::assemble::container
