// kloupe extract: writes every part of a file, and the machine code of each GPU function.
#include "cli/input.h"
#include "formats/walk.h"
#include "inspect/extraction.h"
#include "support/error.h"
#include "support/terminal.h"

namespace kloupe::cli {
namespace {

class Extract final : public Command {
  Input input;
  std::string folderPath;
  bool json = false;

  void declare(Arguments &arguments) override {
    input.declare(arguments);
    arguments.option("-o,--output", "DIR", &folderPath, "The folder to write to").required();
    arguments.json(&json);
  }

  int run() override {
    if (folderPath.empty())
      fail("-o needs the name of a folder");
    model::Part root = input.open();
    const formats::Format &format = formats::requireKnown(root);
    const auto written = inspect::extract(root, input.readOptions(), folderPath);
    if (written.empty())
      fail("{}: nothing to extract: this {} has no {}parts or GPU code", input.path,
           format.description, input.kernel.empty() && input.arch.empty() ? "" : "matching ");
    Output output;
    if (json)
      inspect::writeExtractedJson(output, format.name, written);
    else
      for (const inspect::ExtractedFile &file : written)
        output.print("{}\n", printable(file.path));
    output.commit();
    return status::ok;
  }
};

const Registration<Extract> registration("extract", Group::Read,
                                         "Write every part of a file to a folder",
                                         "kloupe extract program.bin -o parts");

} // namespace
} // namespace kloupe::cli
