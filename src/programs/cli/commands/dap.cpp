// kloupe dap: the debugger for editors.
#include "cli/command.h"
#include "cli/cuda_options.h"
#include "debug/dap/server.h"

namespace kloupe::cli {
namespace {

class Dap final : public Command {
  void declare(Arguments &) override {}

  int run() override {
    debug::dap::serve(
        [](serve::Application &application, const std::string &arch, const Diagnostics &notices) {
          CudaOptions{arch}.attach(application, notices);
        });
    return status::ok;
  }
};

const Registration<Dap>
    registration("dap", Group::Run, "Serve the debugger to an editor, on standard input and output",
                 "kloupe dap");

} // namespace
} // namespace kloupe::cli
