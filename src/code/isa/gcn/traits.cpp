#include "isa/gcn/traits.h"

#include <algorithm>
#include <charconv>
#include <initializer_list>

namespace kloupe::isa::gcn {
namespace {

using namespace model;
using Pieces = std::initializer_list<std::string_view>;

bool startsWithAny(std::string_view text, Pieces prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return text.starts_with(prefix); });
}

bool containsAny(std::string_view text, Pieces parts) {
  return std::ranges::any_of(parts, [&](auto part) { return text.find(part) != text.npos; });
}

bool describeControl(std::string_view name, Traits &traits) {
  if (name == "s_branch" || startsWithAny(name, {"s_cbranch_", "s_subvector_loop_"})) {
    traits.flow = Flow::Branch;
    traits.conditional = name != "s_branch";
    traits.hasTarget = name != "s_cbranch_g_fork" && name != "s_cbranch_join";
  } else if (name.starts_with("s_call_")) {
    traits.flow = Flow::Call;
    traits.hasTarget = true;
  } else if (startsWithAny(name, {"s_swappc_", "s_swap_pc_"})) {
    traits.flow = Flow::Call;
    traits.role = AddressRole::Call;
  } else if (startsWithAny(name, {"s_setpc_", "s_set_pc_"})) {
    traits.flow = Flow::Return;
    traits.role = AddressRole::Jump;
  } else if (name.starts_with("s_add_pc_")) {
    traits.flow = Flow::Branch;
  } else if (startsWithAny(name, {"s_endpgm", "s_rfe_"})) {
    traits.flow = Flow::Return;
  } else if (name == "s_code_end") {
    traits.flow = Flow::Stop;
  } else {
    return false;
  }
  traits.unit = Unit::Control;
  return true;
}

Access accessOf(std::string_view name) {
  if (containsAny(name, {"atomic"}))
    return Access::Atomic;
  if (containsAny(name, {"_load", "_read", "_sample", "_gather", "_bvh", "_get_"}))
    return Access::Load;
  return containsAny(name, {"_store", "_write"}) ? Access::Store : Access::None;
}

void describeVectorMemory(std::string_view name, unsigned generation, Traits &traits) {
  traits.access = accessOf(name);
  traits.space = name.starts_with("image_")     ? Space::Image
                 : name.starts_with("flat_")    ? Space::Generic
                 : name.starts_with("scratch_") ? Space::Private
                                                : Space::Global;
  Counter load = Counter::VectorLoad;
  if (generation >= 12 && containsAny(name, {"_sample", "_gather", "_msaa", "_get_lod"}))
    load = Counter::Sample;
  if (generation >= 12 && containsAny(name, {"_bvh"}))
    load = Counter::Bvh;
  Counter store = generation >= 10 ? Counter::VectorStore : Counter::VectorLoad;
  uint8_t alsoLocal = traits.space == Space::Generic ? counterBit(Counter::Local) : 0;
  bool writesBack = traits.access == Access::Store || name.starts_with("global_wb");
  traits.counters = counterBit(writesBack ? store : load) | alsoLocal;
  traits.countersWithoutResult = counterBit(store) | alsoLocal;
}

void describeLocalMemory(std::string_view name, Traits &traits) {
  traits.counters = counterBit(containsAny(name, {"_param_load", "_direct_load"}) ? Counter::Export
                                                                                  : Counter::Local);
  traits.countersWithoutResult = traits.counters;
  if (containsAny(name, {"_swizzle", "permute", "_nop", "_gws_"}))
    return;
  traits.space = Space::Local;
  traits.access = accessOf(name) == Access::None ? Access::Atomic : accessOf(name);
}

void describeScalar(std::string_view name, unsigned generation, Traits &traits) {
  uint8_t counter = counterBit(generation >= 12 ? Counter::Scalar : Counter::Local);
  if (startsWithAny(name, {"s_load_", "s_store_", "s_buffer_", "s_scratch_", "s_atomic_",
                           "s_dcache_", "s_gl1_", "s_atc_"})) {
    traits.unit = Unit::Memory;
    traits.access = accessOf(name);
    traits.space = name.starts_with("s_scratch_")  ? Space::Private
                   : traits.access == Access::Load ? Space::Constant
                                                   : Space::Global;
    traits.counters = traits.countersWithoutResult = counter;
  } else if (startsWithAny(name, {"s_memtime", "s_memrealtime", "s_sendmsg", "s_get_waveid",
                                  "s_get_barrier_state"})) {
    traits.counters = counter;
  } else if (name.starts_with("s_barrier")) {
    traits.unit = Unit::Barrier;
  } else if (startsWithAny(name, {"s_wait", "s_nop", "s_sleep", "s_delay_alu"})) {
    traits.unit = Unit::Wait;
  } else if (!startsWithAny(name, {"s_clause", "s_trap", "s_setprio", "s_sethalt", "s_icache_",
                                   "s_inst_prefetch", "s_set_inst_prefetch", "s_prefetch_"})) {
    traits.unit = Unit::Scalar;
  }

  if (startsWithAny(name, {"s_getpc_", "s_get_pc_"}))
    traits.role = AddressRole::GetPc;
  else if (startsWithAny(name, {"s_add_u32", "s_add_co_u32", "s_add_nc_u64"}))
    traits.role = AddressRole::Add;
  else if (startsWithAny(name, {"s_mov_b", "s_load_dwordx2", "s_load_b64"}))
    traits.role = AddressRole::Copy;
}

Unit vectorUnit(std::string_view name) {
  if (startsWithAny(name, {"v_mfma", "v_smfmac", "v_wmma", "v_swmmac"}))
    return Unit::Matrix;
  if (startsWithAny(name, {"v_exp_", "v_log_", "v_rcp_", "v_rsq_", "v_sqrt_", "v_sin_", "v_cos_",
                           "v_tanh_", "v_s_"}))
    return Unit::Transcendental;
  return Unit::Vector;
}

/// A field of all ones waits for nothing.
void setLimit(Waits &waits, Counter counter, uint32_t value, unsigned bits) {
  uint32_t most = (1U << bits) - 1;
  if ((value & most) != most)
    waits[counter] = value & most;
}

Waits combinedWaits(uint32_t word, unsigned generation) {
  Waits waits;
  if (generation >= 11) {
    setLimit(waits, Counter::VectorLoad, word >> 10, 6);
    setLimit(waits, Counter::Local, word >> 4, 6);
    setLimit(waits, Counter::Export, word, 3);
    return waits;
  }
  setLimit(waits, Counter::VectorLoad, (word & 15) | (word >> 10 & 0x30), generation >= 9 ? 6 : 4);
  setLimit(waits, Counter::Local, word >> 8, generation >= 10 ? 6 : 4);
  setLimit(waits, Counter::Export, word >> 4, 3);
  return waits;
}

} // namespace

unsigned generationOf(std::string_view arch) {
  if (!arch.starts_with("gfx") || arch.size() < 6)
    return 0;
  // After the generation come two characters, or a dash in the name of a family.
  arch = arch.substr(3, arch.find(':') - 3);
  size_t length = std::min(arch.find('-'), arch.size() - 2);
  unsigned generation = 0;
  std::from_chars(arch.data(), arch.data() + std::min(length, arch.size()), generation);
  return generation;
}

Traits traitsOf(std::string_view mnemonic, unsigned generation) {
  Traits traits;
  if (mnemonic.starts_with("v_")) {
    traits.unit = vectorUnit(mnemonic);
  } else if (mnemonic.starts_with("s_")) {
    if (!describeControl(mnemonic, traits))
      describeScalar(mnemonic, generation, traits);
  } else if (mnemonic.starts_with("exp")) {
    traits.counters = counterBit(Counter::Export);
  } else {
    traits.unit = Unit::Memory;
    if (startsWithAny(mnemonic, {"ds_", "lds_"}))
      describeLocalMemory(mnemonic, traits);
    else
      describeVectorMemory(mnemonic, generation, traits);
  }
  return traits;
}

Waits waitsOf(std::string_view mnemonic, uint32_t word, unsigned generation) {
  struct Single {
    std::string_view suffix;
    Counter counter;
  };
  static constexpr Single singles[] = {
      {"_vmcnt", Counter::VectorLoad},  {"_loadcnt", Counter::VectorLoad},
      {"_vscnt", Counter::VectorStore}, {"_storecnt", Counter::VectorStore},
      {"_samplecnt", Counter::Sample},  {"_bvhcnt", Counter::Bvh},
      {"_lgkmcnt", Counter::Local},     {"_dscnt", Counter::Local},
      {"_kmcnt", Counter::Scalar},      {"_expcnt", Counter::Export},
  };
  Waits waits;
  if (generation >= 11 && mnemonic.starts_with("v_interp_"))
    setLimit(waits, Counter::Export, word >> 8, 3);
  if (!mnemonic.starts_with("s_wait"))
    return waits;
  if (mnemonic == "s_waitcnt")
    return combinedWaits(word, generation);
  if (mnemonic == "s_wait_idle")
    waits.limits.fill(0);
  if (mnemonic == "s_wait_loadcnt_dscnt")
    setLimit(waits, Counter::VectorLoad, word >> 8, 6);
  if (mnemonic == "s_wait_storecnt_dscnt")
    setLimit(waits, Counter::VectorStore, word >> 8, 6);
  for (const Single &single : singles)
    if (mnemonic.ends_with(single.suffix))
      setLimit(waits, single.counter, word, 6);
  return waits;
}

} // namespace kloupe::isa::gcn
