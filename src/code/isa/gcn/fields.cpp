#include "isa/gcn/fields.h"

#include "support/text.h"

#include <algorithm>
#include <stdexcept>

namespace kloupe::isa::gcn {
namespace {

using enum Encoding;
using enum Use;

constexpr Layout allLayouts[] = {
    {Vop1, 0x3f, 7, {9, 8}, 4, ""},
    {Vopc, 0x3e, 7, {17, 8}, 4, ""},
    {Vop2, 0, 1, {25, 6}, 4, ""},
    {Sopp, 0x17f, 9, {16, 7}, 4, ""},
    {Sopc, 0x17e, 9, {16, 7}, 4, ""},
    {Sop1, 0x17d, 9, {8, 8}, 4, ""},
    {Sopk, 0xb, 4, {23, 5}, 4, ""},
    {Sop2, 2, 2, {23, 7}, 4, ""},
    {Smrd, 0x18, 5, {22, 5}, 4, ""},
    {Vintrp, 0x32, 6, {16, 2}, 4, ""},
    {Vop3, 0x34, 6, {17, 9}, 8, "clamp omod"},
    {Ds, 0x36, 6, {18, 8}, 8, "gds"},
    {Flat, 0x37, 6, {18, 7}, 8, "glc slc"},
    {Mubuf,
     0x38,
     6,
     {18, 7},
     8,
     "addr resource:b128 soffset:b32 idxen offen addr64 offset glc slc lds tfe"},
    {Mtbuf,
     0x3a,
     6,
     {16, 3},
     8,
     "addr resource:b128 soffset:b32 format idxen offen addr64 offset glc slc tfe"},
    {Mimg, 0x3c, 6, {18, 7}, 8, "dmask unorm glc slc r128 tfe lwe da"},
    {Exp, 0x3e, 6, {}, 8, "done compr vm"},
};

constexpr Operand scalar(std::string_view name, BitField field, Use use, uint8_t scale = 1) {
  return {.name = name, .field = field, .use = use, .scale = scale};
}

constexpr Operand vector(std::string_view name, uint8_t shift, Use use,
                         Extent extent = Extent::Fixed) {
  return {.name = name, .field = {shift, 8}, .use = use, .base = code::firstVgpr, .extent = extent};
}

constexpr Operand impliedVcc(std::string_view name, Use use) {
  return {.name = name, .use = use, .base = code::vcc};
}

/// Registers and inline constants.
constexpr Operand source(std::string_view name, BitField field) {
  return {.name = name, .field = field, .takesConstants = true};
}

constexpr Operand sourceOrLiteral(std::string_view name, BitField field) {
  return {.name = name, .field = field, .literal = Literal::Bits32, .takesConstants = true};
}

constexpr Operand vop3Source(std::string_view name, uint8_t number) {
  Operand operand = source(name, {static_cast<uint8_t>(32 + 9 * number), 9});
  operand.negate = {static_cast<uint8_t>(61 + number), 1};
  operand.absolute = {static_cast<uint8_t>(8 + number), 1};
  return operand;
}

constexpr Operand other(std::string_view name, Kind kind, BitField field) {
  return {.name = name, .kind = kind, .field = field};
}

constexpr Operand flag(std::string_view name, BitField field) {
  return other(name, Kind::Flag, field);
}

constexpr BitField immediate{0, 16};

constexpr Operand scalarFields[] = {
    scalar("sdst", {16, 7}, Write),
    sourceOrLiteral("ssrc0", {0, 8}),
    sourceOrLiteral("ssrc1", {8, 8}),
    other("hex16", Kind::Hex, immediate),
    other("count", Kind::Count, immediate),
    other("optional_count", Kind::OptionalCount, immediate),
    other("target", Kind::Target, immediate),
    other("hwreg", Kind::HardwareRegister, immediate),
    other("counters", Kind::WaitCounts, immediate),
    other("message", Kind::Message, immediate),
    other("constant", Kind::Constant, field::secondWord),
};

constexpr Operand smrdFields[] = {
    scalar("sdst", {15, 7}, Write),
    scalar("sbase", {9, 6}, Read, 2),
    other("offset", Kind::ScalarOffset, {0, 9}),
};

constexpr Operand shortVectorFields[] = {
    vector("vdst", 17, Write),
    scalar("sdst", {17, 8}, Write),
    sourceOrLiteral("src0", {0, 9}),
    vector("src1", 9, Read),
    source("lane", {9, 8}),
    impliedVcc("result", Write),
    impliedVcc("carry_out", Write),
    impliedVcc("carry_in", Read),
    other("constant", Kind::Constant, field::secondWord),
};

constexpr Operand vop3Fields[] = {
    vector("vdst", 0, Write),
    scalar("sdst", {0, 8}, Write),
    scalar("result", {0, 8}, Write),
    scalar("carry_out", {8, 7}, Write),
    vop3Source("src0", 0),
    vop3Source("src1", 1),
    vop3Source("lane", 1),
    vop3Source("src2", 2),
    source("carry_in", {50, 9}),
    flag("clamp", {11, 1}),
    other("omod", Kind::OutputScale, {59, 2}),
};

constexpr Operand vintrpFields[] = {
    vector("vdst", 18, Write),
    vector("vsrc", 0, Read),
    other("parameter", Kind::Parameter, {0, 8}),
    other("attribute", Kind::Attribute, {8, 8}),
};

constexpr Operand dsFields[] = {
    vector("addr", 32, Read),
    vector("data0", 40, Read),
    vector("data1", 48, Read),
    vector("vdst", 56, Write),
    other("offset", Kind::NamedNumber, immediate),
    other("offset0", Kind::NamedNumber, {0, 8}),
    other("offset1", Kind::NamedNumber, {8, 8}),
    other("swizzle", Kind::Swizzle, immediate),
    flag("gds", {17, 1}),
};

constexpr Operand flatFields[] = {
    vector("addr", 32, Read),    vector("data", 40, Read),
    vector("vdst", 56, Write),   vector("returned", 56, Write, Extent::Returned),
    flag("glc", field::flatGlc), flag("slc", {17, 1}),
};

constexpr Operand bufferFields[] = {
    vector("addr", 32, Read, Extent::BufferAddress),
    vector("loaded", 40, Write, Extent::BufferLoad),
    vector("stored", 40, Read),
    vector("exchanged", 40, ReadWriteIfGlc),
    scalar("resource", {48, 5}, Read, 4),
    source("soffset", {56, 8}),
    other("format", Kind::Format, {19, 7}),
    other("offset", Kind::NamedNumber, {0, 12}),
    flag("offen", field::bufferOffen),
    flag("idxen", field::bufferIdxen),
    flag("glc", field::bufferGlc),
    flag("addr64", field::bufferAddr64),
    flag("lds", field::bufferLds),
    flag("slc", {54, 1}),
    flag("tfe", field::bufferTfe),
};

constexpr Operand imageFields[] = {
    vector("addr", 32, Read),
    vector("loaded", 40, Write, Extent::ImageData),
    vector("gathered", 40, Write, Extent::GatherData),
    vector("stored", 40, Read, Extent::ImageData),
    vector("exchanged", 40, ReadWriteIfGlc, Extent::ImageData),
    scalar("resource", {48, 5}, Read, 4),
    scalar("sampler", {53, 5}, Read, 4),
    other("dmask", Kind::NamedMask, field::imageMask),
    flag("unorm", {12, 1}),
    flag("glc", field::imageGlc),
    flag("da", {14, 1}),
    flag("r128", {15, 1}),
    flag("tfe", field::imageTfe),
    flag("lwe", {17, 1}),
    flag("slc", {25, 1}),
};

constexpr Operand exportFields[] = {
    other("target", Kind::ExportTarget, {4, 6}),
    vector("src0", 32, Read, Extent::Exported),
    vector("src1", 40, Read, Extent::Exported),
    vector("src2", 48, Read, Extent::Exported),
    vector("src3", 56, Read, Extent::Exported),
    flag("compr", field::exportCompressed),
    flag("done", {11, 1}),
    flag("vm", {12, 1}),
};

std::span<const Operand> fieldsOf(Encoding encoding) {
  switch (encoding) {
  case Smrd:
    return smrdFields;
  case Vop1:
  case Vop2:
  case Vopc:
    return shortVectorFields;
  case Vop3:
    return vop3Fields;
  case Vintrp:
    return vintrpFields;
  case Ds:
    return dsFields;
  case Flat:
    return flatFields;
  case Mubuf:
  case Mtbuf:
    return bufferFields;
  case Mimg:
    return imageFields;
  case Exp:
    return exportFields;
  default:
    return scalarFields;
  }
}

void applyType(Operand &operand, std::string_view type) {
  int bits = std::stoi(std::string(type.substr(1)));
  operand.dwords = (bits + 31) / 32;
  if (operand.literal == Literal::None)
    return;
  if (bits == 16)
    operand.literal = Literal::Float16;
  else if (bits == 64)
    operand.literal = type.front() == 'f' ? Literal::Float64 : Literal::Integer64;
}

Operand parseOperand(Encoding encoding, std::string_view written) {
  std::vector<std::string_view> pieces = split(written, ':');
  std::span<const Operand> fields = fieldsOf(encoding);
  auto found = std::ranges::find(fields, pieces[0], &Operand::name);
  if (found == fields.end())
    throw std::logic_error("the opcode table names the unknown field " + std::string(written));
  Operand operand = *found;
  if (pieces.size() > 1)
    applyType(operand, pieces[1]);
  if (pieces.size() > 2)
    operand.use = pieces[2] == "rw" ? ReadWrite : Read;
  return operand;
}

} // namespace

std::span<const Layout> layouts() { return allLayouts; }

const Layout &layoutOf(Encoding encoding) {
  return *std::ranges::find(allLayouts, encoding, &Layout::encoding);
}

std::vector<Operand> parseOperands(Encoding encoding, std::string_view written) {
  std::vector<Operand> operands;
  if (written.empty())
    return operands;
  for (std::string_view list : {written, layoutOf(encoding).tail})
    if (!list.empty())
      for (std::string_view item : split(list, ' '))
        operands.push_back(parseOperand(encoding, item));

  // VOP3 keeps a carry's register in the bits that otherwise hold clamp and abs.
  if (encoding == Vop3 && written.find("carry_out") != std::string_view::npos) {
    std::erase_if(operands, [](const Operand &operand) { return operand.name == "clamp"; });
    for (Operand &operand : operands)
      operand.absolute = {};
  }
  return operands;
}

} // namespace kloupe::isa::gcn
