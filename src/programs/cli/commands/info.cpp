// kloupe info: what a file is, and what it holds.
#include "render/info.h"
#include "captures/listing.h"
#include "cli/commands/analysed_input.h"
#include "cli/messages.h"
#include "cli/starting_launch.h"
#include "support/error.h"

namespace kloupe::cli {
namespace {

class Info final : public Command {
  Input input;
  ShapeOptions shape;
  std::string outputPath;
  std::string order;
  std::string launchOf;
  bool brief = false;
  bool json = false;

  bool readSomething = false;
  bool selectedSomething = false;

  void declare(Arguments &arguments) override {
    input.declare(arguments);
    arguments.flag("--brief", &brief, "Stop at the modules: list no functions");
    arguments.option("--sort", "COLUMN", &order, "Start with a table of kernels, in this order")
        .oneOf(render::KernelOverview::orders());
    shape.declare(arguments);
    arguments.option("--launch", "KERNEL", &launchOf,
                     "Write a launch file for this kernel, to start from");
    arguments.json(&json);
    arguments.output(&outputPath);
  }

  int run() override {
    if (!launchOf.empty()) {
      writeStartingLaunch(input, launchOf, outputPath);
      return status::ok;
    }
    if (brief && !input.kernel.empty())
      fail("--brief lists no functions, so --kernel has nothing to select");
    if (!order.empty() && (brief || json))
      fail("--sort orders the table of kernels, which --brief and --json do not have");
    if (captures::list(input.path, json, outputPath, messages()))
      return status::ok;
    model::Part root = input.open();
    const formats::Format &format = formats::requireKnown(root);
    Output output(outputPath);
    const render::InfoOptions options{brief, order, shape.value(), !input.kernel.empty()};
    if (json) {
      render::Json::document(output, [&](render::Json &document) {
        document.field("format", format.name);
        render::InfoJson writer(document, options);
        document.array("modules",
                       [&] { walk(root, [&](const formats::Node &node) { writer.add(node); }); });
        writer.finish();
      });
    } else {
      render::InfoText writer(output, options);
      walk(root, [&](const formats::Node &node) { writer.add(node); });
      writer.finish();
    }
    if (!selectedSomething && !(input.kernel.empty() && input.arch.empty()))
      input.failOnNoMatch(root);
    output.commit();
    return sawDamage() && !readSomething ? status::unusable : status::ok;
  }

  void walk(const model::Part &root, const std::function<void(const formats::Node &)> &visit) {
    formats::ReadOptions options = input.readOptions();
    options.brief = brief;
    formats::walk(root, options, [&](formats::Node &node) {
      std::optional<model::Module> &module = node.contents.module;
      readSomething |= node.depth > 0 || (module && (brief || !module->functions.empty()));
      if (module) {
        input.selectFunctions(*module);
        bool selected =
            input.selects(module->arch) && (input.kernel.empty() || !module->functions.empty());
        selectedSomething |= selected;
        if (!selected && node.depth > 0 && node.contents.parts.empty())
          return;
        if (!input.selects(module->arch))
          module.reset();
      }
      visit(node);
    });
  }
};

const Registration<Info> registration("info", Group::Read, "Show what a file is and what it holds",
                                      "kloupe info program.bin");

} // namespace
} // namespace kloupe::cli
