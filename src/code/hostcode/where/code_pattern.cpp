#include "hostcode/where/code_pattern.h"

#include <fmt/core.h>

#include <algorithm>

namespace kloupe::hostcode {
namespace {

using formats::host::Image;
using formats::host::Symbol;
using isa::host::Reference;

struct Reach {
  uint64_t before = 0;
  uint64_t count = 4;
};

/// Linkers also rewrite the opcodes around some x86 relocations: they turn a load from the GOT into
/// an LEA, and the call that finds a thread-local variable into plain arithmetic.
Reach reachOf(std::string_view type, model::Isa isa) {
  auto has = [&](std::string_view piece) { return type.find(piece) != std::string_view::npos; };
  if (isa == model::Isa::AArch64)
    return {};
  if (has("TLSGD") || has("TLS_GD"))
    return isa == model::Isa::X86 ? Reach{3, 9} : Reach{4, 12};
  if (has("TLSLD") || has("TLS_LDM"))
    return isa == model::Isa::X86 ? Reach{2, 9} : Reach{3, 9};
  if (has("TLSDESC_CALL"))
    return {0, 2};
  if (has("REX_GOTPCRELX") || has("GOTTPOFF") || has("TLSDESC") || has("GOT_LOAD") || has("TLV"))
    return {3, 4};
  if (has("GOTPCREL") || has("GOT32X"))
    return {2, 4};
  return {0, type.ends_with("64") ? 8U : 4U};
}

bool isTransfer(const Reference &reference) {
  return reference.use == Reference::Use::Call || reference.use == Reference::Use::Jump;
}

/// Only ELF spells a name the same in objects and programs, and only a full symbol table or an
/// import says for certain what a place is not called.
bool callsAnother(const Reference &expected, const Image &other, const Reference &found) {
  if (other.format != "elf" || expected.symbol.empty() || !found.target || !isTransfer(found))
    return false;
  std::span<const Symbol> names = other.symbolsAt(*found.target);
  if (names.empty() || (other.stripped && names.front().kind == Symbol::Kind::Function))
    return false;
  auto plain = [](std::string_view name) { return name.substr(0, name.find('@')); };
  return std::ranges::none_of(
      names, [&](const Symbol &symbol) { return plain(symbol.name) == plain(expected.symbol); });
}

} // namespace

CodePattern::CodePattern(const Image &file, const formats::host::Extent &extent,
                         isa::host::HostDecoder &decoder)
    : image(file), first(extent.place.address) {
  model::Function function = image.function(extent);
  bytes = function.code;
  open.resize(bytes.size());
  references = decoder.references(function);
  for (const Reference &reference : references)
    leaveOpen(reference.field, 0, reference.fieldSize);
  for (const model::Relocation &relocation : function.relocations) {
    Reach reach = reachOf(relocation.type, image.isa);
    leaveOpen(relocation.address, reach.before, reach.count);
  }
  while (!extent.exact && !open.empty() && !open.back() &&
         formats::host::isPadding(bytes.slice(open.size() - 1, 1, "code"), image.isa))
    open.pop_back();
}

void CodePattern::leaveOpen(uint64_t address, uint64_t before, uint64_t count) {
  uint64_t offset = address - first;
  for (uint64_t at = offset - std::min(offset, before); at < offset + count && at < size(); ++at)
    open[at] = true;
}

bool CodePattern::matches(const Bytes &code) const {
  if (code.size() < size() || size() == 0)
    return false;
  for (uint64_t at = 0; at < size(); ++at)
    if (!open[at] && code.data()[at] != bytes.data()[at])
      return false;
  return true;
}

std::optional<std::string> CodePattern::objection(const Image &other, uint64_t start,
                                                  std::span<const Reference> used) const {
  for (const Reference &expected : references) {
    uint64_t instruction = expected.instruction - first + start;
    auto found = std::ranges::lower_bound(used, instruction, {}, &Reference::instruction);
    if (found == used.end() || found->instruction != instruction)
      continue;
    if (callsAnother(expected, other, *found))
      return fmt::format("it calls {} where the program calls {}", expected.name, found->name);
    std::string ours = expected.floatBytes ? isa::host::constantAt(image, expected) : "";
    std::string theirs = found->floatBytes ? isa::host::constantAt(other, *found) : "";
    if (!ours.empty() && !theirs.empty() && ours != theirs)
      return fmt::format("it has the constant {} where the program has {}", ours, theirs);
  }
  return std::nullopt;
}

} // namespace kloupe::hostcode
