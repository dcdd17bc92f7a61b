// Keeps a short source from asking for gigabytes through repetition, filling or recursion.
#pragma once

#include "assemble/session.h"

namespace kloupe::assemble {

class ExpansionLimit {
public:
  static constexpr uint64_t bytes = uint64_t{256} << 20;
  static constexpr unsigned includes = 4096;

  explicit ExpansionLimit(Session &owner) : session(owner) {}

  /// Looks at a directive without consuming it, and says which limit it passes, if any.
  std::optional<std::string> check(const llvm::AsmToken &directive);

private:
  std::vector<uint64_t> peekNumbers(unsigned most);
  uint64_t demandOf(const llvm::AsmToken &directive);

  Session &session;
  unsigned buffersCounted = 1;
  unsigned included = 0;
  uint64_t total = 0;
};

} // namespace kloupe::assemble
