#include "render/listing_text.h"

#include "formats/demangle.h"
#include "formats/listing/lines.h"
#include "formats/listing/vendor_listing.h"
#include "isa/gcn/amd_decoder.h"
#include "isa/gcn/traits.h"
#include "render/listing_terascale.h"
#include "render/resources.h"
#include "support/terminal.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::render {
namespace {

using formats::listing::Dump;
using formats::listing::Frame;
using model::Isa;

LineLayout vendorLayout(const model::Module &module, unsigned digits) {
  const Dump *dump = formats::listing::dumpOf(module);
  if (digits == 0 && dump)
    digits = dump->offsetDigits == 8 ? 8 : 12;
  if (digits == 0)
    digits = isa::gcn::generationOf(module.arch) == 6 ? 8 : 12;
  return {.mnemonicWidth = 12, .gap = 2, .commentColumn = 68 - digits, .addressDigits = digits};
}

LineLayout layoutFor(const model::Module &module, const ListingOptions &options) {
  switch (module.isa) {
  case Isa::Amdgcn:
    return options.syntax == isa::Syntax::Amd ? vendorLayout(module, options.offsetDigits)
                                              : LineLayout{};
  case Isa::Ptx:
    return {.addressDigits = 0};
  case Isa::Sass:
    return {.addressDigits = 4, .wordBytes = 8};
  case Isa::X86:
  case Isa::X86_64:
    return {.comment = "#", .mnemonicWidth = 7, .addressDigits = 8, .wordBytes = 1};
  default:
    return {.mnemonicWidth = 7, .addressDigits = 8};
  }
}

/// The reader of listings takes the name and the GPU back from this line.
std::string headingOf(const model::Module &module, const model::Function &function) {
  std::string text = fmt::format("{} {}", function.kernel ? "kernel" : "function", function.name);
  if (!module.arch.empty())
    text += " for " + module.arch;
  if (module.isa == Isa::Ptx)
    return text;
  text += ": " + counted(function.code.size(), "byte");
  const model::Resources &resources = function.resources;
  for (auto [count, noun] :
       {std::pair(plainVgprs(module.arch, resources), "VGPR"),
        std::pair(resources.agprs > 0U ? resources.agprs : std::nullopt, "AGPR"),
        std::pair(resources.sgprs, "SGPR"), std::pair(resources.registers, "register")})
    if (count)
      text += ", " + counted(*count, noun);
  return text;
}

/// What the driver would write around the code.
Frame vendorFrame(const model::Module &module, const model::Function &function, uint64_t codeEnd) {
  std::string asic = formats::listing::asicName(isa::gcn::generationOf(module.arch));
  Frame frame{{"; " + headingOf(module, function), "; -------- Disassembly --------------------",
               "shader main", "asic(" + asic + ")", "type(CS)"},
              {"end", "; ----------------- CS Data ------------------------"}};
  auto state = [&](std::string_view name, std::optional<uint64_t> value, std::string_view unit) {
    if (value)
      frame.after.push_back(fmt::format("{:20} = {}{};", name, *value, unit));
  };
  const model::Resources &resources = function.resources;
  state("codeLenInByte", codeEnd, " bytes");
  state("NumVgprs", resources.vgprs, "");
  state("NumSgprs", resources.sgprs, "");
  if (resources.scratchBytes)
    state("ScratchSize", (*resources.scratchBytes + 3) / 4, " dwords/thread");
  state("LDSByteSize", resources.ldsBytes, " bytes/workgroup (compile time only)");
  return frame;
}

/// The remark for the relocations before `end`, which leave `rest`.
std::string takeRelocations(std::span<const model::Relocation> &rest, uint64_t end) {
  std::string text;
  for (; !rest.empty() && rest.front().address < end; rest = rest.subspan(1)) {
    const model::Relocation &relocation = rest.front();
    text += fmt::format("{}<{} {}", text.empty() ? "" : " ", relocation.type, relocation.symbol);
    text += relocation.addend == 0 ? ">" : fmt::format("{:+}>", relocation.addend);
  }
  return printable(text);
}

} // namespace

TextListing::TextListing(Output *output, const model::Module &code, isa::Decoder *reader,
                         const ListingOptions &chosen)
    : module(code), options(chosen), layout(layoutFor(code, chosen)), lines(output, layout),
      decoder(reader), source(code, chosen.sourceFolders, chosen.diagnostics),
      remark(code.isa == Isa::Amdgcn || code.isa == Isa::TeraScale
                 ? "; "
                 : std::string(layout.comment) + " "),
      isVendors(code.isa == Isa::Amdgcn && chosen.syntax == isa::Syntax::Amd) {}

void TextListing::writeTitle() {
  if (!isVendors)
    lines.line(remark + module.format + (module.arch.empty() ? "" : ", " + module.arch));
}

void TextListing::write(const Piece &piece) {
  const model::Function &function = *piece.function;
  if (!decoder)
    return lines.line(remark + headingOf(module, function));
  if (piece.begin == 0)
    writeOpening(function);
  if (module.isa == Isa::TeraScale) {
    writeTeraScaleCode(lines, module, function, options.diagnostics);
  } else if (piece.labels) {
    model::Function part{.name = function.name,
                         .address = function.address + piece.begin,
                         .code = function.code.slice(piece.begin, piece.end - piece.begin, "code")};
    writeCode(function, part, *piece.labels);
  } else {
    writeCode(function, function, Labels(*decoder, module, function, piece.number, options.syntax));
  }
  if (piece.end == function.code.size())
    writeClosing(function);
}

Frame TextListing::frameOf(const model::Function &function) const {
  const Dump *dump = formats::listing::dumpOf(module);
  if (dump && dump->isVendors)
    return dump->frames.at(function.name);
  uint64_t start = function.address - vendorOriginOf(module, function);
  return vendorFrame(module, function,
                     start + function.code.size() - decoder->paddingBytes(function));
}

void TextListing::writeOpening(const model::Function &function) {
  lastSource.clear();
  if (isVendors) {
    for (const std::string &line : frameOf(function).before)
      lines.line(line.starts_with("asic(") || line.starts_with("type(") ? "  " + line : line);
    return lines.line("");
  }
  lines.line("");
  lines.line(remark + headingOf(module, function));
  if (std::string plain = formats::demangle(function.name); plain != function.name)
    lines.line(remark + plain);
  lines.line(function.name + ":");
}

void TextListing::writeClosing(const model::Function &function) {
  if (uint64_t padding = decoder->paddingBytes(function))
    lines.line(fmt::format("  .zero {}", padding));
  if (!isVendors)
    return;
  for (const std::string &line : frameOf(function).after) {
    lines.line(line);
    if (line == "end" || line.starts_with("; ----------------- CS Data"))
      lines.line("");
  }
  lines.line("");
}

/// "blur.cl:12: sum += in[i];", with the calls that it was inlined at.
std::string TextListing::describe(const model::LineRow &row) {
  std::string description = source.location(row.position);
  for (const model::InlinedCall &call : row.inlinedAt)
    if (isInSource(call))
      description += fmt::format(" ({}, inlined at {})", formats::demangle(call.callee),
                                 source.location(call.site));
  std::string_view line = trim(source.line(row.position));
  return line.empty() ? description : fmt::format("{}: {}", description, line);
}

void TextListing::writeSource(const model::LineRow *row) {
  if (std::exchange(lastRow, row) == row || (!row && lastSource.empty()))
    return;
  if (std::string description = row ? describe(*row) : "(no source line)";
      description != lastSource) {
    lines.line(remark + description);
    lastSource = std::move(description);
  }
}

/// Everything that the plain case of writeCode leaves out.
void TextListing::writeInFull(const model::Instruction &instruction, const Labels &labels,
                              uint64_t address, const uint8_t *bytes,
                              const std::string &relocations) {
  if (!instruction.label.empty())
    lines.line(instruction.label + ":");
  std::string mnemonic = instruction.guard.empty() ? instruction.mnemonic
                                                   : instruction.guard + " " + instruction.mnemonic;
  std::string operands = labels.operandsOf(instruction);
  if (module.isa == Isa::Ptx)
    (operands.empty() ? mnemonic : operands) += ';';
  if (module.isa != Isa::Amdgcn) {
    mnemonic = printable(mnemonic);
    operands = printable(operands);
  }
  lines.instruction(mnemonic, operands, address, {bytes, instruction.size},
                    instruction.comment.empty() ? relocations : printable(instruction.comment));
}

void TextListing::writeCode(const model::Function &function, const model::Function &part,
                            const Labels &labels) {
  uint64_t origin = isVendors ? vendorOriginOf(module, function) : 0;
  Labels::Cursor cursor = labels.from(part.address);
  std::span<const model::Relocation> relocations;
  if (!isVendors)
    relocations = {std::ranges::lower_bound(function.relocations, part.address, {},
                                            &model::Relocation::address),
                   function.relocations.end()};
  const isa::Decoder::Sink sink = [&](const model::Instruction &instruction) {
    if (cursor.marks(instruction.address))
      lines.line(labels.name(instruction.address) + ":");
    if (options.source)
      writeSource(function.lines.find(instruction.address));
    const uint8_t *bytes =
        instruction.size == 0 ? nullptr : part.code.data() + (instruction.address - part.address);
    uint64_t address = instruction.address - origin;
    uint64_t end = instruction.address + instruction.size;
    bool isRelocated = !relocations.empty() && relocations.front().address < end;
    if (module.isa == Isa::Amdgcn && instruction.targetAt < 0 && !isRelocated) [[likely]]
      lines.instruction(instruction, address, bytes);
    else
      writeInFull(instruction, labels, address, bytes, takeRelocations(relocations, end));
  };
  // The reader of gfx6 and gfx7 has no shortcut.
  auto *textDecoder = dynamic_cast<isa::gcn::TextDecoder *>(decoder);
  if (!textDecoder || isVendors || options.source || isa::gcn::generationOf(module.arch) < 8)
    return decoder->decode(part, sink);
  auto shortcut = [&](isa::gcn::Reader &reader, isa::gcn::Code code, uint64_t address) {
    const uint64_t end = std::min(cursor.nextFrom(address).value_or(UINT64_MAX),
                                  relocations.empty() ? UINT64_MAX : relocations.front().address);
    return lines.plainInstructions(reader, code, address, end - std::min(address, end));
  };
  textDecoder->decodeWith(part, shortcut, sink);
}

} // namespace kloupe::render
