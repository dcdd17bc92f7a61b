// Applications paste files together into one source, whose line numbers then mean nothing to
// anyone.
#pragma once

#include "launch/program.h"
#include "protocol/call_stack.h"

#include <map>
#include <set>

namespace kloupe::check {

class PastedFiles {
public:
  /// "FILE:LINE" of the place that this line of `text` was copied from, judging by the lines around
  /// it. Files are looked for near the program and near the code in `stack`.
  std::optional<std::string> find(std::string_view text, unsigned line,
                                  const launch::Program &program, const protocol::HostStack &stack);

private:
  void search(const std::string &folder);

  std::set<std::string> searched;
  std::map<std::string, std::string> files;
  uint64_t bytesRead = 0;
};

} // namespace kloupe::check
