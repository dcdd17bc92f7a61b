// AMD machine code: the first byte chooses the GPU, and the rest is decoded in both syntaxes.
#include "isa/decoder.h"
#include "target.h"

void kloupe::fuzz::run(const Bytes &input) {
  static constexpr const char *gpus[] = {"gfx600",  "gfx704",  "gfx803",  "gfx906",
                                         "gfx90a",  "gfx950",  "gfx1010", "gfx1030",
                                         "gfx1100", "gfx1151", "gfx1201", "gfx1250"};
  model::Module module{.isa = model::Isa::Amdgcn,
                       .arch = gpus[input.u8(0, "the GPU") % std::size(gpus)]};
  model::Function function{.code = input.from(1, "the code")};
  for (isa::Syntax syntax : {isa::Syntax::Llvm, isa::Syntax::Amd}) {
    auto decoder =
        isa::makeDecoder(module, {.syntax = syntax, .effects = syntax == isa::Syntax::Llvm});
    decoder->findLabels(function);
    decoder->decodeAll(function);
  }
}
