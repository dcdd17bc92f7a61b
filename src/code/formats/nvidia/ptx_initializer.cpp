#include "formats/nvidia/ptx_initializer.h"

#include "support/error.h"

#include <llvm/ADT/APFloat.h>

#include <bit>

namespace kloupe::formats::nvidia {
namespace {

constexpr size_t deepestBraces = 100;

class InitializerParser {
public:
  explicit InitializerParser(const PtxVariable &declared)
      : variable(declared), lexer(declared.initializer) {}

  PtxContents parse() {
    parseMember(std::min(variable.dimensions.size() + 1, deepestBraces));
    if (!lexer.atEnd())
      fail("'{}' is not expected in the initializer of {}", lexer.peek().text, variable.name);
    return std::move(contents);
  }

private:
  /// As ptxas has it, each value follows the last, even after a row that is too short.
  void parseMember(size_t levelsLeft) {
    if (!lexer.accept('{'))
      return parseValue();
    if (levelsLeft == 0)
      fail("the initializer of {} has too many braces", variable.name);
    while (!lexer.accept('}')) {
      parseMember(levelsLeft - 1);
      if (!lexer.accept(',') && !lexer.peek().is('}'))
        fail("',' or '}}' is missing in the initializer of {}", variable.name);
    }
  }

  void parseValue() {
    const uint64_t offset = contents.bytes.size();
    const unsigned size = variable.element.bytes();
    if (size == 0 || size > sizeof(uint64_t))
      fail("{} cannot have an initializer", variable.name);
    if (size > variable.bytes - offset)
      fail("the initializer of {} has too many values", variable.name);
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
