#include "isa/host/resolver.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace kloupe::isa::host {
namespace {

using formats::host::Place;
using formats::host::Relocation;
using formats::host::Section;
using formats::host::Symbol;

std::string withOffset(std::string_view name, int64_t offset) {
  return offset == 0 ? std::string(name) : fmt::format("{}{:+#x}", name, offset);
}

/// Where in the instruction the 32-bit `value` is spelled.
std::optional<uint64_t> fieldHolding(const Step &step, uint32_t value) {
  for (size_t at = 1; at + 4 <= step.bytes.size(); ++at)
    if (std::memcmp(&step.bytes[at], &value, 4) == 0)
      return step.address + at;
  return std::nullopt;
}

/// The width of a scalar floating-point load, which LLVM's names for opcodes give away.
uint8_t floatBytes(std::string_view opcode) {
  auto has = [&](std::string_view piece) { return opcode.find(piece) != std::string_view::npos; };
  if (has("SDrm") || has("SDZrm") || has("F64m") || opcode.starts_with("LDRD"))
    return 8;
  return has("SSrm") || has("SSZrm") || has("F32m") || opcode == "LDRSui" ? 4 : 0;
}

/// By how much an AArch64 load or store with an unsigned offset multiplies it.
unsigned offsetScale(const Step &step) {
  bool quadword = step.opcode == "LDRQui" || step.opcode == "STRQui";
  return quadword ? 16 : 1U << (step.bytes[3] >> 6);
}

} // namespace

Resolver::Resolver(const Machine &decoding, const formats::host::Image &file,
                   const model::Function &function)
    : machine(decoding), image(file), first(file.placeOf(function.code).value_or(Place{})),
      size(function.code.size()) {
  const auto &all = image.sections[first.section].relocations;
  relocations = {std::ranges::lower_bound(all, first.address, {}, &Relocation::address), all.end()};
}

void Resolver::resolve(Step &step) {
  for (; !relocations.empty() && relocations.front().address < step.end();
       relocations = relocations.subspan(1))
    // Mach-O leaves the symbol out where the field already holds the address.
    if (step.valid && !relocations.front().symbol.empty())
      addRelocated(step, relocations.front());
  if (!step.valid || !step.references.empty())
    return;
  if (step.branch) {
    uint8_t width = step.bytes.size() >= 4 ? 4 : 1;
    bool staysInside = *step.branch - first.address < size && !machine.describe(step).isCall();
    if (!staysInside)
      add(step, *step.branch, step.end() - width, width);
  } else if (machine.isArm()) {
    addArm(step);
  } else {
    addX86(step);
  }
}

Reference Resolver::blank(const Step &step) const {
  const llvm::MCInstrDesc &kind = machine.describe(step);
  using Use = Reference::Use;
  return {.use = kind.isCall()     ? Use::Call
                 : kind.isBranch() ? Use::Jump
                 : kind.mayStore() ? Use::Write
                 : kind.mayLoad()  ? Use::Read
                                   : Use::Address,
          .instruction = step.address,
          .floatBytes = kind.mayLoad() ? floatBytes(step.opcode) : uint8_t{0}};
}

void Resolver::addRelocated(Step &step, const Relocation &relocation) const {
  Reference reference = blank(step);
  reference.field = relocation.address;
  reference.fieldSize = std::min<uint64_t>(step.end() - relocation.address, 4);
  int64_t offset = relocation.addend;
  if (!machine.isArm() && reference.fieldSize == 4) {
    int32_t stored = 0;
    std::memcpy(&stored, &step.bytes[relocation.address - step.address], 4);
    // ELF counts from the field, and the processor from the end of the instruction.
    bool relative = image.format == "elf" && (relocation.type.find("PC") != std::string::npos ||
                                              relocation.type.ends_with("PLT32"));
    offset = static_cast<int64_t>(static_cast<uint64_t>(offset) + stored +
                                  (relative ? step.end() - relocation.address : 0));
  }
  if (relocation.target)
    reference.target = {relocation.target->section, relocation.target->address + offset};
  bool ofSection =
      relocation.target && image.sections[relocation.target->section].name == relocation.symbol;
  if (ofSection) {
    name(reference);
  } else {
    reference.symbol = relocation.symbol;
    reference.name = withOffset(relocation.symbol, offset);
  }
  step.references.push_back(std::move(reference));
}

void Resolver::add(Step &step, uint64_t address, uint64_t field, uint8_t fieldSize) const {
  Reference reference = blank(step);
  reference.field = field;
  reference.fieldSize = fieldSize;
  // Only Mach-O gives the sections of an object addresses of their own.
  bool ownSection = image.relocatable && image.format != "mach-o";
  reference.target = ownSection ? Place{first.section, address} : image.placeOf(address);
  if (reference.target)
    name(reference);
  else
    reference.name = fmt::format("{:#x}", address);
  step.references.push_back(std::move(reference));
}

void Resolver::name(Reference &reference) const {
  Place place = *reference.target;
  const Section &section = image.sections[place.section];
  auto offsetFrom = [&](uint64_t start) { return static_cast<int64_t>(place.address - start); };
  if (const Symbol *symbol = image.symbolOver(place)) {
    reference.symbol = symbol->name;
    reference.name = withOffset(nameOf(*symbol), offsetFrom(symbol->place.address));
  } else if (const formats::host::Extent *function = image.functionOver(place)) {
    reference.name = withOffset(nameOf(*function), offsetFrom(function->place.address));
  } else {
    reference.name = withOffset(section.name, offsetFrom(section.address));
  }
}

void Resolver::addX86(Step &step) const {
  if (auto address = machine.analysis->evaluateMemoryOperandAddress(
          step.inst, machine.target.subtarget.get(), step.address, step.bytes.size())) {
    // This also answers for an absolute address, which the loop below takes.
    auto field = fieldHolding(step, *address - step.end());
    if (field && machine.isa == model::Isa::X86_64)
      add(step, *address, *field, 4);
  }
  if (!image.fixedAddress)
    return;
  for (const llvm::MCOperand &operand : step.inst) {
    uint32_t value = operand.isImm() ? operand.getImm() : 0;
    if (value < image.base || value == 0 || !image.placeOf(value))
      continue;
    std::optional<uint64_t> field = fieldHolding(step, value);
    if (field && (step.references.empty() || step.references.back().field != *field))
      add(step, value, *field, 4);
  }
}

/// An address takes two instructions: ADRP gives its page, and an add, load or store the rest.
void Resolver::addArm(Step &step) {
  constexpr uint64_t pageSize = 4096;
  std::optional<int64_t> operand = step.immediate(1);
  if (step.opcode == "ADRP" && operand) {
    pages[step.reg(0)] = step.address / pageSize * pageSize + *operand * pageSize;
    Reference page = blank(step);
    page.field = step.address;
    page.fieldSize = 4;
    step.references.push_back(page);
    return;
  }
  if (step.opcode == "ADR" && operand && step.address + *operand - first.address >= size)
    add(step, step.address + *operand, step.address, 4);
  auto page = pages.find(step.reg(1));
  if (page != pages.end() && step.immediate(2)) {
    if (step.opcode == "ADDXri")
      add(step, page->second + *step.immediate(2), step.address, 4);
    else if (step.opcode.ends_with("ui"))
      add(step, page->second + *step.immediate(2) * offsetScale(step), step.address, 4);
  }
  if (machine.describe(step).getNumDefs() > 0)
    pages.erase(step.reg(0));
}

std::string constantAt(const formats::host::Image &image, const Reference &reference) {
  if (!reference.target)
    return {};
  const Section &section = image.sections[reference.target->section];
  Bytes data = image.bytesAt(*reference.target);
  if (section.writable || section.code)
    return {};
  if (reference.floatBytes == 8 && data.size() >= 8)
    return fmt::format("{}", data.read<double>(0, "a constant"));
  if (reference.floatBytes == 4 && data.size() >= 4)
    return fmt::format("{}f", data.read<float>(0, "a constant"));
  if (reference.use != Reference::Use::Address)
    return {};
  constexpr size_t shown = 48;
  std::string_view text = data.text().substr(0, shown);
  text = text.substr(0, text.find('\0'));
  auto isText = [](char c) { return (c >= ' ' && c <= '~') || c == '\n' || c == '\t'; };
  if (text.size() < 2 || !std::ranges::all_of(text, isText))
    return {};
  return fmt::format("{:?}{}", text, text.size() == shown ? "..." : "");
}

} // namespace kloupe::isa::host
