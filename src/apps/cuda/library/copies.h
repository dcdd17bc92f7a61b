// The APIs' many ways to describe a copy or a fill, each as one piece of work.
#pragma once

#include "cuda/library/streams.h"

namespace kloupe::cuda {

/// One end of a CUDA_MEMCPY3D or a CUDA_MEMCPY3D_PEER.
struct DriverEnd {
  Extent corner{0, 0, 0};
  size_t level = 0;
  int type = 0;
  Address onHost = 0;
  Address onDevice = 0;
  Handle array = 0;
  Handle context = 0;
  size_t pitch = 0;
  size_t height = 0;
};

struct DriverCopy {
  DriverEnd from;
  DriverEnd to;
  Extent extent;

  CopyWork work() const;
};

/// cudaPitchedPtr.
struct Pitched {
  Address address = 0;
  size_t pitch = 0;
  size_t width = 0;
  size_t height = 0;
};

struct RuntimeEnd {
  Handle array = 0;
  Extent corner{0, 0, 0};
  Pitched pointer;
};

/// cudaMemcpy3DParms.
struct RuntimeCopy {
  RuntimeEnd from;
  RuntimeEnd to;
  Extent extent;
  int direction = 0;

  CopyWork work() const;
};

/// cudaMemsetParams and CUDA_MEMSET_NODE_PARAMS.
struct FillDescription {
  Address address = 0;
  size_t pitch = 0;
  unsigned value = 0;
  unsigned elementSize = 1;
  size_t width = 0; ///< In elements.
  size_t height = 1;

  FillWork work() const;
};

/// `direction` is a cudaMemcpyKind.
CopyWork plainCopy(Address to, Address from, size_t size, int direction);
CopyWork copyToSymbol(Address symbol, Address from, size_t size, size_t offset, int direction);
CopyWork copyFromSymbol(Address to, Address symbol, size_t size, size_t offset, int direction);

} // namespace kloupe::cuda
