#include "jit/codegen/kept_kernel.h"

#include "device/service.h"
#include "support/wire.h"

#include <llvm/Bitcode/BitcodeWriter.h>

namespace kloupe::engine {

// Each of these names every member, so that one which is added cannot be forgotten here.
#define FIELDS(Type, ...)                                                                          \
  static auto fields(Type &it) {                                                                   \
    auto &[__VA_ARGS__] = it;                                                                      \
    return std::tie(__VA_ARGS__);                                                                  \
  }
FIELDS(TypeInfo::Field, name, offset, type)
FIELDS(TypeInfo, kind, name, size, element, count, members)
FIELDS(Variable, kind, space, name, type, place, site)
FIELDS(Usage, read, written, atomic, copiedInto, granule)
FIELDS(ObjectInfo, home, space, variable, size, period, address, hasLaunchSize, isMortal,
       hasWriteTags, hasReadTags, hasClaims, isPooled, usage)
FIELDS(Operand, offset, laneSize, lanes, isFloat, unsetOffset, originOffset)
FIELDS(CheckedCode, object, isOptimized, instructions)
#undef FIELDS

static auto fields(Place &it) {
  auto &[frame, caller] = it;
  auto &[function, file, line, column, sourceLine, address, codeLine] = frame;
  return std::tie(function, file, line, column, address, codeLine, caller);
}

static auto fields(Site &it) {
  auto &[operation, place, builtin, size, alignment, acquires, releases, scope, fences, party, key,
         service, firstCarried, compares, polls, threeLanes, combine, scalar, operands, result,
         loop, inSpinLoop] = it;
  return std::tie(operation, place, builtin, size, alignment, acquires, releases, scope, fences,
                  party, key, firstCarried, compares, polls, threeLanes, combine, scalar, operands,
                  result, loop, inSpinLoop);
}

static auto fields(KernelInfo &it) {
  auto &[name, places, types, variables, sites, objects, firstArgument, computed, exchangeSize,
         suspends, prints, mayRunLong, dependsOnOrder, mayNeedOrder, waitsForGroups, freesMemory,
         tagsPerEpoch, storesOnlySetBits, lanes, subGroupSize, exitedItemsArrive, promisesProgress,
         globalFenceOrdersImages, flushesDenormals, promisesFiniteMath, peerStride] = it;
  return std::tie(name, places, types, variables, sites, objects, firstArgument, computed[0],
                  computed[1], computed[2], computed[3], exchangeSize, suspends, prints, mayRunLong,
                  dependsOnOrder, mayNeedOrder, waitsForGroups, freesMemory, tagsPerEpoch,
                  storesOnlySetBits, lanes, subGroupSize, exitedItemsArrive, promisesProgress,
                  globalFenceOrdersImages, flushesDenormals, promisesFiniteMath, peerStride);
}

namespace {

/// Instructions. With fewer, a second key costs about as much as it saves.
constexpr unsigned smallestKept = 2000;

void encode(wire::StringSink &sink, const Variant &variant) {
  const auto &[races, uninitialized, domains, nans, noteReads, noteWrites, argumentOffsets,
               lockStep, profile, debug, optimize, isHot, isAddress, rowLanes, localSize,
               subGroupSize, tagsRaces, claimsCells, isSet, sharesWrites, insistsOnRows] = variant;
  wire::encode(sink, std::array{races, uninitialized, domains, nans, noteReads, noteWrites,
                                argumentOffsets, lockStep, profile, debug, optimize, isHot,
                                tagsRaces, claimsCells, sharesWrites, insistsOnRows});
  wire::encode(sink, std::array{rowLanes, subGroupSize});
  wire::encode(sink, localSize);
  for (const std::vector<bool> *flags : {&isAddress, &isSet})
    wire::encode(sink, std::vector<uint8_t>(flags->begin(), flags->end()));
}

/// An entry has no lines of source. OpenCL C's places only get theirs afterwards.
bool isWorthKeeping(const Build &build) {
  return !build.variant.debug && !build.variant.profile && CodeCache::isOn() &&
         build.item->getInstructionCount() >= smallestKept &&
         std::ranges::all_of(build.info.places,
                             [](const Place &place) { return place.frame.sourceLine.empty(); });
}

} // namespace

KeptKernel::KeptKernel(Build &lowered, const std::string &libraryFile)
    : build(lowered), earlierSites(lowered.info.sites.size()) {
  if (!isWorthKeeping(build))
    return;
  wire::StringSink inputs{"kernel "};
  encode(inputs, build.variant);
  wire::encode(inputs, build.info);
  // All that the passes ask of a service.
  for (const Site &site : build.info.sites)
    wire::encode(inputs, site.service ? std::optional(site.service->usage()) : std::nullopt);
  llvm::raw_string_ostream stream(inputs.bytes);
  llvm::WriteBitcodeToFile(build.module, stream);
  cache.emplace(inputs.bytes, libraryFile);
}

std::optional<CheckedCode> KeptKernel::find() const {
  const std::optional<std::string> entry = cache ? cache->find() : std::nullopt;
  if (!entry)
    return std::nullopt;
  wire::StringSource source{*entry};
  KernelInfo info{.places = {}, .types = {}, .variables = {}, .sites = {}, .objects = {}};
  wire::decode(source, info);
  for (size_t site = 0; site < earlierSites; ++site)
    info.sites.at(site).service = build.info.sites[site].service;
  build.info = std::move(info);
  return wire::take<CheckedCode>(source);
}

void KeptKernel::store(const CheckedCode &code) const {
  if (cache && std::ranges::none_of(std::span(build.info.sites).subspan(earlierSites),
                                    [](const Site &site) { return site.service != nullptr; }))
    cache->store(wire::toBytes(build.info) + wire::toBytes(code));
}

} // namespace kloupe::engine
