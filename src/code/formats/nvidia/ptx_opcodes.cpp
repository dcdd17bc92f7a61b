#include "formats/nvidia/ptx_opcodes.h"

#include "support/text.h"

#include <unordered_map>

namespace kloupe::formats::nvidia {
namespace {

using model::Access;
using model::Unit;

struct Family {
  PtxOpcode opcode;
  std::string_view names;
};

constexpr Family families[] = {
    {{Unit::Vector, PtxOpcode::Computed},
     "abs add addc and bfe bfi bfind bmsk brev clz cnot copysign createpolicy cvt cvta div dp2a "
     "dp4a fma fns getctarank isspacep istypep lop3 mad mad24 madc mapa max min mov mul mul24 neg "
     "not or popc prmt rem sad selp set setp shf shl shr slct sub subc szext testp xor vabsdiff "
     "vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax vmax2 vmax4 vmin vmin2 vmin4 "
     "vset vset2 vset4 vshl vshr vsub vsub2 vsub4"},
    {{Unit::Vector, PtxOpcode::PerThread}, "elect match shfl"},
    {{Unit::Vector, PtxOpcode::PerWarp}, "activemask redux vote"},
    {{Unit::Transcendental, PtxOpcode::Computed}, "cos ex2 lg2 rcp rsqrt sin sqrt tanh"},
    {{Unit::Matrix, PtxOpcode::PerThread}, "mma movmatrix tcgen05 wgmma wmma"},
    {{Unit::Memory, PtxOpcode::Computed, Access::Load}, "ld ldu suld tex tld4"},
    {{Unit::Memory, PtxOpcode::PerThread, Access::Load}, "ldmatrix multimem"},
    {{Unit::Memory, PtxOpcode::None, Access::Load}, "cp"},
    {{Unit::Memory, PtxOpcode::None, Access::Store}, "st stmatrix sust tensormap"},
    {{Unit::Memory, PtxOpcode::PerThread, Access::Atomic}, "atom"},
    {{Unit::Memory, PtxOpcode::None, Access::Atomic}, "red sured"},
    {{Unit::Memory, PtxOpcode::Computed}, "suq txq"},
    {{Unit::Memory, PtxOpcode::None}, "applypriority discard prefetch prefetchu"},
    {{Unit::Barrier, PtxOpcode::None}, "bar barrier"},
    {{Unit::Barrier, PtxOpcode::PerThread}, "mbarrier"},
    {{Unit::Wait, PtxOpcode::None}, "fence griddepcontrol membar nanosleep"},
    {{Unit::Control, PtxOpcode::None}, "bra brkpt brx exit ret trap"},
    {{Unit::Control, PtxOpcode::PerThread}, "call"},
    {{Unit::Other, PtxOpcode::PerThread}, "alloca stacksave"},
    {{Unit::Other, PtxOpcode::Computed}, "clusterlaunchcontrol"},
    {{Unit::Other, PtxOpcode::None}, "nop pmevent setmaxnreg stackrestore"},
};

} // namespace

const PtxOpcode *findPtxOpcode(std::string_view name) {
  static const auto table = [] {
    std::unordered_map<std::string_view, const PtxOpcode *> byName;
    for (const Family &family : families)
      for (std::string_view member : split(family.names, ' '))
        byName.emplace(member, &family.opcode);
    return byName;
  }();
  auto found = table.find(name);
  return found == table.end() ? nullptr : found->second;
}

} // namespace kloupe::formats::nvidia
