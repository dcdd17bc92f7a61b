#include "assemble/expansion_limit.h"

#include <llvm/MC/MCExpr.h>
#include <llvm/MC/MCSection.h>
#include <llvm/Support/MathExtras.h>

namespace kloupe::assemble {

ExpansionLimit::ExpansionLimit(Session &owner, const Options &chosen)
    : session(owner), options(chosen),
      sourceBytes(owner.sources.getMemoryBuffer(owner.sources.getMainFileID())->getBufferSize()) {}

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

std::optional<std::string> ExpansionLimit::checkRepetition(const llvm::AsmToken &directive) {
  std::vector<uint64_t> count = peekNumbers(1);
  if (count.empty())
    return verdict();
  const llvm::MemoryBuffer &buffer = session.bufferOf(directive.getLoc());
  const char *body = session.restOfLine(directive.getLoc()).end();
  llvm::StringRef rest(body, buffer.getBufferEnd() - body);
  // LLVM goes round once for each even if there is nothing in the body.
  uint64_t each =
      std::max<uint64_t>(rest.take_front(rest.find_insensitive(".endr")).ltrim().size(), 1);
  uint64_t around = roundsIn.lookup_or(&buffer, 1);
  // Each later round of the outer repetitions is taken to be like the first, and needs no new look.
  roundsIn.erase(&buffer);
  roundsInNext = llvm::SaturatingMultiply(around, count[0]);
  foreseen = llvm::SaturatingMultiplyAdd(count[0], each + perRound, foreseen);
  return verdict(llvm::SaturatingMultiply(count[0], each), around);
}

uint64_t ExpansionLimit::fillingOf(llvm::StringRef directive) {
  bool hasUnit = directive == ".fill";
  bool isPower = directive.starts_with(".p2align");
  if (!hasUnit && !isPower && !directive.starts_with(".balign") && !directive.starts_with(".ds") &&
      !directive.starts_with(".dcb") && directive != ".zero" && directive != ".skip" &&
      directive != ".space" && directive != ".org" && directive != ".align")
    return 0;
  const llvm::MCSection *section = session.streamer->getCurrentSectionOnly();
  std::vector<uint64_t> numbers = peekNumbers(hasUnit ? 2 : 1);
  if (numbers.empty() || (section && section->isBssSection()))
    return 0;
  if (isPower)
    return uint64_t{1} << std::min<uint64_t>(numbers[0], 63);
  if (directive == ".org")
    return numbers[0] > highestOrigin ? numbers[0] - std::exchange(highestOrigin, numbers[0]) : 0;
  // LLVM makes a fragment for each element of a .ds.
  constexpr uint64_t fragmentBytes = 128;
  uint64_t unit = directive.starts_with(".ds") ? fragmentBytes : 1;
  return llvm::SaturatingMultiply(numbers[0], numbers.size() > 1 ? numbers[1] : unit);
}

std::optional<std::string> ExpansionLimit::verdict(uint64_t textToCome, uint64_t times) {
  if (!options.limited)
    return std::nullopt;
  constexpr std::string_view advice = "--no-limits allows that";
  if (includes > mostIncludes)
    return fmt::format("more than {} files are included; does one include itself?", mostIncludes);
  if (llvm::SaturatingMultiplyAdd(textToCome, times,
                                  llvm::SaturatingAdd(filled, expanded + included)) > mostMade)
    return fmt::format("the source expands to more than {} MiB; {}", mostMade >> 20, advice);
  if (uint64_t most =
          llvm::SaturatingAdd(mostUnforeseen + perSourceByte * (sourceBytes + included), foreseen);
      expanded > most)
    return fmt::format("macros and includes make more than {} MiB of text; {}", most >> 20, advice);

  constexpr uint64_t step = 16 << 10;
  uint64_t text = sourceBytes + included + expanded + textToCome;
  if (options.onWork && (text + filled > announced + step || textToCome > step)) {
    options.onWork(text, filled);
    announced = text + filled - textToCome;
  }
  return std::nullopt;
}

std::optional<std::string> ExpansionLimit::check(const llvm::AsmToken &directive) {
  // Each expansion is a buffer, which ends in a directive.
  constexpr uint64_t bufferOverhead = 64;
  while (buffersCounted < session.sources.getNumBuffers())
    if (const llvm::MemoryBuffer *buffer = session.sources.getMemoryBuffer(++buffersCounted);
        buffer->getBufferIdentifier() == "<instantiation>") {
      expanded += buffer->getBufferSize() + bufferOverhead;
      if (std::optional<uint64_t> rounds = std::exchange(roundsInNext, std::nullopt))
        roundsIn[buffer] = *rounds;
    }
  std::string name = directive.getIdentifier().lower();
  if (name == ".rept" || name == ".rep")
    return checkRepetition(directive);
  return checkFilling(fillingOf(name));
}

std::optional<std::string> ExpansionLimit::checkFile(const std::string &path, uint64_t size,
                                                     bool isText) {
  if (!isText)
    return checkFilling(size);
  ++includes;
  (filesRead.insert(path).second ? included : expanded) += size;
  return verdict();
}

std::optional<std::string> ExpansionLimit::checkFilling(uint64_t size) {
  filled = llvm::SaturatingAdd(filled, size);
  return verdict();
}

bool ExpansionLimit::isSuspect() const { return options.limited && expanded > mostUnforeseen / 64; }

} // namespace kloupe::assemble
