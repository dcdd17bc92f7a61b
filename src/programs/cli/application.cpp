#include "cli/application.h"

#include "cli/messages.h"
#include "support/text.h"

namespace kloupe::cli {

void ApplicationOptions::declareCommand(Arguments &arguments) {
  arguments
      .option("--inject", "HOW", &injection,
              "Load as an OpenCL layer, or with LD_PRELOAD for a loader without layers")
      .oneOf({"auto", "layer", "preload"});
  arguments.application = &command;
}

void ApplicationOptions::declare(Arguments &arguments) {
  arguments.option("--kernel", "NAME", &kernels,
                   "Only the launches of this kernel: a name or a glob");
  arguments.option("--launch", "N", &launches,
                   "Only these launches, counted from 1 over all kernels: 3, 5-9, 20-");
  declareCommand(arguments);
}

serve::Application ApplicationOptions::application() const {
  if (command.empty())
    fail("no application given; put it, with its arguments, after --");
  serve::Application result{command};
  if (injection != "auto")
    result.injection = injection == "layer" ? serve::Injection::Layer : serve::Injection::Preload;
  return result;
}

void ApplicationOptions::reportEnd(const serve::Session &session, ExitStatus status,
                                   const serve::Filter &selection, uint64_t selected) const {
  if (!status.ok()) {
    const std::string calls = join(session.openCalls(), " and ");
    messages().note("{} {}{}", command.front(), status.describe(),
                    calls.empty() ? "" : " inside " + calls);
  }
  if (!session.sawLayer())
    messages().warn(
        "saw no OpenCL call from {}{}", command.front(),
        injection == "preload" ? "" : "; if it brings its own OpenCL loader, try --inject preload");
  else if (selected == 0)
    messages().warn("{}", selection.explainMiss(session.launchCount()));
}

} // namespace kloupe::cli
