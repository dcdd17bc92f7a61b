// The GPUs that kloupe compiles for, and the names that --arch takes for them.
#pragma once

#include "compile/frontend.h"

#include <string>
#include <string_view>
#include <vector>

namespace kloupe::compile {

enum class TargetKind : uint8_t { Amdgcn, TeraScale, Nvptx, Spirv };

struct Target {
  std::string name; ///< LLVM's.
  TargetKind kind = TargetKind::Amdgcn;
  std::vector<std::string> families; ///< The narrowest first.
  std::string otherNames;            ///< Separated by commas.
  /// The rest of an AMD target ID, in LLVM's spelling: "+xnack" from gfx90a:xnack+.
  std::vector<std::string> features;

  /// The name with its features, as in "gfx90a:xnack+".
  std::string id() const;
  /// Of the file that a build writes: "co", "s", "ptx" or "spv".
  std::string_view extension() const;
  bool isIn(std::string_view family) const;
};

const std::vector<Target> &allTargets();

/// The targets that a comma-separated list of names, families and globs stands for, once each and
/// in the order given. Fails on an unknown name, with the nearest spelling.
std::vector<Target> selectTargets(std::string_view list);

/// The triple, extensions and macros with which `target` compiles.
Device deviceOf(const Target &target);

/// LLVM's subtarget features for `target` under `options`.
std::vector<std::string> featuresOf(const Target &target, const Options &options);

} // namespace kloupe::compile
