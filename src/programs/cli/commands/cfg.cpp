// kloupe cfg: control flow and calls, as an outline, JSON or pictures.
#include "cli/commands/analysed_input.h"
#include "cli/messages.h"
#include "formats/walk.h"
#include "render/graph/flow_json.h"
#include "render/graph/graphviz.h"
#include "render/graph/outline.h"
#include "render/module_json.h"
#include "render/picture_files.h"
#include "support/error.h"
#include "support/terminal.h"
#include "support/text.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include <unistd.h>

namespace kloupe::cli {
namespace {

const std::vector<std::string> formatNames{"text", "json", "dot", "svg", "png", "pdf"};

class Cfg final : public Command {
  AnalysedInput input;
  std::string outputPath;
  std::string format;
  std::string unfold;
  std::optional<uint64_t> maxNodes;
  std::optional<uint64_t> maxLines;
  bool json = false;
  bool calls = false;
  bool split = false;
  bool noFold = false;

  void declare(Arguments &arguments) override {
    input.declareAll(arguments);
    arguments.option("-o,--output", "FILE", &outputPath,
                     "Write to this file; .svg, .png, .pdf, .dot, .json or .txt picks the format");
    arguments.option("--format", "FORMAT", &format, "The format, whatever the output is called")
        .oneOf(formatNames);
    arguments.json(&json);
    arguments.flag("--calls", &calls, "Show the call graph instead");
    arguments.flag("--split", &split,
                   "Draw each function in a file of its own: a.svg gives a.NAME.svg");
    arguments.option("--max-nodes", "N", &maxNodes, "Fold a function down to N nodes (150)");
    arguments.option("--max-lines", "N", &maxLines,
                     "Shorten blocks to N instructions (24); 0 gives summaries");
    arguments.option("--unfold", "FIRST-LAST", &unfold, "Keep these blocks out of any fold");
    arguments.flag("--no-fold", &noFold, "Draw every block, edge and instruction, however slowly");
  }

  int run() override {
    chooseFormat();
    input.lines = format == "json" || !calls;
    model::Part root = input.open();
    if (format == "json")
      writeJson(root);
    else if (format == "text")
      writeText(root);
    else
      drawPictures(root);
    return status::ok;
  }

  bool toStandardOutput() const { return outputPath.empty() || outputPath == "-"; }

  void chooseFormat() {
    if (json && !format.empty() && format != "json")
      fail("--json and --format {} contradict each other", format);
    if (json)
      format = "json";
    if (format.empty() && toStandardOutput())
      format = "text";
    if (format.empty()) {
      format = llvm::StringRef(outputPath).substr(render::extensionAt(outputPath) + 1).lower();
      format = format == "txt" ? "text" : (format == "gv" ? "dot" : format);
      if (std::ranges::count(formatNames, format) == 0)
        fail("{}: the name does not tell the format; end it in .svg, .png, .pdf, .dot, .json or "
             ".txt, or use --format",
             outputPath);
    }
    if (split && (toStandardOutput() || format == "text" || format == "json"))
      fail("--split needs -o with the name of a picture, such as -o graph.svg");
    if ((format == "text" || format == "json" || calls) &&
        (maxNodes || maxLines || noFold || !unfold.empty()))
      messages().warn("--max-nodes, --max-lines, --unfold and --no-fold are for pictures of "
                      "control flow, and have no effect here");
    if ((format == "png" || format == "pdf") && toStandardOutput() && isTerminal(STDOUT_FILENO))
      fail("{} is not for a terminal; name a file with -o", format);
  }

  void writeJson(const model::Part &root) const {
    Output output(outputPath);
    render::Json::document(output, [&](render::Json &document) {
      const formats::Format *found = formats::identify(root);
      document.field("format", found ? found->name : "data");
      document.array("modules", [&] {
        input.forEachAnalysed(root, [&](AnalysedModule &each) {
          document.object([&] { writeModule(document, each); });
        });
      });
    });
    output.commit();
  }

  void writeModule(render::Json &document, const AnalysedModule &each) const {
    render::writeModuleFields(document, each.module);
    document.array("functions", [&] {
      each.forEachFunction([&](const analysis::FunctionAnalysis &function) {
        document.object([&] {
          render::writeFunctionFields(document, function.function);
          render::writeFlowFields(document, function);
        });
      });
    });
    if (calls)
      render::writeCallGraphField(document, each.callGraph());
  }

  void writeText(const model::Part &root) const {
    Output output(outputPath);
    std::string_view gap;
    input.forEachAnalysed(root, [&](AnalysedModule &each) {
      output.write(std::exchange(gap, "\n"));
      render::writeModuleHeading(output, each.module);
      if (calls)
        return render::writeCallTree(output, each.callGraph());
      each.forEachFunction([&](const analysis::FunctionAnalysis &function) {
        output.write("\n");
        render::writeOutline(output, function, each.sources);
      });
    });
    output.commit();
  }

  render::PictureOptions pictureOptions() const {
    constexpr uint64_t unlimited = 1 << 30;
    if (maxNodes && *maxNodes < 2)
      fail("--max-nodes must be at least 2");
    render::PictureOptions options;
    options.limits.nodes =
        std::min(maxNodes.value_or(noFold ? 0 : options.limits.nodes), unlimited);
    options.lines = std::min(maxLines.value_or(noFold ? unlimited : options.lines), unlimited);
    if (noFold)
      options.columns = 400;
    if (!unfold.empty()) {
      auto [first, last] = llvm::StringRef(unfold).split('-');
      uint32_t lastBlock = 0;
      if (first.ltrim('B').getAsInteger(10, options.limits.keepFirst) ||
          (last.empty() ? first : last).ltrim('B').getAsInteger(10, lastBlock) ||
          lastBlock < options.limits.keepFirst || lastBlock >= unlimited)
        fail("--unfold takes a block or a range of blocks, such as 40-75, not '{}'", unfold);
      options.limits.keepEnd = lastBlock + 1;
    }
    return options;
  }

  void drawPictures(const model::Part &root) {
    render::PictureOptions options = pictureOptions();
    render::PictureFiles files({input.path, outputPath, format, split, noFold, messages()});
    input.forEachAnalysed(root, [&](AnalysedModule &each) {
      if (calls)
        return files.add(render::callPicture(each.callGraph(), each.module),
                         each.module.arch.empty() ? each.module.format : each.module.arch);
      each.forEachFunction([&](const analysis::FunctionAnalysis &function) {
        files.add(render::flowPicture(function, each.sources, options), function.function.name);
      });
    });
    files.finish();
  }
};

const Registration<Cfg> registration("cfg", Group::Read,
                                     "Show or draw control flow, calls and register pressure",
                                     "kloupe cfg saxpy.ptx -o saxpy.svg");

} // namespace
} // namespace kloupe::cli
