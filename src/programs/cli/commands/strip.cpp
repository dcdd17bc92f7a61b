// kloupe strip: a Catalyst file with fewer forms of its program.
#include "assemble/container/strip.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace kloupe::cli {
namespace {

class Strip final : public Command {
  std::string path;
  std::string forms = "exe";
  std::string outputPath;

  void declare(Arguments &arguments) override {
    arguments.positional("FILE", &path, "A Catalyst OpenCL binary, or - for standard input");
    arguments.option("--keep", "FORMS", &forms,
                     "Any of source, llvmir, amdil and exe, with commas (default: exe)");
    arguments.option("-o,--output", "FILE", &outputPath, "The file to write").required();
  }

  int run() override {
    std::set<std::string> keep;
    for (std::string_view piece : split(forms, ',')) {
      std::string_view form = trim(piece);
      if (form != "source" && form != "llvmir" && form != "amdil" && form != "exe")
        fail("--keep takes source, llvmir, amdil and exe, but not '{}'", form);
      keep.emplace(form);
    }
    writeFile(outputPath,
              assemble::container::strip(model::Part::of(path, readFile(path)), keep, messages()));
    return status::ok;
  }
};

const Registration<Strip> registration("strip", Group::Write,
                                       "Take the source and IR out of a Catalyst binary",
                                       "kloupe strip program.bin --keep exe -o small.bin");

} // namespace
} // namespace kloupe::cli
