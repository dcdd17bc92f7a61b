#include "inspect/verification.h"

#include "analysis/verify/code_checks.h"
#include "formats/amd/check.h"
#include "formats/arch.h"
#include "formats/walk.h"
#include "hostcode/loader/checks.h"
#include "isa/decoder.h"
#include "render/json.h"
#include "support/terminal.h"

namespace kloupe::inspect {
namespace {

void add(Verification &result, const std::string &module, std::vector<model::Problem> problems) {
  for (model::Problem &problem : problems)
    result.findings.push_back({module, std::move(problem)});
}

void checkAmd(const model::Module &module, const formats::ReadOptions &options,
              Verification &result) {
  model::Module selected = module;
  if (options.wantsFunction) {
    std::erase_if(selected.functions,
                  [&](auto &each) { return !options.wantsFunction(each.name); });
    if (selected.functions.empty())
      return;
  }
  ++result.containersChecked;
  add(result, module.name, formats::amd::checkContainer(selected));
  // The decoder's warnings of undecodable words would only repeat the findings.
  std::unique_ptr<isa::Decoder> decoder = isa::makeDecoder(module, {.operands = true});
  for (const model::Function &function : selected.functions) {
    add(result, module.name,
        analysis::checkCode(module, function, decoder->decodeAll(function),
                            options.diagnostics.within(module.name)));
    ++result.functionsChecked;
  }
}

} // namespace

Verification::Verification(const model::Part &root, const formats::ReadOptions &options) {
  formats::walk(root, options, [&](formats::Node &node) {
    std::string_view format = node.formatName();
    if (format == "elf" || format == "pe" || format == "script") {
      ++containersChecked;
      return add(*this, node.path,
                 hostcode::checkLoadable(node, options.diagnostics.within(node.path)));
    }
    if (!node.contents.module || !formats::archSelects(options.arch, node.contents.module->arch))
      return;
    const model::Module &module = *node.contents.module;
    if (module.isa == model::Isa::Amdgcn)
      checkAmd(module, options, *this);
    else
      formatsUnchecked.insert(module.isa == model::Isa::TeraScale ? "TeraScale" : module.format);
  });
}

void Verification::writeText(Output &output) const {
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

void Verification::writeJson(Output &output) const {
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

} // namespace kloupe::inspect
