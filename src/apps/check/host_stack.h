// The application's call stacks as text.
#pragma once

#include "findings/finding.h"
#include "protocol/call_stack.h"

#include <map>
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
  /// How many of those lines are inside libraries, before the user's own code.
  size_t usersDepth(const protocol::HostStack &stack);
  /// For a finding on the host. It starts at the user's own code.
  findings::CallStack frames(const protocol::HostStack &stack);

private:
  findings::CallStack resolve(const protocol::HostStack &stack);

  std::map<protocol::HostStack, findings::CallStack> usersFrames;
  std::unique_ptr<llvm::symbolize::LLVMSymbolizer> symbolizer;
};

} // namespace kloupe::check
