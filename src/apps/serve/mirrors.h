// kloupe's copies of an application's large memory objects, which last from one launch to the next.
#pragma once

#include "serve/handler.h"
#include "serve/write_watch.h"

#include <map>
#include <memory>

namespace kloupe::serve {

class Mirrors {
  struct Mirror {
    std::vector<uint8_t> bytes;
    std::unique_ptr<WriteWatch> watch;
  };

public:
  /// While one exists, every memory of its launch has its bytes.
  class Loan {
  public:
    /// Fails if the message is damaged.
    Loan(Mirrors &owner, protocol::Run &message);
    ~Loan();
    Loan(const Loan &) = delete;
    Loan &operator=(const Loan &) = delete;

    /// What has been done to each memory since the loan began.
    std::vector<protocol::MemoryResult> results(const RunOutcome &outcome);

  private:
    protocol::Run &run;
    std::vector<Mirror *> lenders;      ///< Null for a memory that came whole, and is not kept.
    std::vector<launch::Memory> before; ///< Only those have bytes here.
  };

private:
  std::map<uint64_t, Mirror> mirrors;
};

} // namespace kloupe::serve
