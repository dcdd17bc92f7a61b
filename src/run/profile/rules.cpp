#include "profile/rules.h"

#include "formats/amd/gpus.h"

#include <algorithm>
#include <bit>

namespace kloupe::profile {
namespace {

constexpr std::string_view measured = "Nsight Compute's counters on an sm_90 GPU";
constexpr std::string_view published =
    "AMD's published sizes of wave, banks and cache line; not measured";

constexpr Rules nvidia{"NVIDIA", 32, 32, 32, 128, 1, true, measured};
constexpr Rules gcn{"GCN", 64, 32, 64, 64, 16, false, published};
constexpr Rules cdna{"CDNA", 64, 32, 64, 64, 16, false, published};
constexpr Rules cdna3{"CDNA 3", 64, 32, 128, 128, 16, false, published};
constexpr Rules cdna4{"CDNA 4", 64, 64, 128, 128, 16, false, published};
constexpr Rules rdna{"RDNA", 32, 32, 128, 128, 16, false, published};

bool isActive(const Request &request, unsigned lane) { return (request.active >> lane & 1) != 0; }

/// Whether each lane asks for what the lane at this distance asks for, if that is active.
bool agreesInPairs(const Request &request, unsigned distance) {
  for (uint64_t rest = request.active; rest != 0; rest &= rest - 1) {
    const unsigned lane = std::countr_zero(rest);
    if (isActive(request, lane ^ distance) &&
        request.addresses[lane] != request.addresses[lane ^ distance])
      return false;
  }
  return true;
}

/// The most words that these lanes need of one bank. Atomics do not share a word.
unsigned deepestBank(const Rules &rules, const Request &request, uint64_t lanes) {
  constexpr size_t mostWords = maxLanes * (widestAccess / bankBytes + 1);
  const bool shares = !(request.reads && request.writes);
  // The distinct words of each bank are chained, from the last.
  std::array<uint64_t, mostWords + 1> words;
  std::array<uint16_t, mostWords + 1> earlier;
  std::array<uint16_t, maxLanes> last{};
  std::array<uint16_t, maxLanes> depths{};
  unsigned deepest = 0;
  uint16_t used = 0;
  for (; lanes != 0; lanes &= lanes - 1) {
    const uint64_t address = request.addresses[std::countr_zero(lanes)];
    for (uint64_t part = 0; part * bankBytes < address % bankBytes + request.size; ++part) {
      const uint64_t word = address / bankBytes + part;
      const size_t bank = word & (rules.banks - 1);
      uint16_t known = shares ? last[bank] : 0;
      while (known != 0 && words[known] != word)
        known = earlier[known];
      if (known != 0)
        continue;
      words[++used] = word;
      earlier[used] = std::exchange(last[bank], used);
      deepest = std::max<unsigned>(deepest, ++depths[bank]);
    }
  }
  return deepest;
}

/// The units of 2 to the `shift` bytes that the spans touch.
unsigned unitsIn(std::span<const Span> spans, unsigned shift) {
  unsigned count = 0;
  uint64_t next = 0;
  for (const Span &span : spans) {
    const uint64_t end = ((span.end - 1) >> shift) + 1;
    count += end - std::max(span.begin >> shift, next);
    next = end;
  }
  return count;
}

} // namespace

unsigned Rules::pieceOf(const engine::MemoryUse &use) const {
  return std::min({use.size, widestAccess, std::max(use.alignment, unalignedBytes)});
}

const Rules &rulesFor(std::string_view arch) {
  if (arch.starts_with("sm_") || arch.starts_with("compute_"))
    return nvidia;
  const formats::amd::Gpu *gpu = formats::amd::findGpu(arch);
  if (!gpu || gpu->teraScale())
    fail("there are no rules for '{}'; name an NVIDIA GPU, such as sm_90, or an AMD GPU from GCN "
         "on, such as gfx1100",
         arch);
  if (gpu->generation >= 10)
    return rdna;
  if (gpu->name == "gfx950")
    return cdna4;
  if (gpu->name == "gfx908" || gpu->name == "gfx90a")
    return cdna;
  return gpu->unifiedRegisters() ? cdna3 : gcn;
}

std::span<const Span> spansOf(const Request &request, std::array<Span, maxLanes> &room) {
  size_t count = 0;
  bool isSorted = true;
  const auto add = [&](Span span) {
    if (count != 0 && span.begin >= room[count - 1].begin && span.begin <= room[count - 1].end) {
      room[count - 1].end = std::max(room[count - 1].end, span.end);
      return;
    }
    isSorted &= count == 0 || span.begin > room[count - 1].begin;
    room[count++] = span;
  };
  for (uint64_t rest = request.active; rest != 0; rest &= rest - 1) {
    // No real address is this high, and a wild one must not wrap around.
    const uint64_t address = request.addresses[std::countr_zero(rest)] & (UINT64_MAX >> 1);
    add({address, address + request.size});
  }
  if (!isSorted) {
    const std::span<Span> all = std::span(room).first(std::exchange(count, 0));
    std::ranges::sort(all, {}, &Span::begin);
    std::ranges::for_each(all, add);
  }
  return std::span(room).first(count);
}

GlobalCost globalCost(const Rules &rules, std::span<const Span> spans) {
  unsigned bytes = 0;
  for (const Span &span : spans)
    bytes += span.end - span.begin;
  return {unitsIn(spans, std::countr_zero(rules.sectorBytes)),
          (bytes + rules.sectorBytes - 1) / rules.sectorBytes,
          unitsIn(spans, std::countr_zero(rules.lineBytes))};
}

// One pass serves as many lanes, in order, as would fill all banks. A wave with more lanes than
// there are banks always goes in two halves, and only the slower of them counts.
LocalCost localCost(const Rules &rules, const Request &request) {
  unsigned together = rules.banks * bankBytes / std::bit_ceil(std::max(request.size, bankBytes));
  if (rules.pairsReads && request.size > bankBytes && !request.writes && !request.isTile &&
      (agreesInPairs(request, 1) || agreesInPairs(request, 2)))
    together *= 2;
  std::array<LocalCost, 2> halves;
  for (unsigned first = 0; first < maxLanes; first += together) {
    const uint64_t lanes = request.active & UINT64_MAX >> (maxLanes - together) << first;
    if (lanes == 0)
      continue;
    const unsigned depth = deepestBank(rules, request, lanes);
    LocalCost &cost = halves[first / rules.banks];
    cost.passes += depth;
    cost.deepest = std::max(cost.deepest, depth);
    ++cost.fewestPasses;
  }
  return std::ranges::max(halves, {}, &LocalCost::passes);
}

unsigned contendingLanes(const Request &request) {
  // A hash table of the lanes so far, each plus one.
  std::array<uint8_t, 256> seen{};
  unsigned count = 0;
  for (uint64_t rest = request.active; rest != 0; rest &= rest - 1) {
    const unsigned lane = std::countr_zero(rest);
    const uint64_t address = request.addresses[lane];
    uint8_t slot = address * 0x9e3779b97f4a7c15 >> 56;
    while (seen[slot] != 0 && request.addresses[seen[slot] - 1] != address)
      ++slot;
    count += std::exchange(seen[slot], lane + 1) != 0;
  }
  return count;
}

} // namespace kloupe::profile
