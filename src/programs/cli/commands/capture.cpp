// kloupe capture: an application's launches as launch files. The replayer has this command too.
#include "serve/capture.h"
#include "cli/application.h"
#include "cli/cuda_options.h"
#include "cli/messages.h"
#include "serve/signals.h"
#include "support/text.h"

namespace kloupe::cli {
namespace {

class Capture final : public Command {
  ApplicationOptions options;
  CudaOptions cuda;
  std::string folder;

  void declare(Arguments &arguments) override {
    arguments.option("-o,--output", "DIR", &folder, "Write each launch to DIR/NNNN-KERNEL")
        .required();
    options.declare(arguments);
    cuda.declare(arguments);
  }

  int run() override {
    serve::Application application = options.application();
    cuda.attach(application);
    serve::Filter filter = options.filter();
    serve::Capture capture(folder, filter, messages());
    serve::Session session(application, capture, messages());
    const serve::SignalRelay relay(session.processId());
    const ExitStatus status = session.run();

    options.reportEnd(session, status, filter, capture.captured() + capture.skipped());
    for (const std::string &path : capture.unfinished())
      messages().warn("{} holds a launch that the driver did not finish", path);
    cuda.summarize();
    messages().note("captured {} of {} in {}", capture.captured(),
                    counted(session.launchCount(), "launch"), folder);
    return cuda.hasRefused() ? status::unusable : status.code;
  }
};

const Registration<Capture> registration("capture", Group::Run,
                                         "Save an application's launches as launch files",
                                         "kloupe capture --kernel blur -o captures -- ./app");

} // namespace
} // namespace kloupe::cli
