// Keeps a short source from asking for gigabytes through repetition, filling or recursion.
#pragma once

#include "assemble/session.h"

namespace kloupe::assemble {

class ExpansionLimit {
public:
  static constexpr uint64_t bytes = uint64_t{256} << 20;

  explicit ExpansionLimit(Session &owner) : session(owner) {}

  /// Looks at a directive without consuming it. False if the limit has been passed.
  bool admits(const llvm::AsmToken &directive);

private:
  std::vector<uint64_t> peekNumbers(unsigned most);
  uint64_t demandOf(const llvm::AsmToken &directive);

  Session &session;
  unsigned buffersCounted = 1;
  uint64_t total = 0;
};

} // namespace kloupe::assemble
