#include "debug/dap/framing.h"

#include "support/error.h"
#include "support/text.h"

#include <charconv>

#include <strings.h>

namespace kloupe::debug::dap {
namespace {

constexpr size_t longestHeader = 4096;
constexpr size_t longestMessage = size_t{16} << 20;
/// Copying a message recurses.
constexpr int deepestMessage = 64;
/// A parsed value takes thirty times the room of its text.
constexpr size_t mostValues = 100'000;

size_t contentLength(std::string_view header) {
  constexpr std::string_view field = "Content-Length:";
  for (std::string_view line : splitLines(plainText(header))) {
    if (line.size() < field.size() || ::strncasecmp(line.data(), field.data(), field.size()) != 0)
      continue;
    std::string_view digits = trim(line.substr(field.size()));
    size_t length = SIZE_MAX;
    if (std::from_chars(digits.begin(), digits.end(), length).ptr != digits.end() ||
        length > longestMessage)
      fail("'{}' is not a length of at most {} bytes", line, longestMessage);
    return length;
  }
  fail("a message has no Content-Length header");
}

/// The library could do this from a callback, but with one it takes quadratic time.
void checkShape(std::string_view json) {
  int depth = 0;
  size_t values = 0;
  bool inString = false;
  for (size_t at = 0; at < json.size(); ++at) {
    char letter = json[at];
    if (inString || letter == '"') {
      inString ^= letter == '"';
      at += letter == '\\';
      continue;
    }
    bool opens = letter == '[' || letter == '{';
    depth += opens - (letter == ']' || letter == '}');
    values += opens || letter == ',';
    if (depth > deepestMessage)
      fail("a message is nested more than {} deep", deepestMessage);
    if (values > mostValues)
      fail("a message has more than {} values", mostValues);
  }
}

} // namespace

std::optional<Json> RequestReader::takeMessage() {
  size_t headerEnd = pending.find("\r\n\r\n");
  if (std::min(headerEnd, pending.size()) > longestHeader)
    fail("a header does not end, with CRLF and an empty line, within {} bytes", longestHeader);
  if (headerEnd == pending.npos)
    return std::nullopt;
  size_t start = headerEnd + 4;
  size_t length = contentLength(std::string_view(pending).substr(0, headerEnd));
  if (pending.size() - start < length) {
    // Growing by steps would need the room twice over.
    pending.reserve(start + length);
    return std::nullopt;
  }
  std::string_view body = std::string_view(pending).substr(start, length);
  checkShape(body);
  Json message = Json::parse(body);
  pending.erase(0, start + length);
  return message;
}

std::optional<Json> RequestReader::next() {
  try {
    while (std::optional<Json> message = takeMessage()) {
      if (message->value("type", "") != "request")
        continue;
      if (!(*message)["command"].is_string() || !(*message)["seq"].is_number())
        fail("a request has no 'command' or no 'seq'");
      return message;
    }
  } catch (const Json::exception &error) {
    fail("{}", error.what());
  }
  return std::nullopt;
}

void RequestReader::finish() const {
  if (!trim(plainText(pending)).empty())
    fail("the input ends inside a message{}", pending.find("\r\n\r\n") == pending.npos
                                                  ? "'s header, whose lines must end with CRLF"
                                                  : "");
}

std::string framed(const Json &message) {
  std::string text = message.dump(-1, ' ', true, Json::error_handler_t::replace);
  return fmt::format("Content-Length: {}\r\n\r\n{}", text.size(), text);
}

} // namespace kloupe::debug::dap
