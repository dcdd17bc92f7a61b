// Text as people save and type it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kloupe {

/// The contents of a text file without a byte-order mark. Fails, by name, on UTF-16 and UTF-32.
std::string_view plainText(std::string_view contents);

/// The lines of `text` without their LF, CRLF or CR. A final line needs no line end.
std::vector<std::string_view> splitLines(std::string_view text);
/// Every piece between separators, empty ones too.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> pieces, std::string_view separator);
std::string_view trim(std::string_view text);

/// `text` with each byte that is not UTF-8 replaced by U+FFFD, as JSON, XML and HTML need.
std::string validUtf8(std::string_view text);

/// Whether `name` is `pattern`, or matches it as a shell glob.
bool matchesGlob(const std::string &pattern, const std::string &name);

/// The candidate that `word` is most likely a misspelling of, if any is close.
std::optional<std::string> nearestSpelling(std::string_view word,
                                           std::span<const std::string> candidates);

/// "1 kernel", "2 kernels".
std::string counted(unsigned long long count, std::string_view noun);

} // namespace kloupe
