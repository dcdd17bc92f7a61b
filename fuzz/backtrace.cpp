// Pasted backtraces, and each of their lines as an address that someone typed.
#include "native/scan.h"
#include "native/where/query.h"
#include "native/where/stack_frames.h"
#include "support/error.h"
#include "support/text.h"
#include "target.h"

#include <cstdlib>

void kloupe::fuzz::run(const Bytes &input) {
  const std::string text = native::pastedText(input.text());
  const std::vector<std::string_view> lines = splitLines(text);
  for (const native::StackFrame &frame : native::parseFrames(lines, "prog"))
    if (lines.at(frame.line).find(frame.module) == std::string_view::npos)
      std::abort();
  for (std::string_view line : lines) {
    try {
      native::Query(line).value([](uint64_t address) { return address % 2 == 0; });
    } catch (const Error &) {
      continue;
    }
  }
}
