// `kloupe targets`: the GPUs that `build` knows, and their names.
#include "compile/targets.h"
#include "cli/command.h"
#include "render/json.h"
#include "render/text_table.h"
#include "support/text.h"

namespace kloupe::cli {
namespace {

std::vector<std::string> otherNamesOf(const compile::Target &target) {
  std::vector<std::string> names;
  for (std::string_view name : split(target.otherNames, ','))
    if (!name.empty())
      names.emplace_back(name);
  return names;
}

class Targets final : public Command {
  std::string selection = "all";
  std::string outputPath;
  bool wantsJson = false;

  void declare(Arguments &arguments) override {
    arguments
        .positional("ARCH", &selection, "Only these: names, families or globs, as --arch takes")
        .required(false);
    arguments.json(&wantsJson);
    arguments.output(&outputPath);
  }

  int run() override {
    const std::vector<compile::Target> targets = compile::selectTargets(selection);
    Output output(outputPath);
    if (wantsJson) {
      render::Json::document(output, [&](render::Json &json) { writeJson(json, targets); });
    } else {
      render::TextTable table({{"Target"}, {"Output"}, {"Families"}, {"Also called"}});
      for (const compile::Target &target : targets)
        table.addRow({target.id(), fmt::format(".{}", target.extension()),
                      join(target.families, " "), join(otherNamesOf(target), ", ")});
      table.writeText(output);
    }
    output.commit();
    return status::ok;
  }

  static void writeJson(render::Json &json, const std::vector<compile::Target> &targets) {
    json.array("targets", [&] {
      for (const compile::Target &target : targets) {
        json.object([&] {
          json.field("name", target.id());
          json.field("extension", target.extension());
          json.list("families", target.families);
          json.list("other_names", otherNamesOf(target));
        });
      }
    });
  }
};

const Registration<Targets> registration("targets", Group::Write,
                                         "List the GPUs that kloupe compiles for",
                                         "kloupe targets rdna3");

} // namespace
} // namespace kloupe::cli
