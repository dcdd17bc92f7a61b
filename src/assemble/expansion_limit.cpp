#include "assemble/expansion_limit.h"

#include <llvm/MC/MCExpr.h>
#include <llvm/Support/MathExtras.h>

namespace kloupe::assemble {

/// The values of the next arguments, as far as they are known already.
std::vector<uint64_t> ExpansionLimit::peekNumbers(unsigned most) {
  llvm::MCAsmParser &parser = *session.parser;
  std::vector<uint64_t> numbers;
  if (parser.getTok().is(llvm::AsmToken::EndOfStatement))
    return numbers;
  llvm::SMLoc start = parser.getTok().getLoc();
  do {
    const llvm::MCExpr *expression = nullptr;
    int64_t value = 0;
    if (parser.parseExpression(expression) ||
        !expression->evaluateAsAbsolute(value, session.streamer->getAssemblerPtr()))
      break;
    numbers.push_back(std::max<int64_t>(value, 0));
  } while (numbers.size() < most && parser.parseOptionalToken(llvm::AsmToken::Comma));
  parser.clearPendingErrors();
  session.rewind(start);
  return numbers;
}

uint64_t ExpansionLimit::demandOf(const llvm::AsmToken &directive) {
  std::string lower = directive.getIdentifier().lower();
  llvm::StringRef name = lower;
  bool repeats = name == ".rept" || name == ".rep";
  bool fills = name == ".fill";
  bool shifts = name.starts_with(".p2align");
  if (!repeats && !fills && !shifts && !name.starts_with(".balign") && !name.starts_with(".ds") &&
      !name.starts_with(".dcb") && name != ".zero" && name != ".skip" && name != ".space" &&
      name != ".org" && name != ".align")
    return 0;
  std::vector<uint64_t> numbers = peekNumbers(fills ? 2 : 1);
  if (numbers.empty())
    return 0;
  if (shifts)
    return uint64_t{1} << std::min<uint64_t>(numbers[0], 63);
  uint64_t each = numbers.size() > 1 ? numbers[1] : 1;
  if (repeats) {
    const char *body = directive.getLoc().getPointer();
    llvm::StringRef rest(body, session.bufferOf(directive.getLoc()).getBufferEnd() - body);
    each = rest.take_front(rest.find_insensitive(".endr")).size();
  }
  return llvm::SaturatingMultiply(numbers[0], each);
}

std::optional<std::string> ExpansionLimit::check(const llvm::AsmToken &directive) {
  if (directive.getIdentifier().equals_insensitive(".include") && ++included > includes)
    return fmt::format("more than {} files are included; does one include itself?", includes);
  // Each included file and each expansion of a macro is a buffer, which ends in a directive.
  constexpr uint64_t bufferOverhead = 128;
  while (buffersCounted < session.sources.getNumBuffers())
    total += session.sources.getMemoryBuffer(++buffersCounted)->getBufferSize() + bufferOverhead;
  uint64_t demand = demandOf(directive);
  if (total > bytes || demand > bytes - total)
    return fmt::format("the source expands to more than {} MiB", bytes >> 20);
  if (!directive.getIdentifier().starts_with_insensitive(".rep"))
    total += demand;
  return std::nullopt;
}

} // namespace kloupe::assemble
