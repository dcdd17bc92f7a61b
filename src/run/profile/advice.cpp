#include "profile/advice.h"

#include <algorithm>

namespace kloupe::profile {
namespace {

/// Structs are seldom larger than this, and rows seldom smaller.
constexpr int64_t largestStruct = 64;

/// The distance from one active lane to the next that most of them have.
struct Stride {
  explicit Stride(const Sample &sample) {
    std::map<int64_t, unsigned> counts;
    std::optional<int64_t> last;
    unsigned steps = 0;
    unsigned most = 0;
    for (const std::optional<int64_t> &offset : sample.offsets) {
      if (offset && last) {
        ++steps;
        const auto step = static_cast<int64_t>(static_cast<uint64_t>(*offset) - *last);
        if (const unsigned count = ++counts[step]; count > most && step != 0) {
          most = count;
          bytes =
              static_cast<int64_t>((step < 0 ? -static_cast<uint64_t>(step) : step) & INT64_MAX);
        }
      }
      last = offset ? offset : last;
    }
    runs = steps - most + 1;
    if (2 * most <= steps - counts[0])
      bytes = 0;
  }

  int64_t bytes = 0; ///< Zero if there is no such distance.
  unsigned runs = 0; ///< Of lanes with that distance.
};

std::string_view verbOf(const Sample &sample) {
  return sample.reads && sample.writes ? "atomics on" : sample.writes ? "writes to" : "reads of";
}

std::string ratio(uint64_t count, uint64_t fewest) {
  return fmt::format("{:.3g} times", static_cast<double>(count) / static_cast<double>(fewest));
}

void explainSectors(const KernelProfile &kernel, const Sample &sample, Advice &advice) {
  const Stride stride(sample);
  const std::string_view local = kernel.isCuda ? "shared" : "local";
  if (stride.bytes == 0) {
    advice.cause = fmt::format("the lanes of a warp are scattered over `{}`", sample.object);
    advice.cure = "sort or group the indexes, so that neighbouring lanes use neighbouring elements";
  } else if (stride.bytes <= sample.size && stride.runs > 1) {
    advice.cause = fmt::format("the lanes of a warp are in {} separate runs, which do not fill "
                               "their {}-byte sectors",
                               stride.runs, kernel.rules->sectorBytes);
    advice.cure =
        fmt::format("make the {} wider in x, and start each row at a multiple of {} bytes",
                    kernel.isCuda ? "block" : "work-group", kernel.rules->sectorBytes);
  } else if (stride.bytes <= sample.size) {
    int64_t first = INT64_MAX;
    for (const std::optional<int64_t> &offset : sample.offsets)
      first = std::min(first, offset.value_or(first));
    advice.cause =
        fmt::format("the lanes are side by side, but start {} bytes into a sector",
                    (static_cast<uint64_t>(first) + sample.phase) % kernel.rules->sectorBytes);
    advice.cure = fmt::format("start each warp's part of `{}` at a multiple of {} bytes",
                              sample.object, kernel.rules->sectorBytes);
  } else if (stride.bytes <= largestStruct) {
    advice.cause = fmt::format("neighbouring lanes are {} bytes apart, and each uses {}",
                               stride.bytes, sample.size);
    advice.cure = "keep each field in an array of its own, or move a whole element at once as an "
                  "aligned vector";
  } else {
    advice.cause =
        fmt::format("neighbouring lanes are {} bytes apart, so each has a sector to itself",
                    grouped(stride.bytes));
    advice.cure = fmt::format("let neighbouring lanes use neighbouring elements: swap the indexes, "
                              "or turn a tile around in {} memory",
                              local);
  }
}

void explainPasses(const KernelProfile &kernel, const Sample &sample, Advice &advice) {
  const Stride stride(sample);
  const uint64_t step = std::max(sample.size, bankBytes);
  const uint64_t rowBytes = sample.rowLength * sample.elementSize;
  const std::string hit = fmt::format("{} lanes hit one bank", sample.deepest);
  if (rowBytes != 0 && stride.bytes != 0 && stride.bytes % rowBytes == 0 &&
      rowBytes % (2 * step) == 0) {
    advice.cause = fmt::format("{}: `{}` has rows of {} {}s", hit, sample.object, sample.rowLength,
                               sample.elementType);
    advice.cure = fmt::format("make them {}",
                              sample.rowLength + std::max<uint64_t>(step / sample.elementSize, 1));
  } else if (stride.bytes > largestStruct / 2) {
    advice.cause = fmt::format("{}: neighbouring lanes are {} bytes apart in `{}`", hit,
                               grouped(stride.bytes), sample.object);
    advice.cure = fmt::format("if that is a row of {} elements, make it {}",
                              stride.bytes / sample.size, (stride.bytes + step) / sample.size);
  } else if (stride.bytes > sample.size) {
    advice.cause = fmt::format("{}: neighbouring lanes are {} bytes apart in `{}`", hit,
                               stride.bytes, sample.object);
    advice.cure = "let neighbouring lanes use neighbouring elements, or make the distance an odd "
                  "number of them";
  } else {
    advice.cause = fmt::format("{} at different words of `{}`", hit, sample.object);
    advice.cure =
        fmt::format("pad or swizzle it, so that the lanes of a warp differ within {} bytes",
                    kernel.rules->banks * bankBytes);
  }
}

/// Less than a fifth above the fewest is not worth a word.
bool isWasteful(uint64_t count, uint64_t fewest) { return (count - fewest) * 5 > fewest; }

void adviseOnLine(const KernelProfile &kernel, const Where &where, const Line &line,
                  std::vector<Advice> &list) {
  const auto add = [&](std::string_view kind, Count count, std::optional<Count> fewest,
                       const auto &explain) {
    const auto wasteOf = [&](const Counts &counts) {
      return counts[count] - (fewest ? counts[*fewest] : 0);
    };
    // Unrolled code has one access many times over.
    std::map<std::pair<std::string, bool>, std::pair<unsigned, Access>> alike;
    for (const auto &[spot, access] : line.accesses) {
      auto &[column, sum] =
          alike.try_emplace({access.worst.object, access.worst.writes}, std::get<0>(spot), Access{})
              .first->second;
      sum.counts += access.counts;
      if (access.worst.isWorseThan(sum.worst))
        sum.worst = access.worst;
    }
    const auto worst = std::ranges::max_element(
        alike, {}, [&](const auto &entry) { return wasteOf(entry.second.second.counts); });
    if (worst == alike.end())
      return;
    const auto &[column, access] = worst->second;
    const uint64_t needed =
        fewest ? access.counts[*fewest] : access.counts[Count::Atomics] - access.counts[count];
    if (isWasteful(needed + wasteOf(access.counts), needed))
      explain(access, list.emplace_back(Advice{where, column, kind, wasteOf(line.counts)}));
  };
  add("uncoalesced", Count::GlobalSectors, Count::FewestGlobalSectors,
      [&](const Access &access, Advice &advice) {
        const uint64_t count = access.counts[Count::GlobalSectors];
        const uint64_t fewest = access.counts[Count::FewestGlobalSectors];
        advice.summary =
            fmt::format("{} `{}` touch {} sectors, {} the fewest possible", verbOf(access.worst),
                        access.worst.object, grouped(count), ratio(count, fewest));
        explainSectors(kernel, access.worst, advice);
      });
  add("bank-conflict", Count::LocalPasses, Count::FewestLocalPasses,
      [&](const Access &access, Advice &advice) {
        const uint64_t count = access.counts[Count::LocalPasses];
        const uint64_t fewest = access.counts[Count::FewestLocalPasses];
        advice.summary =
            fmt::format("{} `{}` take {} passes, {} the fewest possible", verbOf(access.worst),
                        access.worst.object, grouped(count), ratio(count, fewest));
        explainPasses(kernel, access.worst, advice);
        // The passes of contended atomics have the advice on those.
        if (access.counts[Count::ContendedAtomics] * 2 > count - fewest)
          list.pop_back();
      });
  add("contention", Count::ContendedAtomics, std::nullopt,
      [&](const Access &access, Advice &advice) {
        advice.summary = fmt::format("{} of {} atomics on `{}` wait for another lane",
                                     grouped(access.counts[Count::ContendedAtomics]),
                                     grouped(access.counts[Count::Atomics]), access.worst.object);
        advice.cause = "lanes of one warp update the same address";
        advice.cure =
            "combine their values within the warp or the group first, or keep several copies "
            "and add those up";
      });

  const uint64_t divergent = line.counts[Count::DivergentBranches];
  const uint64_t branches = line.counts[Count::Branches];
  if (divergent * 4 > branches && divergent > kernel.launches)
    list.push_back(
        {where, std::get<0>(line.branches.begin()->first), "divergence", divergent,
         fmt::format("{} of {} branches split their warp", grouped(divergent), grouped(branches)),
         "lanes of one warp go different ways, and each way runs with the others idle",
         "give neighbouring lanes the same kind and amount of work"});
}

void adviseOnInstructions(const KernelProfile &kernel, const Where &where, const Line &whole,
                          std::vector<Advice> &list) {
  std::map<uint64_t, Line> parts;
  for (const auto &access : whole.accesses)
    parts[std::get<1>(access.first)].accesses.insert(access);
  for (const auto &branch : whole.branches)
    parts[std::get<1>(branch.first)].branches.insert(branch);
  for (auto &[address, part] : parts) {
    const auto instruction = kernel.instructions.find({0, address});
    if (instruction == kernel.instructions.end())
      continue;
    part.counts = instruction->second.counts;
    const size_t first = list.size();
    adviseOnLine(kernel, where, part, list);
    for (Advice &advice : std::span(list).subspan(first))
      advice.address = address;
  }
}

} // namespace

std::string grouped(uint64_t number) {
  std::string digits = std::to_string(number);
  for (size_t end = digits.size(); end > 3; end -= 3)
    digits.insert(end - 3, ",");
  return digits;
}

std::vector<Advice> adviseOn(const KernelProfile &kernel) {
  std::vector<Advice> list;
  for (const auto &[where, line] : kernel.lines)
    (where.line == 0 && !kernel.instructions.empty() ? adviseOnInstructions
                                                     : adviseOnLine)(kernel, where, line, list);
  std::ranges::sort(list, {}, [](const Advice &advice) {
    return std::tuple(~advice.waste, advice.where, advice.address, advice.kind);
  });
  return list;
}

} // namespace kloupe::profile
