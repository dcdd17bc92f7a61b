#include "formats/spellings.h"

#include "formats/demangle.h"
#include "support/symbol_marks.h"

namespace kloupe::formats {
namespace {

/// Where `wanted` first stands in `text` outside all angle brackets, or the end.
size_t findOutside(std::string_view text, std::string_view wanted) {
  size_t at = 0;
  for (int depth = 0; at < text.size() && (depth > 0 || !text.substr(at).starts_with(wanted)); ++at)
    depth += int{text[at] == '<'} - int{text[at] == '>'};
  return at;
}

/// What follows the last `separator` outside all angle brackets.
std::string_view afterLast(std::string_view text, std::string_view separator) {
  for (size_t at = 0; (at = findOutside(text, separator)) < text.size();)
    text.remove_prefix(at + separator.size());
  return text;
}

} // namespace

std::vector<std::string> spellingsOf(std::string_view name) {
  std::vector<std::string> spellings{std::string(name)};
  std::string plain = demangle(name);
  if (plain != name)
    spellings.push_back(plain);
  plain = withoutAbiTags(std::move(plain));
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  for (size_t at = 0; (at = plain.find(anonymous, at)) != std::string::npos;)
    plain.erase(at, anonymous.size());
  std::string_view qualified =
      afterLast(std::string_view(plain).substr(0, findOutside(plain, "(")), " ");
  for (std::string_view form : {qualified, afterLast(qualified, "::")})
    for (std::string_view spelling : {form, form.substr(0, form.find('<'))})
      if (spelling != spellings.back())
        spellings.emplace_back(spelling);
  return spellings;
}

} // namespace kloupe::formats
