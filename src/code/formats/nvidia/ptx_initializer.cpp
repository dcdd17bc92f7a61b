#include "formats/nvidia/ptx_initializer.h"

#include "support/error.h"

#include <llvm/ADT/APFloat.h>

#include <bit>

namespace kloupe::formats::nvidia {
namespace {

class InitializerParser {
public:
  explicit InitializerParser(const PtxVariable &declared)
      : variable(declared), lexer(declared.initializer), extents(declared.dimensions) {
    if (variable.lanes > 1)
      extents.push_back(variable.lanes);
  }

  PtxContents parse() {
    parseMember(0, 0, variable.bytes);
    if (!lexer.atEnd())
      fail("'{}' is not expected in the initializer of {}", lexer.peek().text, variable.name);
    return std::move(contents);
  }

private:
  /// Reads what fills the `size` bytes at `offset`. Inner braces may be left out.
  void parseMember(size_t level, uint64_t offset, uint64_t size) {
    if (!lexer.accept('{'))
      return parseValue(offset);
    if (level > extents.size())
      fail("the initializer of {} has too many braces", variable.name);
    const uint64_t stride = level < extents.size() && extents[level] ? size / extents[level] : size;
    const uint64_t end = offset + size;
    while (!lexer.accept('}')) {
      const uint64_t step = lexer.peek().is('{') ? stride : variable.element.bytes();
      if (step == 0 || step > end - offset)
        fail("the initializer of {} has too many values", variable.name);
      parseMember(level + 1, offset, step);
      offset += step;
      if (!lexer.accept(',') && !lexer.peek().is('}'))
        fail("',' or '}}' is missing in the initializer of {}", variable.name);
    }
  }

  void parseValue(uint64_t offset) {
    const unsigned size = variable.element.bytes();
    if (size == 0 || size > sizeof(uint64_t) || size > variable.bytes - offset)
      fail("{} cannot have this initializer", variable.name);
    contents.bytes.resize(offset + size);
    if (!startsConstant(lexer))
      return parseAddress({offset, size});
    const PtxConstant constant = parseConstant(lexer);
    uint64_t bits = bitsAs(constant, variable.element);
    if (lexer.accept('(')) {
      const unsigned shift = std::countr_zero(constant.bits) % 64;
      if (startsConstant(lexer)) {
        bits = (parseConstant(lexer).bits & constant.bits) >> shift;
      } else {
        parseAddress({.offset = offset, .size = 1, .shift = shift});
        bits = 0;
      }
      close();
    }
    for (unsigned byte = 0; byte < size; ++byte)
      contents.bytes[offset + byte] = static_cast<uint8_t>(bits >> (8 * byte));
  }

  void parseAddress(PtxRelocation relocation) {
    Token name = lexer.take();
    relocation.generic = name.text == "generic" && lexer.accept('(');
    if (relocation.generic) {
      name = lexer.take();
      close();
    }
    if (name.kind != Token::Name)
      fail("a value is missing in the initializer of {}", variable.name);
    relocation.symbol = name.text;
    if (lexer.peek().is('+') || lexer.peek().is('-'))
      relocation.addend = static_cast<int64_t>(parseConstant(lexer).bits);
    contents.relocations.push_back(relocation);
  }

  void close() {
    if (!lexer.accept(')'))
      fail("')' is missing in the initializer of {}", variable.name);
  }

  const PtxVariable &variable;
  PtxLexer lexer;
  std::vector<uint64_t> extents;
  PtxContents contents;
};

} // namespace

PtxContents parseInitializer(const PtxVariable &variable) {
  return variable.initializer.empty() ? PtxContents{} : InitializerParser(variable).parse();
}

uint64_t bitsAs(const PtxConstant &constant, PtxType type) {
  const bool isScalarFloat =
      type.lanes == 1 && (type.kind == PtxType::Float || type.kind == PtxType::BFloat);
  if (!constant.isFloat() && (!isScalarFloat || type.bits() == 16))
    return constant.bits;
  if (constant.isFloat() && type.bits() == (constant.kind == PtxConstant::Single ? 32 : 64))
    return constant.bits;
  if (!isScalarFloat && (type.kind != PtxType::Bits || type.bits() < 32))
    fail("{} is not an integer", constant.number());
  using llvm::APFloat;
  APFloat value(constant.number());
  bool inexact = false;
  value.convert(type.kind == PtxType::BFloat ? APFloat::BFloat()
                : type.bits() == 16          ? APFloat::IEEEhalf()
                : type.bits() == 32          ? APFloat::IEEEsingle()
                                             : APFloat::IEEEdouble(),
                APFloat::rmNearestTiesToEven, &inexact);
  return value.bitcastToAPInt().getZExtValue();
}

} // namespace kloupe::formats::nvidia
