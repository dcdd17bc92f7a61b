#include "assemble/quoting.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

namespace kloupe::assemble {

std::string quote(std::string_view text) {
  std::string quoted = "\"";
  for (char letter : text) {
    if (letter == '\n')
      quoted += "\\n";
    else if (!llvm::isPrint(letter) || letter == '"' || letter == '\\')
      quoted += fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
    else
      quoted += letter;
  }
  return quoted + '"';
}

std::string quotedName(std::string_view name) {
  auto isPlain = [](char letter) { return llvm::isAlnum(letter) || letter == '_'; };
  bool isIdentifier = !name.empty() && !llvm::isDigit(name.front()) && llvm::all_of(name, isPlain);
  return isIdentifier ? std::string(name) : quote(name);
}

} // namespace kloupe::assemble
