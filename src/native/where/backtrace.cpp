#include "native/where/backtrace.h"

#include "native/map/readers.h"
#include "native/where/load_base.h"
#include "support/error.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::native {
namespace {

constexpr auto npos = std::string_view::npos;

struct StackFrame {
  enum class Kind : uint8_t {
    Exact,   ///< The instruction itself, or already moved back into the call.
    Return,  ///< Just after a call.
    Unknown, ///< glibc does not say which frame a signal interrupted.
  };

  size_t line = 0;
  uint64_t address = 0;
  Kind kind = Kind::Exact;
  std::string_view module;
  std::string_view symbol;
  std::optional<uint64_t> offset; ///< From the symbol, or else the address in the module.
  bool ours = false;
};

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

std::vector<StackFrame> parse(std::span<const std::string_view> lines) {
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
  return frames;
}

/// Drops the frames that name another file. A renamed program is still the one that is no library.
void markOwnFrames(std::vector<StackFrame> &frames, std::string_view path) {
  auto isNamed = [&](const StackFrame &frame) { return baseName(frame.module) == baseName(path); };
  bool anyNamed = std::ranges::any_of(frames, isNamed);
  bool isLibrary = baseName(path).find(".so") != npos;
  for (StackFrame &frame : frames) {
    bool inProgram = baseName(frame.module).find(".so") == npos;
    frame.ours = anyNamed ? isNamed(frame) : inProgram && (frame.module.empty() || !isLibrary);
  }
}

struct Base {
  uint64_t address = 0;
  bool inferred = false;
};

std::optional<Base> findBase(Program &program, std::span<const StackFrame> frames) {
  const formats::host::Image &image = program.outline();
  if (program.options().base)
    return Base{*program.options().base};
  std::vector<uint64_t> candidates;
  for (const StackFrame &frame : frames) {
    if (!frame.ours)
      continue;
    auto start = frame.symbol.empty() ? std::optional<uint64_t>(0)
                                      : program.addressOf(std::string(frame.symbol));
    if (frame.offset && start && !image.fixedAddress)
      return Base{frame.address - (*start + *frame.offset) + image.base};
    if (!frame.module.empty() || isInProgramArea(image.isa, frame.address))
      candidates.push_back(frame.address);
  }
  if (std::optional<uint64_t> base = inferBase(program, candidates))
    return Base{*base, true};
  return std::nullopt;
}

/// A static program holds the code to which a signal handler returns: x86-64's rt_sigreturn.
bool isSignalReturn(const formats::host::Image &image, uint64_t address) {
  using namespace std::string_view_literals;
  std::optional<formats::host::Place> place = image.placeOf(address);
  Bytes code = place ? image.bytesAt(*place) : Bytes();
  return code.text().substr(0, 10).find("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"sv) != npos;
}

/// Whether the frame is the return from a call, and so belongs to the line of that call.
bool isReturn(Program &program, const StackFrame &frame, uint64_t address, bool afterForeign) {
  if (frame.kind != StackFrame::Kind::Unknown)
    return frame.kind == StackFrame::Kind::Return;
  const model::Instruction *before = program.instructionOver(address - 1);
  if (!before || before->address + before->size != address ||
      (before->flow != model::Flow::Call && before->callees.empty()))
    return false;
  // A call of one of the program's own functions does not lead to the signal's frame in libc.
  bool callsOwn = !before->callees.empty() && before->callees[0].find('@') == std::string::npos;
  return !(afterForeign && callsOwn);
}

} // namespace

std::vector<TraceLine> annotateBacktrace(Program &program, std::string_view text) {
  const formats::host::Image &image = program.outline();
  std::vector<std::string_view> lines = splitLines(plainText(text));
  std::vector<StackFrame> frames = parse(lines);
  if (frames.empty())
    fail("standard input holds no backtrace and no address");
  markOwnFrames(frames, program.options().path);
  std::optional<Base> base = findBase(program, frames);
  uint64_t shift = base ? base->address - image.base : 0;
  if (base && base->inferred)
    program.options().diagnostics.note("assuming the load base {:#x}, the one that fits the calls "
                                       "in the backtrace",
                                       base->address);

  std::vector<Answer> answers;
  std::vector<size_t> owners;
  std::optional<size_t> interrupted;
  bool afterForeign = true;
  for (const StackFrame &frame : frames) {
    uint64_t address = frame.address - shift;
    bool inside = frame.ours && image.placeOf(address) && !isSignalReturn(image, address);
    // A frame that should be ours gets an answer even so, which says what is missing.
    if (inside || (frame.ours && !base && isInProgramArea(image.isa, frame.address))) {
      bool returns =
          inside && isReturn(program, frame, address, afterForeign && &frame != frames.data());
      if (inside && afterForeign && !interrupted && !returns && !isCallSite(program, address))
        interrupted = frame.line;
      answers.push_back({.address = frame.address, .fileAddress = address - (returns ? 1 : 0)});
      owners.push_back(frame.line);
    }
    afterForeign = !inside;
  }
  program.explain(answers);

  std::vector<TraceLine> result;
  for (std::string_view line : lines)
    result.push_back({std::string(line)});
  for (size_t i = 0; i < answers.size(); ++i)
    result[owners[i]].answer = std::move(answers[i]);
  if (!owners.empty())
    result[interrupted.value_or(owners.front())].culprit = true;
  return result;
}

} // namespace kloupe::native
