#include "hostcode/where/backtrace.h"

#include "hostcode/where/load_base.h"
#include "hostcode/where/stack_frames.h"
#include "support/error.h"
#include "support/text.h"

namespace kloupe::hostcode {
namespace {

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
    if (frame.offset && !image.fixedAddress) {
      auto start = frame.symbol.empty() ? std::optional<uint64_t>(0)
                                        : program.addressOf(std::string(frame.symbol));
      if (start)
        return Base{frame.address - (*start + *frame.offset) + image.base};
    }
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
  return code.text().substr(0, 10).find("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"sv) !=
         std::string_view::npos;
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
  std::vector<std::string_view> lines = splitLines(text);
  std::vector<StackFrame> frames = parseFrames(lines, program.options().path);
  if (frames.empty())
    fail("standard input holds no backtrace and no address");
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

} // namespace kloupe::hostcode
