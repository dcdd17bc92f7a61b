// ELF, PE, COFF, Mach-O, archives and scripts: their readers, the decoder and the loaders' rules.
#include "formats/host/image.h"
#include "hostcode/loader/checks.h"
#include "hostcode/map/sizes.h"
#include "isa/decoder.h"
#include "target.h"

void kloupe::fuzz::run(const Bytes &input) {
  formats::walk(model::Part::of("input", input), {.lines = true}, [&](formats::Node &node) {
    hostcode::checkLoadable(node, {});
    const std::optional<model::Module> &module = node.contents.module;
    if (!module || !formats::host::imageOf(*module))
      return;
    hostcode::sizeTree(*module);
    auto decoder = isa::makeDecoder(*module, {.symbolic = input.size() % 2 == 0});
    for (const model::Function &function : module->functions)
      decoder->decodeAll(function);
  });
}
