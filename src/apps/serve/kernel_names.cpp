#include "serve/kernel_names.h"

#include "support/symbol_marks.h"

#include <memory>

#include <cxxabi.h>

namespace kloupe::serve {
namespace {

/// `text` without the bracketed group that it ends with.
std::string withoutLast(const std::string &text, char open, char close) {
  int depth = 0;
  for (size_t at = text.size(); text.ends_with(close) && at-- > 0;) {
    depth += text[at] == close ? 1 : (text[at] == open ? -1 : 0);
    if (depth == 0)
      return text.substr(0, at);
  }
  return text;
}

} // namespace

std::vector<std::string> namesOfKernel(const std::string &symbol) {
  const std::string own(withoutFilePrefix(symbol));
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      own.starts_with("_Z") ? abi::__cxa_demangle(own.c_str(), nullptr, nullptr, nullptr) : nullptr,
      std::free);
  if (!demangled)
    return {symbol};
  std::string full = withoutLast(withoutAbiTags(demangled.get()), '(', ')');
  if (full.starts_with("void "))
    full.erase(0, 5);
  const std::string qualified = withoutLast(full, '<', '>');
  return {symbol, demangled.get(), full, qualified, qualified.substr(qualified.rfind(':') + 1)};
}

} // namespace kloupe::serve
