// A mangled name refers back to its own parts, so 200 bytes can stand for gigabytes of text.
#include "formats/demangle.h"

#include "support/symbol_marks.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/Demangle/ItaniumDemangle.h>

#include <algorithm>

namespace kloupe::formats {
namespace {

/// LLVM's parsers recurse, at worst once for each character.
constexpr size_t longestName = 16 << 10;
constexpr size_t longestText = 1 << 20;

/// Stops visiting the parts of a name once there is too much text.
class BoundedText final : public llvm::itanium_demangle::OutputBuffer {
public:
  ~BoundedText() override { std::free(getBuffer()); }

  /// Parts that print nothing count too.
  bool isFull() const { return visits + getCurrentPosition() > longestText; }

private:
  void printLeft(const llvm::itanium_demangle::Node &node) override {
    ++visits;
    if (!isFull())
      OutputBuffer::printLeft(node);
  }
  void printRight(const llvm::itanium_demangle::Node &node) override {
    if (!isFull())
      OutputBuffer::printRight(node);
  }

  size_t visits = 0;
};

/// Empty if it is no valid name or unfolds into too much.
std::string demangleItanium(const std::string &name) {
  llvm::ItaniumPartialDemangler parsed;
  if (parsed.partialDemangle(name.c_str()))
    return {};
  BoundedText text;
  parsed.finishDemangle(&text);
  return text.isFull() ? "" : text.getBuffer();
}

/// Whether Rust's or D's back references, each of which can double the text, are few enough.
bool unfoldsLittle(std::string_view name, char reference) {
  constexpr size_t allowance = 16 * longestText;
  return name.size() <= allowance >> std::min<size_t>(std::ranges::count(name, reference), 32);
}

} // namespace

std::string demangle(std::string_view name) {
  name = withoutFilePrefix(name);
  std::string_view dot = name.substr(0, name.starts_with('.'));
  std::string_view rest = name.substr(dot.size());
  size_t underscores = rest.find_first_not_of('_');
  char scheme = underscores > 0 && underscores < rest.size() ? rest[underscores] : '\0';
  if (name.size() > longestName || (scheme == 'R' && !unfoldsLittle(name, 'B')) ||
      (scheme == 'D' && !unfoldsLittle(name, 'Q')))
    return std::string(name);
  if (scheme != 'Z')
    return llvm::demangle(name);
  std::string text = demangleItanium(std::string(rest));
  return text.empty() ? std::string(name) : std::string(dot) + text;
}

} // namespace kloupe::formats
