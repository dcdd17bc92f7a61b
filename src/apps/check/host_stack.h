// The application's call stacks as text.
#pragma once

#include "protocol/call_stack.h"

#include <memory>

namespace llvm::symbolize {
class LLVMSymbolizer;
}

namespace kloupe::check {

/// It keeps the debug information that it has read.
class StackDescriber {
public:
  StackDescriber();
  ~StackDescriber();

  /// A line for each frame up to main: "blur at app.c:31", or with less to go on "blur in
  /// app+0x11f4".
  std::vector<std::string> describe(const protocol::HostStack &stack);

private:
  std::unique_ptr<llvm::symbolize::LLVMSymbolizer> symbolizer;
};

} // namespace kloupe::check
