#include "cuda/machine/device_runtime.h"

#include "launch/content_store.h"

#include <algorithm>

namespace kloupe::cuda {
namespace {

/// One thread of each block takes a ticket, and the one with the last starts the next round.
constexpr std::string_view gridBarrier = R"(.version 7.0
.target sm_70
.address_size 64

.global .u32 gridArrivals;
.global .u32 gridRound;

.weak .func (.param .b64 handle) cudaCGGetIntrinsicHandle(.param .b32 scope) {
  st.param.b64 [handle], 1;
  ret;
}

.weak .func (.param .b32 status) cudaCGSynchronize(.param .b64 handle, .param .b32 flags) {
  .reg .u32 %id, %last, %side, %round, %seen;
  .reg .pred %p;
  barrier.sync 0;
  mov.u32 %id, %tid.x;
  mov.u32 %side, %tid.y;
  or.b32 %id, %id, %side;
  mov.u32 %side, %tid.z;
  or.b32 %id, %id, %side;
  setp.ne.u32 %p, %id, 0;
  @%p bra DONE;
  mov.u32 %last, %nctaid.x;
  mov.u32 %side, %nctaid.y;
  mul.lo.u32 %last, %last, %side;
  mov.u32 %side, %nctaid.z;
  mad.lo.s32 %last, %last, %side, -1;
  ld.relaxed.gpu.global.u32 %round, [gridRound];
  atom.acq_rel.gpu.global.inc.u32 %seen, [gridArrivals], %last;
  setp.eq.u32 %p, %seen, %last;
  @%p red.release.gpu.global.add.u32 [gridRound], 1;
WAIT:
  ld.acquire.gpu.global.u32 %seen, [gridRound];
  setp.eq.u32 %p, %seen, %round;
  @%p bra WAIT;
DONE:
  barrier.sync 0;
  st.param.b32 [status], 0;
  ret;
}
)";

bool callsGridBarrier(std::string_view text) {
  return text.find("cudaCGGetIntrinsicHandle") != std::string_view::npos;
}

} // namespace

void addDeviceRuntime(launch::Program &program) {
  if (callsGridBarrier(launch::asText(program.binary)) ||
      std::ranges::any_of(program.linked, callsGridBarrier, &launch::SourceFile::text))
    program.linked.push_back({"device_runtime.ptx", std::string(gridBarrier)});
}

} // namespace kloupe::cuda
