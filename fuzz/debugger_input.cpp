// What the debugger's two fronts read: an editor's stream, if it starts as one, and otherwise the
// terminal's command lines, with their locations, clauses and formats.
#include "debug/dap/framing.h"
#include "debug/terminal/commands.h"
#include "support/text.h"
#include "target.h"

namespace kloupe::fuzz {
namespace {

using namespace debug;

/// An application that ends at once, so that no command compiles a kernel or saves a buffer.
class NoLaunches final : public Target {
  void start() override {}
  Progress wait(Client &) override { return {.ended = ExitStatus()}; }
};

void readRequests(std::string_view stream) {
  dap::RequestReader reader;
  size_t half = stream.size() / 2;
  for (std::string_view piece : {stream.substr(0, half), stream.substr(half)}) {
    reader.add(piece);
    while (std::optional<dap::Json> request = reader.next())
      dap::framed(*request);
  }
  reader.finish();
}

void runCommands(std::string_view script) {
  Output screen("/dev/null");
  Console console(std::make_unique<NoLaunches>(), {}, screen);
  SourceFile file{"a.cl", "/a.cl", "one\ntwo\r\nthree"};
  console.listing = {&file, 2};
  for (std::string_view line : splitLines(plainText(script))) {
    size_t word = line.rfind(' ') + 1;
    completions(console, line.substr(0, word), line.substr(word));
    try {
      execute(console, line);
    } catch (const Error &) {
      // The terminal goes on too.
    }
  }
}

} // namespace

void run(const Bytes &input) {
  if (input.startsWith("C"))
    readRequests(input.text());
  else
    runCommands(input.text());
}

} // namespace kloupe::fuzz
