// kloupe disasm: the code of each module as a listing, as JSON, or as source for asm.
#include "assemble/container/container.h"
#include "assemble/source_writer.h"
#include "cli/command.h"
#include "cli/commands/analysed_input.h"
#include "cli/messages.h"
#include "formats/listing/vendor_listing.h"
#include "formats/walk.h"
#include "render/listing.h"
#include "support/error.h"
#include "support/terminal.h"

#include <algorithm>

namespace kloupe::cli {
namespace {

class Disasm final : public Command {
  Input input;
  SourceFolders sourceFolders;
  std::string syntax;
  std::string offsetDigits;
  std::string outputPath;
  bool reassemble = false;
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
    sourceFolders.declare(arguments);
    arguments.flag("--reassemble", &reassemble, "Write source that asm turns into the same bytes");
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
    bool isX86 = module.isa == model::Isa::X86 || module.isa == model::Isa::X86_64;
    bool isTeraScale = module.isa == model::Isa::TeraScale;
    if (module.isa != model::Isa::Amdgcn && !syntax.empty() &&
        (isTeraScale ? syntax != "amd" : syntax == "amd" || (syntax == "intel" && !isX86)))
      diagnostics.warn("--syntax {} has no effect on this code", syntax);
    return {.syntax = syntaxFor(module),
            .source = input.lines,
            .offsetDigits = offsetDigits.empty() ? 0U : static_cast<unsigned>(stoi(offsetDigits)),
            .sourceFolders = sourceFolders.beside(input.path),
            .diagnostics = diagnostics};
  }

  using Lister =
      std::function<void(const model::Module &, isa::Decoder *, const render::ListingOptions &)>;

  /// A module that cannot be decoded gets no decoder, and does not hold the others up.
  void listModules(const model::Part &root, const Lister &list) const {
    UndecodedModules undecoded;
    bool decodedAny = false;
    input.forEachModule(root, [&](model::Module &module) {
      render::ListingOptions options = optionsFor(module);
      std::unique_ptr<isa::Decoder> decoder;
      try {
        decoder = render::makeListingDecoder(module, options);
        decodedAny = true;
      } catch (const Error &error) {
        if (module.name == root.name)
          throw;
        undecoded.add(module, error);
      }
      list(module, decoder.get(), options);
    });
    undecoded.report(decodedAny, Severity::Warning);
  }

  void writeText(Output &output, const model::Part &root) const {
    bool isFirst = true;
    listModules(root, [&](const model::Module &module, isa::Decoder *decoder, const auto &options) {
      if (!std::exchange(isFirst, false))
        output.write("\n");
      if (module.name != root.name)
        output.print("{} {}\n", module.isa == model::Isa::Amdgcn ? ";" : "//",
                     printable(module.name));
      render::writeListing(output, module, decoder, options);
    });
  }

  void writeJson(Output &output, const model::Part &root) const {
    render::Json::document(output, [&](render::Json &document) {
      document.field("format", formats::requireKnown(root).name);
      document.array("modules", [&] {
        listModules(root,
                    [&](const model::Module &module, isa::Decoder *decoder, const auto &options) {
                      render::writeListingJson(document, module, decoder, options);
                    });
      });
    });
  }

  void writeSource(Output &output, const model::Part &root) const {
    if (json || input.lines || (!syntax.empty() && syntax != "llvm"))
      fail("--reassemble writes LLVM's syntax, and goes with neither --json nor --source");
    const formats::Format &format = formats::requireKnown(root);
    if (format.name == "ptx" || format.name == "cubin" || format.name == "fatbin")
      fail("{}: --reassemble is for AMD code, and this is {}", root.name, format.description);
    assemble::SourceWriter writer(output, messages());
    if (input.raw || format.name == formats::listing::formatName) {
      return input.forEachModule(root, [&](model::Module &module) {
        for (const model::Function &function : module.functions)
          input.raw ? writer.bareCode(module, function) : writer.function(module, function, {});
      });
    }
    if (!input.kernel.empty())
      input.forEachModule(root, [](model::Module &) {}); // Fails if nothing matches.
    formats::ReadOptions options = input.readOptions();
    options.wantsFunction = [&](const std::string &name) { return input.selectsFunction(name); };
    assemble::container::describe(root, options, writer);
  }

  int run() override {
    model::Part root = input.open();
    formats::requireKnown(root);
    Output output(outputPath);
    if (reassemble)
      writeSource(output, root);
    else if (json)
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
