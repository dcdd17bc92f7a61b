// kloupe report: one HTML page to browse a file's code.
#include "render/report/report.h"
#include "cli/commands/analysed_input.h"
#include "cli/messages.h"
#include "hostcode/map/sizes.h"
#include "support/error.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::cli {
namespace {

/// About 40 MB of page. GPU code and host code have this much each, so that a program's own code
/// cannot crowd out its kernels.
constexpr size_t mostInstructions = 300'000;

class Report final : public Command {
  AnalysedInput input;
  std::string outputPath;
  size_t gpuInstructions = 0;
  size_t hostInstructions = 0;
  size_t leftOut = 0;

  void declare(Arguments &arguments) override {
    input.declareAll(arguments);
    arguments.option("-o,--output", "FILE", &outputPath, "The page to write").required();
  }

  int run() override {
    input.lines = true;
    model::Part root = input.open();
    Output output(outputPath);
    render::Report report(output, input.path);
    input.forEachAnalysed(root, [&](AnalysedModule &each) { addModule(report, each); });
    report.finish();
    output.commit();
    noteContents(report.filesIncluded());
    return status::ok;
  }

  void addModule(render::Report &report, AnalysedModule &each) {
    report.beginModule(each.module);
    std::optional<model::SizeNode> hostSizes = hostcode::sizeTree(each.module);
    if (hostSizes)
      report.addSizes(*hostSizes);
    size_t &instructions = hostSizes ? hostInstructions : gpuInstructions;
    bool anyCall = false;
    for (const model::Function &function : each.selected) {
      if (instructions >= mostInstructions) {
        report.addLeftOut(function);
        ++leftOut;
        continue;
      }
      std::vector<model::Instruction> code = each.decoder.decodeAll(function);
      report.addFunction(each.analyse(function, code), each.sources);
      instructions += code.size();
      anyCall |= std::ranges::any_of(code, [](auto &next) { return !next.callees.empty(); });
    }
    if (!anyCall || instructions >= mostInstructions)
      return;
    try {
      report.addCallGraph(each.callGraph(), each.module);
    } catch (const Error &error) {
      messages().note("the page has no call graph: {}", error.what());
    }
  }

  /// A page gets passed on, so its maker should know which of their files went into it.
  void noteContents(const std::vector<std::string> &files) const {
    if (!files.empty())
      messages().note("the page holds the text of {}", join(files, ", "));
    if (leftOut > 0)
      messages().warn("a page takes {} instructions, so it lists {} without code; select with "
                      "--kernel or --arch",
                      mostInstructions, counted(leftOut, "function"));
  }
};

const Registration<Report> registration("report", Group::Read,
                                        "Write one offline page with source, code and graphs",
                                        "kloupe report blur.co -o blur.html");

} // namespace
} // namespace kloupe::cli
