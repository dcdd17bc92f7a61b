// Pasted backtraces, and each of their lines as an address that someone typed.
#include "hostcode/scan.h"
#include "hostcode/where/query.h"
#include "hostcode/where/stack_frames.h"
#include "support/error.h"
#include "support/text.h"
#include "target.h"

#include <cstdlib>

void kloupe::fuzz::run(const Bytes &input) {
  const std::string text = hostcode::pastedText(input.text());
  const std::vector<std::string_view> lines = splitLines(text);
  for (const hostcode::StackFrame &frame : hostcode::parseFrames(lines, "prog"))
    if (lines.at(frame.line).find(frame.module) == std::string_view::npos)
      std::abort();
  for (std::string_view line : lines) {
    try {
      hostcode::Query(line).value([](uint64_t address) { return address % 2 == 0; });
    } catch (const Error &) {
      continue;
    }
  }
}
