// kloupe verify: checks a binary before a driver or a loader gets it.
#include "cli/input.h"
#include "cli/messages.h"
#include "inspect/verification.h"
#include "support/error.h"
#include "support/terminal.h"
#include "support/text.h"

#include <unistd.h>

namespace kloupe::cli {
namespace {

class Verify final : public Command {
  Input input;
  std::string outputPath;
  bool json = false;

  void declare(Arguments &arguments) override {
    input.declare(arguments);
    arguments.json(&json);
    arguments.output(&outputPath);
  }

  int run() override {
    model::Part root = input.open();
    const inspect::Verification result(root, input.readOptions());
    std::string unchecked =
        join(std::vector(result.formatsUnchecked.begin(), result.formatsUnchecked.end()), ", ");
    // If there is no code at all, or none is selected, this fails and says what there is.
    if (result.containersChecked == 0 || (!input.kernel.empty() && result.functionsChecked == 0))
      input.forEachModule(root, [](model::Module &) {});
    if (result.containersChecked == 0) {
      fail(
          "{}: there are no checks for {}; verify takes GCN and RDNA code, and ELF and PE programs",
          input.path, unchecked);
    }
    if (!unchecked.empty())
      messages().note("{}: there are no checks for the {} code in it", input.path, unchecked);
    Output output(outputPath);
    if (json)
      result.writeJson(output);
    else
      result.writeText(output);
    output.commit();
    if (result.findings.empty() && !sawDamage() && isTerminal(STDERR_FILENO))
      messages().note("{}: no problems in {} and {}", input.path,
                      counted(result.containersChecked, "container"),
                      counted(result.functionsChecked, "GPU function"));
    return result.findings.empty() ? status::ok : status::found;
  }
};

const Registration<Verify> registration("verify", Group::Write,
                                        "Check a binary for faults that hang a card or a loader",
                                        "kloupe verify patched.co");

} // namespace
} // namespace kloupe::cli
