#include "check/host_stack.h"

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

#include <llvm/DebugInfo/Symbolize/Symbolize.h>

#include <algorithm>
#include <filesystem>

namespace kloupe::check {
namespace {

/// Bindings and wrappers that stand between the user's code and OpenCL.
bool isUsers(const findings::Frame &frame) {
  constexpr std::array places{
      "/site-packages/", "/dist-packages/", "/lib/python3", "/usr/include/", "/CL/", "<"};
  return frame.line != 0 && std::ranges::none_of(places, [&](const char *place) {
           return frame.file.find(place) != std::string::npos;
         });
}

size_t firstOfUser(const findings::CallStack &frames) {
  const auto first = std::ranges::find_if(frames, isUsers);
  return first == frames.end() ? 0 : first - frames.begin();
}

Bytes readLine(const findings::Frame &frame) {
  std::error_code ignored;
  if (frame.line == 0 || !std::filesystem::is_regular_file(frame.file, ignored))
    return {};
  try {
    const Bytes contents = readFile(frame.file);
    const std::vector<std::string_view> lines = splitLines(plainText(contents.text()));
    return frame.line <= lines.size() ? Bytes::own(std::string(lines[frame.line - 1])) : Bytes();
  } catch (const Error &) {
    return {};
  }
}

} // namespace

StackDescriber::StackDescriber()
    : symbolizer(std::make_unique<llvm::symbolize::LLVMSymbolizer>()) {}
StackDescriber::~StackDescriber() = default;

findings::CallStack StackDescriber::resolve(const protocol::HostStack &stack) {
  findings::CallStack result;
  for (const protocol::HostFrame &frame : stack) {
    if (frame.module.empty()) {
      result.push_back({frame.function, frame.file, frame.line});
      continue;
    }
    const llvm::DIInliningInfo calls =
        llvm::expectedToOptional(symbolizer->symbolizeInlinedCode(frame.module, {frame.address}))
            .value_or(llvm::DIInliningInfo());
    const findings::Frame bare{.file = frame.module, .address = frame.address};
    if (calls.getNumberOfFrames() == 0 ||
        calls.getFrame(0).FunctionName == llvm::DILineInfo::BadString) {
      result.push_back(bare);
      continue;
    }
    for (uint32_t depth = 0; depth < calls.getNumberOfFrames(); ++depth) {
      const llvm::DILineInfo &call = calls.getFrame(depth);
      result.push_back(call.Line == 0 ? bare : findings::Frame{"", call.FileName, call.Line});
      result.back().function = call.FunctionName;
      if (call.FunctionName == "main")
        return result;
    }
  }
  return result;
}

std::vector<std::string> StackDescriber::describe(const protocol::HostStack &stack) {
  std::vector<std::string> lines;
  for (const findings::Frame &frame : resolve(stack))
    lines.push_back(!frame.address
                        ? fmt::format("{} at {}:{}", frame.function, frame.file, frame.line)
                        : fmt::format("{}{}{}+{:#x}", frame.function,
                                      frame.function.empty() ? "" : " in ", frame.file,
                                      *frame.address));
  return lines;
}

size_t StackDescriber::usersDepth(const protocol::HostStack &stack) {
  return firstOfUser(resolve(stack));
}

findings::CallStack StackDescriber::frames(const protocol::HostStack &stack) {
  findings::CallStack &known = usersFrames[stack];
  if (!known.empty())
    return known;
  known = resolve(stack);
  known.erase(known.begin(), known.begin() + static_cast<ptrdiff_t>(firstOfUser(known)));
  if (known.empty())
    known.push_back({.file = "the application"});
  known.front().sourceLine = readLine(known.front());
  return known;
}

} // namespace kloupe::check
