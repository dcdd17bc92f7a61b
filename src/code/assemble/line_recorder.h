// Notes which line of the source each instruction came from. Private to this library.
#pragma once

#include "assemble/session.h"

namespace kloupe::assemble {

class LineRecorder {
public:
  explicit LineRecorder(Session &owner) : session(owner) {}

  /// Before the instruction at `location` is emitted.
  void note(llvm::SMLoc location);
  /// After the code has been laid out.
  void finish(Assembly &assembly) const;

private:
  Session &session;
  std::vector<std::pair<llvm::MCSymbol *, llvm::SMLoc>> marks;
};

} // namespace kloupe::assemble
