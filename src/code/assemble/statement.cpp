#include "assemble/statement.h"

#include "support/error.h"

#include <llvm/ADT/StringExtras.h>

namespace kloupe::assemble {
namespace {

using llvm::StringRef;

constexpr size_t none = std::string::npos;

bool isNamePart(char character) {
  return llvm::isAlnum(character) || character == '_' || character == '.';
}

/// Where `word` stands alone in `text`.
size_t findWord(StringRef text, StringRef word, size_t from = 0) {
  for (size_t at = text.find(word, from); at != none; at = text.find(word, at + 1)) {
    size_t end = at + word.size();
    if ((at == 0 || !isNamePart(text[at - 1])) && (end == text.size() || !isNamePart(text[end])))
      return at;
  }
  return none;
}

/// Blanks keep the columns of what follows, for the caret of an error.
void blank(std::string &text, size_t at, size_t count) { text.replace(at, count, count, ' '); }

void takeSpareBits(Statement &statement) {
  std::string &text = statement.operands;
  size_t at = findWord(text, spareBitsModifier);
  if (at == none)
    return;
  size_t end = text.find(')', at);
  StringRef list = StringRef(text).slice(at + spareBitsModifier.size(), end).ltrim();
  bool isWellFormed = end != none && list.consume_front("(");
  for (StringRef item : llvm::split(list, ','))
    isWellFormed &= !item.trim().getAsInteger(10, statement.spareBits.emplace_back());
  if (!isWellFormed)
    fail("{0} takes a list of bit numbers, as in {0}(12, 57)", spareBitsModifier);
  blank(text, at, end + 1 - at);
}

void takeUnchecked(Statement &statement) {
  size_t at = findWord(statement.operands, uncheckedModifier);
  statement.unchecked = at != none;
  if (statement.unchecked)
    blank(statement.operands, at, uncheckedModifier.size());
}

/// LLVM takes the modifiers of a buffer instruction in one order only.
void orderBufferModifiers(std::string &text) {
  static constexpr StringRef order[] = {"format", "idxen", "offen", "addr64", "offset",
                                        "glc",    "slc",   "dlc",   "lds",    "tfe"};
  std::vector<size_t> starts;
  for (StringRef name : order)
    if (size_t at = findWord(text, name); at != none)
      starts.push_back(at);
  // In LLVM's older syntax the format stands among the operands.
  if (llvm::is_sorted(starts) || text.find(", format:") != none)
    return;
  std::vector<size_t> bounds = starts;
  llvm::sort(bounds);
  bounds.push_back(text.size());
  std::string ordered = text.substr(0, bounds.front());
  for (size_t start : starts)
    ordered.append(StringRef(text).slice(start, *llvm::upper_bound(bounds, start)).rtrim()) += ' ';
  text = std::move(ordered);
}

/// The vendor names an address register even where no modifier asks for one.
void dropUnusedAddress(Statement &statement) {
  constexpr unsigned addressBit = 32;
  std::string &text = statement.operands;
  for (StringRef name : {"offen", "idxen", "addr64", "off"})
    if (findWord(text, name) != none)
      return;
  size_t end = text.rfind(',', text.find("s["));
  size_t start = end == none ? none : text.rfind('v', end);
  unsigned number = 0;
  if (start == none || StringRef(text).slice(start + 1, end).trim().getAsInteger(10, number) ||
      text.find(',') == end)
    return;
  text.replace(start, end - start, "off");
  for (unsigned bit = 0; bit < 8; ++bit)
    if (number >> bit & 1)
      statement.spareBits.push_back(addressBit + bit);
}

bool mightFitInline(uint32_t value) {
  constexpr uint32_t inverseOfTwoPi = 0x3e22f983;
  return value <= 0xffff || value >= 0xfffffff0 || (value & 0xfffff) == 0 ||
         value == inverseOfTwoPi;
}

/// For the vendor, eight digits are a literal even where an inline constant would do.
void keepLiterals(std::string &text) {
  constexpr size_t length = 10;
  for (size_t at = text.find("0x"); at != none; at = text.find("0x", at + length)) {
    StringRef before = StringRef(text).take_front(at).rtrim();
    StringRef number = StringRef(text).drop_front(at).take_while(isNamePart);
    StringRef after = StringRef(text).drop_front(at + number.size()).ltrim();
    uint32_t value = 0;
    if ((before.empty() || before.ends_with(",")) && (after.empty() || after.starts_with(",")) &&
        number.size() == length && !number.getAsInteger(0, value) && mightFitInline(value))
      text.insert(at + length, ")").insert(at, "lit(");
  }
}

bool hasOwnConstant(StringRef mnemonic) {
  return mnemonic.contains("mk_") || mnemonic.contains("ak_") || mnemonic.contains("k_i32") ||
         mnemonic.contains("_imm32");
}

} // namespace

std::optional<Statement> rewriteStatement(std::string_view mnemonic, std::string_view operands,
                                          bool isVendors) {
  bool isBuffer = mnemonic.starts_with("buffer_") || mnemonic.starts_with("tbuffer_");
  if (!isBuffer && !isVendors && operands.find(spareBitsModifier) == none &&
      operands.find(uncheckedModifier) == none) [[likely]]
    return std::nullopt;
  Statement statement{std::string(operands)};
  takeSpareBits(statement);
  takeUnchecked(statement);
  if (isBuffer)
    orderBufferModifiers(statement.operands);
  if (isVendors && isBuffer)
    dropUnusedAddress(statement);
  else if (isVendors && !hasOwnConstant(mnemonic))
    keepLiterals(statement.operands);
  if (statement.operands == operands)
    return std::nullopt;
  return statement;
}

} // namespace kloupe::assemble
