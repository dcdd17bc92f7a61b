// Growing the first function of any AMD container, and stripping it.
#include "assemble/container/container.h"
#include "assemble/container/strip.h"
#include "assemble/container/tree.h"
#include "formats/reading.h"
#include "target.h"

void kloupe::fuzz::run(const Bytes &input) {
  using namespace assemble;
  model::Part file = model::Part::of("input", input);
  formats::attempt({}, [&] { container::strip(file, {"exe"}, {}); });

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
