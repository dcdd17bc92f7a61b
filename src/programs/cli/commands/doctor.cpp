// kloupe doctor: which optional parts are there, and what each would add.
#include "cli/command.h"
#include "render/json.h"
#include "support/paths.h"
#include "support/process.h"
#include "support/terminal.h"
#include "support/text.h"

#include <unistd.h>

namespace kloupe::cli {
namespace {

struct OptionalPart {
  std::string_view name;
  std::optional<std::string> found;
  std::string_view adds;
  std::string_view source;
};

std::optional<std::string> installedFile(std::string_view relative) {
  std::string path = installedPath(relative);
  return ::access(path.c_str(), R_OK) == 0 ? std::optional(path) : std::nullopt;
}

/// Drivers are asked in another process, since they may load another LLVM, or crash.
std::optional<std::string> devices(const std::optional<std::string> &replayer) {
  if (!replayer)
    return std::nullopt;
  ProcessResult listing = runProcess({*replayer, "devices"});
  if (!listing.status.ok() || trim(listing.output).empty())
    return std::nullopt;
  return std::string(trim(listing.output));
}

std::vector<OptionalPart> examine() {
  std::optional<std::string> replayer = installedFile("bin/kloupe-replay");
  return {{"layer", installedFile("lib/kloupe/libkloupe-layer.so"),
           "check, capture and debug on applications", "the package kloupe-runtime"},
          {"replayer", replayer, "devices, run --device and bench", "the package kloupe-runtime"},
          {"OpenCL driver", devices(replayer),
           "a device for applications to open, and for run --device and bench",
           "your GPU's vendor, or the package pocl-opencl-icd"},
          {"ptxas", findCudaTool("ptxas"), "cubins from build and asm, with their register counts",
           "the CUDA toolkit, on PATH or in CUDA_PATH"},
          {"nvdisasm", findCudaTool("nvdisasm"), "the instructions and graphs of cubins",
           "the CUDA toolkit, or conda-forge's cuda-nvdisasm"},
          {"clang-22", findProgram("clang-22"), "build --function, and bench on a host program",
           "the package clang-22"}};
}

void writeText(Output &output, const OptionalPart &part) {
  output.print("{:<14} {}\n", part.name,
               part.found ? styled("found", Style::Green, output.colour())
                          : styled("not found", Style::Yellow, output.colour()));
  if (!part.found)
    return output.print("  would add:   {}\n  comes with:  {}\n", part.adds, part.source);
  for (std::string_view line : splitLines(*part.found))
    output.print("  {}\n", printable(line));
  output.print("  adds {}\n", part.adds);
}

class Doctor final : public Command {
  bool asJson = false;
  std::string path;

  void declare(Arguments &arguments) override {
    arguments.json(&asJson);
    arguments.output(&path);
  }

  int run() override {
    std::vector<OptionalPart> parts = examine();
    Output output(path);
    if (asJson) {
      render::Json::document(output, [&](render::Json &json) {
        json.array("parts", [&] {
          for (const OptionalPart &part : parts)
            json.object([&] {
              json.field("name", part.name);
              json.field("found", part.found.has_value());
              json.field("detail", part.found);
              json.field("adds", part.adds);
            });
        });
      });
    } else {
      for (const OptionalPart &part : parts)
        writeText(output, part);
    }
    output.commit();
    return status::ok;
  }
};

const Registration<Doctor> registration("doctor", Group::Setup,
                                        "Say which optional parts were found, and what each adds",
                                        "kloupe doctor");

} // namespace
} // namespace kloupe::cli
