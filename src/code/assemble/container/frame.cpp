#include "assemble/container/frame.h"

#include "assemble/container/directives.h"
#include "assemble/container/image.h"
#include "support/limits.h"

#include <llvm/ADT/StringExtras.h>

namespace kloupe::assemble::container {
namespace {

constexpr size_t bytesPerLine = 36;
constexpr size_t lettersPerLine = 76;
constexpr size_t shortestZeros = 24;
constexpr size_t shortestText = 12;
/// Neither padding nor a kernel header, so that readers find the same functions as in the file.
constexpr std::string_view endProgram{"\0\0\x81\xbf", 4};

size_t leadingZeros(std::string_view data) {
  size_t count = std::min(data.find_first_not_of('\0'), data.size());
  return count >= shortestZeros ? count : 0;
}

/// The length of the first line of text, or of a name with its NUL, if it is long enough to show.
size_t leadingText(std::string_view data) {
  size_t length = 0;
  while (length < std::min(data.size(), lettersPerLine) && llvm::isPrint(data[length]))
    ++length;
  bool endsLine = length < data.size() && data[length] == '\n';
  if (length < (endsLine ? 4 : shortestText))
    return 0;
  return length + (endsLine || (length < data.size() && data[length] == '\0'));
}

void writeData(std::string_view data, SourceSink &sink) {
  while (!data.empty()) {
    size_t taken = leadingZeros(data);
    if (taken != 0) {
      sink.line(fmt::format("{} {}", directive::zeros, taken));
    } else if ((taken = leadingText(data)) != 0) {
      sink.line(fmt::format("{} {}", directive::text, quote(data.substr(0, taken))));
    } else {
      do
        ++taken;
      while (taken < std::min(data.size(), bytesPerLine) &&
             leadingZeros(data.substr(taken, shortestZeros)) == 0 &&
             leadingText(data.substr(taken)) == 0);
      sink.line(fmt::format("{} \"{}\"", directive::hex,
                            llvm::toHex(llvm::StringRef(data.substr(0, taken)), true)));
    }
    data.remove_prefix(taken);
  }
}

} // namespace

void writeFrame(const Bytes &file, const std::vector<std::pair<uint64_t, Hole>> &holes,
                const std::vector<std::pair<uint64_t, std::string>> &headings, SourceSink &sink) {
  auto hole = holes.begin();
  auto heading = headings.begin();
  for (uint64_t at = 0; at < file.size();) {
    for (; heading != headings.end() && heading->first <= at; ++heading)
      sink.line(fmt::format("; {:#x}: {}", heading->first, heading->second));
    if (hole != holes.end() && hole->first <= at) {
      if (hole->first < at)
        fail("at offset {:#x}: the code of {} overlaps other code", hole->first, hole->second.name);
      sink.line(
          fmt::format("{} {}, {}", directive::code, quote(hole->second.name), hole->second.size));
      at += hole++->second.size;
      continue;
    }
    uint64_t end = std::min({file.size(), hole == holes.end() ? UINT64_MAX : hole->first,
                             heading == headings.end() ? UINT64_MAX : heading->first});
    writeData(file.text().substr(at, end - at), sink);
    at = end;
  }
}

Frame readFrame(const Program &program) {
  Operands header(*findDirective(program.directives, directive::container), 2, 2,
                  "\"FORMAT\", SIZE");
  uint64_t size = header.number(1, limits::unpackedBytes);
  Frame frame;
  std::string bytes;
  for (const Directive &each : program.directives) {
    uint64_t room = size - std::min<uint64_t>(size, bytes.size());
    if (each.name == directive::text) {
      bytes += Operands(each, 1, 1, "a string").text(0);
    } else if (each.name == directive::zeros) {
      bytes.append(Operands(each, 1, 1, "a count").number(0, room), '\0');
    } else if (each.name == directive::hex) {
      Operands operands(each, 1, 1, "a string");
      std::string piece;
      if (operands.text(0).size() % 2 != 0 || !llvm::tryGetFromHex(operands.text(0), piece))
        operands.reject("expected pairs of hexadecimal digits");
      bytes += piece;
    } else if (each.name == directive::code) {
      Operands operands(each, 2, 2, "\"NAME\", SIZE");
      Hole hole{operands.text(0), operands.number(1, room)};
      frame.holes.emplace_back(bytes.size(), hole);
      for (uint64_t at = 0; at < hole.size; ++at)
        bytes += endProgram[at % endProgram.size()];
    }
  }
  if (bytes.size() != size)
    header.reject(fmt::format("the container has {} bytes, but its directives give {}; they hold "
                              "offsets, so their lengths cannot change",
                              size, bytes.size()));
  frame.bytes = Bytes::own(std::move(bytes));
  return frame;
}

} // namespace kloupe::assemble::container
