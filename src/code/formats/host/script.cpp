#include "formats/host/script.h"

#include "formats/host/formats.h"
#include "support/text.h"

namespace kloupe::formats::host {
namespace {

constexpr std::string_view markedMagic = "\xef\xbb\xbf#!";

std::optional<std::string> probe(const Bytes &bytes) {
  if (bytes.startsWith(markedMagic))
    return "#! after a byte-order mark";
  return bytes.startsWith("#!") ? std::optional<std::string>("#! at offset 0") : std::nullopt;
}

void read(const Bytes &bytes, const ReadOptions &, Contents &contents) {
  ScriptLine line = readScriptLine(bytes);
  contents.properties.push_back({"interpreter", line.interpreter});
  if (!line.argument.empty())
    contents.properties.push_back({"argument", line.argument});
  if (line.interpreter.ends_with("/env") && !line.argument.empty())
    contents.properties.push_back({"loader", "env, which looks for the program on PATH"});
  if (line.byteOrderMark)
    contents.properties.push_back({"problem", "the byte-order mark hides #! from the kernel"});
  if (line.carriageReturn)
    contents.properties.push_back(
        {"problem", "the line ends in CRLF, and the kernel keeps the CR as part of its last word"});
}

} // namespace

ScriptLine readScriptLine(const Bytes &bytes) {
  constexpr size_t kernelBuffer = 256;
  ScriptLine result;
  result.byteOrderMark = bytes.startsWith(markedMagic);
  std::string_view line = plainText(bytes.text().substr(0, kernelBuffer)).substr(2);
  line = line.substr(0, line.find('\n'));
  result.carriageReturn = line.ends_with('\r');
  line = trim(line);
  size_t space = std::min(line.find_first_of(" \t"), line.size());
  result.interpreter = line.substr(0, space);
  result.argument = trim(line.substr(space));
  return result;
}

const Format scriptFormat{"script", "Script", probe, read};

} // namespace kloupe::formats::host
