#include "check/host_stack.h"

#include "serve/capture.h"

#include <llvm/DebugInfo/Symbolize/Symbolize.h>

namespace kloupe::check {

StackDescriber::StackDescriber()
    : symbolizer(std::make_unique<llvm::symbolize::LLVMSymbolizer>()) {}
StackDescriber::~StackDescriber() = default;

std::vector<std::string> StackDescriber::describe(const protocol::HostStack &stack) {
  std::vector<std::string> lines;
  for (const protocol::HostFrame &frame : stack) {
    llvm::DIInliningInfo calls;
    if (!frame.module.empty())
      calls =
          llvm::expectedToOptional(symbolizer->symbolizeInlinedCode(frame.module, {frame.address}))
              .value_or(calls);
    if (calls.getNumberOfFrames() == 0 ||
        calls.getFrame(0).FunctionName == llvm::DILineInfo::BadString) {
      lines.push_back(serve::describeFrame(frame));
      continue;
    }
    for (uint32_t depth = 0; depth < calls.getNumberOfFrames(); ++depth) {
      const llvm::DILineInfo &call = calls.getFrame(depth);
      lines.push_back(
          call.Line != 0 ? fmt::format("{} at {}:{}", call.FunctionName, call.FileName, call.Line)
                         : fmt::format("{} in {}", call.FunctionName, serve::describeFrame(frame)));
      if (call.FunctionName == "main")
        return lines;
    }
  }
  return lines;
}

} // namespace kloupe::check
