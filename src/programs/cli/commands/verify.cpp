// kloupe verify: checks a binary before a driver or a loader gets it.
#include "analysis/verify/code_checks.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "formats/amd/check.h"
#include "formats/walk.h"
#include "hostcode/loader/checks.h"
#include "isa/decoder.h"
#include "render/json.h"
#include "support/error.h"
#include "support/terminal.h"
#include "support/text.h"

#include <set>

#include <unistd.h>

namespace kloupe::cli {
namespace {

class Verify final : public Command {
  Input input;
  std::string outputPath;
  bool json = false;

  struct Finding {
    std::string module;
    model::Problem problem;
  };
  std::vector<Finding> findings;
  size_t functionsChecked = 0;
  size_t containersChecked = 0;
  std::set<std::string> formatsUnchecked;

  void declare(Arguments &arguments) override {
    input.declare(arguments);
    arguments.json(&json);
    arguments.output(&outputPath);
  }

  int run() override {
    model::Part root = input.open();
    formats::walk(root, input.readOptions(), [&](formats::Node &node) { check(node); });
    std::string unchecked =
        join(std::vector(formatsUnchecked.begin(), formatsUnchecked.end()), ", ");
    // If there is no code at all, or none is selected, this fails and says what there is.
    if (containersChecked == 0 || (!input.kernel.empty() && functionsChecked == 0))
      input.forEachModule(root, [](model::Module &) {});
    if (containersChecked == 0) {
      fail(
          "{}: there are no checks for {}; verify takes GCN and RDNA code, and ELF and PE programs",
          input.path, unchecked);
    }
    if (!unchecked.empty())
      messages().note("{}: there are no checks for the {} code in it", input.path, unchecked);
    Output output(outputPath);
    if (json)
      writeJson(output);
    else
      writeText(output);
    output.commit();
    if (findings.empty() && !sawDamage() && isTerminal(STDERR_FILENO))
      messages().note("{}: no problems in {} and {}", input.path,
                      counted(containersChecked, "container"),
                      counted(functionsChecked, "GPU function"));
    return findings.empty() ? status::ok : status::found;
  }

  void add(const std::string &module, std::vector<model::Problem> problems) {
    for (model::Problem &problem : problems)
      findings.push_back({module, std::move(problem)});
  }

  void check(formats::Node &node) {
    std::string_view format = node.formatName();
    if (format == "elf" || format == "pe" || format == "script") {
      ++containersChecked;
      return add(node.path, hostcode::checkLoadable(node, messages().within(node.path)));
    }
    if (!node.contents.module || !input.selects(node.contents.module->arch))
      return;
    const model::Module &module = *node.contents.module;
    if (module.isa == model::Isa::Amdgcn)
      checkAmd(module);
    else
      formatsUnchecked.insert(module.isa == model::Isa::TeraScale ? "TeraScale" : module.format);
  }

  void checkAmd(const model::Module &module) {
    model::Module selected = module;
    input.selectFunctions(selected);
    if (!input.kernel.empty() && selected.functions.empty())
      return;
    ++containersChecked;
    add(module.name, formats::amd::checkContainer(selected));
    // The decoder's warnings of undecodable words would only repeat the findings.
    std::unique_ptr<isa::Decoder> decoder = isa::makeDecoder(module, {});
    for (const model::Function &function : selected.functions) {
      add(module.name, analysis::checkCode(module, function, decoder->decodeAll(function),
                                           messages().within(module.name)));
      ++functionsChecked;
    }
  }

  void writeText(Output &output) const {
    for (const auto &[module, problem] : findings) {
      std::string place = module;
      if (!problem.function.empty())
        place += ": " + problem.function;
      if (problem.address)
        place += fmt::format(": 0x{:x}", *problem.address);
      output.print("{}: {}: {}\n", styled(printable(place), Style::Bold, output.colour()),
                   styled(problem.kind, Style::Red, output.colour()), printable(problem.reason));
    }
  }

  void writeJson(Output &output) const {
    render::Json::document(output, [&](render::Json &document) {
      document.field("functions_checked", functionsChecked);
      document.field("containers_checked", containersChecked);
      document.array("problems", [&] {
        for (const Finding &finding : findings)
          document.object([&] {
            document.field("kind", finding.problem.kind);
            document.field("module", finding.module);
            document.field("function", finding.problem.function);
            document.field("address", finding.problem.address);
            document.field("reason", finding.problem.reason);
          });
      });
    });
  }
};

const Registration<Verify> registration("verify", Group::Write,
                                        "Check a binary for faults that hang a card or a loader",
                                        "kloupe verify patched.co");

} // namespace
} // namespace kloupe::cli
