#include "front/ptx/signature.h"

#include "formats/demangle.h"
#include "formats/nvidia/ptx_lexer.h"
#include "front/ptx/idle_threads.h"
#include "launch/cuda_descriptors.h"
#include "support/text.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/MathExtras.h>

#include <set>

namespace kloupe::engine::ptx {
namespace {

using namespace formats::nvidia;
using enum launch::Scalar;

std::optional<launch::Size3> sizesAfter(const Routine &kernel, std::string_view directive) {
  const auto found = kernel.body.tuning.find(directive);
  if (found == kernel.body.tuning.end() || found->second.empty())
    return std::nullopt;
  launch::Size3 sizes{1, 1, 1};
  std::copy_n(found->second.begin(), std::min(found->second.size(), sizes.size()), sizes.begin());
  return sizes;
}

std::optional<uint64_t> productAfter(const Routine &kernel, std::string_view directive) {
  const std::optional<launch::Size3> sizes = sizesAfter(kernel, directive);
  if (!sizes)
    return std::nullopt;
  return llvm::SaturatingMultiply(llvm::SaturatingMultiply((*sizes)[0], (*sizes)[1]), (*sizes)[2]);
}

/// Of a scalar whose type says more than its size.
std::optional<launch::Scalar> scalarOf(const PtxVariable &parameter) {
  const PtxType type = parameter.element;
  if (parameter.bytes != type.bytes() || type.lanes != 1 || type.bits() > 64)
    return std::nullopt;
  const unsigned rank = std::countr_zero(type.bytes());
  if (type.kind == PtxType::Float)
    return std::array{Half, Half, Float, Double}[rank];
  if (type.kind == PtxType::Signed || type.kind == PtxType::Unsigned)
    return (type.isSigned() ? std::array{Char, Short, Int, Long}
                            : std::array{UChar, UShort, UInt, ULong})[rank];
  return std::nullopt;
}

std::optional<launch::Scalar> scalarNamed(std::string_view type) {
  return llvm::StringSwitch<std::optional<launch::Scalar>>(type)
      .Cases({"char", "signed char"}, Char)
      .Cases({"unsigned char", "bool"}, UChar)
      .Case("short", Short)
      .Case("unsigned short", UShort)
      .Case("int", Int)
      .Case("unsigned int", UInt)
      .Cases({"long", "long long"}, Long)
      .Cases({"unsigned long", "unsigned long long"}, ULong)
      .Case("__half", Half)
      .Case("float", Float)
      .Case("double", Double)
      .Default(std::nullopt);
}

/// The C++ types of the parameters, or none if the name does not tell each.
std::vector<std::string> sourceTypesOf(const Routine &kernel) {
  const std::string name = formats::demangle(kernel.function.name);
  if (!name.ends_with(')'))
    return {};
  std::vector<std::string> types;
  size_t end = name.size() - 1;
  for (size_t at = end, depth = 1; depth > 0 && at-- > 0;) {
    depth += name[at] == ')' || name[at] == '>' ? 1 : 0;
    depth -= name[at] == '(' || name[at] == '<' ? 1 : 0;
    if (depth == 0 || (depth == 1 && name[at] == ',')) {
      types.emplace(types.begin(), trim(std::string_view(name).substr(at + 1, end - at - 1)));
      end = at;
    }
  }
  return types.size() == kernel.parameters.size() ? types : std::vector<std::string>();
}

/// The parameters that are loaded into a register which then goes to cvta. Nothing if there is no
/// cvta.
std::optional<std::set<std::string_view>> convertedParameters(const Routine &kernel) {
  std::map<std::string_view, std::string_view> held;
  std::optional<std::set<std::string_view>> converted;
  for (const PtxStatement &statement : kernel.body.statements) {
    const bool loads = statement.opcode.starts_with("ld.param");
    if (!loads && !statement.opcode.starts_with("cvta.to.global"))
      continue;
    PtxLexer lexer(statement.operands);
    const std::string_view target = lexer.take().text;
    lexer.accept(',');
    lexer.accept('[');
    if (loads)
      held[target] = lexer.peek().text;
    else
      (converted ? *converted : converted.emplace()).insert(held[lexer.peek().text]);
  }
  return converted;
}

void takeSourceType(Parameter &parameter, const std::string &type) {
  parameter.declaration = fmt::format("{} {}", type, parameter.name);
  const size_t star = type.ends_with('>') ? std::string::npos : type.rfind('*');
  std::string_view base = std::string_view(type).substr(0, star);
  for (const std::string_view qualifier : {" volatile", " const"})
    base.remove_suffix(base.ends_with(qualifier) ? qualifier.size() : 0);
  if (star != std::string::npos)
    parameter.baseType = base;
  else if (base == "CUtensorMap_st")
    parameter.baseType = "CUtensorMap";
  if (star != std::string::npos || scalarNamed(base))
    parameter.element = scalarNamed(base);
}

} // namespace

Signature signatureOf(const LinkedProgram &program, const Routine &kernel) {
  const unsigned addressBits = program.addressBits;
  Signature signature{.name = kernel.function.name,
                      .requiredLocalSize = sizesAfter(kernel, "reqntid"),
                      .requiredCluster = sizesAfter(kernel, "reqnctapercluster"),
                      .mostGroupSize = productAfter(kernel, "maxntid"),
                      .mostClusterSize = productAfter(kernel, "maxclusterrank"),
                      .defersDivisions = defersDivisions(program, kernel),
                      .terms = findings::Terms::Cuda};
  const std::vector<std::string> types = sourceTypesOf(kernel);
  const bool marksPointers = std::ranges::any_of(kernel.parameters, &PtxVariable::isPointer);
  const auto converted =
      types.empty() && !marksPointers ? convertedParameters(kernel) : std::nullopt;
  for (const PtxVariable *declared : kernel.parameters) {
    Parameter parameter{.name = std::string(nameOfParameter(kernel, *declared)),
                        .size = declared->bytes,
                        .element = scalarOf(*declared)};
    parameter.declaration = fmt::format("{} {}", declared->type, parameter.name);
    for (const uint64_t extent : declared->dimensions)
      parameter.declaration += fmt::format("[{}]", extent);
    if (declared->pointee == ".shared") {
      parameter.kind = Parameter::Kind::Pointer;
      parameter.space = Space::Local;
    } else {
      parameter.mayBeAddress = declared->bytes * 8 == addressBits && !declared->element.isFloat();
    }
    if (!types.empty()) {
      takeSourceType(parameter, types[signature.parameters.size()]);
    } else if (declared->bytes == sizeof(launch::TensorMap) &&
               declared->alignment >= launch::TensorMap::alignment) {
      parameter.baseType = "CUtensorMap";
    } else if (parameter.mayBeAddress &&
               (marksPointers ? declared->isPointer
                              : !converted || converted->contains(declared->name))) {
      parameter.baseType = "void";
      parameter.element.reset();
    } else if (parameter.mayBeAddress && marksPointers && declared->dimensions.empty()) {
      parameter.element = addressBits == 64 ? Long : Int;
    }
    signature.parameters.push_back(std::move(parameter));
  }
  return signature;
}

} // namespace kloupe::engine::ptx
