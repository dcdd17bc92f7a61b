#include "hostcode/where/query.h"

#include "formats/demangle.h"
#include "formats/spellings.h"
#include "support/error.h"
#include "support/text.h"

#include <algorithm>
#include <llvm/ADT/StringRef.h>

namespace kloupe::hostcode {

Query::Query(std::string_view text) {
  llvm::StringRef digits = trim(text);
  if (size_t plus = digits.rfind('+'); plus != llvm::StringRef::npos) {
    symbol = digits.take_front(plus).trim();
    digits = digits.drop_front(plus + 1).trim();
  }
  bool prefixed = digits.consume_front_insensitive("0x");
  // "add" and "face" are names.
  bool isNumber = prefixed || digits.find_first_of("0123456789") != llvm::StringRef::npos;
  if (isNumber && !digits.getAsInteger(16, asHexadecimal)) {
    if (prefixed || digits.starts_with("0") || digits.getAsInteger(10, number))
      number = asHexadecimal;
    return;
  }
  if (!prefixed && !digits.getAsInteger(10, number)) {
    asHexadecimal = number;
    return;
  }
  if (prefixed || !symbol.empty() || digits.empty() || std::isdigit(digits.bytes_begin()[0]))
    fail("'{}' is not an address; write 0x401136, or main+0x1d", text);
  symbol = digits;
}

uint64_t Query::value(const std::function<bool(uint64_t)> &exists) const {
  bool onlyHexadecimal =
      symbol.empty() && number != asHexadecimal && !exists(number) && exists(asHexadecimal);
  return onlyHexadecimal ? asHexadecimal : number;
}

bool namesFunction(std::string_view wanted, std::string_view name) {
  if (wanted == name)
    return true;
  std::string plain = formats::demangle(name);
  return wanted == plain || wanted == std::string_view(plain).substr(0, plain.find('('));
}

bool namesGpuFunction(std::string_view wanted, std::string_view name) {
  return namesFunction(wanted, name) || std::ranges::count(formats::spellingsOf(name), wanted) > 0;
}

} // namespace kloupe::hostcode
