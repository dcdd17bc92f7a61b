#include "compile/targets.h"

#include "compile/cuda.h"
#include "formats/amd/gpus.h"
#include "formats/arch.h"
#include "formats/cards.h"
#include "support/error.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::compile {
namespace {

using Names = std::vector<std::string>;

struct NvidiaGpu {
  std::string_view name;
  std::string_view family;
  /// The first PTX version with this GPU, and no older than the warp functions that we use.
  unsigned ptxVersion;
};

constexpr NvidiaGpu nvidiaGpus[] = {
    {"sm_30", "kepler", 63},      {"sm_35", "kepler", 63},     {"sm_37", "kepler", 63},
    {"sm_50", "maxwell", 63},     {"sm_52", "maxwell", 63},    {"sm_53", "maxwell", 63},
    {"sm_60", "pascal", 63},      {"sm_61", "pascal", 63},     {"sm_62", "pascal", 63},
    {"sm_70", "volta", 63},       {"sm_72", "volta", 63},      {"sm_75", "turing", 63},
    {"sm_80", "ampere", 70},      {"sm_86", "ampere", 71},     {"sm_87", "ampere", 74},
    {"sm_88", "ampere", 90},      {"sm_89", "ada", 78},        {"sm_90", "hopper", 78},
    {"sm_90a", "hopper", 80},     {"sm_100", "blackwell", 86}, {"sm_100a", "blackwell", 86},
    {"sm_100f", "blackwell", 88}, {"sm_103", "blackwell", 88}, {"sm_103a", "blackwell", 88},
    {"sm_103f", "blackwell", 88}, {"sm_110", "blackwell", 90}, {"sm_110a", "blackwell", 90},
    {"sm_110f", "blackwell", 90}, {"sm_120", "blackwell", 87}, {"sm_120a", "blackwell", 87},
    {"sm_120f", "blackwell", 88}, {"sm_121", "blackwell", 88}, {"sm_121a", "blackwell", 88},
    {"sm_121f", "blackwell", 88},
};

Names teraScaleFamilies(std::string_view name) {
  const bool hasCompute = !name.starts_with('r') || name == "redwood";
  return {name == "cayman" ? "terascale3"
          : hasCompute     ? "terascale2"
                           : "terascale1",
          "terascale", "amd"};
}

Names amdgcnFamilies(const formats::amd::Gpu &gpu) {
  const std::string_view name = gpu.name;
  Names families;
  if (name == "gfx908" || gpu.unifiedRegisters()) {
    const int version = name == "gfx908" ? 1 : name == "gfx90a" ? 2 : name == "gfx950" ? 4 : 3;
    families = {fmt::format("cdna{}", version), "cdna"};
  } else if (gpu.generation <= 9) {
    families = {fmt::format("gcn{}", gpu.generation == 9 ? 5 : gpu.generation - 5), "gcn"};
  } else if (!name.starts_with("gfx125")) {
    const bool first = name.starts_with("gfx101") || name.starts_with("gfx10-1");
    families = {fmt::format("rdna{}", first ? 1 : gpu.generation - 8), "rdna"};
  }
  families.insert(families.end(), {fmt::format("gfx{}", gpu.generation), "amdgcn", "amd"});
  return families;
}

std::vector<Target> listTargets() {
  std::vector<Target> targets;
  for (const formats::amd::Gpu &gpu : formats::amd::allGpus())
    targets.push_back({std::string(gpu.name),
                       gpu.teraScale() ? TargetKind::TeraScale : TargetKind::Amdgcn,
                       gpu.teraScale() ? teraScaleFamilies(gpu.name) : amdgcnFamilies(gpu),
                       std::string(gpu.amdNames)});
  for (const NvidiaGpu &gpu : nvidiaGpus)
    targets.push_back(
        {std::string(gpu.name), TargetKind::Nvptx, {std::string(gpu.family), "nvidia"}});
  targets.push_back({"spirv64", TargetKind::Spirv, {"spirv"}});
  targets.push_back({"spirv32", TargetKind::Spirv, {"spirv"}});
  return targets;
}

[[noreturn]] void failOnUnknown(const std::string &name) {
  if (const std::string arch = formats::canonicalArch(name); !formats::chipOfCard(name).empty())
    fail("'{}' is {}, for which LLVM makes no code", name, arch);
  Names known;
  for (const Target &target : allTargets()) {
    known.push_back(target.name);
    known.insert(known.end(), target.families.begin(), target.families.end());
    for (std::string_view other : split(target.otherNames, ','))
      known.emplace_back(other);
  }
  std::optional<std::string> nearest = nearestSpelling(name, known);
  if (!nearest)
    nearest = nearestSpelling(name, formats::cardNames());
  fail("unknown target '{}'{} ('kloupe targets' lists them all)", name,
       nearest ? fmt::format("; did you mean '{}'?", *nearest) : "");
}

Names parseFeatures(const Target &target, std::string_view id) {
  Names features;
  const std::vector<std::string_view> pieces = split(id, ':');
  for (std::string_view piece : std::span(pieces).subspan(1)) {
    const std::string_view feature = piece.substr(0, piece.size() - 1);
    if (target.kind != TargetKind::Amdgcn || (feature != "xnack" && feature != "sramecc") ||
        (piece.back() != '+' && piece.back() != '-'))
      fail("unknown feature '{}' in '{}': amdgcn targets take xnack and sramecc, with + or -",
           piece, id);
    features.push_back(piece.back() + std::string(feature));
  }
  return features;
}

std::vector<Target> matchingTargets(std::string_view id) {
  const std::string typed(id.substr(0, id.find(':')));
  const std::string name = formats::canonicalArch(typed);
  std::vector<Target> matches;
  for (const Target &target : allTargets()) {
    if (matchesGlob(name, target.name) || target.isIn(name) || name == "all") {
      matches.push_back(target);
      matches.back().features = parseFeatures(target, id);
    }
  }
  if (matches.empty())
    failOnUnknown(typed);
  return matches;
}

/// What libclc and our own builtins cover between them.
Names commonExtensions() {
  return {"cl_khr_byte_addressable_store",
          "cl_khr_fp16",
          "cl_khr_fp64",
          "cl_khr_global_int32_base_atomics",
          "cl_khr_global_int32_extended_atomics",
          "cl_khr_local_int32_base_atomics",
          "cl_khr_local_int32_extended_atomics",
          "cl_khr_int64_base_atomics",
          "cl_khr_int64_extended_atomics",
          "cl_khr_subgroups",
          "cl_khr_subgroup_shuffle",
          "cl_khr_subgroup_shuffle_relative",
          "cl_khr_subgroup_ballot",
          "cl_khr_subgroup_clustered_reduce",
          "cl_khr_subgroup_extended_types",
          "cl_khr_subgroup_non_uniform_arithmetic",
          "cl_khr_subgroup_non_uniform_vote",
          "cl_khr_subgroup_rotate",
          "cl_khr_extended_bit_ops",
          "cl_khr_integer_dot_product",
          "__opencl_c_integer_dot_product_input_4x8bit",
          "__opencl_c_integer_dot_product_input_4x8bit_packed",
          "cl_ext_float_atomics",
          "__opencl_c_ext_fp32_global_atomic_add",
          "__opencl_c_ext_fp32_global_atomic_min_max",
          "__opencl_c_ext_fp32_local_atomic_add",
          "__opencl_c_ext_fp32_local_atomic_min_max",
          "__opencl_c_ext_fp64_global_atomic_add",
          "__opencl_c_ext_fp64_global_atomic_min_max",
          "__opencl_c_ext_fp64_local_atomic_add",
          "__opencl_c_ext_fp64_local_atomic_min_max",
          "cl_clang_storage_class_specifiers",
          "__opencl_c_atomic_order_acq_rel",
          "__opencl_c_atomic_order_seq_cst",
          "__opencl_c_atomic_scope_device",
          "__opencl_c_atomic_scope_all_devices",
          "__opencl_c_program_scope_global_variables",
          "__opencl_c_subgroups",
          "__opencl_c_work_group_collective_functions"};
}

/// AMD's later accelerators have no texture units.
bool hasImages(const Target &target) {
  return !target.isIn("cdna3") && !target.isIn("cdna4") && !target.name.starts_with("gfx125");
}

} // namespace

std::string Target::id() const {
  std::string result = name;
  for (const std::string &feature : features)
    result += ':' + feature.substr(1) + feature.front();
  return result;
}

std::string_view Target::extension() const {
  switch (kind) {
  case TargetKind::Amdgcn:
    return "co";
  case TargetKind::TeraScale:
    return "s";
  case TargetKind::Nvptx:
    return "ptx";
  case TargetKind::Spirv:
    break;
  }
  return "spv";
}

bool Target::isIn(std::string_view family) const {
  return std::ranges::find(families, family) != families.end();
}

const std::vector<Target> &allTargets() {
  static const std::vector<Target> targets = listTargets();
  return targets;
}

std::vector<Target> selectTargets(std::string_view list) {
  std::vector<Target> selected;
  for (std::string_view item : split(list, ',')) {
    if (trim(item).empty())
      continue;
    for (Target &target : matchingTargets(trim(item)))
      if (std::ranges::find(selected, target.id(), &Target::id) == selected.end())
        selected.push_back(std::move(target));
  }
  if (selected.empty())
    fail("--arch names no target ('kloupe targets' lists them all)");
  return selected;
}

Device deviceOf(const Target &target) {
  if (target.kind == TargetKind::Spirv)
    return {.triple = target.name + "-unknown-unknown"};
  if (target.kind == TargetKind::TeraScale)
    return {.triple = "r600--", .cpu = target.name, .version = 120, .imageSupport = false};
  Device device{.triple = target.kind == TargetKind::Amdgcn ? "amdgcn-amd-amdhsa"
                                                            : "nvptx64-unknown-nvidiacl",
                .cpu = target.name,
                .imageSupport = hasImages(target),
                .extensions = commonExtensions()};
  Names &extensions = *device.extensions;
  if (device.imageSupport)
    extensions.insert(extensions.end(),
                      {"__opencl_c_images", "cl_khr_3d_image_writes", "cl_khr_depth_images"});
  if (target.kind == TargetKind::Amdgcn)
    extensions.insert(extensions.end(), {"cl_amd_media_ops", "cl_amd_media_ops2"});
  if (target.kind == TargetKind::Amdgcn && device.imageSupport)
    extensions.emplace_back("__opencl_c_read_write_images");
  // The first GCN generation has no flat addressing.
  if (!target.isIn("gfx6"))
    extensions.emplace_back("__opencl_c_generic_address_space");
  return device;
}

std::vector<std::string> featuresOf(const Target &target, const Options &options) {
  Names features = target.features;
  if (target.kind == TargetKind::Amdgcn)
    features.insert(features.end(), options.amdFeatures.begin(), options.amdFeatures.end());
  if (target.kind == TargetKind::Nvptx && options.cuda)
    features.push_back(cudaPtxFeature(target.name));
  else if (target.kind == TargetKind::Nvptx)
    features.push_back(fmt::format(
        "+ptx{}", std::ranges::find(nvidiaGpus, target.name, &NvidiaGpu::name)->ptxVersion));
  if (target.isIn("rdna") && options.wave64.value_or(false))
    features.emplace_back("+wavefrontsize64");
  return features;
}

} // namespace kloupe::compile
