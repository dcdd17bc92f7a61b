// Mesa Clover's program binary: a table of kernels, then one ELF file. It has no magic number.
#pragma once

#include "model/module.h"

namespace kloupe::formats::amd {

struct GalliumFile {
  struct Kernel {
    std::string_view name;
    Bytes offset;    ///< The word that says where in .text the kernel is.
    Bytes arguments; ///< Six words each.
  };

  std::vector<Kernel> kernels;
  Bytes sizes;            ///< Three words that each give the size of the payload.
  uint64_t payloadAt = 0; ///< From the start of the container.

  explicit GalliumFile(const Bytes &bytes);
};

} // namespace kloupe::formats::amd
