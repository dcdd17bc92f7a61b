#include "cli/command.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "formats/listing/vendor_listing.h"
#include "formats/walk.h"
#include "render/listing.h"
#include "support/error.h"
#include "support/terminal.h"

#include <fmt/format.h>

#include <algorithm>

namespace kloupe::cli {
namespace {

class Disasm final : public Command {
  Input input;
  std::string syntax;
  std::string offsetDigits;
  std::string outputPath;
  bool json = false;

  void declare(Arguments &arguments) override {
    input.declare(arguments);
    arguments.option("--syntax", "SYNTAX", &syntax, "LLVM's, AMD's own, or Intel's for x86")
        .oneOf({"llvm", "amd", "intel"});
    arguments
        .option("--offset-digits", "N", &offsetDigits,
                "With --syntax amd: 8 as in the dumps of 2012, or 12 as in later ones")
        .oneOf({"8", "12"});
    arguments.flag("--source", &input.lines, "Show source lines, where there is a line table");
    arguments.json(&json);
    arguments.output(&outputPath);
  }

  isa::Syntax syntaxFor(const model::Module &module) const {
    const formats::listing::Dump *dump = formats::listing::dumpOf(module);
    if (syntax == "amd" || (syntax.empty() && !json && dump && dump->isVendors))
      return isa::Syntax::Amd;
    return syntax == "intel" ? isa::Syntax::Intel : isa::Syntax::Llvm;
  }

  /// Also says what the user should know of the module.
  render::ListingOptions optionsFor(const model::Module &module) const {
    Diagnostics diagnostics = messages().within(module.name);
    if (const auto *dump = formats::listing::dumpOf(module); dump && !dump->cutAtLine)
      diagnostics.note("{}", dump->verdict);
    auto hasLines = [](const model::Function &function) { return !function.lines.rows.empty(); };
    if (input.lines && std::ranges::none_of(module.functions, hasLines))
      diagnostics.note("there is no line table; compile with -g to get one");
    return {.syntax = syntaxFor(module),
            .source = input.lines,
            .offsetDigits = offsetDigits.empty() ? 0U : static_cast<unsigned>(stoi(offsetDigits)),
            .diagnostics = diagnostics};
  }

  /// A module that cannot be decoded does not keep the others from being listed.
  void forEachDecodable(const model::Part &root,
                        const std::function<void(const model::Module &)> &list) const {
    std::vector<std::string> refusals;
    bool listedAny = false;
    input.forEachModule(root, [&](model::Module &module) {
      try {
        isa::makeDecoder(module, {.syntax = syntaxFor(module), .effects = false});
      } catch (const Error &error) {
        refusals.emplace_back(error.what());
        return;
      }
      list(module);
      listedAny = true;
    });
    if (!listedAny)
      throw Error(refusals.front());
    for (const std::string &refusal : refusals)
      messages().damage("{}", refusal);
  }

  void writeText(Output &output, const model::Part &root) const {
    bool isFirst = true;
    forEachDecodable(root, [&](const model::Module &module) {
      if (!std::exchange(isFirst, false))
        output.write("\n");
      if (module.name != root.name)
        output.print("{} {}\n", module.isa == model::Isa::Amdgcn ? ";" : "//",
                     printable(module.name));
      render::writeListing(output, module, optionsFor(module));
    });
  }

  void writeJson(Output &output, const model::Part &root) const {
    render::Json::document(output, [&](render::Json &document) {
      const formats::Format *format = formats::identify(root);
      document.field("format", format ? format->name : "unknown");
      document.array("modules", [&] {
        forEachDecodable(root, [&](const model::Module &module) {
          render::writeListingJson(document, module, optionsFor(module));
        });
      });
    });
  }

  int run() override {
    model::Part root = input.open();
    Output output(outputPath);
    if (json)
      writeJson(output, root);
    else
      writeText(output, root);
    output.commit();
    return status::ok;
  }
};

const Registration<Disasm> registration("disasm", Group::Read, "List the machine code in a file",
                                        "kloupe disasm kernel.bin --syntax amd");

} // namespace
} // namespace kloupe::cli
