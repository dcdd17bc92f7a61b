#include "cuda/machine/device_runtime.h"

#include <algorithm>

namespace kloupe::cuda {
namespace {

constexpr std::string_view header = ".version 7.0\n.target sm_70\n.address_size 64\n";

/// One thread of each block takes a ticket, and the one with the last starts the next round.
constexpr std::string_view gridBarrier = R"(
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

/// The offsets are those of QueuedLaunch. All of a kernel's streams but its tail are alike here.
constexpr std::string_view launches = R"(
.extern .func (.param .b64 block) malloc(.param .b64 size);
.extern .func free(.param .b64 block);
.global .b8 unknownError[8] = {117, 110, 107, 110, 111, 119, 110, 0}; // "unknown"

.weak .func (.param .b64 buffer) __cudaCDP2GetParameterBufferV2(.param .b64 function,
    .param .align 4 .b8 grid[12], .param .align 4 .b8 block[12], .param .b32 shared) {
  .reg .u32 %index, %word<8>;
  .reg .u64 %slot, %function;
  .reg .pred %isFull;
  st.param.b64 [buffer], 0;
  atom.relaxed.gpu.global.add.u32 %index, [deviceLaunchCount], 1;
  setp.ge.u32 %isFull, %index, SLOTS;
  @%isFull ret;
  cvta.global.u64 %slot, deviceLaunches;
  mad.wide.u32 %slot, %index, SLOT_BYTES, %slot;
  ld.param.u64 %function, [function];
  ld.param.u32 %word0, [grid];
  ld.param.u32 %word1, [grid+4];
  ld.param.u32 %word2, [grid+8];
  ld.param.u32 %word3, [block];
  ld.param.u32 %word4, [block+4];
  ld.param.u32 %word5, [block+8];
  ld.param.u32 %word6, [shared];
  mov.u32 %word7, 0;
  st.u64 [%slot], %function;
  st.v2.u32 [%slot+8], {%word0, %word1};
  st.v2.u32 [%slot+16], {%word2, %word3};
  st.v2.u32 [%slot+24], {%word4, %word5};
  st.v2.u32 [%slot+32], {%word6, %word7};
  add.u64 %slot, %slot, 64;
  st.param.b64 [buffer], %slot;
  ret;
}

.weak .func (.param .b32 status) __cudaCDP2LaunchDeviceV2(.param .b64 buffer, .param .b64 stream) {
  .reg .u64 %buffer, %stream;
  ld.param.u64 %buffer, [buffer];
  ld.param.u64 %stream, [stream];
  st.u32 [%buffer+-28], 1;
  st.u64 [%buffer+-24], %stream;
  st.param.b32 [status], 0;
  ret;
}

.entry deviceCopy(.param .b64 to, .param .b64 from, .param .b64 size) {
  .reg .u64 %to, %from, %end;
  .reg .u16 %byte;
  .reg .pred %isDone;
  ld.param.u64 %to, [to];
  ld.param.u64 %from, [from];
  ld.param.u64 %end, [size];
  add.u64 %end, %end, %from;
NEXT:
  setp.eq.u64 %isDone, %from, %end;
  @%isDone ret;
  ld.u8 %byte, [%from];
  st.u8 [%to], %byte;
  add.u64 %from, %from, 1;
  add.u64 %to, %to, 1;
  bra NEXT;
}

.weak .func (.param .b32 status) __cudaCDP2MemcpyAsync(.param .b64 to, .param .b64 from,
    .param .b64 size, .param .b32 direction, .param .b64 stream) {
  .reg .u64 %buffer, %word;
  .reg .u32 %status;
  .reg .pred %isFull;
  .param .align 4 .b8 one[12];
  st.param.u32 [one], 1;
  st.param.u32 [one+4], 1;
  st.param.u32 [one+8], 1;
  st.param.b32 [status], 0;
  mov.u64 %word, deviceCopy;
  call (%buffer), __cudaCDP2GetParameterBufferV2, (%word, one, one, 0);
  setp.eq.u64 %isFull, %buffer, 0;
  @%isFull ret;
  ld.param.u64 %word, [to];
  st.u64 [%buffer], %word;
  ld.param.u64 %word, [from];
  st.u64 [%buffer+8], %word;
  ld.param.u64 %word, [size];
  st.u64 [%buffer+16], %word;
  ld.param.u64 %word, [stream];
  call (%status), __cudaCDP2LaunchDeviceV2, (%buffer, %word);
  ret;
}

.weak .func (.param .b32 status) __cudaCDP2StreamCreateWithFlags(.param .b64 made, .param .b32 flags) {
  .reg .u64 %made;
  ld.param.u64 %made, [made];
  st.u64 [%made], 16;
  st.param.b32 [status], 0;
  ret;
}

.weak .func (.param .b32 status) __cudaCDP2Malloc(.param .b64 made, .param .b64 size) {
  .reg .u64 %made, %size, %block;
  .reg .u32 %status;
  .reg .pred %failed;
  ld.param.u64 %made, [made];
  ld.param.u64 %size, [size];
  call (%block), malloc, (%size);
  st.u64 [%made], %block;
  setp.eq.u64 %failed, %block, 0;
  selp.u32 %status, 2, 0, %failed;
  st.param.b32 [status], %status;
  ret;
}

.weak .func (.param .b32 status) __cudaCDP2Free(.param .b64 block) {
  .reg .u64 %block;
  ld.param.u64 %block, [block];
  call free, (%block);
  st.param.b32 [status], 0;
  ret;
}

.weak .func (.param .b64 text) __cudaCDP2GetErrorString(.param .b32 status) {
  .reg .u64 %text;
  cvta.global.u64 %text, unknownError;
  st.param.b64 [text], %text;
  ret;
}

.weak .func (.param .b32 status) __cudaCDP2StreamDestroy(.param .b64 stream) {
  st.param.b32 [status], 0;
  ret;
}

.weak .func (.param .b32 status) __cudaCDP2GetLastError() {
  st.param.b32 [status], 0;
  ret;
}

.weak .func (.param .b32 status) __cudaCDP2PeekAtLastError() {
  st.param.b32 [status], 0;
  ret;
}
)";

std::string launchesWithQueue(std::span<const KernelFacts> kernels) {
  constexpr uint64_t unit = queue::parametersOffset;
  uint64_t slotBytes = 2 * unit;
  for (const KernelFacts &kernel : kernels)
    for (const KernelFacts::Parameter &parameter : kernel.parameters)
      slotBytes =
          std::max(slotBytes, (parameter.offset + parameter.size + 2 * unit - 1) / unit * unit);
  std::string text(launches);
  for (const auto &[name, value] :
       {std::pair<std::string_view, uint64_t>("SLOTS", queue::slots), {"SLOT_BYTES", slotBytes}})
    text.replace(text.find(name), name.size(), std::to_string(value));
  return fmt::format("\n.global .u32 {};\n.global .align {} .b8 {}[{}];{}", queue::countName, unit,
                     queue::slotsName, queue::slots * slotBytes, text);
}

} // namespace

std::string deviceRuntimeFor(std::span<const Bytes> texts, std::span<const KernelFacts> kernels) {
  const auto mentions = [&](std::string_view name) {
    return std::ranges::any_of(
        texts, [&](const Bytes &text) { return text.text().find(name) != std::string_view::npos; });
  };
  std::string parts;
  if (mentions("cudaCGGetIntrinsicHandle"))
    parts += gridBarrier;
  if (mentions("__cudaCDP2"))
    parts += launchesWithQueue(kernels);
  return parts.empty() ? parts : std::string(header) + parts;
}

} // namespace kloupe::cuda
