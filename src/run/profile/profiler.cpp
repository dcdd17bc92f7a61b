#include "profile/profiler.h"

#include "device/group.h"
#include "findings/findings.h"
#include "formats/arch.h"
#include "profile/warp_counter.h"
#include "support/text.h"

namespace kloupe::profile {
namespace {

using engine::Probe;
using findings::Frame;

constexpr const char *defaultArch = "sm_90";

void add(ProbeCounts &sum, ProbeCounts more) {
  sum.counts += more.counts;
  sum.ways.resize(std::max(sum.ways.size(), more.ways.size()));
  for (size_t way = 0; way < more.ways.size(); ++way)
    sum.ways[way] += more.ways[way];
  if (more.worst.isWorseThan(sum.worst))
    sum.worst = std::move(more.worst);
}

/// Clang gives the jump at the end of a block the line of its closing brace.
bool isOnlyBraces(std::string_view text) {
  text = trim(text.substr(0, text.find("//")));
  return !text.empty() && text.find_first_not_of("{} \t") == std::string_view::npos;
}

/// Adds the probes of one launch to the lines and instructions of its kernel.
class Attribution {
public:
  Attribution(Profile &whole, KernelProfile &sum, const engine::FrontEnd &reader,
              const engine::Kernel &code)
      : profile(whole), kernel(sum), frontEnd(reader), info(code.info),
        isMachineCode(!engine::planOf(code)->arch.empty()) {}

  void add(const Probe &probe, ProbeCounts counted) {
    const Frame &frame = info.places[probe.place].frame;
    Counts counts = counted.counts;
    const std::pair ran(std::exchange(counts[Count::Executions], 0),
                        std::exchange(counts[Count::WarpExecutions], 0));
    if (probe.kind == Probe::Kind::Uncounted && ran.first != 0)
      kernel.uncounted.insert(probe.text);
    if (probe.kind == Probe::Kind::Uncounted ||
        (probe.kind == Probe::Kind::Code && !frame.address &&
         isOnlyBraces(frame.sourceLine.text())))
      return;
    for (size_t work = 0; work < probe.operations.size(); ++work)
      counts.values[static_cast<size_t>(Count::IntegerOperations) + work] =
          ran.first * probe.operations[work];
    if (probe.kind == Probe::Kind::Barrier)
      counts[Count::Barriers] = ran.second;

    const Where where{fileNameOf(frame.file), frame.line};
    Line &line = kernel.lines[where];
    if (line.text.empty() && frame.line != 0)
      line.text = frame.sourceLine.text().substr(0, longestLine);
    line.counts += counts;
    const unsigned path = pathOf(info.places[probe.place].caller);
    const Spot spot{frame.column, frame.address.value_or(0),
                    spots[{&line, path, probe.kind, frame.column, frame.address}]++};
    if (probe.kind == Probe::Kind::Code) {
      auto &most = entries[{&line, path}];
      most = std::max(most, ran);
      std::tie(counts[Count::Executions], counts[Count::WarpExecutions]) = ran;
    } else if (probe.kind == Probe::Kind::Branch) {
      std::vector<uint64_t> &ways = line.branches[spot];
      ways.resize(std::max<size_t>(ways.size(), probe.ways));
      for (size_t way = 0; way < counted.ways.size(); ++way)
        ways[way] += counted.ways[way];
    } else if (counted.worst.cost != 0) {
      Access &access = line.accesses[spot];
      access.counts += counts;
      if (counted.worst.isWorseThan(access.worst))
        access.worst = std::move(counted.worst);
    }
    if (frame.address) {
      // Each function of PTX counts its addresses from zero.
      const unsigned textLine = isMachineCode         ? 0
                                : frame.codeLine != 0 ? frame.codeLine
                                                      : frame.line;
      Instruction &instruction = kernel.instructions[{textLine, *frame.address}];
      if (instruction.text.empty())
        instruction = {probe.text, where, instruction.counts};
      instruction.counts += counts;
    }
  }

  /// A line has run as often as the busiest of its parts, for each call that reaches it.
  void finish() {
    for (const auto &[key, ran] : entries) {
      key.first->counts[Count::Executions] += ran.first;
      key.first->counts[Count::WarpExecutions] += ran.second;
    }
  }

private:
  static constexpr size_t longestLine = 400;

  /// A number for a chain of calls.
  unsigned pathOf(uint32_t place) {
    if (place == 0)
      return 0;
    const Frame &frame = info.places[place].frame;
    const unsigned outer = pathOf(info.places[place].caller);
    return paths.try_emplace({frame.file, frame.line, frame.column, outer}, paths.size() + 1)
        .first->second;
  }

  /// Programs that an application builds from strings may differ and have one name.
  const std::string &fileNameOf(const std::string &file) {
    const auto [known, isNew] = fileNames.try_emplace(file, file);
    const std::optional<std::string_view> text = isNew ? frontEnd.sourceText(file) : std::nullopt;
    for (unsigned number = 2;
         text && profile.sources.try_emplace(known->second, *text).first->second != *text; ++number)
      known->second = fmt::format("{} ({})", file, number);
    return known->second;
  }

  Profile &profile;
  KernelProfile &kernel;
  const engine::FrontEnd &frontEnd;
  const engine::KernelInfo &info;
  const bool isMachineCode;
  std::map<std::string_view, std::string> fileNames;
  std::map<std::tuple<std::string_view, unsigned, unsigned, unsigned>, unsigned> paths;
  std::map<std::tuple<Line *, unsigned, Probe::Kind, unsigned, std::optional<uint64_t>>, unsigned>
      spots;
  std::map<std::pair<Line *, unsigned>, std::pair<uint64_t, uint64_t>> entries;
};

} // namespace

Profiler::Profiler(std::string arch) : wantedArch(std::move(arch)) {
  if (!wantedArch.empty())
    rulesFor(wantedArch = formats::canonicalArch(wantedArch));
}

Profiler::~Profiler() = default;

unsigned Profiler::warpSize() const {
  return rulesFor(wantedArch.empty() ? defaultArch : wantedArch).lanes;
}

void Profiler::begin(const engine::FrontEnd &frontEnd, const engine::Kernel &kernel) {
  const engine::CountingPlan *plan = engine::planOf(kernel);
  if (!plan)
    throw engine::Unsupported("the engine does not support counting in this kind of code");
  discard();
  reader = &frontEnd;
  running = &kernel;
  blank = {kernel.info.name, !wantedArch.empty()  ? wantedArch
                             : plan->arch.empty() ? defaultArch
                                                  : plan->arch};
  blank.rules = &rulesFor(blank.arch);
  blank.lanes = kernel.info.lanes > 1 ? kernel.info.lanes
                                      : kernel.info.subGroupSize.value_or(blank.rules->lanes);
  if (blank.lanes > maxLanes)
    throw engine::Unsupported(
        fmt::format("a profile counts warps of up to {} lanes, and the kernel requires {}",
                    maxLanes, blank.lanes));
}

engine::Counter &Profiler::counterFor(engine::Group &group) {
  const std::lock_guard lock(adding);
  std::unique_ptr<WarpCounter> &counter = counters[&group];
  if (!counter)
    counter =
        std::make_unique<WarpCounter>(group, *engine::planOf(*running), *blank.rules, blank.lanes);
  blank.program = group.binding.launch.program;
  blank.isCuda = group.binding.geometry.terms == findings::Terms::Cuda;
  return *counter;
}

void Profiler::discard() { counters.clear(); }

void Profiler::end(std::span<const findings::Finding> found) {
  for (const findings::Finding &finding : found)
    findings::merge(made.findings, finding);
  auto kernel = std::ranges::find_if(made.kernels, [&](const KernelProfile &known) {
    return known.name == blank.name && known.arch == blank.arch;
  });
  if (kernel == made.kernels.end())
    kernel = made.kernels.insert(kernel, blank);
  ++kernel->launches;

  const std::vector<Probe> &probes = engine::planOf(*running)->probes;
  std::vector<ProbeCounts> sums(probes.size());
  TouchedBytes touched;
  for (const auto &[group, counter] : counters) {
    std::vector<ProbeCounts> counted = counter->takeCounts();
    for (size_t probe = 0; probe < sums.size(); ++probe)
      add(sums[probe], std::move(counted[probe]));
    touched.add(std::move(counter->accesses.touched));
    kernel->workItems += counter->workItems;
    kernel->lostLanes |= counter->lostLanes;
  }
  discard();
  kernel->distinctBytes += touched.count();
  Attribution attribution(made, *kernel, *reader, *running);
  for (size_t probe = 0; probe < sums.size(); ++probe)
    attribution.add(probes[probe], std::move(sums[probe]));
  attribution.finish();
}

} // namespace kloupe::profile
