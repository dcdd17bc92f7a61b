#include "hostcode/where/stack_frames.h"

#include "hostcode/scan.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::hostcode {
namespace {

constexpr auto npos = std::string_view::npos;

std::string_view baseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// "./prog(main+0x1d)[0x5581...]", "./prog(+0x1189) [0x5581...]" or "./prog[0x401136]".
std::optional<StackFrame> parseGlibc(std::string_view line) {
  size_t bracket = line.rfind("[0x");
  if (bracket == npos || !line.ends_with(']'))
    return std::nullopt;
  auto address = parseHex(line.substr(bracket + 1, line.size() - bracket - 2));
  if (!address)
    return std::nullopt;
  StackFrame frame{.address = *address, .kind = StackFrame::Kind::Unknown};
  frame.module = trim(line.substr(0, bracket));
  size_t open = frame.module.rfind('(');
  if (open == npos || !frame.module.ends_with(')'))
    return frame;
  std::string_view inside = frame.module.substr(open + 1, frame.module.size() - open - 2);
  frame.module = frame.module.substr(0, open);
  if (size_t plus = inside.rfind('+'); plus != npos) {
    frame.symbol = inside.substr(0, plus);
    frame.offset = parseHex(inside.substr(plus + 1));
  }
  return frame;
}

/// gdb's "#1  0x... in f () from LIBRARY", gfortran's "#1  0x... in ???" and a sanitizer's
/// "#1 0x... in f (FILE+0x1189)". Only gdb gives return addresses unchanged.
std::optional<StackFrame> parseNumbered(std::string_view line, bool afterSignal) {
  std::string_view number = takeWord(line);
  std::string_view digits = takeWord(line);
  std::optional<uint64_t> address = digits.starts_with("0x") ? parseHex(digits) : std::nullopt;
  if (!number.starts_with('#') || !address)
    return std::nullopt;
  StackFrame frame{.address = *address};
  size_t plus = line.rfind("+0x");
  size_t open = line.rfind('(', plus);
  if (plus != npos && open != npos && line.find(')', plus) != npos) {
    frame.module = line.substr(open + 1, plus - open - 1);
    frame.offset = parseHex(line.substr(plus + 1, line.find(')', plus) - plus - 1));
    return frame;
  }
  if (size_t from = line.rfind(") from "); from != npos)
    frame.module = line.substr(from + 7);
  bool isGdb = line.find(" (") != npos && (digits.size() == 18 || digits.size() == 10);
  if (isGdb && number != "#0" && !afterSignal)
    frame.kind = StackFrame::Kind::Return;
  return frame;
}

/// An address alone, or gdb's "0x... in f ()" where a program stops.
std::optional<StackFrame> parseBare(std::string_view line) {
  std::string_view digits = takeWord(line);
  std::optional<uint64_t> address = parseHex(digits);
  bool isAddress = digits.starts_with("0x") ? line.empty() || line.starts_with("in ")
                                            : line.empty() && digits.size() >= 4;
  if (!address || !isAddress)
    return std::nullopt;
  return StackFrame{.address = *address};
}

bool isLibrary(std::string_view path) {
  return path.ends_with(".so") || baseName(path).find(".so.") != npos;
}

/// A renamed program is still the one that is no library. gdb, and a sanitizer that found a line,
/// name no file for a frame.
void markOwnFrames(std::vector<StackFrame> &frames, std::string_view path) {
  auto isNamed = [&](const StackFrame &frame) { return baseName(frame.module) == baseName(path); };
  bool anyNamed = std::ranges::any_of(frames, isNamed);
  for (StackFrame &frame : frames) {
    if (frame.module.empty())
      frame.ours = !(anyNamed && isLibrary(path));
    else
      frame.ours = anyNamed ? isNamed(frame) : !isLibrary(frame.module) && !isLibrary(path);
  }
}

} // namespace

std::vector<StackFrame> parseFrames(std::span<const std::string_view> lines,
                                    std::string_view path) {
  std::vector<StackFrame> frames;
  bool afterSignal = false;
  for (size_t index = 0; index < lines.size(); ++index) {
    std::string_view line = trim(lines[index]);
    std::optional<StackFrame> frame = parseGlibc(line);
    frame = frame ? frame : parseNumbered(line, afterSignal);
    frame = frame ? frame : parseBare(line);
    afterSignal = line.ends_with("<signal handler called>");
    if (frame) {
      frame->line = index;
      frames.push_back(*frame);
    }
  }
  markOwnFrames(frames, path);
  return frames;
}

} // namespace kloupe::hostcode
