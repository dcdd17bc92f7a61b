#include "isa/decoder.h"

#include "isa/gcn/amd_decoder.h"
#include "isa/host/decoder.h"
#include "isa/ptx/decoder.h"
#include "isa/sass/decoder.h"
#include "isa/terascale/decoder.h"
#include "support/error.h"

namespace kloupe::isa {

std::vector<model::Instruction> Decoder::decodeAll(const model::Function &function) {
  // Any number of instructions may name one long symbol, and each holds a copy.
  const uint64_t limit = (uint64_t{8} << 20) + 1024 * function.code.size();
  uint64_t text = 0;
  std::vector<model::Instruction> instructions;
  decode(function, [&](const model::Instruction &next) {
    text += next.operands.size() + next.comment.size();
    for (const std::string &callee : next.callees)
      text += callee.size();
    if (text > limit)
      fail("{}: the names in its code add up to more than {} MiB", function.name, limit >> 20);
    instructions.push_back(next);
  });
  return instructions;
}

std::unique_ptr<Decoder> makeDecoder(const model::Module &module, const DecodeOptions &options) {
  switch (module.isa) {
  case model::Isa::Amdgcn:
    return gcn::makeAmdDecoder(module, options);
  case model::Isa::Ptx:
    return ptx::makeDecoder(module, options);
  case model::Isa::Sass:
    return sass::makeDecoder(module, options);
  case model::Isa::X86:
  case model::Isa::X86_64:
  case model::Isa::AArch64:
    return host::makeHostDecoder(module, options);
  case model::Isa::TeraScale:
    return terascale::makeDecoder(module, options);
  default:
    fail("{}: there is no decoder for {} code", module.name, module.arch);
  }
}

} // namespace kloupe::isa
