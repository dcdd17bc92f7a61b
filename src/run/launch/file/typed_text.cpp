#include "launch/file/typed_text.h"

#include "support/error.h"
#include "support/text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <filesystem>

namespace kloupe::launch {
namespace {

constexpr size_t npos = std::string_view::npos;

/// Of the comment that `text` starts with: 0 if there is none, and npos if it is not closed.
size_t commentLength(std::string_view text) {
  if (text.starts_with("//") || text.starts_with('#'))
    return std::min(text.find_first_of("\r\n"), text.size());
  if (!text.starts_with("/*"))
    return 0;
  const size_t end = text.find("*/", 2);
  return end == npos ? npos : end + 2;
}

bool startsEscape(std::string_view afterBackslash) {
  if (afterBackslash.starts_with('u'))
    return afterBackslash.substr(1).find_first_not_of("0123456789abcdefABCDEF") >= 4;
  return afterBackslash.find_first_of("\"\\/bfnrt") == 0;
}

/// Copies the string that `text` starts with, and returns its length. If one of its backslashes
/// starts no escape, they are those of a Windows path, and are all doubled.
size_t copyString(std::string_view text, std::string &out) {
  size_t end = 1;
  bool isPath = false;
  for (; end < text.size() && text[end] != '"'; ++end)
    if (text[end] == '\\')
      isPath |= !startsEscape(text.substr(++end, 5));
  const std::string_view whole = text.substr(0, end + 1);
  if (!isPath)
    out += whole;
  for (size_t at = 0; isPath && at < whole.size(); ++at) {
    out += whole[at];
    if (whole[at] == '\\')
      out += whole.substr(at + 1).find_first_of("\"\\") == 0 ? whole[++at] : '\\';
  }
  return whole.size();
}

/// Copies the number or word that `text` starts with, and returns its length.
size_t copyWord(std::string_view text, std::string &out) {
  constexpr std::pair<std::string_view, std::string_view> names[] = {
      {"NaN", "nan"}, {"nan", "nan"},        {"Infinity", "inf"},
      {"inf", "inf"}, {"-Infinity", "-inf"}, {"-inf", "-inf"}};
  size_t end = 1;
  while (end < text.size() && std::isalnum(static_cast<unsigned char>(text[end])))
    ++end;
  const std::string_view word = text.substr(0, end);
  for (const auto &[bare, quoted] : names)
    if (word == bare) {
      out += fmt::format("\"{}\"", quoted);
      return end;
    }
  out += word;
  return end;
}

/// In "sub\test.cl", JSON has made a tab of the backslash and the letter.
std::string withSlashes(std::string_view path) {
  constexpr std::string_view controls = "\b\f\n\r\t", letters = "bfnrt";
  std::string mended;
  for (const char each : path) {
    const size_t control = controls.find(each);
    mended += each == '\\' || control != npos ? '/' : each;
    if (control != npos)
      mended += letters[control];
  }
  return mended;
}

bool onlyMendedExists(const std::string &path, const std::string &folder) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const std::string mended = withSlashes(path);
  return mended != path && !fs::exists(fs::path(folder) / path, ignored) &&
         fs::exists(fs::path(folder) / mended, ignored);
}

void mendIncludeFolders(std::string &options, const std::string &folder) {
  for (size_t at = options.find("-I"); at != npos; at = options.find("-I", at + 2)) {
    const size_t start = std::min(options.find_first_not_of(" \"", at + 2), options.size());
    const size_t end = options.find(options[start - 1] == '"' ? '"' : ' ', start);
    const std::string path = options.substr(start, end - start);
    if (onlyMendedExists(path, folder))
      options.replace(start, path.size(), withSlashes(path));
    else if (path.size() > 2 && path[1] == ':' && path[2] == '\\')
      fail("options: {} is a Windows path, with a drive and backslashes; give the folder relative "
           "to the launch file",
           path);
    at = start + path.size() - 2;
  }
}

void mend(nlohmann::json &value, std::string_view key, const std::string &folder) {
  if (value.is_object()) {
    // A capture keeps the application's paths as they were.
    const bool isCaptured = value.contains("directory");
    for (const auto &member : value.items())
      if (!isCaptured || member.key() != "options")
        mend(member.value(), member.key(), folder);
  } else if (value.is_array() && key != "data") {
    for (nlohmann::json &item : value)
      mend(item, key, folder);
  } else if (value.is_string()) {
    auto &text = value.get_ref<std::string &>();
    constexpr std::string_view paths[] = {"source", "headers", "binary", "file", "output"};
    if (key == "options")
      mendIncludeFolders(text, folder);
    else if (std::ranges::count(paths, key) > 0 && onlyMendedExists(text, folder))
      text = withSlashes(text);
  }
}

} // namespace

std::string strictJson(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  size_t lastComma = npos; // In `out`, if a value came before it and nothing has followed.
  char previous = 0;
  for (size_t at = 0; at < text.size();) {
    const char next = text[at];
    if (const size_t length = next == '/' || next == '#' ? commentLength(text.substr(at)) : 0) {
      if (length == npos)
        fail("not a launch file: line {}: the comment is not closed",
             splitLines(text.substr(0, at + 1)).size());
      for (const char each : text.substr(std::exchange(at, at + length), length))
        out += each == '\n' || each == '\r' ? each : ' ';
      continue;
    }
    if (!std::isspace(static_cast<unsigned char>(next))) {
      if ((next == ']' || next == '}') && lastComma != npos)
        out[lastComma] = ' ';
      lastComma = next == ',' && previous != '[' && previous != '{' ? out.size() : npos;
      previous = next;
    }
    if (next == '"')
      at += copyString(text.substr(at), out);
    else if (next == '-' || std::isalpha(static_cast<unsigned char>(next)))
      at += copyWord(text.substr(at), out);
    else
      out += text[at++];
  }
  return out;
}

std::string_view skipComments(std::string_view text) {
  for (size_t length = 1; length != 0;) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    length = std::min(commentLength(text), text.size());
    text.remove_prefix(length);
  }
  return text;
}

void mendWindowsPaths(nlohmann::json &document, const std::string &folder) {
  mend(document, "", folder);
}

} // namespace kloupe::launch
