// The notes of an AMDGPU code object: which GPU, and what they say about each kernel.
#pragma once

#include "formats/amd/layout.h"
#include "formats/amd/metadata_tree.h"

namespace kloupe::formats::amd {

/// The GPU that e_flags or the notes name. Null if they name none; warns if it is not known.
const Gpu *gpuOfObject(const elf::File &object, const Diagnostics &diagnostics);

class HsaMetadata {
public:
  HsaMetadata(const elf::File &object, const Diagnostics &diagnostics);

  /// Adds the arguments and resources of the kernel with the function's name, if there is one.
  void apply(const Gpu *gpu, model::Function &function, FunctionLayout &layout) const;
  std::vector<std::string> kernelNames() const;
  /// Such as "amdgcn-amd-amdhsa--gfx90a:xnack-", or empty.
  const std::string &target() const { return targetName; }
  /// The notes themselves.
  const std::vector<model::Part> &parts() const { return notes; }

private:
  struct Kernel {
    MetadataNode node;
    Field::Encoding encoding;
  };

  void add(const MetadataNode &root, Field::Encoding encoding);

  std::map<std::string, Kernel> kernels;
  std::map<std::string, MetadataNode> pipelines; ///< PAL's, by their compute shader.
  std::string targetName;
  std::vector<model::Part> notes;
};

} // namespace kloupe::formats::amd
