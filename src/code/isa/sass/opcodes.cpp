#include "isa/sass/opcodes.h"

#include "support/text.h"

#include <unordered_map>

namespace kloupe::isa::sass {
namespace {

using model::Access;
using model::Flow;
using model::Space;
using model::Unit;

struct Family {
  Opcode opcode;
  std::string_view names;
};

constexpr Opcode memory(Access access, Space space) {
  return {Unit::Memory, Flow::Next, access, space};
}

// BPT, the trap, goes on to the next instruction here as it does in nvdisasm's own graphs.
// SYNC, BRK and CONT are the branches of GPUs before sm_70, to a place pushed earlier.
constexpr Family families[] = {
    {{Unit::Control, Flow::Branch}, "BRA BRX BRXU JMP JMX JMXU SYNC BRK CONT"},
    {{Unit::Control, Flow::Call}, "CALL CAL JCAL"},
    {{Unit::Control, Flow::Return}, "EXIT RET RTT"},
    {{Unit::Control, Flow::Stop}, "KILL KIL"},
    {{Unit::Control}, "BPT BREAK BSSY BSYNC BMOV SSY PBK PCNT PRET YIELD WARPSYNC ENDCOLLECTIVE"},
    {{Unit::Barrier}, "BAR UCGABAR_ARV UCGABAR_WAIT SYNCS ARRIVES"},
    {{Unit::Wait},
     "DEPBAR LDGDEPBAR MEMBAR FENCE NANOSLEEP ERRBAR CGAERRBAR WARPGROUP ACQBULK UTMACMDFLUSH"},
    {{Unit::Transcendental}, "MUFU"},
    {{Unit::Scalar}, "S2UR R2UR VOTEU REDUX CREDUX CS2UR"},
    {{Unit::Other}, "NOP PMTRIG USETMAXREG PREEXIT"},
    {{Unit::Memory}, "CCTL CCTLL CCTLT UCCTL UTMACCTL UTMAPF UBLKPF TXQ TMML SUQUERY LDTM STTM"},
    {memory(Access::Load, Space::Global), "LDG LDGSTS LDGMC UTMALDG UBLKCP"},
    {memory(Access::Store, Space::Global), "STG UTMASTG"},
    {memory(Access::Atomic, Space::Global), "ATOMG REDG UTMAREDG UBLKRED"},
    {memory(Access::Load, Space::Local), "LDS LDSM"},
    {memory(Access::Store, Space::Local), "STS STSM STAS"},
    {memory(Access::Atomic, Space::Local), "ATOMS REDAS"},
    {memory(Access::Load, Space::Private), "LDL"},
    {memory(Access::Store, Space::Private), "STL"},
    {memory(Access::Load, Space::Constant), "LDC ULDC LDCU"},
    {memory(Access::Load, Space::Generic), "LD"},
    {memory(Access::Store, Space::Generic), "ST"},
    {memory(Access::Atomic, Space::Generic), "ATOM RED"},
    {memory(Access::Load, Space::Image), "TEX TEXS TLD TLDS TLD4 TLD4S TXD SULD"},
    {memory(Access::Store, Space::Image), "SUST"},
    {memory(Access::Atomic, Space::Image), "SUATOM SURED"},
};

} // namespace

Opcode classify(std::string_view mnemonic) {
  static const auto table = [] {
    std::unordered_map<std::string_view, Opcode> byName;
    for (const Family &family : families)
      for (std::string_view name : split(family.names, ' '))
        byName.emplace(name, family.opcode);
    return byName;
  }();
  std::string_view name = mnemonic.substr(0, mnemonic.find('.'));
  if (auto found = table.find(name); found != table.end())
    return found->second;
  if (name.ends_with("MMA"))
    return {Unit::Matrix};
  // The uniform datapath runs an instruction once for a warp, as AMD's scalar unit does.
  return {name.starts_with('U') ? Unit::Scalar : Unit::Vector};
}

} // namespace kloupe::isa::sass
