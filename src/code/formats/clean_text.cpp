#include "formats/clean_text.h"

#include "formats/reading.h"
#include "support/text.h"

namespace kloupe::formats {

Bytes cleanText(const Bytes &file) {
  std::string_view rest = plainText(file.text());
  if (rest.find('\r') == rest.npos && rest.find(noBreakSpace) == rest.npos)
    return file.from(file.size() - rest.size(), "the text");
  // Text-mode output of a line that already ends in CRLF gives CR CR LF. Without any LF, each CR
  // ends a line.
  bool hasLineFeeds = rest.find('\n') != rest.npos;
  std::string text;
  text.reserve(rest.size());
  while (!rest.empty()) {
    size_t taken = 1;
    if (rest.starts_with(noBreakSpace)) {
      text += ' ';
      taken = noBreakSpace.size();
    } else if (rest.front() != '\r') {
      text += rest.front();
    } else {
      taken = hasLineFeeds ? std::min(rest.find_first_not_of('\r'), rest.size()) : 1;
      if (!rest.substr(taken).starts_with('\n'))
        text += '\n';
    }
    rest.remove_prefix(taken);
  }
  return Bytes::own(std::move(text));
}

Bytes cleanHead(const Bytes &file, size_t count) {
  if (file.startsWith("\xff\xfe") || file.startsWith("\xfe\xff"))
    return {};
  return cleanText(file.slice(0, beforeNul(file.text().substr(0, count)).size(), "the text"));
}

} // namespace kloupe::formats
