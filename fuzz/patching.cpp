// Stripping any AMD container, describing it as source, and growing its first function.
#include "assemble/container/container.h"
#include "assemble/container/strip.h"
#include "assemble/container/tree.h"
#include "formats/reading.h"
#include "target.h"

namespace {

struct Discard final : kloupe::assemble::SourceSink {
  void line(std::string_view) override {}
  void function(const kloupe::model::Module &, const kloupe::model::Function &,
                std::span<const kloupe::assemble::Annotation>) override {}
};

} // namespace

void kloupe::fuzz::run(const Bytes &input) {
  using namespace assemble;
  model::Part file = model::Part::of("input", input);
  formats::attempt({}, [&] { container::strip(file, {"exe"}, {}); });
  Discard sink;
  formats::attempt({}, [&] { container::describe(file, {}, sink); });

  container::Tree tree(file, "gfx601");
  const model::Module &module = *tree.modules().front()->module;
  if (module.functions.empty())
    return;
  const model::Function &old = module.functions.front();
  AssembledFunction function{.name = old.name, .arch = module.arch, .vgprsUsed = 200};
  function.code.assign(300, 0);
  function.code.insert(function.code.end(), old.code.span().begin(), old.code.span().end());
  container::replaceInto(file, {.arch = module.arch, .functions = {function}}, {});
}
